"""Image files other than DICOM, opened by their headers."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from ...model.errors import InputError
from ..files import reading
from ..limits import check_size
from .image import ImageFile

_READERS = {
    "nrrd": (".nrrd", ".nhdr"),
    "nifti": (".nii", ".nii.gz"),
    "metaimage": (".mha", ".mhd", ".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp"),
}


def reader_of(path: Path) -> str:
    """The module that reads a file of this name; empty if it is not named as an image."""
    return next((name for name, suffixes in _READERS.items() if path.name.lower().endswith(suffixes)), "")


def open_image(path: Path, time_axis: int | None = None) -> ImageFile:
    """`time_axis` counts from 0, without colour. A file that names another axis keeps it, with a note."""
    with reading(path, "an image"):
        if not reader_of(path):
            raise InputError(
                f"{path} is not an image in DICOM, NRRD, NIfTI or MetaImage. Convert it to one of these; for"
                " 3D echo in a vendor's own format, SlicerHeart has importers."
            )
        image = import_module(f".{reader_of(path)}", __name__).open_file(path)
        if len(image.space) < 2 or any(image.sizes[axis] > 1 for axis in image.time[1:]):
            raise InputError(f"{path} has axes of sizes {image.sizes}. Save 2 or 3 in space and one in time.")
        if time_axis is not None and image.names_time_axis and image.frames > 1:
            own = image.time[0] - sum(axis < image.time[0] for axis in image.colour)
            if own != time_axis:
                note = f"`time_axis` was not used: the file names its axis {own} as time."
                image = replace(image, notes=(*image.notes, note))
        elif time_axis in (0, 1, 2) and len(image.space) == 3:
            image = image.with_time_on(time_axis)
        check_size(path, image.grid.size, image.frames)
        if not np.isfinite(image.grid.corners()).all() or not abs(np.linalg.det(image.grid.direction)) > 1e-6:
            raise ValueError("its spacing, origin or axes are not valid")
    return image
