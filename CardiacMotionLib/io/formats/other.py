"""MetaImage and pictures, through SimpleITK."""

from math import prod
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ...model.errors import InputError
from ..itk import grid_of
from .image import ImageFile, to_grey

_BEST_COMPRESSION = 1032  # of deflate


def open_other(path: Path) -> ImageFile:
    is_meta = path.suffix.lower() in (".mha", ".mhd")
    reader = read_information(path, "MetaImageIO" if is_meta else "")
    size, channels = reader.GetSize(), reader.GetNumberOfComponents()
    is_colour = channels in (3, 4)
    if channels > 1 and not is_colour and (len(size) > 3 or not is_meta):
        raise InputError(f"{path} has {channels} values a voxel. Save it as grey or RGB.")

    def decode() -> np.ndarray:
        if path.suffix.lower() == ".mha" and prod(size) > path.stat().st_size * _BEST_COMPRESSION:
            raise ValueError("it is far too small for its voxels")
        voxels = sitk.GetArrayFromImage(reader.Execute())
        if is_colour:
            return to_grey(voxels)
        return np.moveaxis(voxels, -1, 0) if channels > 1 else voxels

    frames = prod(size[3:]) * (1 if is_colour else channels)
    times = np.arange(size[3]) * reader.GetSpacing()[3] if len(size) == 4 else None
    return ImageFile(path, grid_of(reader), frames, decode, times, has_spacing=is_meta)


def read_information(path: Path, image_io: str) -> sitk.ImageFileReader:
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    return reader
