"""The borders of a drawing as oriented points, and the planes in which the ventricle ends."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..model.mask import Mask
from .axis import length, unit
from .cavity import cavity_of
from .repair import THICK_MM, without_skips
from .voxels import boundary

_FINEST_MM = 0.9  # of a volume's voxels; finer ones add time and nothing else
_FACING_END = 0.7  # the cosine within which a border faces the base, or the apex
_END_MM = 12.0  # how far from the cavity's very end its lid may reach, being oblique or ragged
_BESIDE_MM = 1.5  # past a border, for telling what lies there


@dataclass(frozen=True, eq=False)
class Borders:
    """Points [n, 3] on a drawing's borders, with unit normals that point out of the wall."""

    positions: np.ndarray
    normals: np.ndarray
    endocardial: np.ndarray
    """[n]: whether the cavity lies beside it."""
    sharp: np.ndarray
    """[3, 3]: the projector onto the directions in which the drawing shows its borders."""

    def some(self, count: int) -> "Borders":
        return self.part(np.random.default_rng(0).permutation(len(self.positions))[:count])

    def part(self, chosen: np.ndarray) -> "Borders":
        return Borders(self.positions[chosen], self.normals[chosen], self.endocardial[chosen], self.sharp)


@dataclass(frozen=True, eq=False)
class End:
    """The plane in which a cavity ends. Its `normal` points out of the cavity."""

    normal: np.ndarray
    offset_mm: float

    def height(self, points: np.ndarray) -> np.ndarray:
        return points @ self.normal - self.offset_mm


def borders_of(drawing: Mask, *, sliced: bool = False) -> Borders:
    """Of the wall or, without one, of the cavity. Slices that are empty count as not drawn.

    Steps between slices are no borders where the slices are thick, or, if `sliced`, were so.
    """
    drawing = _trimmed(drawing)
    has_wall = drawing.voxels.any()
    solid = drawing if has_wall else Mask(cavity_of(drawing), drawing.grid)
    grid = solid.grid
    positions, normals, steps = boundary(solid)
    painted = [np.asarray(np.moveaxis(solid.voxels, 2 - axis, 0).any(axis=(1, 2))) for axis in range(3)]
    in_slices = [_is_sparse(*each) for each in zip(painted, grid.spacing, strict=True)]
    in_slices[2] |= sliced
    across = unit(grid.lps_to_index_matrix)[in_slices]
    sharp = np.eye(3) - np.linalg.pinv(across) @ across
    kept = length(steps @ sharp) > length(steps) / 2
    positions, normals = positions[kept], normals[kept]
    if not sliced:
        normals = unit(normals @ sharp)
    if not has_wall:
        return Borders(positions, -normals, np.ones(len(positions), bool), sharp)
    beside = positions + max(_BESIDE_MM, grid.spacing[:2].max()) * unit(normals @ sharp)
    return Borders(positions, normals, Mask(cavity_of(drawing), grid).contains(beside), sharp)


def end_of(drawing: Mask, outward: np.ndarray) -> End | None:
    """Where the cavity ends in the direction `outward`; None if no border of it faces that way."""
    drawing = _trimmed(drawing)
    cavity = cavity_of(drawing if drawing.cavity is not None else without_skips(drawing))
    if not cavity.any():
        return None
    positions, normals, steps = boundary(Mask(cavity, drawing.grid))
    heights = positions @ outward
    lid = (normals @ outward > _FACING_END) & (heights > heights.max() - _END_MM)
    if drawing.grid.spacing[2] >= THICK_MM and not drawing.grid.is_plane:
        normal = drawing.grid.normal * np.sign(drawing.grid.normal @ outward)
        if normal @ outward > _FACING_END:  # the steps of a tapering cavity are not its end
            return End(normal, float((positions @ normal).max()))
    if not lid.any():
        return None
    normal = unit(np.average(normals[lid], axis=0, weights=np.abs(unit(steps[lid]) @ outward) + 1e-6))
    return End(normal, float(np.median(positions[lid] @ normal)))


def _is_sparse(painted: np.ndarray, step_mm: float) -> bool:
    """Whether the slices along one axis are thick, few, or mostly skipped."""
    first, last = np.flatnonzero(painted)[[0, -1]]
    return bool(
        step_mm >= THICK_MM or painted.sum() * step_mm <= THICK_MM or painted[first : last + 1].mean() < 0.6
    )


def _trimmed(drawing: Mask) -> Mask:
    """Cropped to the ventricle; a fine volume is thinned out."""
    solid = drawing.voxels if drawing.cavity is None else drawing.voxels | drawing.cavity
    (box,) = ndimage.find_objects(solid.view(np.uint8))
    painted = [np.moveaxis(solid[box], axis, 0).any(axis=(1, 2)) for axis in range(3)]
    dense = all(len(each) > 1 and each.all() for each in painted)
    strides = np.ceil(_FINEST_MM / drawing.grid.spacing[::-1]).astype(int) if dense else (1, 1, 1)
    z, y, x = (slice(part.start, part.stop, stride) for part, stride in zip(box, strides, strict=True))
    return drawing.cropped((z, y, x))
