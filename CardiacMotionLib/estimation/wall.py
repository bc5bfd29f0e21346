"""The mask as a smooth body, which tells how deep in the wall a place is and which way the wall runs."""

import math

import numpy as np
from scipy import ndimage

from ..model.grid import Grid
from ..model.mask import Mask
from ..model.sampling import Resampler, sample

_BLUR_MM = 1.5
_ROOM_MM = 6.0
_THICKEST_WALL_MM = 12.0


class Wall:
    def __init__(self, mask: Mask, places: np.ndarray) -> None:
        box = mask.grid.box_around(places, 3.0)
        grid = mask.grid.cropped(box)
        room = np.where(np.array(mask.grid.size) > 1, np.ceil(_ROOM_MM / grid.spacing), 0).astype(int)
        padded = Grid(tuple(grid.size + 2 * room), grid.spacing, grid.index_to_lps(-room), grid.direction)
        blur = Resampler(padded, _BLUR_MM, _BLUR_MM)
        self.grid = blur.grid
        self._density = blur(np.pad(mask.voxels[box], room[::-1, None]))
        # Against the local peak, so that a thin wall keeps a core.
        peak = ndimage.maximum_filter(
            self._density, tuple(2 * np.ceil(3 / self.grid.spacing[::-1]).astype(int) + 1)
        )
        self._depth = self._density / np.maximum(peak, 0.5)
        slopes = [
            np.gradient(self._density, axis=axis) if count > 1 else 0 * self._density
            for axis, count in zip((2, 1, 0), self.grid.size, strict=True)
        ]
        self._slope = (np.stack(slopes, axis=-1) @ self.grid.lps_to_index_matrix).astype(np.float32)
        outward = self.grid.centres() - places.mean(axis=0)
        self._faces_cavity = np.einsum("...i,...i", self._slope, outward) > 0

    def region(self, inner_mm: float, outer_mm: float) -> "Region":
        """The wall grown by about so much into the cavity, and outwards; negative values trim it."""
        inner, outer = (0.5 * math.erfc(margin / _BLUR_MM / 2**0.5) for margin in (inner_mm, outer_mm))
        return Region(
            self._depth - np.where(self._faces_cavity, np.float32(inner), np.float32(outer)), self.grid
        )

    def is_thin(self) -> bool:
        """Whether it is a wall and nothing more. With the cavity in it, its volume would not be constant."""
        return bool(Resampler(self.grid, _THICKEST_WALL_MM / 2, 4.0)(self._density).max() < 0.95)

    def normals(self, points: np.ndarray) -> np.ndarray:
        """Unit vectors across the wall, of either sign."""
        blur = Resampler(self.grid, 3.0, 3.0)
        tensors = blur(np.einsum("...i,...j->ij...", self._slope, self._slope)).reshape(9, *blur.grid.shape)
        local = np.stack([sample(each, blur.grid, points) for each in tensors], axis=-1)
        return np.linalg.eigh(local.reshape(-1, 3, 3))[1][..., -1]


class Region:
    """Where a smooth function is positive."""

    def __init__(self, level: np.ndarray, grid: Grid) -> None:
        self._level, self._grid = level, grid

    def contains(self, points: np.ndarray) -> np.ndarray:
        return sample(self._level, self._grid, points) > 0

    def positions(self) -> np.ndarray:
        return self._grid.index_to_lps(np.argwhere(self._level > 0)[:, ::-1])
