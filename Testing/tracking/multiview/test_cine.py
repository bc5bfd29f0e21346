"""Plain cine of the phantom: whole loops, a stack alone, and one large step."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from CardiacMotionLib import measure, register_views
from CardiacMotionLib.phantom import Heart, tagged_phantom
from CardiacMotionLib.tracking.bloodpool import BloodPool
from CardiacMotionLib.tracking.multiview.flow import shifts_in_slices
from CardiacMotionLib.tracking.rings import points_of


@pytest.fixture(scope="module")
def phantom():
    heart = Heart(radius_mm=25, length_mm=80, thickness_mm=9.5, ejection=0.67, tilt_deg=(20, -50, 75))
    return tagged_phantom(heart, tag_mm=None, pixel_mm=1.5, frames=10, seed=21)


@pytest.fixture(scope="module")
def truth(phantom):
    return measure(phantom.exact_motion(7.0)).summary()


def test_all_views_give_the_true_strain_and_ejection_fraction(phantom, truth):
    summary = measure(register_views(phantom.views, phantom.mask)).summary()
    assert summary["gls_pct"] == pytest.approx(truth["gls_pct"], abs=1.5)
    assert summary["ef_pct"] == pytest.approx(truth["ef_pct"], abs=3)


def test_two_frames_of_a_stack_show_the_base_descend(phantom, truth):
    stack = phantom.views[0]
    pair = replace(stack, voxels=stack.voxels[[0, phantom.end_systole]], times_ms=None)
    motion = register_views([pair], phantom.mask)
    rim = phantom.heart.surface(0.5, 0, np.arange(0, 360, 30))
    short_mm = (phantom.truth(rim)[phantom.end_systole] - motion.carry_to(rim, 1)) @ phantom.heart.axes[:, 2]
    summary = measure(motion, end_diastole=0, end_systole=1).summary()
    assert abs(short_mm.mean()) < stack.grid.spacing[2] / 2
    assert summary["ef_pct"] == pytest.approx(truth["ef_pct"], abs=6)
    assert summary["gls_pct"] is None


def test_a_mask_that_ends_below_the_base_descends_too(phantom):
    stack, heart, wall = phantom.views[0], phantom.heart, phantom.mask
    pair = replace(stack, voxels=stack.voxels[[0, phantom.end_systole]], times_ms=None)
    axis = heart.axes[:, 2]
    depths = (wall.grid.centres() - heart.surface(0.5, 0, np.arange(0, 360, 30)).mean(axis=0)) @ axis
    lower = replace(wall, voxels=wall.voxels & (depths > 16))
    top = wall.grid.centres()[lower.voxels & (depths < 24)]
    true_mm = (phantom.truth(top)[phantom.end_systole] - top) @ axis
    found_mm = (register_views([pair], lower).carry_to(top, 1) - top) @ axis
    assert true_mm.mean() > stack.grid.spacing[2] * 0.75
    assert found_mm.mean() == pytest.approx(true_mm.mean(), abs=stack.grid.spacing[2] / 2)


def test_an_outline_is_soft_and_rounded_only_where_muscle_hides_the_blood():
    spacing = np.array([1.2, 0.9])
    x, y = np.moveaxis(np.moveaxis(np.indices((110, 80))[::-1], 0, -1) * spacing - (45, 52), -1, 0)
    cavity, heart = np.hypot(x, y) < 20, np.hypot(x, y) < 30
    papillary = np.hypot(x - 20, y) < 12
    image = ndimage.gaussian_filter((cavity & ~papillary).astype(float), 1 / spacing[::-1])
    pool = BloodPool(image, heart & ~cavity, cavity, spacing).drawn
    radii = np.linalg.norm(points_of(pool.centre, pool.radii) - (45, 52), axis=1)
    hidden, clear = 0, len(radii) // 2
    assert pool.softness[hidden] > 0.8
    assert pool.softness[clear] < 0.2
    assert radii[clear] == pytest.approx(20, abs=spacing.max())
    assert 16.4 + 1 < radii[hidden] < 20  # the hull's chord lies at 16.4 mm


def test_the_search_finds_a_large_shift_on_an_oblique_grid(oblique):
    grid = replace(oblique, size=(150, 90, 2))
    image = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=grid.shape), (0, 5, 8))
    pair = np.array([image, np.roll(image, (-4, 8), (1, 2))], np.float32) / image.std(dtype=np.float32)
    middle = grid.centres()[:, 35:55, 60:90].reshape(-1, 3)
    shifts = shifts_in_slices(pair, grid, middle)
    misses = np.linalg.norm(shifts - grid.index_to_lps_matrix @ (8, -4, 0), axis=1)
    assert misses.mean() < grid.spacing[0]
