import numpy as np
import pytest

from CardiacMotionLib.model.sampling import sample
from CardiacMotionLib.phantom import Heart, echo_phantom, tagged_phantom

SCARRED = Heart(scar_deg=200, delay=0.1)


@pytest.mark.parametrize("phase", [0.15, 0.4, 0.66])
def test_the_wall_keeps_its_volume_and_the_map_its_inverse(phase):
    points = SCARRED.wall_points(300)
    moved = SCARRED.carry(points, phase)
    slopes = [(SCARRED.carry(points + step, phase) - moved) / 1e-6 for step in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(np.linalg.det(np.stack(slopes, axis=-1)), 1, atol=1e-4)
    np.testing.assert_allclose(SCARRED.carry_back(moved, phase), points, atol=1e-8)


def test_the_heart_is_at_rest_at_end_diastole():
    points = SCARRED.wall_points(50)
    np.testing.assert_allclose([SCARRED.carry(points, phase) for phase in (0, 1)], [points] * 2, atol=1e-8)


def stretch(heart, line):
    lengths = [np.linalg.norm(np.diff(each, axis=0), axis=1).sum() for each in (line, heart.carry(line, 0.4))]
    return 100 * (lengths[1] / lengths[0] - 1)


def test_amplitudes_are_those_of_a_heart_and_a_scar_hardly_shortens():
    heart, arc = Heart(), np.linspace(190, 210)
    assert -22 < stretch(heart, heart.surface(0.5, np.linspace(0, 1), 0)) < -15
    assert -22 < stretch(heart, heart.surface(0.5, 0.5, arc)) < -13
    assert 30 < stretch(heart, heart.surface(np.linspace(0, 1), 0.2, 0)) < 70
    assert stretch(SCARRED, SCARRED.surface(0.5, 0.5, arc)) > -6


def likeness(phantom, frames):
    """Of the first frame with each of `frames`, along the true motion."""
    view = phantom.views[0]
    points = phantom.heart.surface(0.5, np.linspace(0.2, 0.7, 30)[:, None], np.arange(360)).reshape(-1, 3)
    truth = phantom.truth(points)
    seen = [sample(view.voxels[frame].astype(np.float32), view.grid, truth[frame]) for frame in (0, *frames)]
    return np.corrcoef(seen)[0, 1:]


def test_speckle_moves_with_the_wall_and_decorrelates():
    soon, at_end_systole = likeness(echo_phantom(frames=4, beats=None), (1, 3))
    assert soon > 0.6
    assert 0.05 < at_end_systole < soon - 0.2


def test_tags_move_with_the_wall_and_fade():
    phantom = tagged_phantom(frames=10, long_axis=0, noise=0.02)
    assert likeness(phantom, [4]) > 0.7
    wall = phantom.mask.contains(phantom.views[0].grid.centres())
    assert phantom.views[0].voxels[-1][wall].std() < 0.6 * phantom.views[0].voxels[0][wall].std()


def test_the_exact_motion_is_exact_from_any_frame():
    phantom = tagged_phantom(frames=5, long_axis=0, pixel_mm=4).drawn_on(2)
    assert phantom.errors_mm(phantom.exact_motion()).max() < 0.1
