"""One view of the heart over time."""

from dataclasses import dataclass, replace

import numpy as np

from .grid import Grid


@dataclass(frozen=True, eq=False)
class Cine:
    """One view over time: a volume, a stack, or a single plane, which is one slice deep.

    Attributes:
        voxels: [frame, z, y, x], of any numeric type.
        grid: Where they lie.
        times_ms: [frame], or None where the frames' times are unknown.
        name: For messages only. It may be a path, and so may identify the patient; no result holds it.
        slice_thickness_mm: None where slices are as thick as they are far apart.
        cycle_ms: The R-R interval, where the file states it.
        notes: What was decided in reading it that the user should know; free of names and paths.

    Raises:
        ValueError: If the voxels do not fit the grid, or the times do not fit the frames.

    Example:
        >>> grid = Grid(size=(80, 60, 1), spacing=(0.5, 0.5, 1))
        >>> Cine(np.zeros((5, 1, 60, 80)), grid, times_ms=20 * np.arange(5)).frame_count
        5
    """

    voxels: np.ndarray
    grid: Grid
    times_ms: np.ndarray | None = None
    name: str = "the image"
    slice_thickness_mm: float | None = None
    cycle_ms: float | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.voxels.shape[1:] != self.grid.shape:
            raise ValueError(f"voxels must be [frame, z, y, x] on {self.grid.shape}, not {self.voxels.shape}")
        if self.times_ms is not None:
            object.__setattr__(self, "times_ms", np.array(self.times_ms, float).reshape(self.frame_count))

    @property
    def frame_count(self) -> int:
        return len(self.voxels)

    @property
    def thickness_mm(self) -> float:
        return self.slice_thickness_mm or float(self.grid.spacing[2])

    def cropped(self, box: tuple[slice, slice, slice]) -> "Cine":
        """A part in space, by [z, y, x] slices. It shares the voxels."""
        return replace(self, voxels=self.voxels[(slice(None), *box)], grid=self.grid.cropped(box))

    def during(self, frames: range) -> "Cine":
        """A part in time. It shares the voxels."""
        part = slice(frames.start, frames.stop)
        times = None if self.times_ms is None else self.times_ms[part]
        return replace(self, voxels=self.voxels[part], times_ms=times)

    def planes(self) -> list["Cine"]:
        """Each slice as a view of its own."""
        return [self.cropped(np.s_[z : z + 1, :, :]) for z in range(self.grid.size[2])]
