"""Whether a drawing fits the images: mistakes are caught and named, and right masks pass."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from CardiacMotionLib import InputError, Mask, Points, read_mask, read_views, register_views, track_speckles
from CardiacMotionLib.anatomy.repair import on_thin_slices
from CardiacMotionLib.model.timing import align_views
from CardiacMotionLib.phantom import Heart, echo_phantom, tagged_phantom
from CardiacMotionLib.tracking.acquisition import recognise
from CardiacMotionLib.tracking.misfit import judge
from CardiacMotionLib.walls.fit import fit_wall

MRI = {"pixel_mm": 1.6, "frames": 8, "long_axis": 1}
PLANE = {"size": (110, 130, 1), "spacing_mm": 0.9, "frames": 10}
NEWBORN = Heart(radius_mm=9, length_mm=30, thickness_mm=3.5, apex_thickness_mm=2.5, sway_mm=(0.5, -0.3, 0))
MAKERS = {
    "echo-2d": lambda: echo_phantom(**PLANE),
    "echo-3d": lambda: echo_phantom(size=(60, 58, 72), spacing_mm=1.5, frames=8, dropout_deg=300),
    "tags": lambda: tagged_phantom(**MRI),
    "cine": lambda: tagged_phantom(**MRI, tag_mm=None),
    "newborn": lambda: echo_phantom(NEWBORN, **PLANE | {"spacing_mm": 0.4}, resolution_mm=(0.3, 0.5)),
}
KINDS = ["echo-2d", "echo-3d", "tags", "cine"]


@cache
def phantom(kind, frame=0):
    return phantom(kind).drawn_on(frame) if frame else MAKERS[kind]()


def found(views, mask, frame):
    rows, wall = np.arange(views[0].frame_count), on_thin_slices(mask)
    acquisition = recognise(views, rows, frame, SimpleNamespace(drawn=mask), "auto", "echo")
    return judge(views, rows, frame, wall, acquisition, sliced=wall is not mask)


def moved(mask, shift_mm):
    return replace(mask, grid=replace(mask.grid, origin=mask.grid.origin + shift_mm))


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("frame", [0, 2, 3, 6])
def test_a_mask_fits_the_frame_that_it_was_drawn_on(kind, frame):
    drawn = phantom(kind, frame) if frame else phantom(kind)
    assert found(drawn.views, drawn.mask, frame).fits


@pytest.mark.parametrize("kind", ["tags", "cine"])
def test_a_mask_on_thick_slices_fits(kind):
    views, stack = phantom(kind).views, phantom(kind).views[0].grid
    assert found(views, Mask(phantom(kind).mask.contains(stack.centres()), stack), 0).fits


@pytest.mark.parametrize("kind", ["echo-3d", "tags", "cine"])
def test_a_wall_from_careless_clicks_fits(kind):
    heart, marks = phantom(kind).heart, phantom(kind).landmarks
    clicks = heart.surface(0, np.repeat([0.15, 0.45, 0.75], 4), np.arange(12) * 100.0)
    clicks += np.random.default_rng(0).normal(0, 1.0, clicks.shape)
    points = Points((*marks.labels, *map(str, range(12))), np.vstack([marks.positions, clicks]))
    assert found(phantom(kind).views, fit_wall(points, phantom(kind).mask_grid), 0).fits


@pytest.mark.parametrize("kind", MAKERS)
def test_the_wrong_frame_is_caught_and_the_right_one_named(kind):
    diastole = phantom(kind)
    systole = phantom(kind, diastole.end_systole)
    late = found(diastole.views, diastole.mask, diastole.end_systole)
    early = found(systole.views, systole.mask, 0)
    assert late.is_frame_alone
    assert early.is_frame_alone
    assert (late.step, early.step) == (0, diastole.end_systole)


@pytest.mark.parametrize("kind", KINDS)
def test_a_shift_is_caught_and_named(kind):
    shift = 12 * phantom(kind).views[0].grid.direction[:, 0]
    finding = found(phantom(kind).views, moved(phantom(kind).mask, shift), 0)
    assert finding.step is None
    assert np.linalg.norm(finding.shift_mm + shift) < 4


@pytest.mark.parametrize("kind", KINDS)
def test_reversed_slices_are_caught(kind):
    view = phantom(kind).views[0]
    backwards = replace(view, voxels=np.flip(view.voxels, 2 if view.grid.is_plane else 1))
    assert found([backwards], phantom(kind).mask, 0).reversed


@pytest.mark.parametrize("kind", KINDS)
def test_another_hearts_mask_is_caught(kind):
    other = replace(phantom(kind), heart=Heart(33, 90, 8, centre_mm=(35.0, -16.0, 12.0)))
    assert not found(other.views, other.mask, 0).fits


def test_a_forgotten_frame_is_found_and_said():
    systole = phantom("echo-2d", 4)
    motion = track_speckles(systole.views[0], mask=systole.mask)
    assert (motion.reference_frame, motion.findings["fit"]) == (4, "fits")
    assert any("taken to be drawn on frame 4" in each for each in motion.warnings)
    assert systole.errors_mm(motion).mean() < 1


def test_a_stated_frame_is_refused_with_the_one_that_fits():
    with pytest.raises(
        InputError, match=r"does not fit frame 4.*fits frame 0.*`reference_frame`.*`trust_mask`"
    ):
        register_views(phantom("echo-2d").views, phantom("echo-2d").mask, reference_frame=4)


def test_a_shifted_mask_is_refused_unless_trusted_and_is_never_moved():
    (view,) = phantom("echo-2d").views
    mask = moved(phantom("echo-2d").mask, 12 * view.grid.direction[:, 0])
    with pytest.raises(InputError, match=r"would fit if moved by 1[1-4] mm"):
        track_speckles(view, mask=mask)
    motion = track_speckles(view, mask=mask, trust_mask=True)
    assert motion.findings["fit"] == "trusted"
    assert motion.mask is mask


def test_a_piece_of_wall_is_followed_unchecked():
    (view,), wall = phantom("echo-2d").views, phantom("echo-2d").mask
    piece = wall.voxels.copy()
    piece[..., 55:] = piece[:, :60] = False
    assert track_speckles(view, mask=Mask(piece, wall.grid)).findings["fit"] == "not checked"


def test_real_cine_pairs_pass_on_their_frame_and_are_caught_off_it(data):
    passed, wrong_frame, shifted = [], [], []
    for number, folder in enumerate(sorted((data / "cine-pairs").glob("0*"))):
        views, mask = read_views(folder / "cine.nii.gz"), read_mask(folder / "labels-ed.nii.gz", 2)
        shift = 10 * views[0].grid.direction @ (np.cos(number), np.sin(number), 0)
        passed.append(found(views, mask, 0).fits)
        wrong_frame.append(not found(views, mask, 1).fits)
        shifted.append(not found(views, moved(mask, shift), 0).fits)
    assert sum(passed) == 25
    assert min(sum(wrong_frame), sum(shifted)) >= 24


@pytest.mark.parametrize(
    ("images", "wall", "label", "frame"),
    [
        ("cine-multiview/dicom", "cine-multiview/wall.nrrd", None, 0),
        ("cine-loop/cine.nii.gz", "cine-loop/labels-ed.nii.gz", 2, 0),
        ("tagged-slice/tagged.nii.gz", "tagged-slice/wall.nrrd", None, 0),
    ],
)
def test_real_loops_pass_with_their_own_mask_and_not_with_it_moved(data, images, wall, label, frame):
    mask = read_mask(data / wall, label)
    views = align_views(read_views(data / images, mask=mask))
    assert found(views, mask, frame).fits
    assert found(views, moved(mask, 12 * views[0].grid.direction[:, 0]), frame).shift_mm is not None


@pytest.mark.parametrize("name", ["loop-a2c", "pair2-a2c", "pair2-a4c", "pair3-a2c", "pair3-a4c"])
def test_real_echo_passes_with_the_experts_outline_of_every_frame(data, name):
    time_axis = 2 if name.startswith("loop") else None
    views = read_views(data / f"echo-labelled/{name}.nii.gz", time_axis=time_axis)
    labels = read_mask(data / f"echo-labelled/{name}-labels.nii.gz", 2, time_axis=time_axis)
    assert [frame for frame, mask in labels.by_frame.items() if not found(views, mask, frame).fits] == []
