from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import Grid, InputError, Points, fit_wall, measure
from CardiacMotionLib.phantom import Heart


def clicked(heart, angles=(0, 90, 180, 270), noise_mm=0.0, stagger=0):
    angles = np.add.outer(stagger * np.arange(3), angles)
    lining = heart.surface(0, np.array([0.1, 0.45, 0.8])[:, None], angles).reshape(-1, 3)
    lining = lining + np.random.default_rng(0).normal(0, noise_mm, lining.shape)
    marks = heart.landmarks()
    return Points((*marks.labels, *(f"F-{n}" for n in range(len(lining)))), [*marks.positions, *lining])


def dice(first, second):
    return 2 * (first & second).sum() / (first.sum() + second.sum())


@pytest.mark.parametrize(("noise_mm", "least"), [(0, 0.97), (1, 0.92)])
@pytest.mark.parametrize("heart", [Heart(), Heart(radius_mm=35, length_mm=85, ovality=0.15)])
def test_a_dozen_clicks_give_the_wall(imageless, heart, noise_mm, least):
    true = imageless(heart).mask
    fitted = fit_wall(clicked(heart, (20, 110, 200, 290), noise_mm, stagger=30), true.grid, thickness_mm=10)
    assert dice(fitted.voxels, true.voxels) > least


def test_the_wall_follows_a_bent_ventricle(cup):
    def lining(heights, angles, outside_mm=0):
        z, angle = (each.ravel() for each in np.meshgrid(heights, np.radians(angles)))
        radius = 25 * np.sqrt(1 - (z / 62) ** 2) + outside_mm
        return np.column_stack([radius * np.cos(angle) + 15 * (z / 62) ** 2, radius * np.sin(angle), z])

    marks = cup(bend=15).landmarks()
    clicks = [*marks.positions, *lining([-12, 20, 48], [0, 90, 180, 270])]
    wall = fit_wall(Points((*marks.labels, *map(str, range(12))), clicks), cup(bend=15).mask(1.0).grid)
    between = (np.arange(-10, 50, 5), np.arange(0, 360, 15))
    # Within 2 mm, and half a voxel.
    assert wall.contains(lining(*between, 2.5)).all()
    assert not wall.contains(lining(*between, -2.5)).any()


def test_the_fitted_wall_measures_like_the_true_one(healthy, truth):
    phantom, motion = healthy
    clicks = clicked(phantom.heart)
    mask = fit_wall(clicks, phantom.mask.grid, thickness_mm=10)
    summary = measure(replace(motion, mask=mask), landmarks=clicks).summary()
    assert summary["gls_pct"] == pytest.approx(truth(phantom).strain("longitudinal"), abs=0.3)
    assert summary["edv_ml"] == pytest.approx(truth(phantom).volume(0.0), rel=0.02)


def test_a_plane_needs_clicks_only_on_its_two_walls():
    heart = Heart()
    axes = heart.axes[:, [0, 2, 1]]
    grid = Grid((150, 170, 1), (0.6, 0.7, 1), heart.to_lps((-45, 0, -30)), axes)
    fitted = fit_wall(clicked(heart, (0, 180)), grid, thickness_mm=10)
    assert dice(fitted.voxels, heart.in_wall(grid.centres())) > 0.97


def _moved(points, label, shift):
    return replace(points, positions=points.positions + np.outer(np.array(points.labels) == label, shift))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda p: Points(p.labels[1:], p.positions[1:]), "labelled apex"),
        (lambda p: Points(p.labels[3:], p.positions[3:]), "labelled apex"),
        (lambda p: Points(p.labels[:6], p.positions[:6]), "3 endocardial points"),
        (lambda p: clicked(Heart(), (0, 180)), "two long-axis planes"),
        (lambda p: replace(p, positions=p.positions * (-1, -1, 1)), "LPS and RAS"),
        (lambda p: _moved(p, "apex", 0.7 * (p.positions[1] - p.positions[0])), "between its apex and base"),
        (lambda p: _moved(p, "apex", p.positions[1] - p.positions[0]), "between its apex and base"),
        (lambda p: replace(p, labels=("base", "apex", *p.labels[2:])), "swapped"),
        (lambda p: _moved(p, "F-5", 0.45 * (p.positions[10] - p.positions[8])), "F-5"),
    ],
)
def test_wrong_clicks_are_named(healthy, spoil, cause):
    with pytest.raises(InputError, match=cause):
        fit_wall(spoil(clicked(Heart())), healthy[0].mask.grid)


def test_the_thickness_has_limits(healthy):
    with pytest.raises(InputError, match="thickness_mm"):
        fit_wall(clicked(Heart()), healthy[0].mask.grid, thickness_mm=-1)
