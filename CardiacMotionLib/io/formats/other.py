"""MetaImage and pictures, through SimpleITK."""

import re
import zlib
from math import prod
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ...model.errors import InputError
from ..itk import grid_of
from .image import ImageFile, to_grey

_BYTES_AT_ONCE = 1 << 16


def open_other(path: Path) -> ImageFile:
    is_meta = path.suffix.lower() in (".mha", ".mhd")
    reader = read_information(path, "MetaImageIO" if is_meta else "")
    with path.open("rb") as file:
        start = file.read(_BYTES_AT_ONCE if is_meta else 0)
    size, channels = reader.GetSize(), reader.GetNumberOfComponents()
    is_colour = channels in (3, 4)
    if channels > 1 and not is_colour and (len(size) > 3 or not is_meta):
        raise InputError(f"{path} has {channels} values a voxel. Save it as grey or RGB.")

    def decode() -> np.ndarray:
        if re.search(rb"CompressedData *= *T", start, re.IGNORECASE):
            _check_compressed(path, start)
        try:
            voxels = sitk.GetArrayFromImage(reader.Execute())
        except RuntimeError as error:  # its own reason is a stale errno
            raise ValueError("its voxels are not all there") from error
        if is_colour:
            return to_grey(voxels)
        return np.moveaxis(voxels, -1, 0) if channels > 1 else voxels

    frames = prod(size[3:]) * (1 if is_colour else channels)
    times = np.arange(size[3]) * reader.GetSpacing()[3] if len(size) == 4 else None
    has_spacing = bool(re.search(rb"ElementS(pacing|ize)", start))
    return ImageFile(path, grid_of(reader), frames, decode, times, has_spacing=has_spacing)


def _check_compressed(path: Path, start: bytes) -> None:
    """MetaImage's own reader ignores the checksum, and returns what came out."""
    found = re.search(rb"ElementDataFile *= *(.*?)\r?\n", start + b"\n")
    assert found is not None
    is_local, stream = found[1].upper() == b"LOCAL", zlib.decompressobj(zlib.MAX_WBITS | 32)
    with (path if is_local else path.parent / found[1].decode()).open("rb") as file:
        file.seek(found.end() if is_local else 0)
        while part := file.read(_BYTES_AT_ONCE):
            stream.decompress(part)
    if not stream.eof:
        raise ValueError("its voxels end early")


def read_information(path: Path, image_io: str) -> sitk.ImageFileReader:
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    return reader
