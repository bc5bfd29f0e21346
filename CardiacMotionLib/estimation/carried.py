"""The patches of all views under a motion. Here weights are [3, step, mode]."""

import numpy as np
from scipy import sparse

from ..model.bspline import deformation
from .field import Field
from .matching import Matches
from .patches import Look, Patches
from .threads import in_parallel


class Carried:
    """It remembers how far each patch has slid in each step, to start from there the next time."""

    def __init__(self, field: Field, views: list[Patches], steps: int, reference: int) -> None:
        self.field, self.views, self.steps, self.reference = field, views, steps, reference
        self.centres = np.concatenate([patches.centres for patches in views])
        self.values = field.at(self.centres)
        ends = np.cumsum([len(patches) for patches in views])
        self._parts = [
            (patches, slice(end - len(patches), end)) for end, patches in zip(ends, views, strict=True)
        ]
        self._slides = any(patches.along is not None for patches in views)
        self._origins = np.tile(self.centres, (steps, 1, 1))
        self._slope_basis = field.basis(self.centres, slopes=True)
        self._motion: tuple[np.ndarray, np.ndarray] | None = None
        self._designs: list[sparse.csr_array] = [self._slope_basis[::4]] * steps

    def match(self, weights: np.ndarray) -> tuple[Matches, np.ndarray]:
        """The matches, and the deformation gradients [step, n, 3, 3] of the tissue that the patches show."""
        lattice, coefficients = self.field.lattice, self.field.coefficients(weights.T)
        if self._motion is None or not self._slides:
            self._motion = deformation(lattice, self._slope_basis, coefficients)

        def look(step: int) -> list[Look]:
            assert self._motion is not None
            origins, shifts, gradients = self._origins[step], self._motion[0][step], self._motion[1][step]
            if self._slides:
                for patches, part in self._parts:
                    origins[part] = patches.slid(origins[part], shifts[part], gradients[part])
                slope_basis = self.field.basis(origins, slopes=True)
                (shifts[:],), (gradients[:],) = deformation(lattice, slope_basis, coefficients[:, [step]])
                self._designs[step] = slope_basis[::4]
            return [
                patches.look(step, origins[part], shifts[part], gradients[part])
                for patches, part in self._parts
            ]

        by_step = in_parallel(look, range(self.steps), sum(patches.weights.size for patches in self.views))
        by_view = [list(looks) for looks in zip(*by_step, strict=True)]
        return Matches.of(self.views, by_view, self.reference), self._motion[1]

    def displace(self, weights: np.ndarray) -> np.ndarray:
        """The displacements [3, step, n] of that tissue."""
        if not self._slides:
            return np.tensordot(weights, self.values.T, 1)
        coefficients = self.field.coefficients(weights.T)
        return np.stack(
            [(design @ coefficients[:, step]).T for step, design in enumerate(self._designs)], axis=1
        )

    def gather(self, forces: np.ndarray) -> np.ndarray:
        """The transpose of `displace`."""
        if not self._slides:
            return np.tensordot(forces, self.values, 1)
        coefficients = np.stack(
            [forces[:, step] @ design for step, design in enumerate(self._designs)], axis=1
        )
        return np.tensordot(coefficients, self.field.modes, 1)
