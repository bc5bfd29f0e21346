import numpy as np
import pytest

from CardiacMotionLib import Grid, Mask
from CardiacMotionLib.anatomy.anatomy import Anatomy
from CardiacMotionLib.anatomy.body import Body
from CardiacMotionLib.anatomy.repair import on_thin_slices, without_skips
from CardiacMotionLib.phantom import Heart

HEART = Heart()


def painted(spacing):
    grid = Grid.around(HEART.wall_points(2000), spacing, 5, HEART.axes)
    return Mask(HEART.in_wall(grid.centres()), grid)


@pytest.mark.parametrize("slice_mm", [10, 17])
def test_a_wall_on_thick_slices_is_filled_in_between_them(slice_mm):
    mask = painted((1.2, 1.4, slice_mm))
    places = painted(2.0).grid.centres().reshape(-1, 3)
    low, high = np.sort(HEART.to_own(mask.probes)[:, 2])[[0, -1]]
    places = places[np.abs(HEART.to_own(places)[:, 2] - (low + high) / 2) < (high - low) / 2]
    as_steps, filled = (
        (each.contains(places) != HEART.in_wall(places)).sum() for each in (mask, on_thin_slices(mask))
    )
    assert filled < 0.8 * as_steps
    assert on_thin_slices(mask).contains(mask.positions()).mean() > 0.97


def test_margins_grow_the_wall_on_the_side_they_name():
    wall = Body(painted(1.0))
    in_blood, outside = (HEART.surface(depth, 0.3, np.arange(0, 360, 30)) for depth in (-0.1, 1.1))
    for margins, grown, trimmed in (((2, -1), in_blood, outside), ((-1, 2), outside, in_blood)):
        assert wall.region(*margins).contains(grown).all()
        assert not wall.region(*margins).contains(trimmed).any()


def test_a_wall_is_told_from_a_ventricle_with_its_blood():
    mask = painted(1.0)
    assert Body(mask).is_thin()
    assert not Body(Mask(mask.voxels | HEART.regions(mask.grid.centres())[1], mask.grid)).is_thin()


def volume_ml(mask):
    return mask.voxels.sum() * mask.grid.spacing.prod() / 1000


@pytest.mark.parametrize(("spacing", "axis", "every"), [((1.2, 1.4, 8), 0, 3), (1.5, 0, 4), (1.5, 1, 3)])
def test_skipped_slices_are_filled_for_tracking(spacing, axis, every):
    mask = painted(spacing)
    voxels = mask.voxels.copy()
    slices = np.moveaxis(voxels, axis, 0)
    inner = np.flatnonzero(slices.any(axis=(1, 2)))[1:-1]
    slices[np.delete(inner, np.s_[::every])] = False
    assert volume_ml(Anatomy(Mask(voxels, mask.grid)).wall) == pytest.approx(
        volume_ml(Anatomy(mask).wall), rel=0.05
    )


def test_a_stray_speck_is_not_joined_to_the_wall():
    mask = painted(1.5)
    voxels = np.pad(mask.voxels, ((8, 0), (0, 0), (0, 0)))
    voxels[0, 20, 20] = True
    specked = Mask(voxels, Grid(voxels.shape[::-1], mask.grid.spacing))
    np.testing.assert_array_equal(without_skips(specked).voxels, voxels)


def test_a_c_shaped_slice_stays_open():
    mask = painted((1.2, 1.4, 10))
    own = HEART.to_own(mask.grid.centres())
    basal = np.flatnonzero(mask.voxels.any(axis=(1, 2)))[0]
    opening = np.abs(np.arctan2(own[..., 1], own[..., 0])) < 0.8
    voxels = mask.voxels.copy()
    voxels[basal] &= ~opening[basal]
    filled = on_thin_slices(Mask(voxels, mask.grid))
    np.testing.assert_array_equal(filled.contains(mask.grid.centres()[basal]), voxels[basal])
