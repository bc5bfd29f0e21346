"""The B-spline displacement field under a Gaussian coherence prior, in that prior's leading modes."""

import numpy as np
from scipy import linalg, sparse

from ..model.bspline import axis_weights, basis, lattice_around
from ..model.grid import Grid

# The prior is a sum of Gaussian kernels: (width in units of the coherence length, amplitude in mm).
# The broad ones carry the whole heart, and the narrow ones let a scar differ from its neighbours.
KERNELS = ((4.0, 6.0), (2.0, 2.0), (1.0, 0.6), (0.5, 0.15))
_MOST_CONTROL_POINTS = 12_000
_REACH_MM = 4.0
RANK = 500


def spread_out(points: np.ndarray, count: int, apart_mm: float = 0.0) -> np.ndarray:
    """The indices of up to `count` points, each the furthest from those before, while that far apart."""
    columns = np.ascontiguousarray((points - points.mean(axis=0)).T, np.float32)
    squares = np.einsum("in,in->n", columns, columns)
    chosen = [int(squares.argmin())]
    gaps = np.full(len(points), np.inf, np.float32)
    while len(chosen) < count:
        np.minimum(gaps, squares - 2 * columns[:, chosen[-1]] @ columns + squares[chosen[-1]], out=gaps)
        furthest = int(gaps.argmax())
        if gaps[furthest] <= apart_mm**2 + 0.01:
            break
        chosen.append(furthest)
    return np.array(chosen)


class Field:
    """Spline coefficients are `modes` [control point, mode] @ weights, and a priori each weight is N(0, 1).

    The modes are the eigenvectors of the prior over the tissue, broadest first: the low-rank form of
    V = GW, in which tr(WᵀGW) is the weights' sum of squares.
    """

    def __init__(
        self,
        tissue: np.ndarray,
        places: np.ndarray,
        along: Grid,
        *,
        planar: bool,
        grid_mm: float,
        coherence_mm: float,
    ) -> None:
        """The lattice has the axes of `along`, and covers `places` as well as the `tissue`."""
        # Gram-Schmidt, since ITK and Slicer take no sheared lattice.
        axes, triangle = np.linalg.qr(along.direction)
        axes = axes * np.sign(np.diag(triangle))
        bounds = Grid.around(np.concatenate([tissue, places]), 1.0, _REACH_MM, axes)
        grid_mm = max(grid_mm, (np.prod(bounds.size) / _MOST_CONTROL_POINTS) ** (1 / 3))
        self.lattice = lattice_around(bounds.corners(), grid_mm, axes, planar=planar)
        candidates = tissue[:: 1 + len(tissue) // 6000]
        support = candidates[spread_out(candidates, RANK, coherence_mm / 4)]
        covariance = self._covariance_with(support, coherence_mm)
        variances, vectors = linalg.eigh(basis(self.lattice, support) @ covariance, driver="evd")
        kept = np.flatnonzero(variances > 1e-8 * variances[-1])[::-1]
        self.modes = (covariance @ (vectors[:, kept] / np.sqrt(variances[kept]))).astype(np.float32)

    def basis(self, points: np.ndarray, *, slopes: bool = False) -> sparse.csr_array:
        return basis(self.lattice, points, slopes=slopes, dtype=np.float32)

    def at(self, points: np.ndarray, count: int | None = None) -> np.ndarray:
        """The first `count` modes' values: [point, mode]."""
        return self.basis(points) @ self.modes[:, :count]

    def coefficients(self, weights: np.ndarray) -> np.ndarray:
        """[mode, ...] to [control point, ...]."""
        return np.tensordot(self.modes[:, : len(weights)], weights.astype(np.float32, copy=False), 1)

    def fitted(self, points: np.ndarray, shifts: np.ndarray, noise_mm: float) -> np.ndarray:
        """The most probable weights [mode, step, 3], given `shifts` [step, point, 3] that are so noisy."""
        values = self.at(points).astype(float)
        gram = values @ values.T + noise_mm**2 * np.eye(len(points))
        duals = linalg.solve(gram, shifts.swapaxes(0, 1).reshape(len(points), -1), assume_a="pos")
        return (values.T @ duals).reshape(-1, len(shifts), 3).astype(np.float32)

    def _covariance_with(self, points: np.ndarray, coherence_mm: float) -> np.ndarray:
        """Between each control point and the field at each of `points`; both kernel and spline are separable."""
        index = self.lattice.lps_to_index(points)
        factors = []
        for axis, count in enumerate(self.lattice.size):
            first, weights, _ = axis_weights(index[:, axis], count)
            cells = np.arange(count)[:, None, None] - (first[:, None] + np.arange(weights.shape[1]))
            lengths = cells * self.lattice.spacing[axis] / coherence_mm
            factors.append(
                np.array([(np.exp(-0.5 * (lengths / width) ** 2) * weights).sum(-1) for width, _ in KERNELS])
            )
        x, y, z = factors
        z = z * np.square([amplitude for _, amplitude in KERNELS])[:, None, None]
        return np.einsum("kzn,kyxn->zyxn", z, y[:, :, None] * x[:, None]).reshape(-1, len(points))
