"""Cubic B-splines on a lattice of control points, as sparse matrices.

An axis of the lattice with one control point is constant, which makes a plane's spline 2D.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from .grid import Grid

# Slicer and ITK disagree just outside a spline's domain; three layers of zeros make it zero there.
_ZERO_LAYERS = 3
_PLANE_LAYERS = 5


def lattice_around(
    points: np.ndarray, spacing_mm: float, direction: np.ndarray, *, planar: bool = False
) -> Grid:
    """Control points that carry a spline over `points`; if `planar`, constant along the third axis."""
    lattice = Grid.around(points, spacing_mm, 1.001 * spacing_mm, direction)
    if not planar:
        return lattice
    middle = lattice.index_to_lps((0, 0, (lattice.size[2] - 1) / 2))
    return replace(lattice, size=(*lattice.size[:2], 1), origin=middle)


def axis_weights(index: np.ndarray, count: int, *, derivative: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis: each position's first control point [n], and the weights from it on [n, 4 or 1].

    Past the lattice's ends the spline keeps its last value.
    """
    if count == 1:
        return np.zeros(len(index), np.int32), np.full((len(index), 1), 0.0 if derivative else 1.0)
    clipped = np.clip(index, 1, count - 2)
    cell = np.minimum(clipped.astype(np.int32), count - 3)
    t = clipped - cell
    s = 1 - t
    if derivative:
        slopes = np.stack([-s * s / 2, t * (1.5 * t - 2), s * (2 - 1.5 * s), t * t / 2], axis=1)
        return cell - 1, slopes * (clipped == index)[:, None]
    tt, ss = t * t, s * s
    return cell - 1, np.stack(
        [ss * s / 6, 2 / 3 + tt * (t / 2 - 1), 2 / 3 + ss * (s / 2 - 1), tt * t / 6], axis=1
    )


def basis(
    lattice: Grid, points: np.ndarray, *, along: int | None = None, dtype: type = np.float64
) -> sparse.csr_array:
    """The matrix [point, control point] that evaluates a spline, or its slope per cell `along` an axis."""
    index = lattice.lps_to_index(points)
    nx, ny, nz = lattice.size
    (x0, wx), (y0, wy), (z0, wz) = (
        axis_weights(index[:, axis], lattice.size[axis], derivative=axis == along) for axis in range(3)
    )
    dz, dy, dx = np.indices((wz.shape[1], wy.shape[1], wx.shape[1]), np.int32).reshape(3, -1)
    columns = ((z0 * ny + y0) * nx + x0)[:, None] + ((dz * ny + dy) * nx + dx)
    across = np.einsum("ni,nj->nij", wy.astype(dtype), wx.astype(dtype)).reshape(
        len(index), len(dz) // wz.shape[1]
    )
    weights = np.einsum("ni,nj->nij", wz.astype(dtype), across)
    starts = np.arange(len(index) + 1, dtype=np.int32) * np.int32(len(dz))
    return sparse.csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(index), nx * ny * nz))


def faded(lattice: Grid, coefficients: np.ndarray) -> tuple[Grid, np.ndarray]:
    """The same splines [frame, control point, 3] on a larger 3D lattice, at whose rim they are zero."""
    values = coefficients.reshape(len(coefficients), *lattice.shape, 3)
    first = np.full(3, -_ZERO_LAYERS)
    if lattice.is_plane:
        values = np.repeat(values, _PLANE_LAYERS, axis=1)
        first[2] -= _PLANE_LAYERS // 2
    values = np.pad(values, [(0, 0), *[(_ZERO_LAYERS, _ZERO_LAYERS)] * 3, (0, 0)])
    nz, ny, nx = values.shape[1:4]
    return replace(lattice, size=(nx, ny, nz), origin=lattice.index_to_lps(first)), values
