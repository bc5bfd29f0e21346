"""The tissue to follow."""

from dataclasses import dataclass

import numpy as np

from .grid import Grid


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
        index = np.unravel_index(np.flatnonzero(self.voxels), self.grid.shape)
        return self.grid.index_to_lps(np.column_stack(index[::-1]))

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Whether each point lies in one of its voxels."""
        index = np.clip(np.rint(self.grid.lps_to_index(points)), 0, np.array(self.grid.size) - 1).astype(int)
        return self.voxels[index[..., 2], index[..., 1], index[..., 0]] & self.grid.contains(points)
