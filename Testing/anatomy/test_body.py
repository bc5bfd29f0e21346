import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from CardiacMotionLib import Grid, Mask
from CardiacMotionLib.anatomy.body import Body

CENTRE = np.array([40.0, -25.0, 60.0])


@pytest.fixture(scope="module")
def grid():
    axes = Rotation.from_euler("xyz", (20, -35, 50), degrees=True).as_matrix()
    return Grid.around(CENTRE[None], (1.0, 1.3, 1.6), 52, axes)


def test_depth_is_from_the_endocardium_and_goes_on_past_an_open_end(grid):
    x, y, z = np.moveaxis(grid.centres() - CENTRE, -1, 0)
    tube = Body(Mask((np.abs(np.hypot(x, y) - 29) < 5) & (np.abs(z) < 30), grid))
    depth, height, angle = np.meshgrid([-5, 0, 4, 10], [0, 20, 34], np.arange(6))
    points = CENTRE + np.stack([(24 + depth) * np.cos(angle), (24 + depth) * np.sin(angle), height], axis=-1)
    np.testing.assert_allclose(tube.depth_at(points), depth, atol=1.6)  # a voxel


def test_a_body_without_a_cavity_has_no_depth(grid):
    ball = Body(Mask(np.linalg.norm(grid.centres() - CENTRE, axis=-1) < 20, grid))
    assert not ball.depth_at(CENTRE + 15 * np.eye(3)).any()
