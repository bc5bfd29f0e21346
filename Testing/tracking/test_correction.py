"""Outlines and points on other frames."""

from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import InputError, Mask, Points, correct, read_result, track_speckles, write_result
from CardiacMotionLib.model.annotations import Annotations
from CardiacMotionLib.phantom import echo_phantom
from CardiacMotionLib.tracking.correction import _problem
from CardiacMotionLib.tracking.holding import HoldingTerm
from CardiacMotionLib.tracking.terms.outlines import OutlinesTerm

DARK_DEG = 240


@pytest.fixture(scope="module")
def dropout():
    return echo_phantom(dropout_deg=DARK_DEG, clutter=0.45, noise=0.3, frames=12)


@pytest.fixture(scope="module")
def marks(dropout):
    return Points("abc", dropout.heart.surface(0.5, [0.12, 0.33, 0.55], DARK_DEG + np.array([10, -12, 5])))


@pytest.fixture(scope="module")
def tracked(dropout, marks):
    return track_speckles(dropout.views[0], mask=dropout.mask, points=marks)


@pytest.fixture(scope="module")
def understated(dropout):
    """The true motion, but only three quarters of it."""
    exact = dropout.exact_motion(7.0)
    return replace(exact, coefficients=0.75 * exact.coefficients)


def true_points(phantom, marks, frame):
    return replace(marks, positions=phantom.truth(marks.positions)[frame])


def side(heart, angle_deg, depth=0.5):
    return heart.surface(
        depth, np.linspace(0.1, 0.55, 6)[:, None], angle_deg + np.arange(-20, 21, 10)
    ).reshape(-1, 3)


def endocardial_gaps_mm(phantom, motion, places, frame):
    """How far the carried places lie from the true endocardium, roughly."""
    heart = phantom.heart
    at_rest = heart.to_own(heart.carry_back(motion.carry_to(places, frame), phantom.phases[frame]))
    return np.abs(np.linalg.norm(at_rest / heart._cavity, axis=1) - 1) * heart.radius_mm


def test_three_points_halve_the_error_in_a_dropout_and_leave_the_far_wall(dropout, marks, tracked):
    frame = dropout.end_systole
    better = correct(tracked, points_at={frame: true_points(dropout, marks, frame)})
    dark, far = side(dropout.heart, DARK_DEG), side(dropout.heart, DARK_DEG + 180)
    before, after = (dropout.errors_mm(motion, dark) for motion in (tracked, better))
    assert after[frame].mean() <= before[frame].mean() / 2
    assert (after.mean(axis=1) < before.mean(axis=1))[frame - 2 : frame + 3].all()
    assert np.linalg.norm(better.carry(far) - tracked.carry(far), axis=-1).max() < 0.1
    assert np.abs(better.carry_to(dark, 0) - dark).max() < 1e-6


def test_annotations_are_stored_and_a_point_can_be_moved_again(dropout, marks, tracked, tmp_path):
    first = true_points(dropout, marks, 5)
    again = Points("b", first.positions[1] + (1, 0, 0))
    better = correct(correct(tracked, points_at={5: first}), points_at={5: again})
    write_result(tmp_path / "result", better)
    stored = read_result(tmp_path / "result")
    assert [(frame, each.labels) for frame, each in stored.annotations.points] == [
        (5, ("a", "c")),
        (5, ("b",)),
    ]
    assert stored.drawn_frames == (0, 5)
    wanted = first.positions + np.outer((0, 1, 0), (1, 0, 0))
    np.testing.assert_allclose(stored.carry_to(marks.positions, 5), wanted, atol=0.2)


@pytest.mark.parametrize("drawn", ["wall", "cavity"])
def test_a_whole_outline_restores_the_borders_but_not_the_twist(dropout, understated, drawn, tmp_path):
    frame, heart, grid = dropout.end_systole, dropout.heart, dropout.mask_grid
    at_rest = heart.carry_back(grid.centres(), dropout.phases[frame])
    wall, blood = heart.regions(at_rest, 0)
    mask = Mask(wall if drawn == "wall" else blood & (heart.to_own(at_rest)[..., 2] >= heart.base_z), grid)
    better = correct(understated, mask_at={frame: mask})

    lining = np.concatenate([side(heart, angle, 0) for angle in (0, 120, 240)])
    before, after = (
        endocardial_gaps_mm(dropout, motion, lining, frame).mean() for motion in (understated, better)
    )
    assert after < before / 3
    rim = heart.surface(0.2, 0, np.arange(0, 360, 30))
    short_of_base = (dropout.truth(rim)[frame] - better.carry_to(rim, frame)) @ heart.axes[:, 2]
    assert abs(short_of_base.mean()) < grid.spacing[0]
    turns = [
        np.angle(heart.to_own(each.carry_to(lining, frame))[:, :2] @ (1, 1j))
        for each in (understated, better)
    ]
    assert abs(np.degrees(np.angle(np.exp(1j * np.subtract(*turns)))).mean()) < 1
    assert np.linalg.det(better.deformation_gradients(dropout.mask.probes[::5])).min() > 0

    write_result(tmp_path / "result", better)
    ((stored_frame, stored),) = read_result(tmp_path / "result").annotations.masks
    assert stored_frame == frame
    np.testing.assert_array_equal(stored.voxels if drawn == "wall" else stored.cavity, mask.voxels)


def test_one_edited_slice_moves_the_wall_there_and_nowhere_else(dropout, understated):
    frame, heart = dropout.end_systole, dropout.heart
    whole = dropout.drawn_on(frame).mask
    ring = heart.surface(0, 0.25, np.arange(0, 360, 15))
    z = round(whole.grid.lps_to_index(dropout.truth(ring)[frame])[:, 2].mean())
    edited = Mask(whole.voxels & (np.arange(whole.grid.size[2]) == z)[:, None, None], whole.grid)
    better = correct(understated, mask_at={frame: edited})
    before, after = (
        endocardial_gaps_mm(dropout, motion, ring, frame).mean() for motion in (understated, better)
    )
    assert after < before / 2
    apex = heart.surface(0.5, 0.98, np.arange(0, 360, 90))
    assert np.abs(better.carry(apex) - understated.carry(apex)).max() < 0.3


def test_the_outlines_term_has_the_gradient_of_its_cost(dropout, understated):
    drawn = Annotations(((5, dropout.drawn_on(5).mask),))
    problem = _problem(understated, drawn, drawn)
    term, weights = OutlinesTerm(problem), np.zeros((12, problem.prior.rank, 3), np.float32)
    gradient = term.near(weights).gradient
    step = 0.1 * gradient / np.linalg.norm(gradient)
    expected = (term.near(weights + step).cost - term.near(weights - step).cost) / 2
    # Gauss-Newton holds the normals, which turn a little as the wall moves.
    assert np.vdot(gradient, step) == pytest.approx(expected, rel=0.1)


def test_the_holding_term_has_the_gradient_of_its_cost(dropout, understated):
    drawn = Annotations(((5, dropout.drawn_on(5).mask),))
    problem = _problem(understated, drawn, drawn)
    term = HoldingTerm(problem, understated.evidence)
    weights, step = np.random.default_rng(0).normal(size=(2, 12, problem.prior.rank, 3))
    step *= 1e-4
    expected = (term.near(weights + step).cost - term.near(weights - step).cost) / 2
    assert np.vdot(term.near(weights).gradient, step) == pytest.approx(expected, rel=1e-3)


def test_annotations_that_contradict_each_other_or_fit_nothing_are_refused(dropout, marks, tracked):
    here = true_points(dropout, marks, 5)
    elsewhere = replace(here, positions=here.positions + 4)
    beside = replace(dropout.mask, grid=replace(dropout.mask_grid, origin=dropout.mask_grid.origin + 80))
    refusals = [
        ({"points_at": [(5, here), (5, elsewhere)]}, "contradict.*two places on frame 5"),
        ({"points_at": {0: here}}, "contradict.*two places on frame 0"),
        ({"points_at": {5: Points(["other"], here.positions[:1])}}, "no point on the reference frame"),
        ({"points_at": {12: here}}, "frames 0 to 11"),
        ({"points_at": {5: here.positions}}, "takes a Points"),
        ({"mask_at": {5: dropout.mask.voxels}}, "takes a Mask"),
        ({"mask_at": {0: dropout.drawn_on(5).mask}}, "contradict.*reference frame"),
        ({"mask_at": {5: beside}}, "mm from the wall"),
        ({"mask_at": [(5, dropout.mask), (5, dropout.drawn_on(5).mask)]}, "contradict"),
    ]
    for annotations, words in refusals:
        with pytest.raises(InputError, match=words):
            correct(tracked, **annotations)


def test_bare_arrays_and_several_labels_are_refused(dropout):
    view, mask = dropout.views[0], dropout.mask
    for call in (
        lambda: track_speckles(view.voxels, mask=mask),
        lambda: track_speckles(view, mask=mask.voxels),
        lambda: track_speckles(view, points=mask.probes[:3]),
        lambda: Mask(mask.voxels * (1 + np.indices(mask.grid.shape)[0] % 2), mask.grid),
        lambda: Mask(mask.voxels.T, mask.grid),
    ):
        with pytest.raises(InputError):
            call()
