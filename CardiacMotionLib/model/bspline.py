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
# Rows: the powers 0 to 3 of the position in a cell. Columns: the cell's four control points.
_CUBIC = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


def lattice_around(
    points: np.ndarray, spacing_mm: float, direction: np.ndarray, *, planar: bool = False
) -> Grid:
    """Control points that carry a spline over `points`; if `planar`, constant along the third axis."""
    lattice = Grid.around(points, spacing_mm, 1.001 * spacing_mm, direction)
    if not planar:
        return lattice
    middle = lattice.index_to_lps((0, 0, (lattice.size[2] - 1) / 2))
    return replace(lattice, size=(*lattice.size[:2], 1), origin=middle)


def axis_weights(index: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Along one axis: each position's first control point [n], and the weights and slopes from it on.

    Both are [n, 4], or [n, 1] on a constant axis. Past the lattice's ends the spline keeps its last value.
    """
    if count == 1:
        return np.zeros(len(index), np.int32), np.ones((len(index), 1)), np.zeros((len(index), 1))
    clipped = np.clip(index, 1, count - 2)
    cell = np.minimum(clipped.astype(np.int32), count - 3)
    powers = np.vander(clipped - cell, 4, increasing=True)
    slopes = powers[:, :3] * (1, 2, 3) @ _CUBIC[1:] * (clipped == index)[:, None]
    return cell - 1, powers @ _CUBIC, slopes


def basis(
    lattice: Grid, points: np.ndarray, *, slopes: bool = False, dtype: type = np.float64
) -> sparse.csr_array:
    """The matrix [point, control point] that evaluates a spline.

    With `slopes`, each point has four rows: the value, then the slope per cell along each lattice axis.
    """
    index = lattice.lps_to_index(points)
    nx, ny, nz = lattice.size
    (x0, *x), (y0, *y), (z0, *z) = (axis_weights(index[:, axis], lattice.size[axis]) for axis in range(3))
    dz, dy, dx = np.indices((z[0].shape[1], y[0].shape[1], x[0].shape[1]), np.int32).reshape(3, -1)
    rows = 4 if slopes else 1
    weights: np.ndarray = np.empty((len(index), rows, len(dz)), dtype)
    # Points last, so that the products run along long rows.
    wx, wy, wz = (np.stack([each.T for each in axis]).astype(weights.dtype) for axis in (x, y, z))
    for row in range(rows):
        across = wy[int(row == 2)][:, None] * wx[int(row == 1)]
        weights[:, row] = (wz[int(row == 3)][:, None, None] * across).reshape(len(dz), len(index)).T
    columns = np.repeat((z0 * ny + y0) * nx + x0, rows)[:, None] + ((dz * ny + dy) * nx + dx)
    starts = np.arange(len(columns) + 1, dtype=np.int32) * np.int32(len(dz))
    return sparse.csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(columns), nx * ny * nz))


def displacement(design: sparse.csr_array, coefficients: np.ndarray) -> np.ndarray:
    """[frame, n, 3] of `coefficients` [frame, control point, 3], at the n points of a `basis`."""
    return (design @ _columns(coefficients)).reshape(-1, len(coefficients), 3).swapaxes(0, 1)


def _columns(coefficients: np.ndarray) -> np.ndarray:
    """All frames side by side, for one pass over a sparse matrix."""
    return coefficients.swapaxes(0, 1).reshape(coefficients.shape[1], -1)


def deformation(
    lattice: Grid, slope_basis: sparse.csr_array, coefficients: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Displacements [frame, n, 3] and deformation gradients [frame, n, 3, 3] of [frame, control point, 3]."""
    rows = (slope_basis @ _columns(coefficients)).reshape(-1, 4, len(coefficients), 3)
    per_cell = rows[:, 1:].transpose(2, 0, 3, 1)
    per_mm = per_cell.reshape(-1, 3) @ lattice.lps_to_index_matrix.astype(rows.dtype)
    return rows[:, 0].swapaxes(0, 1), per_mm.reshape(per_cell.shape) + np.eye(3, dtype=rows.dtype)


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


def unfaded(lattice: Grid, values: np.ndarray) -> tuple[Grid, np.ndarray]:
    """The lattice and the coefficients that `faded` was given."""
    core = slice(_ZERO_LAYERS, -_ZERO_LAYERS)
    layers = values[:, core]
    planar = layers.shape[1] == _PLANE_LAYERS and (layers == layers[:, :1]).all()
    middle = lattice.size[2] // 2
    box = (slice(middle, middle + 1) if planar else core, core, core)
    return lattice.cropped(box), values[(slice(None), *box)].reshape(len(values), -1, 3)
