"""Image files other than DICOM, opened by their headers."""

from pathlib import Path

import numpy as np

from ...model.errors import InputError
from ..files import reading
from ..limits import check_size
from .image import ImageFile

IMAGE_SUFFIXES = (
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


def open_image(path: Path) -> ImageFile:
    with reading(path, "an image"):
        if not path.name.lower().endswith(IMAGE_SUFFIXES):
            raise InputError(
                f"{path} is not an image in a format that can be read here. Convert it to NRRD, NIfTI or"
                " MetaImage."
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
