"""What the user drew on one frame: the tissue to follow, and the chambers beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .errors import InputError
from .grid import TIE, Grid

CHAMBERS = ("cavity", "right_ventricle", "left_atrium")
_PROBES = 20_000  # about one to every 2 mm of a ventricle's wall


@dataclass(frozen=True, eq=False)
class Mask:
    """The wall, or other tissue, as voxels on a grid of their own.

    Attributes:
        voxels: [z, y, x]; zero outside the tissue, and one other value inside. They are kept as booleans.
        grid: Where they lie. It need not be the images' grid.
        name: For messages only.
        cavity, right_ventricle, left_atrium: Those chambers' blood on the same grid, or None.
        by_frame: Of a label sequence, each frame that is not empty. `voxels` are then the first one's.
        frame_count: Of a label sequence, with the empty frames.

    Raises:
        InputError: If the voxels hold several labels, or do not fit the grid.

    Example:
        >>> wall = Mask(labels == 2, cine.grid, cavity=labels == 1)
    """

    voxels: np.ndarray
    grid: Grid
    name: str = "the mask"
    cavity: np.ndarray | None = None
    right_ventricle: np.ndarray | None = None
    left_atrium: np.ndarray | None = None
    by_frame: Mapping[int, "Mask"] = field(default_factory=dict)
    frame_count: int = 1

    def __post_init__(self) -> None:
        for part in ("voxels", *CHAMBERS):
            if getattr(self, part) is not None:
                object.__setattr__(self, part, self._binary(np.asarray(getattr(self, part))))

    def _binary(self, voxels: np.ndarray) -> np.ndarray:
        if voxels.shape != self.grid.shape:
            raise InputError(
                f"The voxels of {self.name} must be [z, y, x] on {self.grid.shape}, not {voxels.shape}."
            )
        if voxels.dtype == bool:
            return voxels
        inside = voxels != 0
        values = voxels[inside]
        if len(values) and not values.min() == values.max():
            raise InputError(
                f"{self.name} has values from {values.min():g} to {values.max():g}, but a Mask is one tissue."
                " Choose the wall's label, as in `Mask(labels == 2, grid)`."
            )
        return inside

    def chambers(self) -> dict[str, np.ndarray]:
        """Those of `CHAMBERS` that were drawn."""
        return {name: getattr(self, name) for name in CHAMBERS if getattr(self, name) is not None}

    def cropped(self, box: tuple[slice, slice, slice]) -> "Mask":
        """A part, by [z, y, x] slices, which may have steps."""
        chambers: dict[str, Any] = {name: voxels[box] for name, voxels in self.chambers().items()}
        return replace(self, voxels=self.voxels[box], grid=self.grid.cropped(box), by_frame={}, **chambers)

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
        """Whether each of `points` [..., 3] lies in one of its voxels."""
        index = np.rint(np.nan_to_num(self.grid.lps_to_index(points)) + TIE)
        index = np.clip(index, 0, np.array(self.grid.size) - 1).astype(int)
        return self.voxels[index[..., 2], index[..., 1], index[..., 0]] & self.grid.contains(points)
