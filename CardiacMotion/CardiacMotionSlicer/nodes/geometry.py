"""Grids, voxels and positions between MRML's RAS and the library's LPS."""

from dataclasses import replace
from typing import Any

import numpy as np
from slicer.util import arrayFromVTKMatrix, vtkMatrixFromArray
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.grid import Grid

from .scene import Node, nameOf

FLIP = np.array([-1, -1, 1], np.int8)
"""Multiplying by it turns LPS into RAS, and back."""


def toWorld(node: Node | None) -> np.ndarray:
    """The 4 × 4 RAS matrix of a node's parent transforms."""
    parent = node and node.GetParentTransformNode()
    if not parent:
        return np.eye(4)
    if not parent.IsTransformToWorldLinear():
        raise InputError(
            f"{nameOf(node)} is under the warping transform {nameOf(parent)}. "
            "Take it out of that transform, or harden it, in the Data module."
        )
    matrix = vtkMatrix4x4()
    parent.GetMatrixTransformToWorld(matrix)
    return arrayFromVTKMatrix(matrix)


def gridOf(image: vtkImageData, ijkToRas: np.ndarray) -> Grid:
    steps = FLIP[:, None] * ijkToRas[:3, :3]
    spacing = np.linalg.norm(steps, axis=0)
    first = steps @ image.GetExtent()[::2] + FLIP * ijkToRas[:3, 3]
    return Grid(image.GetDimensions(), spacing, first, steps / spacing)


def gridOfVolume(volume: Node, world: np.ndarray) -> Grid:
    matrix = vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    grid = gridOf(volume.GetImageData(), world @ arrayFromVTKMatrix(matrix))
    if not np.array_equal(world, np.eye(4)):
        return grid
    # The node's own factors, to the last bit, so that Slicer and the command line give the same numbers.
    volume.GetIJKToRASDirectionMatrix(matrix)
    direction = FLIP[:, None] * arrayFromVTKMatrix(matrix)[:3, :3]
    return replace(grid, spacing=volume.GetSpacing(), direction=direction)


def ijkToRas(grid: Grid) -> vtkMatrix4x4:
    matrix = np.eye(4)
    matrix[:3] = FLIP[:, None] * np.column_stack([grid.index_to_lps_matrix, grid.origin])
    return vtkMatrixFromArray(matrix)


def voxelsOf(image: vtkImageData) -> np.ndarray:
    """[z, y, x, component], sharing the image's memory."""
    return vtk_to_numpy(image.GetPointData().GetScalars()).reshape(*image.GetDimensions()[::-1], -1)


def imageOf(voxels: np.ndarray, kind: Any = vtkImageData) -> Any:
    """A copy of `voxels` [z, y, x] or [z, y, x, component]."""
    image = kind()
    image.SetDimensions(voxels.shape[2::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(voxels.reshape(image.GetNumberOfPoints(), -1), deep=True))
    return image


def placeOn(volume: Node, grid: Grid) -> Node:
    """Gives a new volume node that geometry."""
    volume.SetIJKToRASDirections(FLIP[:, None] * grid.direction)
    volume.SetSpacing(grid.spacing)
    volume.SetOrigin(FLIP * grid.origin)
    return volume
