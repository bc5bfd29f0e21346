"""The B-spline displacement u = BΦw under a Gaussian coherence prior, whose leading modes are Φ."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ..anatomy.body import Body
from ..model.bspline import basis, lattice_around
from ..model.grid import Grid
from ..model.spreading import spread_out


class Kernel(NamedTuple):
    """One Gaussian of the prior's covariance."""

    width: float
    """In coherence lengths."""
    amplitude_mm: float


# The broad kernels carry the whole heart, and the narrow ones let a scar differ from its neighbours.
COHERENT = (Kernel(4.0, 6.0), Kernel(2.0, 2.0), Kernel(1.0, 0.6), Kernel(0.5, 0.15))
# As narrow as the spline can follow, and as large as any motion.
INCOHERENT = (Kernel(0.5, 6.0),)
# Motion changes fast across the wall and slowly along it. So more kernels of one width, in coherence lengths,
# are scaled by a profile across the wall.
_ALONG_WALL = 2.5
_SHEAR = 0.2  # mm a mm, of the straight profile
# A wall that keeps its volume thickens most at the endocardium, where no patch has its centre. The other
# profile rises towards it, to so many mm there, and by a factor of e in so many mm: as in a strong beat.
_INNER_MM, _INNER_DECAY_MM = 5.0, 3.3
DEEPEST_MM = 12.0  # into the cavity; control points further in hardly reach the wall
UNRESOLVED_SHEAR = 0.25
"""Of that freedom, where the images do not resolve it, and it would only follow their noise."""
_RANK = 320  # about one mode to each 8 mm of a ventricle's wall
_MOST_CONTROL_POINTS = 12_000  # bounds the memory for a large mask
_REACH_MM = 4.0  # by which the spline goes on past the tissue


def leading_modes(with_anchors: np.ndarray, among_anchors: np.ndarray, rank: int) -> np.ndarray:
    """Φ [point, mode] with ΦΦᵀ ≈ G, broadest first, by Nyström's approximation.

    The arguments are G between the points and some anchors, and among the anchors. With V = Φw in place
    of the speckle paper's V = GW, its tr(WᵀGW) is |w|².
    """
    variances, vectors = linalg.eigh(among_anchors, driver="evd")
    kept = np.flatnonzero(variances > 1e-8 * variances[-1])[::-1][:rank]
    return with_anchors @ (vectors[:, kept] / np.sqrt(variances[kept]))


def lattice_over(places: np.ndarray, view: Grid, spacing_mm: float, *, planar: bool) -> Grid:
    """Control points along the axes of `view`, without its shear, which ITK and Slicer do not take."""
    bounds = Grid.around(places, 1.0, _REACH_MM, view.square_axes)
    spacing_mm = max(spacing_mm, (math.prod(bounds.size) / _MOST_CONTROL_POINTS) ** (1 / 3))
    return lattice_around(bounds.corners(), spacing_mm, view.square_axes, planar=planar)


@dataclass(frozen=True, eq=False)
class Prior:
    """Spline coefficients are `modes` [control point, mode] @ weights; a priori each weight is N(0, 1)."""

    lattice: Grid
    modes: np.ndarray

    @classmethod
    def over(
        cls,
        tissue: np.ndarray,
        lattice: Grid,
        kernels: Sequence[Kernel],
        coherence_mm: float,
        body: Body | None = None,
        wall_shear: float = 0.0,
        rank: int = _RANK,
        *,
        deepest_mm: float = DEEPEST_MM,
    ) -> "Prior":
        """The modes that matter most at `tissue`. `wall_shear` scales the freedom across `body`.

        That freedom rises until `deepest_mm` into the cavity.
        """
        design = basis(lattice, spread_out(tissue, rank, coherence_mm / 4))
        anchors = design.T.toarray().reshape(*lattice.shape, -1)
        covariance = np.zeros_like(anchors)
        for kernel in kernels:
            covariance += kernel.amplitude_mm**2 * _smoothed(anchors, lattice, kernel.width * coherence_mm)
        if body is not None and wall_shear:
            for profile in _profiles(body, lattice, deepest_mm):
                along_wall = _smoothed(profile * anchors, lattice, _ALONG_WALL * coherence_mm)
                covariance += wall_shear**2 * profile * along_wall
        covariance = covariance.reshape(-1, design.shape[0])
        return cls(lattice, leading_modes(covariance, design @ covariance, rank).astype(np.float32))

    @property
    def rank(self) -> int:
        return self.modes.shape[1]

    def basis(self, points: np.ndarray, *, slopes: bool = False) -> sparse.csr_array:
        """B at `points`."""
        return basis(self.lattice, points, slopes=slopes, dtype=np.float32)

    def at(self, points: np.ndarray) -> np.ndarray:
        """BΦ: [point, mode]."""
        return self.basis(points) @ self.modes

    def slopes_at(self, points: np.ndarray) -> np.ndarray:
        """The derivatives of BΦ: [LPS axis, point, mode]."""
        rows = (self.basis(points, slopes=True) @ self.modes).reshape(len(points), 4, self.rank)
        return np.tensordot(self.lattice.lps_to_index_matrix.astype(np.float32), rows[:, 1:], (0, 1))

    def coefficients(self, weights: np.ndarray) -> np.ndarray:
        """Φw, of one step or of several."""
        by_point = np.tensordot(self.modes, weights.astype(np.float32, copy=False), (1, -2))
        return np.moveaxis(by_point, 0, -2)

    def fitted(self, points: np.ndarray, shifts: np.ndarray, noise_mm: float) -> np.ndarray:
        """The most probable weights, given `shifts` [step, point, 3] that are so noisy."""
        values = self.at(points).astype(float)
        normal = linalg.cho_factor(values.T @ values + noise_mm**2 * np.eye(self.rank))
        weights = linalg.cho_solve(normal, values.T @ shifts.swapaxes(0, 1).reshape(len(points), -1))
        return weights.reshape(-1, len(shifts), 3).swapaxes(0, 1).astype(np.float32)

    def held_at(self, points: np.ndarray, precision: np.ndarray) -> "Prior":
        """The prior given that `points` stay where they are, each with its precision in mm⁻²."""
        values = self.at(points).astype(float)
        stiffness, vectors = linalg.eigh((values.T * precision) @ values, driver="evd")
        return replace(self, modes=self.modes @ (vectors / np.sqrt(1 + stiffness.clip(0))).astype(np.float32))


def _profiles(body: Body, lattice: Grid, deepest_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """The straight and the rising profile across the wall, in mm at the control points [z, y, x, 1]."""
    depth = body.depth_at(lattice.centres()).clip(-deepest_mm)[..., None]
    return _SHEAR * (depth - body.thickness_mm / 2), _INNER_MM * np.exp(-depth / _INNER_DECAY_MM)


def _smoothed(values: np.ndarray, lattice: Grid, width_mm: float) -> np.ndarray:
    """`values` [z, y, x, n] times the Gaussian kernel matrix of the control points, axis by axis."""
    shape = values.shape
    for axis, (count, step_mm) in enumerate(zip(lattice.shape, lattice.spacing[::-1], strict=True)):
        apart = (np.arange(count) - np.arange(count)[:, None]) * step_mm / width_mm
        values = np.exp(-0.5 * apart**2) @ values.reshape(math.prod(shape[:axis]), count, -1)
    return values.reshape(shape)
