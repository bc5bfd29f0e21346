"""NIfTI-1.

SimpleITK interprets the geometry, as Slicer does. The voxels are read here, because it fills a truncated
file with zeros, and turns NaN into zero, without a word.
"""

import gzip
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from ...model.errors import InputError
from ..itk import grid_of
from .image import ImageFile, read_array, to_grey
from .other import read_information

_TYPES = {
    2: "u1",
    4: "i2",
    8: "i4",
    16: "f4",
    64: "f8",
    256: "i1",
    512: "u2",
    768: "u4",
    1024: "i8",
    1280: "u8",
}
_COLOUR_CHANNELS = {128: 3, 2304: 4}
_TIME_UNITS = {8: "s", 16: "ms", 24: "us"}
_HEADER = np.dtype(
    {
        "names": ["length", "dim", "datatype", "pixdim", "offset", "slope", "intercept", "units"],
        "formats": ["<i4", "(8,)<i2", "<i2", "(8,)<f4", "<f4", "<f4", "<f4", "u1"],
        "offsets": [0, 40, 70, 76, 108, 112, 116, 123],
        "itemsize": 348,
    }
)


def open_nifti(path: Path) -> ImageFile:
    with _open(path) as stream:
        start = stream.read(_HEADER.itemsize)
    little_endian = int.from_bytes(start[:4], "little") == _HEADER.itemsize
    layout = _HEADER if little_endian else _HEADER.newbyteorder()
    header = np.frombuffer(start, layout)[0]
    if header["length"] != _HEADER.itemsize:
        raise ValueError("it does not begin as NIfTI-1 does")
    sizes = header["dim"][1 : header["dim"][0] + 1].tolist()
    beyond_space = [size for size in sizes[3:] if size != 1]
    datatype = int(header["datatype"])
    if len(beyond_space) > 1 or datatype not in _TYPES | _COLOUR_CHANNELS:
        raise InputError(f"{path} has several values a voxel. Save one, the magnitude, over time.")
    grid, frames = grid_of(read_information(path, "NiftiImageIO")), [*beyond_space, 1][0]

    def decode() -> np.ndarray:
        with _open(path) as stream:
            stream.seek(max(int(header["offset"]), 352))
            shape = (frames, *grid.shape)
            if channels := _COLOUR_CHANNELS.get(datatype):
                return to_grey(read_array(path, stream, np.dtype("u1"), (*shape, channels)))
            voxels = read_array(path, stream, np.dtype("><"[little_endian] + _TYPES[datatype]), shape)
        slope, intercept = np.nan_to_num([header["slope"], header["intercept"]])
        return voxels if slope == 0 or (slope, intercept) == (1, 0) else voxels * slope + intercept

    step = float(str(header["pixdim"][4]))  # the decimal that was meant: 0.04, not 0.03999999910
    unit = _TIME_UNITS.get(int(header["units"]) & 0x38, "")
    if unit == "s" and step > 1:  # ITK labels any step as seconds
        unit = ""
    has_spacing = all(header["pixdim"][1 : 3 if grid.is_plane else 4])
    return ImageFile(path, grid, frames, decode, np.arange(frames) * step, unit, has_spacing=has_spacing)


def _open(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")
