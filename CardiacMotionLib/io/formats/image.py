"""What the header of an image file says, whatever its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...model.grid import Grid
from ..files import reading

COLOUR_CHANNELS = (3, 4)  # RGB and RGBA
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as in DICOM's YBR


@dataclass(frozen=True, eq=False)
class ImageFile:
    """An array of `sizes`, which `decode` returns. Axes that are neither `space` nor `colour` are time.

    `steps` are a voxel's edges along the axes in `space`, one a row, and `origin` the first voxel's centre.
    """

    path: Path
    decode: Callable[[], np.ndarray]
    sizes: Sequence[int]
    space: Sequence[int]
    colour: Sequence[int]
    steps: np.ndarray
    origin: np.ndarray
    time_step: float = np.nan
    time_unit: str = ""
    times: Sequence[float] = ()
    """Each frame's time, where the file lists them."""
    names_time_axis: bool = False
    has_spacing: bool = True
    fields: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def time(self) -> list[int]:
        """The axes that are left for time, the longest first."""
        others = set(range(len(self.sizes))) - {*self.space, *self.colour}
        return sorted(others, key=lambda axis: -self.sizes[axis])

    @property
    def frames(self) -> int:
        return self.sizes[self.time[0]] if self.time else 1

    @property
    def grid(self) -> Grid:
        x, y, z = (*(self.sizes[axis] for axis in self.space), 1)[:3]
        normal = np.cross(self.steps[0], self.steps[1])
        steps = np.vstack([self.steps, normal / np.linalg.norm(normal)])[:3]
        spacing = np.linalg.norm(steps, axis=1)
        return Grid((x, y, z), spacing, self.origin, steps.T / spacing)

    def load(self) -> np.ndarray:
        """[frame, z, y, x], in the stored type."""
        with reading(self.path, "an image"):
            voxels = self.decode().reshape(self.sizes).transpose(*self.time, *self.space[::-1], *self.colour)
            voxels = voxels.reshape(self.frames, *self.grid.shape, -1)
            grey = to_grey(voxels) if self.colour else voxels[..., 0]
            return np.require(grey, grey.dtype.newbyteorder("="), ["C", "W"])

    def noting(self, note: str) -> "ImageFile":
        return replace(self, notes=(*self.notes, note))

    def with_time_on(self, axis: int) -> "ImageFile":
        """With time along a spatial axis. Its step may as well be a thickness, so the times are unknown."""
        kept = [each for each in range(len(self.space)) if each != axis]
        space, steps = [self.space[each] for each in kept], self.steps[kept]
        if self.frames > 1:  # the fourth axis is then one of space
            step = self.time_step if self.time_step > 0 else 1
            space.append(self.time[0])
            steps = (self.grid.direction * [*self.grid.spacing[kept], step]).T
        return replace(self, space=space, steps=steps, time_step=np.nan, times=())


def to_grey(colours: np.ndarray) -> np.ndarray:
    """The luma of [..., RGB or RGBA], in the same type."""
    grey = np.empty(colours.shape[:-1], colours.dtype)
    for index, part in enumerate(colours):
        luma = part[..., :3] @ _LUMA
        grey[index] = luma if grey.dtype.kind == "f" else np.rint(luma)
    return grey
