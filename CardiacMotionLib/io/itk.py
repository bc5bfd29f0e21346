"""Between the model's grids and SimpleITK's images."""

import numpy as np
import SimpleITK as sitk

from ..model.grid import Grid


def to_image(voxels: np.ndarray, grid: Grid) -> sitk.Image:
    """`voxels` are [z, y, x], or [z, y, x, component]."""
    image = sitk.GetImageFromArray(voxels, isVector=voxels.ndim == 4)
    image.SetSpacing(grid.spacing.tolist())
    image.SetOrigin(grid.origin.tolist())
    image.SetDirection(grid.direction.ravel().tolist())
    return image


def grid_of(image: sitk.Image | sitk.ImageFileReader) -> Grid:
    """The grid of the first three axes; a 2D image is a plane through z = 0."""
    dimension = image.GetDimension()
    spatial = min(dimension, 3)
    direction = np.eye(3)
    direction[:spatial, :spatial] = np.reshape(image.GetDirection(), (dimension, -1))[:spatial, :spatial]
    spacing, origin = np.array([*image.GetSpacing(), 1.0]), np.array([*image.GetOrigin(), 0.0])
    x, y, z = (*image.GetSize(), 1)[:3]
    return Grid((x, y, z), spacing[:3], origin[:3], direction)
