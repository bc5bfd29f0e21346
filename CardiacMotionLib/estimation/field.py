"""The B-spline displacement field under a Gaussian coherence prior, in that prior's leading modes."""

import math

import numpy as np
from scipy import linalg, sparse

from ..model.bspline import basis, lattice_around
from ..model.grid import TIE, Grid
from ..model.settings import TrackingSettings
from .wall import Wall

# The prior is a sum of Gaussian kernels: (width in coherence lengths, amplitude in mm).
# The broad ones carry the whole heart, and the narrow ones let a scar differ from its neighbours.
KERNELS = ((4.0, 6.0), (2.0, 2.0), (1.0, 0.6), (0.5, 0.15))
# Motion changes fast across the wall and slowly along it. So two more kernels of one width are scaled by
# the way from the wall's middle, in mm a mm, and by its square.
_ALONG_WALL, _SHEAR, _BOW = 2.5, 1.2, 0.2
_UNRESOLVED = 0.25  # of that, where the images do not resolve it and it would only follow their noise
_RANK = 320
_MOST_CONTROL_POINTS = 12_000
_REACH_MM = 4.0


def spread_out(points: np.ndarray, count: int, apart_mm: float = 0.0) -> np.ndarray:
    """Up to `count` of the points, each the furthest from those before, as long as `apart_mm` apart."""
    points = points[:: 1 + len(points) // 6000]
    columns = np.ascontiguousarray((points - points.mean(axis=0)).T)
    squares = np.einsum("in,in->n", columns, columns)
    # Points of a grid tie; a bias by their order decides, and not the rounding of their coordinates.
    bias = 1 + TIE * np.linspace(0, 10, len(points))
    chosen = [int(((1 + squares) * bias).argmin())]
    gaps = np.full(len(points), np.inf)
    while len(chosen) < count:
        np.minimum(gaps, squares - 2 * columns[:, chosen[-1]] @ columns + squares[chosen[-1]], out=gaps)
        furthest = int((gaps * bias).argmax())
        if gaps[furthest] <= apart_mm**2 + 0.01:
            break
        chosen.append(furthest)
    return points[chosen]


def orthonormal(direction: np.ndarray) -> np.ndarray:
    """The axes of `direction` without their shear."""
    axes, triangle = np.linalg.qr(direction)
    return axes * np.sign(np.diag(triangle))


class Field:
    """Spline coefficients are `modes` [control point, mode] @ weights, and a priori each weight is N(0, 1).

    The modes are the eigenvectors of the prior over the tissue, broadest first: the low-rank form of
    V = GW, in which tr(WᵀGW) is the weights' sum of squares.
    """

    def __init__(
        self,
        tissue: np.ndarray,
        places: np.ndarray,
        view: Grid,
        wall: Wall | None,
        settings: TrackingSettings,
        *,
        planar: bool,
        resolved: bool,
    ) -> None:
        """The lattice has the axes of `view`, and covers `places` as well as the `tissue`.

        `resolved` says that the images show how the wall deforms within itself, in all directions.
        """
        axes = orthonormal(view.direction)  # ITK and Slicer take no sheared lattice
        bounds = Grid.around(np.concatenate([tissue, places]), 1.0, _REACH_MM, axes)
        spacing = max(settings.grid_mm, (math.prod(bounds.size) / _MOST_CONTROL_POINTS) ** (1 / 3))
        self.lattice = lattice_around(bounds.corners(), spacing, axes, planar=planar)
        design = basis(self.lattice, spread_out(tissue, _RANK, settings.coherence_mm / 4))
        covariance = self._covariance_with(
            design, settings.coherence_mm, wall, 1.0 if resolved else _UNRESOLVED
        )
        variances, vectors = linalg.eigh(design @ covariance, driver="evd")
        kept = np.flatnonzero(variances > 1e-8 * variances[-1])[::-1]
        self.modes = (covariance @ (vectors[:, kept] / np.sqrt(variances[kept]))).astype(np.float32)

    def basis(self, points: np.ndarray, *, slopes: bool = False) -> sparse.csr_array:
        return basis(self.lattice, points, slopes=slopes, dtype=np.float32)

    def at(self, points: np.ndarray) -> np.ndarray:
        """The modes' values: [point, mode]."""
        return self.basis(points) @ self.modes

    def slopes_at(self, points: np.ndarray) -> np.ndarray:
        """The modes' derivatives: [LPS axis, point, mode]."""
        per_cell = (self.basis(points, slopes=True) @ self.modes).reshape(
            len(points), 4, self.modes.shape[1]
        )[:, 1:]
        return np.tensordot(self.lattice.lps_to_index_matrix.astype(np.float32), per_cell, (0, 1))

    def coefficients(self, weights: np.ndarray) -> np.ndarray:
        """[mode, ...] to [control point, ...]."""
        return np.tensordot(self.modes, weights.astype(np.float32, copy=False), 1)

    def fitted(self, points: np.ndarray, shifts: np.ndarray, noise_mm: float) -> np.ndarray:
        """The most probable weights [mode, step, 3], given `shifts` [step, point, 3] that are so noisy."""
        values = self.at(points).astype(float)
        normal = values.T @ values + noise_mm**2 * np.eye(values.shape[1])
        weights = linalg.cho_solve(
            linalg.cho_factor(normal), values.T @ shifts.swapaxes(0, 1).reshape(len(points), -1)
        )
        return weights.reshape(-1, len(shifts), 3).astype(np.float32)

    def _covariance_with(
        self, design: sparse.csr_array, coherence_mm: float, wall: Wall | None, freedom: float
    ) -> np.ndarray:
        """[control point, point]: the prior's covariance with the field at the points of `design`."""
        units = design.T.toarray().reshape(*self.lattice.shape, -1)

        def smoothed(values: np.ndarray, width: float) -> np.ndarray:
            for axis, (count, step) in enumerate(
                zip(self.lattice.shape, self.lattice.spacing[::-1], strict=True)
            ):
                apart = (np.arange(count) - np.arange(count)[:, None]) * step / (width * coherence_mm)
                values = np.exp(-0.5 * apart**2) @ values.reshape(math.prod(units.shape[:axis]), count, -1)
            return values.reshape(units.shape)

        covariance = np.zeros_like(units)
        for width, amplitude in KERNELS:
            covariance += amplitude**2 * smoothed(units, width)
        if wall is not None:
            way = np.moveaxis(wall.from_middle(self.lattice.centres()), -1, 0)[..., None]
            for factor in (*(_SHEAR * way), _BOW * np.square(way).sum(axis=0)):
                covariance += freedom**2 * factor * smoothed(factor * units, _ALONG_WALL)
        return covariance.reshape(-1, design.shape[0])
