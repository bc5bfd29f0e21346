"""Registration of every frame to the reference, each from the solution before it."""

import numpy as np
from scipy import linalg, optimize

from ..estimation.field import Field
from ..estimation.patches import Inside
from .metrics import Metric, local_correlation
from .samples import FrameCost, Samples
from .views import View

_MODES = 120
_STEP_SIZE = 0.4  # of the prior's amplitude, that the motion changes from one frame to the next
_MEMORY = 0.6
_SEARCH_MM = (-4.5, -3.0, -1.5, 1.5, 3.0, 4.5)
_EVALUATIONS = 10
_ENTROPY_EVALUATIONS = 15
_ENTROPY_BEND = 10.0


class Registration:
    """One metric on one set of samples. Weights are [mode, 3], of the field's broadest modes."""

    def __init__(
        self,
        field: Field,
        views: list[View],
        samples: Samples,
        inside: Inside,
        metric: Metric,
        *,
        reference: int,
        joint: bool,
        stiffness: float,
    ) -> None:
        self._metric, self._reference, self._samples = metric, reference, samples
        self._correlates = metric is local_correlation
        images = [view.contrast if self._correlates else view.intensities for view in views]
        self._cost = lambda origins, weights: FrameCost(
            field,
            views,
            images,
            samples,
            inside,
            origins,
            weights,
            reference=reference,
            joint=joint and not self._correlates,
        )
        self._rank = min(_MODES, field.modes.shape[1])
        self.rest = np.zeros((field.modes.shape[1], 3))
        self._probe = field.at(samples.places[:: 1 + len(samples.places) // 300])
        self._prior = stiffness / _STEP_SIZE**2
        hessian = self._cost(samples.places, self.rest).curvature(reference, self.rest[: self._rank], every=3)
        hessian = hessian.astype(float) * (2.0 if self._correlates else _ENTROPY_BEND) + self._prior * np.eye(
            len(hessian)
        )
        self._whitening = linalg.solve_triangular(linalg.cholesky(hessian), np.eye(len(hessian)))

    def sweep(self, steps: np.ndarray, clock: np.ndarray, dynamics: bool, tick) -> np.ndarray:
        """The weights at `steps`, of which the first is the reference."""
        found, origins = [self.rest], self._samples.places
        remembered = np.full(len(origins), np.nan)
        for number, step in enumerate(steps[1:], 1):
            tick()
            starts = [found[-1]]
            if dynamics and number > 1:
                earlier, last, now = clock[steps[number - 2 : number + 1]]
                starts.insert(0, found[-1] + (found[-1] - found[-2]) * (now - last) / (last - earlier))
                starts += self._along_the_way(found)
            cost = self._cost(origins, starts[0])
            if self._correlates:
                cost.blend_in(remembered, _MEMORY)
            best = (
                min(starts, key=lambda start: cost(self._metric, step, start)[0])
                if len(starts) > 1
                else starts[0]
            )
            found.append(self._minimise(cost, step, best))
            origins = cost.origins
            if self._correlates:
                remembered = cost.appearance(step, found[-1])
        return np.array(found)

    def register(self, step: int, start: np.ndarray) -> np.ndarray:
        """One frame from `start`."""
        return self._minimise(self._cost(self._cost(self._samples.places, start).origins, start), step, start)

    def _along_the_way(self, found: list[np.ndarray]) -> list[np.ndarray]:
        """More starts, further on and further back on the way the heart has come.

        A start more than half a tag off locks on the next tag, and extrapolation overshoots at end-systole.
        """
        reach = [np.linalg.norm(self._probe @ weights, axis=1).max() for weights in found]
        if max(reach) < 1.5:
            return []
        return [found[-1] + found[int(np.argmax(reach))] * mm / max(reach) for mm in _SEARCH_MM]

    def _minimise(self, cost: FrameCost, step: int, start: np.ndarray) -> np.ndarray:
        def change(whitened: np.ndarray) -> np.ndarray:
            full = np.zeros_like(start)
            full[: self._rank] = (self._whitening @ whitened).reshape(-1, 3)
            return full

        def objective(whitened: np.ndarray) -> tuple[float, np.ndarray]:
            moved = change(whitened)
            value, gradient = cost(self._metric, step, start + moved)
            return value + self._prior * np.vdot(moved, moved) / 2, (gradient + self._prior * moved)[
                : self._rank
            ].ravel() @ self._whitening

        # L-BFGS-B's first step has length one, so scale that to Newton's step.
        origin = np.zeros(len(self._whitening))
        at_start = objective(origin)
        scale = np.linalg.norm(at_start[1]) + 1e-12

        def scaled(point: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = objective(scale * point) if point.any() else at_start
            return value - at_start[0], scale * gradient

        limit = _EVALUATIONS if self._correlates else _ENTROPY_EVALUATIONS
        result = optimize.minimize(
            scaled, origin, jac=True, method="L-BFGS-B", options={"maxfun": limit, "maxls": 4, "ftol": 2e-3}
        )
        return start + change(scale * result.x)
