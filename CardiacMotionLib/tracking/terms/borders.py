"""In short-axis cine: the endocardium held to the blood's border, and the base to the slices it leaves."""

from dataclasses import dataclass

import numpy as np

from ...anatomy.axis import dot, length
from ...anatomy.borders import Borders
from ...model.bspline import displacement
from ..bloodpool import RAYS, BloodPool, Pool
from ..constraints import Constraints, MovingBorders, quadratic_of
from ..multiview.views import View
from ..problem import Problem
from ..solver import Quadratic

_NOISE_MM = 0.8  # of one point of a found outline
_OUTLIER_MM = 3.0  # the miss at which a point has half its weight, once the first round has come close
_FOUND_MM = 3.0  # a point that is met this nearly shows that its tissue is not lost
_BORDER_POINTS = 2500
# A basal slice loses its wall first to the outflow tract, then all round to the thin atrium. Between these
# shares, the base has passed from the slice's top to its bottom.
_MISSING_WALL = (0.09, 0.22)
_BEYOND_BASE_MM = 3.0  # an outline this far from the carried wall, across the slices, is the atrium's
_DEEPEST_DESCENT_MM = 20.0
_STRETCH_NOISE_MM, _STRETCH_POINTS = 1.0, 200


def terms(problem: Problem) -> list["BordersTerm"]:
    return [BordersTerm(problem)] if problem.short_axes else []


@dataclass(frozen=True, eq=False)
class _Slice:
    view: View
    z: int
    pool: BloodPool

    def lps(self, points: np.ndarray) -> np.ndarray:
        grid = self.view.grid
        return grid.index_to_lps(np.column_stack([points / grid.spacing[:2], np.full(len(points), self.z)]))

    def in_slice(self, points: np.ndarray) -> np.ndarray:
        return (self.view.grid.lps_to_index(points) * self.view.grid.spacing)[..., :2]


class BordersTerm:
    """As the user's outlines, but softly and robustly, with outlines that are found in the images."""

    name = "borders"

    def __init__(self, problem: Problem) -> None:
        anatomy = problem.anatomy
        assert anatomy is not None
        assert anatomy.ventricle is not None
        self._problem, self._axis = problem, anatomy.ventricle.own_axis()
        borders = anatomy.borders
        self._moving = MovingBorders(problem, borders.part(borders.endocardial).some(_BORDER_POINTS))
        slices = [
            _Slice(view, z, BloodPool(image, wall, view.grid.spacing[:2]))
            for view in problem.short_axes
            for z, (image, wall) in enumerate(
                zip(
                    view.intensities[problem.reference],
                    anatomy.wall.contains(view.grid.centres()),
                    strict=True,
                )
            )
        ]
        self._slices = sorted((each for each in slices if each.pool.drawn), key=self._height)
        self._targets: dict[int, tuple[Borders, np.ndarray]] = {}
        self._descents_mm = np.zeros(len(problem.frames))
        tissue = problem.tissue[:: 1 + len(problem.tissue) // _STRETCH_POINTS]
        heights = self._axis.height(tissue)
        self._stretched = problem.prior.at(tissue), (heights.max() - heights) / (np.ptp(heights) + 1e-9)

    def near(self, weights: np.ndarray) -> Quadratic:
        problem, moving = self._problem, self._moving
        coefficients, first = problem.coefficients(weights), not self._targets
        if first:
            self._find(coefficients)
        positions, normals = moving.carried(coefficients)
        groups, found_at = [], []
        for step, (target, trust) in self._targets.items():
            paired, found = moving.nearest(positions[step], normals[step], target)
            directions, apart = normals[step, found], positions[step, found] - target.positions[paired]
            residuals = dot(directions, apart)
            within = first | (length(apart - apart @ target.sharp) < _BEYOND_BASE_MM)
            precision = (
                within * trust[paired] / _NOISE_MM**2 / (1 if first else 1 + (residuals / _OUTLIER_MM) ** 2)
            )
            groups.append(Constraints(step, moving.values[found], directions, residuals, precision))
            found_at.append((step, moving.borders.positions[found[np.abs(residuals) < _FOUND_MM]]))
        if not problem.acquisition.sees_all and not problem.prior.lattice.is_plane:
            groups += [self._stretch(step, weights[step]) for step in self._targets]
        return quadratic_of(groups, weights, found_at)

    def _stretch(self, step: int, weights: np.ndarray) -> Constraints:
        """The ventricle shortens evenly towards an apex that stays."""
        values, shares = self._stretched
        direction = self._problem.short_axes[0].grid.normal
        direction = direction * np.sign(direction @ self._axis.direction)
        residuals = values @ weights @ direction - shares * self._descents_mm[step]
        precision = np.full(len(shares), _STRETCH_NOISE_MM**-2)
        return Constraints(step, values, np.tile(direction, (len(shares), 1)), residuals, precision)

    def _find(self, coefficients: np.ndarray) -> None:
        if not self._slices:
            return
        rings = np.array(
            [[each.lps(each.pool.outline), each.lps(each.pool.epicardium)] for each in self._slices]
        )
        shifts = displacement(self._problem.prior.basis(rings.reshape(-1, 3)), coefficients)
        carried = rings + shifts.reshape(-1, *rings.shape)
        emptying = np.zeros(len(carried))
        for step in np.delete(np.arange(len(carried)), self._problem.reference):
            pools = [
                each.pool.follow(each.view.intensities[step, each.z], *each.in_slice(borders))
                for each, borders in zip(self._slices, carried[step], strict=True)
            ]
            left = self._left_by_base(pools)
            heights = [self._height(each) for each in self._slices]
            self._descents_mm[step] = left @ np.gradient(heights) if len(heights) > 1 else 0
            emptying[step] = _area(rings[:, 0]) - _area(carried[step, :, 0])
            kept = [
                (each, pool, 1 - gone)
                for each, pool, gone in zip(self._slices, pools, left, strict=True)
                if pool and gone < 1
            ]
            if kept:
                self._targets[int(step)] = _target(kept)
        self._descents_mm = _in_step_with(emptying, self._descents_mm)

    def _left_by_base(self, pools: list[Pool | None]) -> np.ndarray:
        """For each slice, from 0 to 1: how far the base has passed through it."""
        left, top = np.zeros(len(pools)), self._height(self._slices[0])
        for number, (each, pool) in enumerate(zip(self._slices[:-2], pools, strict=False)):
            if self._height(each) - top >= _DEEPEST_DESCENT_MM - 1:
                break
            missing = 1.0 if pool is None else pool.missing_wall
            left[number] = min(
                np.interp(missing, _MISSING_WALL, (0, 1)), left[number - 1] ** 2 if number else 1
            )
        return left

    def _height(self, each: _Slice) -> float:
        return float(self._axis.height(each.lps(each.pool.outline)).mean())


def _in_step_with(emptying: np.ndarray, descents_mm: np.ndarray) -> np.ndarray:
    """Slices tell the descent only once it reaches them, but the base moves as the cavity empties."""
    told = emptying * (descents_mm > 0)
    rate = told @ descents_mm / (told @ told + 1e-9)
    return emptying * np.clip(rate, 0, descents_mm.max() / (emptying.max() + 1e-9))


def _area(rings: np.ndarray) -> float:
    """In proportion to that of all `rings` [slice, n, 3] together."""
    return float(np.var(rings, axis=1).sum())


def _target(kept: list[tuple[_Slice, Pool, float]]) -> tuple[Borders, np.ndarray]:
    """The found outlines as borders, and the trust in each of their points."""
    positions = np.concatenate([each.lps(pool.centre + pool.radii[:, None] * RAYS) for each, pool, _ in kept])
    normals = np.concatenate([-RAYS @ each.view.grid.direction[:, :2].T for each, _, _ in kept])
    trust = np.concatenate([each.pool.trust * share for each, _, share in kept])
    normal = kept[0][0].view.grid.normal
    return Borders(positions, normals, np.ones(len(trust), bool), np.eye(3) - np.outer(normal, normal)), trust
