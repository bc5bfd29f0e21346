"""In short-axis cine: the wall held to its borders in each slice, and the base to the slices it leaves."""

import numpy as np

from ...anatomy.axis import dot, length
from ...anatomy.borders import Borders
from ...anatomy.wall import ENDO
from ...model.bspline import displacement
from ..constraints import Constraints, MovingBorders, along_axis, quadratic_of
from ..multiview.descent import descents_mm, left_by_base
from ..problem import Problem
from ..rings import RAYS
from ..slice_walls import Outlines, SliceWall
from ..solver import Quadratic

# Of a point of the endocardium where the blood ends sharply, where it has no edge, and of the epicardium.
_SHARP_NOISE_MM, _SOFT_NOISE_MM, _OUTER_NOISE_MM = 0.3, 0.6, 0.9
_OUTLIER_MM = 8.0  # the miss at which a point has half its weight, once the first round has come close
_FADING = 5  # an outline loses its weight long before the base has passed, as the outflow tract distorts it
_FOUND_MM = 3.0  # a point that is met this nearly shows that its tissue is not lost
# Of their precision where other views cross the slices. Held firmly, the wall would be pinched at each slice.
_CROSSED_SHARE = 0.08
_BORDER_POINTS = 5000
_BEYOND_BASE_MM = 3.0  # an outline this far from the carried wall, across the slices, is the atrium's
_STILL_LEVEL = 0.8  # of the length from the base; beyond it, the thickening apex rises towards the base
_STRETCH_NOISE_MM, _STRETCH_POINTS = 1.0, 200


def terms(problem: Problem) -> list["BordersTerm"]:
    return [BordersTerm(problem)] if problem.short_axes else []


class BordersTerm:
    """As the user's outlines, but softly and robustly, with outlines that are found in the images."""

    name = "borders"

    def __init__(self, problem: Problem) -> None:
        anatomy = problem.anatomy
        assert anatomy is not None
        assert anatomy.ventricle is not None
        self._problem, self._wall, self._axis = problem, anatomy.wall, anatomy.ventricle.own_axis()
        held = anatomy.borders.part(self._is_held(anatomy.borders))
        self._moving = MovingBorders(problem, held.some(_BORDER_POINTS))
        slices = [
            each
            for view in problem.short_axes
            for each in SliceWall.all_in(view, problem.reference, anatomy.wall.contains(view.grid.centres()))
        ]
        self._slices = sorted(slices, key=self._height)
        self._targets: dict[int, tuple[Borders, np.ndarray]] = {}
        self._descents_mm = np.zeros(len(problem.frames))
        self._has_pulled = False
        # The cavity stretches too, or the endocardium would slide along the axis to meet tapering outlines.
        lining = anatomy.ventricle.layers[ENDO, ::5, ::12]
        cavity = (lining + lining.mean(axis=1, keepdims=True)) / 2
        tissue = problem.tissue[:: 1 + len(problem.tissue) // _STRETCH_POINTS]
        self._probes = np.concatenate([tissue, lining.reshape(-1, 3), cavity.reshape(-1, 3)])
        heights = self._axis.height(self._probes)
        depths = (heights - heights.min()) / (np.ptp(heights) + 1e-9)
        self._stretched = problem.prior.at(self._probes), 1 - depths / _STILL_LEVEL

    def started(self, weights: np.ndarray) -> np.ndarray:
        """Find the outlines near those of a start, and give its `weights` the base's descent.

        The solve would be slow to add that, since the motion along the slices is held far more stiffly.
        """
        if self._slices:
            self._find(self._problem.coefficients(weights))
        if not self._measures_descent:
            return weights
        lacking = [-each.residuals[:, None] * each.directions for each in self._stretch(weights)]
        return weights + self._problem.prior.fitted(self._probes, np.array(lacking), _STRETCH_NOISE_MM)

    def near(self, weights: np.ndarray) -> Quadratic:
        problem, moving = self._problem, self._moving
        first, self._has_pulled = not self._has_pulled, True
        positions, normals = moving.carried(problem.coefficients(weights))
        groups, found_at = [], []
        for step, (target, trust) in self._targets.items():
            paired, found = moving.nearest(positions[step], normals[step], target)
            directions, apart = normals[step, found], positions[step, found] - target.positions[paired]
            residuals = dot(directions, apart)
            precision = trust[paired]
            if not first:
                within = length(apart - apart @ target.sharp) < _BEYOND_BASE_MM
                precision = precision * within / (1 + (residuals / _OUTLIER_MM) ** 2)
            groups.append(Constraints(step, moving.values[found], directions, residuals, precision))
            met = target.endocardial[paired] & (np.abs(residuals) < _FOUND_MM)
            found_at.append((step, moving.borders.positions[found[met]]))
        if self._measures_descent:
            groups += self._stretch(weights)
        return quadratic_of(groups, weights, found_at)

    @property
    def _measures_descent(self) -> bool:
        return not self._problem.acquisition.sees_all and not self._problem.prior.lattice.is_plane

    def _stretch(self, weights: np.ndarray) -> list[Constraints]:
        """The ventricle shortens evenly towards a level near the apex."""
        values, shares = self._stretched
        normal = self._problem.short_axes[0].grid.normal
        direction = normal * np.sign(normal @ self._axis.direction)
        shifts_mm = np.outer(self._descents_mm, shares)
        return along_axis(values, direction, weights, shifts_mm, _STRETCH_NOISE_MM**-2)

    def _find(self, coefficients: np.ndarray) -> None:
        slices, reference = self._slices, self._problem.reference
        drawn = np.array([each.drawn for each in slices])
        shifts = displacement(self._problem.prior.basis(drawn.reshape(-1, 3)), coefficients)
        tracked = drawn + shifts.reshape(-1, *drawn.shape)
        heights = np.array([self._height(each) for each in slices])
        left = np.zeros((len(tracked), len(slices)))
        for step in np.delete(np.arange(len(tracked)), reference):
            outlines = [
                each.follow(each.view.intensities[step, each.z], borders)
                for each, borders in zip(slices, tracked[step], strict=True)
            ]
            left[step] = left_by_base(outlines, heights - heights[0])
            kept = [
                (each, found, (1 - gone) ** _FADING)
                for each, found, gone in zip(slices, outlines, left[step], strict=True)
                if found and gone < 1
            ]
            if kept:
                self._targets[int(step)] = self._target(kept)
        if self._measures_descent and len(slices) > 2:
            emptying = _area(drawn[:, 0]) - np.array([_area(each[:, 0]) for each in tracked])
            self._descents_mm = descents_mm(
                slices, self._wall, reference, left @ np.gradient(heights), emptying
            )

    def _target(self, kept: list[tuple[SliceWall, Outlines, float]]) -> tuple[Borders, np.ndarray]:
        """The found outlines as borders, and the precision of each of their points."""
        positions, normals, precision = [], [], []
        for each, found, share in kept:
            outward = RAYS @ each.view.grid.direction[:, :2].T
            noise_mm = _SHARP_NOISE_MM + (_SOFT_NOISE_MM - _SHARP_NOISE_MM) * found.softness**2
            positions += [found.endocardium, found.epicardium]
            normals += [-outward, outward]
            precision += [share / noise_mm**2, np.full(len(RAYS), share / _OUTER_NOISE_MM**2)]
        endocardial = np.tile(np.repeat([True, False], len(RAYS)), len(kept))
        normal = kept[0][0].view.grid.normal
        sharp = np.eye(3) - np.outer(normal, normal)
        both = Borders(np.vstack(positions), np.vstack(normals), endocardial, sharp)
        firmness = _CROSSED_SHARE if self._problem.acquisition.sees_all else 1.0
        held = self._is_held(both)
        return both.part(held), firmness * np.concatenate(precision)[held]

    def _is_held(self, borders: Borders) -> np.ndarray:
        """Over small steps, the patches follow the epicardium better than the start did."""
        return borders.endocardial | self._problem.has_large_steps

    def _height(self, each: SliceWall) -> float:
        return float(self._axis.height(each.drawn[0]).mean())


def _area(rings: np.ndarray) -> float:
    """In proportion to that of all `rings` [slice, n, 3] together."""
    return float(np.var(rings, axis=1).sum())
