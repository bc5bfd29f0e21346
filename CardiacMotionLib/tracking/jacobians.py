"""Algebra of many deformation gradients F, stored as [3, 3, ...]."""

import numpy as np


def cofactors(f: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """det F · F⁻ᵀ, which is also the derivative of det F and carries normals; and det F."""
    matrix = np.array(
        [
            [f[i - 2, j - 2] * f[i - 1, j - 1] - f[i - 2, j - 1] * f[i - 1, j - 2] for j in range(3)]
            for i in range(3)
        ]
    )
    return matrix, (f[0] * matrix[0]).sum(axis=0)
