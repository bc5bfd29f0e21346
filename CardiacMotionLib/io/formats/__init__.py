"""Image files other than DICOM, opened by their headers."""

from pathlib import Path

import numpy as np

from ...model.errors import InputError
from ..files import reading
from ..limits import check_size
from .image import ImageFile

_SUFFIXES = (
    ".nrrd",
    ".nhdr",
    ".nii",
    ".nii.gz",
    ".mha",
    ".mhd",
    ".png",
    ".tif",
    ".tiff",
    ".jpg",
    ".bmp",
)


def is_image_name(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


def open_image(path: Path) -> ImageFile:
    with reading(path, "an image"):
        if not is_image_name(path):
            raise InputError(
                f"{path} is not an image in DICOM, NRRD, NIfTI or MetaImage. Convert it to one of these; for"
                " 3D echo in a vendor's own format, SlicerHeart has importers."
            )
        if path.suffix.lower() in (".nrrd", ".nhdr"):
            from .nrrd import open_nrrd as open_file
        elif path.suffix.lower() in (".nii", ".gz"):
            from .nifti import open_nifti as open_file
        else:
            from .other import open_other as open_file
        image = open_file(path)
        grid = image.grid
        check_size(path, grid.size, image.frames)
        if not np.isfinite(grid.corners()).all() or not abs(np.linalg.det(grid.index_to_lps_matrix)) > 1e-15:
            raise ValueError("its spacing, origin or axes are not valid")
    return image
