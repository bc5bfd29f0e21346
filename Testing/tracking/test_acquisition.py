"""Telling echo, tags and cine apart, and what the tags can show."""

import shutil
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.cases import build
from CardiacMotionLib import InputError, read_mask, read_views, register_views, track_speckles
from CardiacMotionLib.phantom import echo_phantom, tagged_phantom
from CardiacMotionLib.tracking.acquisition import recognise


@cache
def mri(**options):
    return tagged_phantom(**{"pixel_mm": 1.6, "frames": 10, "long_axis": 0} | options)


def recognised(views, mask, frames=None, told="auto", expected="cine"):
    frames = frames or range(views[0].frame_count)
    views = [view.during(frames) for view in views]
    acquisition = recognise(views, np.arange(len(frames)), 0, SimpleNamespace(drawn=mask), told, expected)
    return acquisition.kind, acquisition.findings(tuple(frames))


def middle_slice(phantom, voxels=None):
    view = phantom.views[0] if voxels is None else replace(phantom.views[0], voxels=voxels)
    return view.planes()[view.grid.size[2] // 2]


def test_register_on_echo_tracks_speckles():
    echo = echo_phantom(size=(110, 130, 1), spacing_mm=0.9, frames=8)
    motion = register_views(echo.views, echo.mask)
    assert (motion.acquisition, motion.method) == ("echo", "speckle")


def test_track_on_cine_registers_unless_told_otherwise():
    view, mask = middle_slice(mri(tag_mm=None)), mri(tag_mm=None).mask
    motion = track_speckles(view, mask=mask)
    assert (motion.acquisition, motion.method) == ("cine", "multiview")
    told = track_speckles(view, mask=mask, acquisition="echo")
    assert (told.acquisition, told.method, told.findings["fit"]) == ("echo", "speckle", "fits")


def test_cine_is_known_by_its_thick_slices_or_by_its_bright_blood():
    cine = mri(tag_mm=None)
    assert recognised(cine.views, cine.mask, expected="echo") == ("cine", {})
    thin = replace(middle_slice(cine), slice_thickness_mm=1.0)
    assert recognised([thin], cine.mask, expected="echo") == ("cine", {})


@pytest.mark.parametrize("first", [0, 3])
def test_a_grid_is_recognised_from_any_first_frame(first):
    assert recognised(mri().views, mri().mask, range(first, 10)) == ("tagged", {})


def test_tags_that_fade_name_their_last_frame():
    fading = mri(fading_ms=150)
    last = recognised(fading.views, fading.mask)[1]["tags_last_frame"]
    # With a third of their contrast they are plain to see; with a twentieth they are as weak as the noise.
    assert 150 * np.log(3) <= fading.views[0].times_ms[last] <= 150 * np.log(20)


def test_spokes_are_tags_that_show_no_strain():
    cine = mri(tag_mm=None)
    x, y, _ = np.moveaxis(cine.heart.to_own(cine.views[0].grid.centres()), -1, 0)
    view = replace(cine.views[0], voxels=cine.views[0].voxels * (1.2 + np.cos(20 * np.arctan2(y, x))))
    unobserved = ["longitudinal", "circumferential", "radial", "area", "volume"]
    assert recognised([view], cine.mask) == ("tagged", {"unobserved": unobserved})


def untagged_until(frame):
    voxels = mri().views[0].voxels.copy()
    voxels[:frame] = mri(tag_mm=None).views[0].voxels[:frame]
    return middle_slice(mri(), voxels)


def test_a_first_frame_before_the_tagging_is_followed_like_a_tagged_one():
    late, usual = (register_views([untagged_until(frame)], mri().mask) for frame in (1, 0))
    wall = mri().mask.probes[untagged_until(0).grid.contains(mri().mask.probes)]
    assert late.tagged
    assert np.linalg.norm(late.carry(wall) - usual.carry(wall), axis=-1).mean() < 0.3


def test_tags_that_begin_in_mid_systole_are_refused():
    with pytest.raises(InputError, match=r"no tags before frame 3.*`frames`"):
        register_views([untagged_until(3)], mri().mask, trust_mask=True)


@pytest.mark.parametrize("first", range(0, 10, 3))
def test_the_real_tagged_slice_is_tagged_from_any_first_frame(data, first):
    views, mask = read_views(data / "tagged-slice/tagged.nii.gz"), read_mask(data / "tagged-slice/wall.nrrd")
    assert recognised(views, mask, range(first, 12)) == ("tagged", {})


@pytest.mark.parametrize(
    ("images", "wall", "kind"),
    [
        ("cine-loop/cine.nii.gz", "cine-loop/labels-ed.nii.gz", "cine"),
        ("cine-pairs/065/cine.nii.gz", "cine-pairs/065/labels-ed.nii.gz", "cine"),
        ("echo-labelled/pair2-a4c.nii.gz", "echo-labelled/pair2-a4c-labels.nii.gz", "echo"),
        ("echo-labelled/pair3-a2c.nii.gz", "echo-labelled/pair3-a2c-labels.nii.gz", "echo"),
    ],
)
def test_real_scans_are_recognised_whichever_method_was_called(data, images, wall, kind):
    other = "echo" if kind == "cine" else "cine"
    assert recognised(read_views(data / images), read_mask(data / wall, 2), expected=other) == (kind, {})


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="The clip is decoded by ffmpeg")
def test_real_echo_that_its_scanner_smoothed_is_not_taken_for_tags(data, tmp_path):
    (case,) = build("long-axis", tmp_path, data)
    assert recognised(read_views(*case.images), read_mask(case.mask)) == ("echo", {})
