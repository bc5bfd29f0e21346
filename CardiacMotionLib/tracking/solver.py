"""Gauss-Newton minimisation of E(w) = ½ tr(wᵀC⁻¹w) + Σₖ Eₖ(w) over all steps at once.

w are the prior's weights, C is their covariance in time, and the Eₖ are terms, which the solver knows only
through `Term`. C can be learned from the motion itself: a heart moves in few ways, and the rest is noise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from ..model.progress import Progress, silent

_SMOOTH_STEPS = 2.0  # the width in time of smooth motion, in frame intervals
# What C always allows besides what was learned, as shares of its peak: smooth motion, and any motion.
_SMOOTH_FLOOR, _WHITE_FLOOR = 3e-4, 3e-5
_FIRST_FLOOR = 100  # times more, until something is learned
_UPDATES = 8  # of C in a round; each sheds only a part of the noise, and costs little
_FADING = 0.25  # of `settled_mm`: far more than rounding changes a round's move by


@dataclass(frozen=True, eq=False)
class Quadratic:
    """A term near some weights w: Eₖ(w + δ) ≈ cost + gradient · δ + ½ δ · curvature(δ)."""

    cost: float
    gradient: np.ndarray
    curvature: Callable[[np.ndarray], np.ndarray]
    by_step: np.ndarray
    by_mode: np.ndarray
    """With `by_step`, two matrices whose Kronecker product is roughly the curvature. They precondition."""
    observes: bool = True
    """Whether the term brings evidence of the motion, or only restrains it."""
    found: Sequence[tuple[int, np.ndarray]] = ()
    """By step, points of the reference frame that the term found there, whatever the patches say."""


class Term(Protocol):
    name: str

    def near(self, weights: np.ndarray) -> Quadratic: ...


@dataclass(frozen=True)
class Effort:
    """How long to iterate. A round linearises every term, and takes `cg_steps` of conjugate gradients."""

    least_rounds: int = 3
    most_rounds: int = 10
    cg_steps: int = 8
    settled_mm: float = 0.05
    """A round that moves the tissue less, on average, is the last."""


@dataclass(frozen=True, eq=False)
class Solution:
    weights: np.ndarray
    rounds: int
    found: list[tuple[int, np.ndarray]]
    """That of all terms in the last round."""


class Dynamics:
    """C, the covariance in time among the steps other than the reference."""

    def __init__(self, clock: np.ndarray, reference: int, covariance: np.ndarray | None = None) -> None:
        """Without a `covariance` [step, step], the steps are independent."""
        self.free = np.arange(len(clock)) != reference
        self.covariance = (np.eye(len(clock)) if covariance is None else covariance)[
            np.ix_(self.free, self.free)
        ]
        self._floor: np.ndarray | None = None

    @classmethod
    def learning(cls, clock: np.ndarray, reference: int, shifts: np.ndarray) -> "Dynamics":
        """Starts from the course of `shifts` [step, n, 3], and is updated in each round."""
        floor = _SMOOTH_FLOOR * smooth_in_time(clock) + _WHITE_FLOOR * np.eye(len(clock))
        dynamics = cls(clock, reference, time_course(shifts) + _FIRST_FLOOR * floor)
        dynamics._floor = floor[np.ix_(dynamics.free, dynamics.free)]
        return dynamics

    def learn(self, system: "_System", weights: np.ndarray) -> None:
        """Updates C, and in turn the `weights` that `system` would give with it, until both settle."""
        if self._floor is None:
            return
        forces = system.rough_product(weights)
        for _ in range(_UPDATES):
            learned = system.learned_covariance(weights)
            self.covariance = learned + self._floor * max(learned.diagonal().max(), 0.01)
            system.assume(self.covariance)
            weights = system.rough_solution(forces)


def smooth_in_time(clock: np.ndarray, width: float = _SMOOTH_STEPS) -> np.ndarray:
    return np.exp(-0.5 * ((clock[:, None] - clock) / width) ** 2)


def time_course(shifts: np.ndarray) -> np.ndarray:
    """The covariance [step, step] of `shifts` [step, n, 3], with a peak of at most 1."""
    products = np.tensordot(shifts, shifts, ((1, 2), (1, 2))) / shifts[0].size
    return products / max(products.diagonal().max(), 1.0)


def solve(
    terms: Sequence[Term],
    start: np.ndarray,
    dynamics: Dynamics,
    probes: np.ndarray,
    effort: Effort,
    progress: Progress = silent,
) -> Solution:
    """The weights that minimise E, from those of `start`. `probes` are the modes at some of the tissue."""
    weights, share = start.astype(np.float32), 1.0
    for number in range(1, effort.most_rounds + 1):
        progress(1 - 0.6 ** (number - 1), "Solving for all frames together")
        quadratics = [term.near(weights) for term in terms]
        system = _System(quadratics, dynamics)
        change = share * system.step(weights, effort.cg_steps)
        weights = weights + change
        moved_mm = np.linalg.norm(np.tensordot(probes, change, (1, 1)), axis=-1).mean()
        if number >= effort.least_rounds:
            # The next round fades in, or a hair's difference here would add or drop a whole one.
            share = float(np.clip((moved_mm / effort.settled_mm - 1) / _FADING, 0, 1))
        if not share:
            break
        dynamics.learn(system, weights)
    return Solution(weights, number, [part for each in quadratics for part in each.found])


class _System:
    """The normal equations, solved by conjugate gradients in bases that make them nearly diagonal."""

    def __init__(self, quadratics: list[Quadratic], dynamics: Dynamics) -> None:
        self._quadratics, self._free = quadratics, dynamics.free
        observing = [each for each in quadratics if each.observes]
        self._by_step = np.sum([each.by_step * np.trace(each.by_mode) for each in observing], 0, dtype=float)
        by_mode = np.sum([each.by_mode * np.trace(each.by_step) for each in observing], 0, dtype=float)
        # Beside a stiff term, single precision would mix the weak modes at random, and the step with them.
        self._space = linalg.eigh(by_mode, driver="evd")[1].astype(np.float32)
        self._in_space = [_diagonal_in(self._space, each.by_mode) for each in quadratics]
        self.assume(dynamics.covariance)

    def assume(self, covariance: np.ndarray) -> None:
        """Takes `covariance` for C."""
        among_free = np.ix_(self._free, self._free)
        precision = np.linalg.inv(covariance)
        self._precision = np.zeros(self._by_step.shape, np.float32)
        self._precision[among_free] = precision
        # The reference has no part in this basis, and so stays at rest.
        self._time = np.zeros((len(self._by_step), len(precision)), np.float32)
        self._time[self._free] = linalg.eigh(self._by_step[among_free], precision)[1]

        in_time = [_diagonal_in(self._time, each.by_step) for each in self._quadratics]
        diagonals = np.einsum("qk,qm->qkm", in_time, self._in_space).astype(np.float32)
        self._evidence = diagonals[[each.observes for each in self._quadratics]].sum(axis=0)
        self._diagonal = (1 + diagonals.sum(axis=0))[..., None]

    def rough_product(self, weights: np.ndarray) -> np.ndarray:
        """The curvature times `weights`, as far as it is diagonal in the two bases."""
        dual = self._precision @ self._time
        return _transformed(dual, self._space, self._diagonal * _transformed(dual.T, self._space.T, weights))

    def rough_solution(self, forces: np.ndarray) -> np.ndarray:
        """The inverse of `rough_product`."""
        diagonalised = _transformed(self._time.T, self._space.T, forces)
        return _transformed(self._time, self._space, diagonalised / self._diagonal)

    def step(self, weights: np.ndarray, iterations: int) -> np.ndarray:
        def curvature(flat: np.ndarray) -> np.ndarray:
            change = flat.reshape(weights.shape)
            total = np.tensordot(self._precision, change, 1)
            for each in self._quadratics:
                total += each.curvature(change)
            total[~self._free] = 0  # or the residual never falls, and the iteration ends in 0 / 0
            return total.ravel()

        def precondition(flat: np.ndarray) -> np.ndarray:
            return self.rough_solution(flat.reshape(weights.shape)).ravel()

        gradient = np.tensordot(self._precision, weights, 1)
        for each in self._quadratics:
            gradient += each.gradient
        gradient[~self._free] = 0
        matrix = LinearOperator((weights.size,) * 2, curvature, dtype=np.float32)
        inverse = LinearOperator((weights.size,) * 2, precondition, dtype=np.float32)
        change, _ = cg(matrix, -gradient.ravel(), M=inverse, atol=1e-6, maxiter=iterations)
        return change.reshape(weights.shape)

    def learned_covariance(self, weights: np.ndarray) -> np.ndarray:
        """MacKay's update: the weights' scatter, over the number of them that the evidence determines."""
        whitened = (self._time.T @ self._precision) @ weights.reshape(len(weights), -1)
        determined = 1 + 3 * (self._evidence / (1 + self._evidence)).sum(axis=1, keepdims=True)
        scaled = self._time[self._free].astype(float) @ (whitened / np.sqrt(determined))
        return scaled @ scaled.T


def _diagonal_in(basis: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ik,ik->k", basis, matrix @ basis).clip(0)


def _transformed(in_time: np.ndarray, in_space: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.tensordot(in_space, np.tensordot(in_time, weights, 1), (1, 1)).swapaxes(0, 1)
