"""The terms of the solve over all frames, against finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from CardiacMotionLib import Points, SpeckleSettings
from CardiacMotionLib.anatomy.axis import Axis
from CardiacMotionLib.model.annotations import Annotations
from CardiacMotionLib.tracking import terms
from CardiacMotionLib.tracking.acquisition import Acquisition
from CardiacMotionLib.tracking.constraints import Constraints, quadratic_of
from CardiacMotionLib.tracking.match_term import MatchTerm
from CardiacMotionLib.tracking.patches import Patches
from CardiacMotionLib.tracking.prior import COHERENT, Prior, lattice_over
from CardiacMotionLib.tracking.problem import Problem
from CardiacMotionLib.tracking.solver import Dynamics, Effort, solve
from CardiacMotionLib.tracking.terms.correlation import Correlation
from CardiacMotionLib.tracking.terms.points import PointsTerm
from CardiacMotionLib.tracking.terms.shortening import ShorteningTerm
from CardiacMotionLib.tracking.terms.volume import Hold, VolumeTerm
from CardiacMotionLib.tracking.warp import Warp

rng = np.random.default_rng(0)


def everywhere(points):
    return np.ones(points.shape[:-1], bool)


@pytest.fixture(scope="module")
def grid(oblique):
    return replace(oblique, size=(60, 40, 20))


@pytest.fixture(scope="module")
def problem(grid):
    tissue = grid.index_to_lps(rng.uniform((20, 14, 7), (40, 26, 12), (600, 3)))
    prior = Prior.over(tissue, lattice_over(tissue, grid, 7.0, planar=False), COHERENT, 12.0)
    return Problem(prior, (0, 1, 2), 0, SpeckleSettings(), Acquisition("echo", np.eye(3)), None, tissue)


def tiles(grid, problem, axes):
    images = (
        ndimage.gaussian_filter(rng.normal(size=(1, *grid.shape)), 2).repeat(3, axis=0).astype(np.float32)
    )
    patches = Patches.tiling(images, grid, everywhere, problem.tissue, axes=axes, size_mm=5, samples=40)
    along = np.tile(grid.normal + 0.3 * grid.direction[:, 0], (len(patches), 1))
    return patches if axes == 3 else replace(patches, along=along)


def some_weights(problem, size):
    return rng.normal(0, size, (3, problem.prior.rank, 3))


def assert_gradient_is_of_cost(term, weights, change):
    ahead, behind = (term.near(weights + step * change).cost for step in (1e-4, -1e-4))
    assert np.vdot(term.near(weights).gradient, change) == pytest.approx((ahead - behind) / 2e-4, rel=0.01)


@pytest.mark.parametrize("axes", [2, 3])
def test_a_deformed_patch_has_the_slopes_of_its_values(grid, problem, axes):
    patches = tiles(grid, problem, axes)
    motion = rng.normal(0, 1, (len(patches), 3)), np.eye(3) + rng.normal(0, 0.1, (len(patches), 3, 3))
    sampled = patches.sample(0, patches.centres, *motion)
    for slopes, step in zip(sampled.slopes, np.eye(axes, dtype=np.float32)[..., None] * 0.001, strict=True):
        ahead, behind = (
            replace(patches, offsets=patches.offsets + each).sample(0, patches.centres, *motion).values
            for each in (step, -step)
        )
        # Each sampling has unit spread, which takes the part along the values out of the slopes.
        expected = slopes - sampled.values * np.vdot(slopes, sampled.values) / sampled.seen.sum()
        assert np.linalg.norm(expected - (ahead - behind) / 0.002) < 0.02 * np.linalg.norm(slopes)


def test_a_square_slides_to_the_tissue_that_lands_in_its_slice(grid, problem):
    patches, stretch = tiles(grid, problem, 2), np.eye(3) + rng.normal(0, 0.1, (3, 3))
    gradients = np.broadcast_to(stretch, (len(patches), 3, 3))

    def carry(points):
        return (points - patches.centres[0]) @ stretch.T + patches.centres[0] + 3

    origins = patches.slid(patches.centres, carry(patches.centres) - patches.centres, gradients)
    np.testing.assert_allclose((carry(origins) - patches.centres) @ patches.grid.normal, 0, atol=1e-9)


@pytest.mark.parametrize("axes", [2, 3])
def test_the_match_term_is_the_quadratic_of_its_matches(grid, problem, axes):
    warp = Warp(problem.prior, [tiles(grid, problem, axes)], 3)
    weights, change = (some_weights(problem, 0.1).astype(np.float32) for _ in range(2))
    term = MatchTerm(replace(problem, warp=warp), Correlation())
    term.match(weights)  # so that the squares have slid
    quadratic, matches = term.near(weights), term.matches
    gradients = warp.sample(weights)[1]

    def cost(change):
        moves = np.linalg.solve(gradients, np.moveaxis(warp.displace(change), 0, -1)[..., None])[..., 0]
        apart = moves[matches.pairs[:, 1]] - moves[matches.pairs[:, 0]]
        bend = np.einsum("pn,pni,ijn,pnj", matches.precision, apart, matches.structure, apart)
        return bend / 2 + np.einsum("ipn,pni", matches.slopes, apart)

    assert np.vdot(quadratic.gradient, change) == pytest.approx((cost(change) - cost(-change)) / 2, rel=0.01)
    assert np.vdot(quadratic.curvature(change), change) == pytest.approx(
        cost(change) + cost(-change), rel=0.01
    )


@pytest.mark.parametrize("incompressible", [False, True])
def test_the_volume_term_has_the_gradient_of_its_penalty(problem, incompressible):
    weights, tissue = some_weights(problem, 1), problem.tissue

    def carry(points):
        return points + problem.prior.at(points) @ weights

    slopes = [(carry(tissue + step) - carry(tissue - step)) / 0.2 for step in 0.1 * np.eye(3)]
    volumes = np.linalg.det(np.stack(slopes, axis=-1))
    beyond = volumes - volumes.clip(1 / 1.1, 1.1)
    penalty = (beyond**2 + incompressible * 0.2**2 * np.log1p(((volumes - 1) / 0.2) ** 2)).sum() / 2 / 0.1**2

    term = VolumeTerm(problem, tissue, 1.1, Hold(incompressible, 0.2))
    assert term.near(weights).cost == pytest.approx(penalty, rel=0.01)
    assert_gradient_is_of_cost(term, weights, some_weights(problem, 1))


def test_a_hold_that_has_yielded_leaves_the_whole_walls_volume_free(problem):
    tissue = problem.tissue
    shrunk = np.array([0, -0.05, -0.15])[:, None, None] * (tissue - tissue.mean(axis=0))
    weights = problem.prior.fitted(tissue, shrunk, 0.01).astype(float)
    term = VolumeTerm(problem, tissue, 1.4, Hold(1.0, 0.2, yields=True))
    held = term.near(weights).cost
    assert term.near(weights).cost < 0.01 * held
    assert_gradient_is_of_cost(term, weights + some_weights(problem, 0.3), some_weights(problem, 1))


def test_the_shortening_term_has_the_gradient_of_its_cost(problem):
    term = ShorteningTerm(problem, Axis.along(problem.tissue.mean(axis=0), np.array([1.0, 2.0, -1.5])))
    assert_gradient_is_of_cost(term, some_weights(problem, 1), some_weights(problem, 1))


def test_constraints_have_the_gradient_and_the_curvature_of_their_cost(problem):
    values, directions = problem.prior.at(problem.tissue[:50]), rng.normal(size=(50, 3))
    misses, precision = rng.normal(size=50), rng.uniform(1, 2, 50)

    def near(weights):
        residuals = misses + np.einsum("ni,ni->n", directions, values @ weights[1])
        return quadratic_of([Constraints(1, values, directions, residuals, precision)], weights)

    weights, change = some_weights(problem, 1), some_weights(problem, 1)
    at, ahead, behind = near(weights), near(weights + change), near(weights - change)
    assert np.vdot(at.gradient, change) == pytest.approx((ahead.cost - behind.cost) / 2, rel=1e-4)
    assert np.vdot(at.curvature(change), change) == pytest.approx(
        ahead.cost + behind.cost - 2 * at.cost, rel=1e-4
    )


def test_the_points_term_has_the_gradient_of_its_cost(problem):
    points = Points("abc", problem.tissue[:3])
    moved = Annotations(points=((2, Points("ca", problem.tissue[[2, 0]] + 1)),))
    term = PointsTerm(replace(problem, points=points, annotations=moved))
    assert_gradient_is_of_cost(term, some_weights(problem, 1), some_weights(problem, 1))


NEW_TERM = """
import numpy as np
from CardiacMotionLib.tracking.constraints import Constraints, quadratic_of

class Lift:
    name = "lift"

    def __init__(self, problem):
        self.values = problem.prior.at(problem.tissue)

    def near(self, weights):
        up = np.tile([0.0, 0.0, 1.0], (len(self.values), 1))
        residuals = self.values @ weights[1, :, 2] - 3
        return quadratic_of([Constraints(1, self.values, up, residuals, np.ones(len(up)))], weights)

def terms(problem):
    return [Lift(problem)]
"""


def test_a_term_in_one_new_file_joins_the_solve(problem, tmp_path, monkeypatch):
    (tmp_path / "lift.py").write_text(NEW_TERM)
    monkeypatch.setattr(terms, "__path__", [*terms.__path__, str(tmp_path)])
    values = problem.prior.at(problem.tissue)
    start = np.zeros((3, problem.prior.rank, 3))
    solution = solve(terms.terms_of(problem), start, Dynamics(np.arange(3.0), 0), values, Effort())
    np.testing.assert_allclose((values @ solution.weights)[..., 2].mean(axis=1), (0, 3, 0), atol=0.05)
