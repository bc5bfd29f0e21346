"""What the header of an image file says, whatever its format."""

from collections.abc import Callable
from dataclasses import dataclass, field
from io import BufferedIOBase
from math import prod
from pathlib import Path

import numpy as np

from ...model.errors import InputError
from ...model.grid import Grid
from ..files import reading

_BYTES_AT_ONCE = 1 << 22  # decompressors copy what they are asked for
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True, eq=False)
class ImageFile:
    path: Path
    grid: Grid
    frames: int
    decode: Callable[[], np.ndarray]
    times: np.ndarray | None = None
    """Positions along the fourth axis, in `time_unit`, which is empty where the file does not state it."""
    time_unit: str = ""
    names_time_axis: bool = False
    has_spacing: bool = True
    fields: dict[str, str] = field(default_factory=dict)

    def load(self) -> np.ndarray:
        """[frame, z, y, x], in the stored type."""
        with reading(self.path, "an image"):
            voxels = self.decode()
            native = np.ascontiguousarray(voxels, voxels.dtype.newbyteorder("="))
            return native.reshape(self.frames, *self.grid.shape)


def read_array(path: Path, stream: BufferedIOBase, dtype: np.dtype, shape: tuple[int, ...]) -> np.ndarray:
    """Memory is only touched as data arrive, so a header that claims too much costs nothing."""
    data = np.empty(prod(shape) * dtype.itemsize, np.uint8)
    filled = 0
    while filled < len(data):
        count = stream.readinto(data[filled : filled + _BYTES_AT_ONCE].data)
        if not count:
            raise truncated(path, filled, len(data))
        filled += count
    stream.read(1)  # a decompressor checks its checksum on reaching the end
    return data.view(dtype).reshape(shape)


def truncated(path: Path, found: int, needed: int) -> InputError:
    return InputError(
        f"{path} is truncated: it holds {found:,} bytes of voxels, and its header calls for {needed:,}."
        " Copy or export it again."
    )


def to_grey(colours: np.ndarray) -> np.ndarray:
    """The luma of [..., RGB or RGBA], in the same type."""
    grey = np.empty(colours.shape[:-1], colours.dtype)
    for index, part in enumerate(colours):
        luma = part[..., :3] @ _LUMA
        grey[index] = luma if grey.dtype.kind == "f" else np.rint(luma)
    return grey
