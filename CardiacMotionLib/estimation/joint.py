"""One Gauss-Newton solve for the motion of all frames.

It minimises the matches' cost, the wall's change of volume, and the coherence prior. The prior's covariance
in time is learned from the motion itself: a heart moves in few ways, and what is none of them is noise.
Here weights are [3, step, mode].
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from ..model.progress import Progress
from ..model.settings import TrackingSettings
from .carried import Carried
from .field import spread_out
from .matching import Matches
from .terms import ImageTerm, VolumeTerm

_LEAST_ROUNDS, _MOST_ROUNDS = 3, 10
_SETTLED_MM = 0.06
_CG_STEPS = 8
_VOLUME_PROBES = 400
_WALL_SWELLING, _ANY_SWELLING = 1.4, 6.0  # in a plane, the wall's area changes as it shortens through it
# What the learned covariance always allows besides, as shares of its peak: smooth motion, and any motion.
_SMOOTH_FLOOR, _WHITE_FLOOR = 3e-4, 3e-5
_FIRST_FLOOR = 100  # times more, until something is learned


def refine(
    carried: Carried,
    weights: np.ndarray,
    clock: np.ndarray,
    settings: TrackingSettings,
    progress: Progress,
    *,
    tissue: np.ndarray,
    is_wall: bool,
    directions: np.ndarray,
) -> tuple[np.ndarray, Matches]:
    """Better `weights` [mode, step, 3], and the last matches made.

    `tissue` are points of what is followed, which `is_wall` unless it holds the cavity too. `directions` is
    the projector onto those observed.
    """
    weights = np.ascontiguousarray(weights.T, np.float32)
    free = np.arange(carried.steps) != carried.reference
    volume_slopes = carried.field.slopes_at(spread_out(tissue, _VOLUME_PROBES))
    incompressible = settings.incompressible and is_wall and np.trace(directions) > 2.5
    swelling = _WALL_SWELLING if settings.incompressible and is_wall else _ANY_SWELLING
    smooth = np.exp(-0.5 * ((clock[free, None] - clock[free]) / 2) ** 2)
    floor = _SMOOTH_FLOOR * smooth + _WHITE_FLOOR * np.eye(len(smooth))
    covariance = np.eye(len(smooth))
    if settings.dynamics:
        moved = carried.displace(weights)[:, free]
        shape = np.tensordot(moved, moved, ((0, 2), (0, 2))) / moved[:, 0].size
        covariance = shape / max(shape.diagonal().max(), 1.0) + _FIRST_FLOOR * floor
    for number in range(_MOST_ROUNDS):
        progress(1 - 0.6**number, "Refining all frames together")
        matches, gradients = carried.match(weights)
        images = ImageTerm(carried, matches, gradients, directions, 1 / settings.stiffness)
        system = _System(
            images, VolumeTerm(volume_slopes, weights, swelling, incompressible), covariance, free
        )
        change = system.step(weights)
        weights = weights + change
        moved_mm = np.linalg.norm(carried.displace(change), axis=0).mean()
        if number + 1 >= _LEAST_ROUNDS and moved_mm < _SETTLED_MM:
            break
        if settings.dynamics:
            covariance = system.learned_covariance(weights)
            covariance += floor * max(covariance.diagonal().max(), 0.01)
    return weights.T, matches


@dataclass
class _System:
    """The normal equations, solved by conjugate gradients in the bases that make their factors diagonal."""

    images: ImageTerm
    volume: VolumeTerm
    covariance: np.ndarray
    free: np.ndarray

    def __post_init__(self) -> None:
        by_step, by_mode = self.images.factors()
        among_free, precision = np.ix_(self.free, self.free), np.linalg.inv(self.covariance)
        self._prior = np.zeros_like(by_step)
        self._prior[among_free] = precision
        temporal, vectors = linalg.eigh(by_step[among_free].astype(float), precision)
        self._time = np.zeros((len(by_step), len(vectors)), np.float32)
        self._time[self.free] = vectors
        spatial, self._space = linalg.eigh(by_mode, driver="evd")
        self._evidence = np.outer(temporal.clip(0), spatial.clip(0)).astype(np.float32)
        # The volume binds only one combination of the components, so only part of it is diagonal.
        rigidity = (
            0.1 * self.volume.firmness.mean() * np.square(self.volume.slopes @ self._space).sum(axis=(0, 1))
        )
        self._diagonal = 1 + self._evidence + np.outer(np.square(self._time).sum(axis=0), rigidity)

    def step(self, weights: np.ndarray) -> np.ndarray:
        def curvature(flat: np.ndarray) -> np.ndarray:
            change = flat.reshape(weights.shape)
            return (
                self.images.curvature(change) + self.volume.curvature(change) + self._prior @ change
            ).ravel()

        def precondition(flat: np.ndarray) -> np.ndarray:
            diagonalised = np.tensordot(self._time.T @ flat.reshape(weights.shape), self._space, 1)
            return (self._time @ np.tensordot(diagonalised / self._diagonal, self._space.T, 1)).ravel()

        # The preconditioner has no part in the reference step, which so stays at rest.
        matrix, inverse = (
            LinearOperator((weights.size,) * 2, each, dtype=np.float32) for each in (curvature, precondition)
        )
        gradient = (self.images.gradient + self.volume.gradient + self._prior @ weights) * self.free[:, None]
        return cg(matrix, -gradient.ravel(), M=inverse, atol=1e-6, maxiter=_CG_STEPS)[0].reshape(
            weights.shape
        )

    def learned_covariance(self, weights: np.ndarray) -> np.ndarray:
        """MacKay's update: the weights' scatter, over the number of them that the images determine."""
        whitened = (self._time.T @ self._prior) @ weights
        whitened /= np.sqrt(1 + 3 * (self._evidence / (1 + self._evidence)).sum(axis=1, keepdims=True))
        scaled = self._time[self.free].astype(float) @ whitened
        return np.tensordot(scaled, scaled, ((0, 2), (0, 2)))
