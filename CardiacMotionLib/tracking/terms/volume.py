"""Penalties on det F, the tissue's change of volume."""

from typing import NamedTuple

import numpy as np

from ...model.spreading import spread_out
from ..jacobians import cofactors
from ..problem import Problem
from ..solver import Quadratic

_PROBES = 400  # about as many as the prior has modes
_DRAWN_PROBES = 1200  # an outline can force far sharper bends than the images do
_OUTLINED_PROBES = 3000  # with fewer, an outline folds between them where a cavity closes
_NOISE = 0.1  # of det F at one probe, beyond its limits
# The largest factors of change. In a plane, the wall's area grows as it shortens through it.
_WALL_SWELLING, _ANY_SWELLING, _DRAWN_SWELLING = 1.4, 6.0, 2.5
# The whole wall's change of volume, in spite of the hold, from which it yields and at which it has yielded.
# Poor images of muscle leave under 0.1. More means that the mask is not of muscle alone.
_YIELDING = (0.12, 0.18)
_DIAGONAL_SHARE = 0.1  # det F binds only one combination of the components, so little of it is diagonal


class Hold(NamedTuple):
    """How det F is drawn to 1."""

    weight: float
    """Of a miss of `_NOISE`."""
    outlier: float
    """The change of volume at which it has half its weight."""
    yields: bool = False
    """Whether it lets the whole wall change its volume, if the images keep that up against it."""
    firmness: float = 1.0
    """The weight of the limits."""


_FREE = Hold(0.0, 1.0)
_UNFOLDED = Hold(0.0, 1.0, firmness=6.0)  # against borders, which pull hard where a cavity closes
_MUSCLE = Hold(1.0, 0.2, yields=True)
_OUTLINED = Hold(0.45, 0.5)  # experts' walls swell by 14 ± 11% in systole, as they take in packed trabeculae


def terms(problem: Problem) -> list["VolumeTerm"]:
    if problem.earlier is not None:  # what the user drew overrules what walls usually do
        count = _OUTLINED_PROBES if problem.annotations.masks else _DRAWN_PROBES
        return [VolumeTerm(problem, _dense_probes(problem, count), _DRAWN_SWELLING, _FREE)]
    is_wall = problem.anatomy is None or problem.anatomy.body.is_thin()
    held = problem.settings.incompressible and is_wall
    probes = spread_out(problem.tissue, _PROBES)
    if held and problem.short_axes:
        return [
            VolumeTerm(problem, probes, _DRAWN_SWELLING, _OUTLINED),
            VolumeTerm(problem, _dense_probes(problem, _OUTLINED_PROBES), _DRAWN_SWELLING, _UNFOLDED),
        ]
    hold = _MUSCLE if held and problem.acquisition.sees_all else _FREE
    return [VolumeTerm(problem, probes, _WALL_SWELLING if held else _ANY_SWELLING, hold)]


def _dense_probes(problem: Problem, count: int) -> np.ndarray:
    """With the borders, where a fold begins."""
    borders = [problem.anatomy.borders.positions[::2]] if problem.anatomy else []
    if problem.anatomy and problem.anatomy.ventricle:  # strain is read on these, and they stray from the mask
        borders.append(problem.anatomy.ventricle.layers[::2, :, ::2].reshape(-1, 3))
    return spread_out(np.concatenate([problem.tissue[:: 1 + len(problem.tissue) // 1900], *borders]), count)


class VolumeTerm:
    """One penalty keeps det F within a factor of `swelling` from 1, which forbids folds.

    Another draws it to 1 by `hold`, but gives way where the images insist.
    """

    def __init__(self, problem: Problem, probes: np.ndarray, swelling: float, hold: Hold) -> None:
        self.name = "wall volume" if hold.weight else "no folds"
        self._swelling, self._hold = swelling, hold
        self._slopes = problem.prior.slopes_at(probes)
        self._earlier = np.ascontiguousarray(problem.earlier_motion(probes)[1].transpose(2, 3, 0, 1))
        flat = self._slopes.reshape(-1, problem.prior.rank)
        self._by_mode = flat.T @ flat
        self._has_pulled = False
        self._limited = np.zeros(len(probes), bool)

    def near(self, weights: np.ndarray) -> Quadratic:
        by_gradient, volumes = cofactors(self._earlier + _gradients(self._slopes, weights))
        yielded = self._yielded(volumes)

        def local(changes: np.ndarray) -> np.ndarray:
            """Less the share of each step's mean that is let go. It is its own transpose."""
            return changes - yielded * changes.mean(axis=1, keepdims=True) if yielded else changes

        volumes = 1 + local(volumes - 1)
        beyond = volumes - volumes.clip(1 / self._swelling, self._swelling)
        firmness = np.float32(self._hold.firmness)
        growth = 1 + ((volumes - 1) / self._hold.outlier) ** 2
        holding = self._hold.weight / growth
        # A probe that has passed its limits goes on damping the steps, or it would pass them again.
        self._limited = self._limited | (beyond != 0)
        precision = (holding + firmness * self._limited) / np.float32(_NOISE**2)
        penalties = firmness * beyond**2 + self._hold.weight * self._hold.outlier**2 * np.log(growth)

        by_step = np.diag(_DIAGONAL_SHARE * precision.mean(axis=1))
        pressures = (holding * (volumes - 1) + firmness * beyond) / np.float32(_NOISE**2)
        slopes = self._slopes
        if not self._hold.weight:  # only the few probes past their limits then count
            active = precision.any(axis=0)
            slopes, by_gradient = slopes[:, active], by_gradient[..., active]
            precision, pressures = precision[:, active], pressures[:, active]

        def gathered(pressures: np.ndarray) -> np.ndarray:
            return np.tensordot(by_gradient * local(pressures), slopes, ((1, 3), (0, 1))).transpose(1, 2, 0)

        def curvature(change: np.ndarray) -> np.ndarray:
            swelling = np.einsum("ijtm,ijtm->tm", by_gradient, _gradients(slopes, change))
            return gathered(precision * local(swelling))

        return Quadratic(
            cost=float(penalties.sum()) / 2 / _NOISE**2,
            gradient=gathered(pressures),
            curvature=curvature,
            by_step=by_step,
            by_mode=self._by_mode,
            observes=False,
        )

    def _yielded(self, volumes: np.ndarray) -> float:
        """From 0 to 1. Never in the first round, since a start often misses much of the thickening."""
        may_yield, self._has_pulled = self._hold.yields and self._has_pulled, True
        change = np.abs(volumes.mean(axis=1) - 1).max()
        return float(np.interp(change, _YIELDING, (0, 1))) if may_yield else 0.0


def _gradients(slopes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[3, 3, step, probe]"""
    return np.tensordot(weights.transpose(2, 0, 1), slopes, (2, 2)).swapaxes(1, 2)
