"""The terms of the solve over all frames, each as a quadratic in a change of the weights [3, step, mode]."""

import numpy as np
from scipy import sparse

from .carried import Carried
from .matching import Matches

_VOLUME_NOISE = 0.1
_VOLUME_OUTLIER = 0.2


def _cofactors(f: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of F as [3, 3, ...]: det F · F⁻ᵀ, which is also det F's derivative, and det F."""
    cofactors = np.array(
        [
            [f[i - 2, j - 2] * f[i - 1, j - 1] - f[i - 2, j - 1] * f[i - 1, j - 2] for j in range(3)]
            for i in range(3)
        ]
    )
    return cofactors, (f[0] * cofactors[0]).sum(axis=0)


class ImageTerm:
    """The matches of the patches."""

    def __init__(
        self, carried: Carried, matches: Matches, gradients: np.ndarray, directions: np.ndarray, weight: float
    ) -> None:
        self._carried, self._matches, self._weights = carried, matches, matches.weights * np.float32(weight)
        cofactors, volumes = _cofactors(np.ascontiguousarray(gradients.transpose(2, 3, 0, 1)))
        # A displacement u moves the match by F⁻¹u in the reference frame; this is that map's transpose.
        self._to_frame = np.tensordot(directions.astype(np.float32), cofactors / np.maximum(volumes, 0.2), 1)
        count = len(matches.pairs)
        signs = np.tile(np.array([-1, 1], np.float32), count)
        self._pairs = sparse.csr_array(
            (signs, matches.pairs.ravel(), np.arange(0, 2 * count + 1, 2)), (count, carried.steps)
        )
        self.gradient = self._gathered(matches.slopes * np.float32(weight))

    def curvature(self, change: np.ndarray) -> np.ndarray:
        moves = np.einsum("ijtn,itn->jtn", self._to_frame, self._carried.displace(change))
        pulls = np.einsum("ijn,jtn->itn", self._matches.structure, moves)
        return self._gathered([self._weights * (self._pairs @ each) for each in pulls])

    def factors(self) -> tuple[np.ndarray, np.ndarray]:
        """Matrices over the steps and over the modes, whose Kronecker product is close to the curvature."""
        by_pair = self._weights.mean(axis=1)
        by_patch = self._weights.sum(axis=0) / (by_pair.sum() + 1e-12) * np.trace(self._matches.structure) / 3
        values = self._carried.values
        return (self._pairs.T @ (self._pairs * by_pair[:, None])).toarray(), (values.T * by_patch) @ values

    def _gathered(self, by_pair: np.ndarray | list[np.ndarray]) -> np.ndarray:
        by_step = np.array([self._pairs.T @ each for each in by_pair])
        return self._carried.gather(np.einsum("ijtn,jtn->itn", self._to_frame, by_step))


class VolumeTerm:
    """Penalties on det F at some probes, linearised.

    One keeps it within a factor of `swelling` from 1, which forbids folds. If `incompressible`, another
    draws it to 1, but gives way where the images insist.
    """

    def __init__(
        self, slopes: np.ndarray, weights: np.ndarray, swelling: float, incompressible: bool
    ) -> None:
        self.slopes = slopes
        identity = np.eye(3, dtype=np.float32)[..., None, None]
        self._cofactors, volumes = _cofactors(self._gradients(weights) + identity)
        beyond = volumes - volumes.clip(1 / swelling, swelling)
        holding = incompressible / (1 + ((volumes - 1) / _VOLUME_OUTLIER) ** 2)
        self.firmness = (holding + (beyond != 0)) / np.float32(_VOLUME_NOISE**2)
        self.gradient = self._gathered((holding * (volumes - 1) + beyond) / np.float32(_VOLUME_NOISE**2))

    def curvature(self, change: np.ndarray) -> np.ndarray:
        return self._gathered(
            self.firmness * np.einsum("ijtm,ijtm->tm", self._cofactors, self._gradients(change))
        )

    def _gradients(self, weights: np.ndarray) -> np.ndarray:
        return np.tensordot(weights, self.slopes, (2, 2)).swapaxes(1, 2)

    def _gathered(self, pressures: np.ndarray) -> np.ndarray:
        return np.tensordot(self._cofactors * pressures, self.slopes, ((1, 3), (0, 1)))
