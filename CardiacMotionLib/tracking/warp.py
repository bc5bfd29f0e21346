"""The patches of all views under a motion."""

import numpy as np
from scipy import sparse

from ..model.bspline import deformation
from ..model.threads import in_parallel
from .patches import Patches, Sampled
from .prior import Prior


class Warp:
    """It remembers how far each patch has slid in each step, to start from there the next time.

    Vectors of the patches are [3, step, n], since NumPy is slow along a short last axis.
    """

    def __init__(self, prior: Prior, views: list[Patches], steps: int) -> None:
        self.prior, self.views, self.steps = prior, views, steps
        self.centres = np.concatenate([patches.centres for patches in views])
        self.values = prior.at(self.centres)
        """The modes at the centres: [n, mode]."""
        ends = np.cumsum([len(patches) for patches in views])
        self._parts = [
            (patches, slice(end - len(patches), end)) for end, patches in zip(ends, views, strict=True)
        ]
        self._slides = any(patches.along is not None for patches in views)
        self._origins = np.tile(self.centres, (steps, 1, 1))
        self._slope_basis = prior.basis(self.centres, slopes=True)
        self._motion: tuple[np.ndarray, np.ndarray] | None = None
        self._designs: list[sparse.csr_array] = [self._slope_basis[::4]] * steps

    def sample(self, weights: np.ndarray) -> tuple[list[list[Sampled]], np.ndarray]:
        """Each view's patches in each step, and the deformation gradients [step, n, 3, 3] of their tissue."""
        lattice, coefficients = self.prior.lattice, self.prior.coefficients(weights)
        if self._motion is None or not self._slides:
            self._motion = deformation(lattice, self._slope_basis, coefficients)
        all_shifts, all_gradients = self._motion

        def in_step(step: int) -> list[Sampled]:
            origins, shifts, gradients = self._origins[step], all_shifts[step], all_gradients[step]
            if self._slides:
                for patches, part in self._parts:
                    origins[part] = patches.slid(origins[part], shifts[part], gradients[part])
                slope_basis = self.prior.basis(origins, slopes=True)
                (shifts[:],), (gradients[:],) = deformation(lattice, slope_basis, coefficients[[step]])
                self._designs[step] = slope_basis[::4]
            return [
                patches.sample(step, origins[part], shifts[part], gradients[part])
                for patches, part in self._parts
            ]

        by_step = in_parallel(in_step, range(self.steps), sum(patches.tissue.size for patches in self.views))
        return [list(sampled) for sampled in zip(*by_step, strict=True)], all_gradients

    def displace(self, weights: np.ndarray) -> np.ndarray:
        """The displacements of the tissue that the patches showed when last sampled."""
        if not self._slides:
            return np.tensordot(weights.transpose(2, 0, 1), self.values.T, 1)
        coefficients = self.prior.coefficients(weights)
        return np.stack(
            [(design @ coefficients[step]).T for step, design in enumerate(self._designs)], axis=1
        )

    def gather(self, forces: np.ndarray) -> np.ndarray:
        """The transpose of `displace`."""
        if not self._slides:
            return np.tensordot(forces, self.values, 1).transpose(1, 2, 0)
        by_point = np.stack([forces[:, step] @ design for step, design in enumerate(self._designs)], axis=1)
        return np.tensordot(by_point, self.prior.modes, 1).transpose(1, 2, 0)
