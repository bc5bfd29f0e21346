"""Image files other than DICOM, opened by their headers."""

from importlib import import_module
from pathlib import Path

import numpy as np

from ...model.errors import InputError
from ...model.timing import frame_times_ms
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
        if time_axis is not None:
            image = _with_time_axis(image, time_axis)
        check_size(path, image.grid.size, image.frames)
        if not np.isfinite(image.grid.corners()).all() or not abs(np.linalg.det(image.grid.direction)) > 1e-6:
            raise ValueError("its spacing, origin or axes are not valid")
    return image


def _with_time_axis(image: ImageFile, axis: int) -> ImageFile:
    is_spatial = axis < len(image.space) == 3
    if image.frames == 1:
        return image.with_time_on(axis) if is_spatial else image
    own = sum(spatial < image.time[0] for spatial in image.space)
    if image.names_time_axis:
        note = f"`time_axis` was not used: the file names its axis {own} as time."
        return image if own == axis else image.noting(note)
    if not is_spatial:
        return image
    if image.grid.size[axis] == 1:
        return image.noting(f"`time_axis` was not used: axis {axis} has one voxel, so axis {own} is time.")
    stated = frame_times_ms(np.arange(image.frames) * image.time_step, image.time_unit)
    if image.time_unit and stated is not None:
        image = image.noting(
            f"The file has frames {stated[1]:.4g} ms apart on its axis {own}, which `time_axis` turns into"
            " space. If that axis is time, omit it."
        )
    return image.with_time_on(axis)
