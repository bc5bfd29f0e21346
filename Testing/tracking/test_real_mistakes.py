"""A real multi-view study and the faulty files: used rightly, and with ordinary mistakes."""

from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import InputError, Mask, measure, read_mask, read_views, register_views, track_speckles


@pytest.fixture(scope="module")
def wall(data):
    return read_mask(data / "cine-multiview/wall.nrrd")


@pytest.fixture(scope="module")
def views(data, wall):
    return read_views(data / "cine-multiview/dicom", mask=wall)


@pytest.fixture(scope="module")
def motion(views, wall):
    return register_views(views, wall)


@pytest.fixture(scope="module")
def right(motion):
    return measure(motion).summary()


def test_rightly_used_it_is_good_with_narrow_intervals(right):
    assert right["verdict"] == "good"
    assert right["uncertainty"]["gls_pct"] < 3
    assert right["uncertainty"]["ef_pct"] < 8


def test_this_healthy_base_does_not_seem_akinetic(motion):
    measured = measure(motion)
    basal, whole = (measured.peaks("longitudinal", region).end_systolic_pct for region in ("basal", "global"))
    assert basal < 2 / 3 * whole


def test_the_diastolic_mask_is_refused_for_end_systole(views, wall):
    with pytest.raises(InputError, match=r"does not fit frame 9.*fits frame (0|2[2-4])\b"):
        register_views(views, wall, reference_frame=9)


def test_a_mask_that_lies_off_is_refused(views, wall):
    origin = wall.grid.origin + 12 * views[0].grid.direction[:, 1]
    with pytest.raises(InputError, match="would fit if moved by"):
        register_views(views, replace(wall, grid=replace(wall.grid, origin=origin)))


def test_a_systolic_mask_finds_its_frame_and_gives_the_same_values(views, wall, motion, right):
    origins = motion.carry_back(wall.grid.centres().reshape(-1, 3), 9)
    systolic = register_views(views, Mask(wall.contains(origins).reshape(wall.grid.shape), wall.grid))
    summary = measure(systolic).summary()
    assert systolic.reference_frame in (8, 9, 10)
    assert summary["gls_pct"] == pytest.approx(right["gls_pct"], abs=1.5)
    assert summary["ef_pct"] == pytest.approx(right["ef_pct"], abs=right["uncertainty"]["ef_pct"])


def test_a_mask_painted_on_the_short_axis_slices_gives_the_same_shortening(views, wall, right):
    stack = views[0].grid
    summary = measure(register_views(views, Mask(wall.contains(stack.centres()), stack))).summary()
    assert summary["verdict"] == "good"
    assert summary["gls_pct"] == pytest.approx(right["gls_pct"], abs=1.5)


def test_the_stack_alone_gives_the_ejection_fraction_whichever_method_is_called(views, wall, right):
    summary = measure(track_speckles(views[0], mask=wall)).summary()
    assert summary["ef_pct"] == pytest.approx(right["ef_pct"], abs=6)
    assert summary["gls_pct"] is summary["twist_deg"] is None


@pytest.mark.parametrize("mistake", ["reversed slices", "another subject's mask"])
def test_a_stack_is_refused_with(data, mistake):
    (view,) = read_views(data / "cine-pairs/061/cine.nii.gz")
    mask = read_mask(data / "cine-pairs/061/labels-ed.nii.gz", 2)
    if mistake == "reversed slices":
        view = replace(view, voxels=view.voxels[:, ::-1])
    else:
        other = read_mask(data / "cine-pairs/013/labels-ed.nii.gz", 2)
        shift = mask.probes.mean(axis=0) - other.probes.mean(axis=0)
        mask = replace(other, grid=replace(other.grid, origin=other.grid.origin + shift))
    with pytest.raises(InputError, match="does not fit"):
        register_views([view], mask, reference_frame=0)


def tagged(data, name):
    folder = data / "faults/tags"
    return register_views(read_views(folder / f"{name}.seq.nrrd"), read_mask(folder / "wall.nrrd"))


@pytest.mark.parametrize("name", ["fade850", "fade150", "late", "radial"])
def test_tags_of_any_kind_give_the_true_strain_or_none(data, name):
    motion = tagged(data, name)
    summary = measure(motion).summary()
    assert motion.tagged
    if name in ("fade850", "late") or summary["gcs_pct"] is not None:
        assert summary["gcs_pct"] == pytest.approx(-15.7, abs=1.5)
    if name == "fade150":
        assert np.all(motion.evidence.quality.lost[-1] == 1)
