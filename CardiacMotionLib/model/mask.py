"""The tissue to follow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .grid import TIE, Grid

_PROBES = 20_000


@dataclass(frozen=True, eq=False)
class Mask:
    """Boolean `voxels` [z, y, x] on a grid of their own. `name` is for messages only."""

    voxels: np.ndarray
    grid: Grid
    name: str = "the mask"

    def __post_init__(self) -> None:
        if self.voxels.shape != self.grid.shape:
            raise ValueError(f"voxels must be [z, y, x] on {self.grid.shape}, not {self.voxels.shape}")
        object.__setattr__(self, "voxels", self.voxels.astype(bool, copy=False))

    def positions(self) -> np.ndarray:
        """The centres of its voxels, [n, 3]."""
        return self._centres(np.flatnonzero(self.voxels))

    @cached_property
    def probes(self) -> np.ndarray:
        """Up to some thousand of its `positions`, from all over it."""
        inside = np.flatnonzero(self.voxels)
        return self._centres(inside[np.linspace(0, len(inside) - 1, min(len(inside), _PROBES)).astype(int)])

    def crosses(self, grid: Grid) -> bool:
        """Whether an image on `grid` shows any of it."""
        if grid.is_plane and len(self.probes):  # which may be thinner than the mask's voxels are far apart
            return bool(self.contains(grid.cropped(grid.box_around(self.probes, 2.0)).centres()).any())
        return bool(grid.contains(self.probes).any())

    def _centres(self, flat_index: np.ndarray) -> np.ndarray:
        return self.grid.index_to_lps(np.column_stack(np.unravel_index(flat_index, self.grid.shape)[::-1]))

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Whether each point lies in one of its voxels."""
        index = np.clip(
            np.rint(np.nan_to_num(self.grid.lps_to_index(points)) + TIE), 0, np.array(self.grid.size) - 1
        ).astype(int)
        return self.voxels[index[..., 2], index[..., 1], index[..., 0]] & self.grid.contains(points)
