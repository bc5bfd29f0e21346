import numpy as np
import pytest

from CardiacMotionLib import Grid, Mask
from CardiacMotionLib.estimation.slices import filled_in
from CardiacMotionLib.estimation.wall import Wall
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
        (each.contains(places) != HEART.in_wall(places)).sum() for each in (mask, filled_in(mask))
    )
    assert filled < 0.8 * as_steps
    assert filled_in(mask).contains(mask.positions()).mean() > 0.97


def test_margins_grow_the_wall_on_the_side_they_name():
    wall = Wall(painted(1.0))
    in_blood, outside = (HEART.surface(depth, 0.3, np.arange(0, 360, 30)) for depth in (-0.1, 1.1))
    for margins, grown, trimmed in (((2, -1), in_blood, outside), ((-1, 2), outside, in_blood)):
        assert wall.region(*margins).contains(grown).all()
        assert not wall.region(*margins).contains(trimmed).any()


def test_a_wall_is_told_from_a_ventricle_with_its_blood():
    mask = painted(1.0)
    assert Wall(mask).is_thin()
    assert not Wall(Mask(mask.voxels | HEART.regions(mask.grid.centres())[1], mask.grid)).is_thin()
