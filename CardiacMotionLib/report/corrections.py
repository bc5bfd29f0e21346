"""What the user drew on a frame, as it shows in an image plane."""

import numpy as np

from ..model.grid import Grid
from ..model.mask import Mask
from ..model.motion import Motion


def corrected_frames(motion: Motion) -> list[int]:
    return sorted({frame for frame, _ in (*motion.annotations.masks, *motion.annotations.points)})


def drawn_points(motion: Motion, frame: int) -> np.ndarray:
    """[n, 3]"""
    placed = [points.positions for at, points in motion.annotations.points if at == frame]
    return np.concatenate([np.empty((0, 3)), *placed])


def drawn_borders(motion: Motion, frame: int, grid: Grid) -> np.ndarray:
    """[n, 4]: the edges x₀, y₀, x₁, y₁ of the walls and cavities, in pixels from the plane's corner."""
    regions = [
        Mask(voxels, mask.grid)
        for at, mask in motion.annotations.masks
        if at == frame
        for voxels in (mask.voxels, mask.cavity)
        if voxels is not None
    ]
    edges = [_edges(region.contains(grid.centres()[0])) for region in regions]
    return np.concatenate([np.empty((0, 4)), *edges])


def _edges(inside: np.ndarray) -> np.ndarray:
    y, x = np.nonzero(inside[:, 1:] != inside[:, :-1])
    upright = np.column_stack([x + 1, y, x + 1, y + 1])
    y, x = np.nonzero(inside[1:] != inside[:-1])
    level = np.column_stack([x, y + 1, x + 1, y + 1])
    return np.concatenate([upright, level])
