"""Registration of every frame to the reference, each from the solution before it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import linalg, optimize

from ..metrics import local_correlation, metric_named
from ..prior import Prior
from .cost import FrameCost
from .samples import Samples
from .settings import MultiviewSettings

_MODES = 120  # enough to start within reach of the solve over all frames
_CHANGE = 0.15  # of the prior's amplitude, by which a solution is expected to differ from its start
_MEMORY = 0.35  # the last frame's share of the template, for fading tags and changing borders
_SEARCH_MM = (-4.5, -3.0, -1.5, 1.5, 3.0, 4.5)
_CLOSE_CORRELATION = 0.65  # cine keeps more than this; a false match of remapped grey levels reaches 0.57
_CORRELATION_EVALUATIONS, _ENTROPY_EVALUATIONS = 8, 30
# Rough curvatures of the metrics by a standardised intensity; they only precondition.
_CORRELATION_BEND, _ENTROPY_BEND = 2.0, 10.0


class Registration:
    """The chosen metric on one set of samples. Weights are one step's, [mode, 3]."""

    def __init__(self, prior: Prior, samples: Samples, reference: int, settings: MultiviewSettings) -> None:
        self._places, self._dynamics = samples.places, settings.dynamics
        self._reference, self._refine = reference, settings.refine
        self._rest = np.zeros((prior.rank, 3))
        self._probe = prior.at(samples.places[:: 1 + len(samples.places) // 300])
        self._chosen = _Descent(prior, samples, settings.metric, reference, settings)
        self._warm = None
        if settings.warm_start and not self._chosen.correlates:
            self._warm = _Descent(prior, samples, "correlation", reference, settings)

    def sweep(self, steps: np.ndarray, clock: np.ndarray) -> Iterator[np.ndarray]:
        """The weights at each of `steps`, of which the first is the reference."""
        found, origins = [self._rest], self._places
        appearance = np.full(len(origins), np.nan)
        correlation = self._chosen if self._chosen.correlates else self._warm
        yield self._rest
        for number, step in enumerate(steps[1:], 1):
            starts = [found[-1]]
            if self._dynamics and number > 1:
                earlier, last, now = clock[steps[number - 2 : number + 1]]
                starts = [found[-1] + (found[-1] - found[-2]) * (now - last) / (last - earlier), *starts]
                starts += self._along_the_way(found)
            if correlation:
                cost = correlation.cost_near(origins, starts[0])
                cost.blend_in(appearance, _MEMORY)
                solution = correlation.minimise(cost, step, starts)
                appearance = cost.appearance(step, solution)
                starts = [solution, *starts]
            if not self._chosen.correlates and not (self._warm and self._is_close(appearance, cost)):
                # Entropy judges correlation's result too, which is worthless where grey levels change.
                cost = self._chosen.cost_near(origins, starts[0])
                solution = self._chosen.minimise(cost, step, starts)
            found.append(solution)
            origins = cost.origins
            yield solution

    def register(self, step: int, start: np.ndarray) -> np.ndarray:
        """One frame, from `start`."""
        origins = self._chosen.cost_near(self._places, start).origins
        return self._chosen.minimise(self._chosen.cost_near(origins, start), step, [start])

    def _is_close(self, appearance: np.ndarray, cost: FrameCost) -> bool:
        """Whether correlation has come near enough for the solve, whose entropy term then takes over."""
        known = np.isfinite(appearance)
        at_rest = cost.appearance(self._reference, self._rest)
        return self._refine and np.corrcoef(at_rest[known], appearance[known])[0, 1] > _CLOSE_CORRELATION

    def _along_the_way(self, found: list[np.ndarray]) -> list[np.ndarray]:
        """More starts, further on and further back on the way the heart has come.

        A start more than half a tag off locks on the next tag, and extrapolation overshoots at end-systole.
        """
        reach = np.linalg.norm(self._probe @ np.array(found), axis=-1).max(axis=1)
        if reach.max() < 1.5:
            return []
        return [found[-1] + found[reach.argmax()] * mm / reach.max() for mm in _SEARCH_MM]


class _Descent:
    """Preconditioned L-BFGS-B on one metric. Only the broadest modes are changed."""

    def __init__(
        self, prior: Prior, samples: Samples, metric: str, reference: int, settings: MultiviewSettings
    ) -> None:
        measure = metric_named(metric, settings.alpha, settings.neighbours)
        self.correlates = measure is local_correlation
        joint = settings.joint_features and not self.correlates
        self.cost_near = partial(FrameCost, prior, samples, measure, reference=reference, joint=joint)
        self._rank = min(_MODES, prior.rank)
        self._precision = settings.stiffness / _CHANGE**2
        hessian = self.cost_near(samples.places, np.zeros((prior.rank, 3))).structure(self._rank, every=3)
        hessian *= _CORRELATION_BEND if self.correlates else _ENTROPY_BEND
        identity = np.eye(len(hessian))
        root = linalg.cholesky(hessian + self._precision * identity)
        self._whitening = linalg.solve_triangular(root, identity)

    def minimise(self, cost: FrameCost, step: int, starts: list[np.ndarray]) -> np.ndarray:
        """From the best of `starts`."""
        start = min(starts, key=partial(cost.value, step)) if len(starts) > 1 else starts[0]

        def change(whitened: np.ndarray) -> np.ndarray:
            full = np.zeros_like(start)
            full[: self._rank] = (self._whitening @ whitened).reshape(-1, 3)
            return full

        def objective(whitened: np.ndarray) -> tuple[float, np.ndarray]:
            moved = change(whitened)
            value, gradient = cost.with_gradient(step, start + moved)
            gradient = (gradient + self._precision * moved)[: self._rank].ravel() @ self._whitening
            return value + self._precision * np.vdot(moved, moved) / 2, gradient

        # L-BFGS-B's first step has length one, so the unit is made Newton's step.
        origin = np.zeros(len(self._whitening))
        at_start = objective(origin)
        unit = np.linalg.norm(at_start[1]) + 1e-12

        def scaled(point: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = objective(unit * point) if point.any() else at_start
            return value - at_start[0], unit * gradient

        limit = _CORRELATION_EVALUATIONS if self.correlates else _ENTROPY_EVALUATIONS
        options = {"maxfun": limit, "maxls": 4, "ftol": 2e-3}
        return start + change(
            unit * optimize.minimize(scaled, origin, jac=True, method="L-BFGS-B", options=options).x
        )
