from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import Cine, Mask
from CardiacMotionLib.io.results import make_previews


def test_a_volume_gives_three_planes_that_lie_where_their_pixels_were(case):
    motion, (view,) = case(left_handed=True)
    slope = np.array([1.0, -2.0, 0.5])
    ramp = view.grid.centres() @ slope + 5 * np.arange(view.frame_count)[:, None, None, None]
    previews = make_previews(motion, [replace(view, voxels=ramp)])
    normals = np.array([plane.grid.normal for plane in previews])
    np.testing.assert_allclose(normals @ normals.T, np.eye(3), atol=1e-9)
    for plane in previews:
        expected = plane.grid.centres() @ slope + 5 * np.array(motion.frames)[:, None, None, None]
        shown = (plane.voxels > 0) & (plane.voxels < 255)
        assert shown[:, motion.mask.contains(plane.grid.centres())].mean() > 0.95
        assert np.corrcoef(plane.voxels[shown], expected[shown])[0, 1] > 0.9999


def test_previews_show_the_tracked_frames(case):
    motion, (view,) = case(planar=True)
    view.voxels[4] = 255
    (plane,) = make_previews(motion, [view])
    assert motion.frames[plane.voxels.sum(axis=(1, 2, 3)).argmax()] == 4


def test_nothing_far_from_the_heart_is_kept(case):
    motion, views = case(planar=True)
    (plane,) = make_previews(motion, views)
    radii = np.linalg.norm(plane.grid.centres() - motion.mask.positions().mean(axis=0), axis=-1)
    assert 14 < radii[plane.voxels.any(axis=0)].max() < 12 + 6 + 2
    assert radii.max() > 25


def test_burned_in_text_is_blanked_even_inside_the_mask(case):
    motion, (view,) = case(planar=True)
    view.voxels[:, 0, 20:24, 10:50] = 250 + np.arange(view.frame_count)[:, None, None] % 2
    (plane,) = make_previews(replace(motion, mask=Mask(np.ones(view.grid.shape), view.grid)), [view])
    assert not plane.voxels[:, 0, 20:24, 10:50].any()
    assert plane.voxels[:, 0, 24:].any(axis=0).mean() > 0.99


@pytest.mark.parametrize("as_planes", [False, True])
def test_a_stack_gives_three_of_the_slices_that_cut_the_heart(case, as_planes):
    motion, (view,) = case()
    stack = view.cropped(np.s_[::3, :, :])
    elsewhere = Cine(view.voxels[:2], replace(view.grid, origin=view.grid.origin + 500))
    previews = make_previews(motion, [elsewhere, *(stack.planes() if as_planes else [stack])])
    assert len({round(plane.grid.origin @ stack.grid.normal) for plane in previews}) == 3
    assert all(motion.mask.contains(plane.grid.centres()).any() for plane in previews)
