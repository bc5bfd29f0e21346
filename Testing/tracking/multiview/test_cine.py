"""Plain cine of the phantom: whole loops, a stack alone, and one large step."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from CardiacMotionLib import measure, register_views
from CardiacMotionLib.phantom import Heart, tagged_phantom
from CardiacMotionLib.tracking.multiview.search import shifts_in_slices
from CardiacMotionLib.tracking.multiview.views import View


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


def test_the_search_finds_a_large_shift_on_an_oblique_grid(oblique):
    grid = replace(oblique, size=(150, 90, 2))
    image = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=grid.shape), (0, 5, 8))
    pair = np.array([image, np.roll(image, (-4, 8), (1, 2))], np.float32) / image.std(dtype=np.float32)
    middle = grid.centres()[:, 35:55, 60:90].reshape(-1, 3)
    shifts = shifts_in_slices(View(pair, grid, 2.9, 2, False, 0), 0, 1, middle)
    misses = np.linalg.norm(shifts - grid.index_to_lps_matrix @ (8, -4, 0), axis=1)
    assert misses.mean() < grid.spacing[0]
