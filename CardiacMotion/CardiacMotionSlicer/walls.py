"""A wall from clicks, and its preview."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from vtkmodules.vtkFiltersCore import vtkWindowedSincPolyDataFilter

from CardiacMotionLib.anatomy.clicks import fit_wall, grid_for_wall
from CardiacMotionLib.anatomy.landmarks import landmark_name
from CardiacMotionLib.model.grid import Grid
from CardiacMotionLib.model.mask import Mask
from CardiacMotionLib.model.points import Points

from .nodes.images import viewsOf
from .nodes.masks import WALL_COLOUR, surfaceOf
from .nodes.points import landmarksAmong, pointsOf
from .nodes.scene import Node, addNode

_PREVIEW_MM = 2.0  # an eighth of the voxels of a wall at 1 mm, so that the preview keeps up with the mouse


def clicksOf(clicks: Node, landmarks: Node | None) -> Points:
    """The endocardial points of `clicks`, and the landmarks of either list."""
    own, marks = pointsOf(clicks), landmarksAmong([clicks, landmarks] if landmarks else [clicks])
    inner = [index for index, label in enumerate(own.labels) if not landmark_name(label)]
    labels = (*marks.labels, *(own.labels[index] for index in inner))
    return Points(labels, np.vstack([marks.positions, own.positions[inner]]), own.name)


def fitWall(
    images: Sequence[Node], clicks: Points, thicknessMm: float | None, *, coarse: bool = False
) -> Mask:
    grid = grid_for_wall([view.grid for node in images for view in viewsOf(node)], clicks)
    thickness = {} if thicknessMm is None else {"thickness_mm": thicknessMm}
    return fit_wall(clicks, _coarser(grid) if coarse and not grid.is_plane else grid, **thickness)


def addPreview(wall: Mask) -> Node:
    """A model that no list offers and no scene saves."""
    smooth = vtkWindowedSincPolyDataFilter()
    smooth.SetInputData(surfaceOf(wall))
    smooth.NormalizeCoordinatesOn()
    smooth.Update()
    model = addNode("vtkMRMLModelNode", "Wall preview")
    model.SetHideFromEditors(True)
    model.SetSaveWithScene(False)
    model.SetSelectable(False)  # or a click in the 3D view would land on it
    model.SetAndObservePolyData(smooth.GetOutput())
    model.CreateDefaultDisplayNodes()
    display = model.GetDisplayNode()
    display.SetSaveWithScene(False)
    display.SetColor(WALL_COLOUR)
    display.SetOpacity(0.4)
    display.SetVisibility2D(True)
    display.SetSliceIntersectionThickness(2)
    return model


def _coarser(grid: Grid) -> Grid:
    spacing = np.maximum(grid.spacing, _PREVIEW_MM)
    size = np.ceil(np.array(grid.size) * grid.spacing / spacing).astype(int) + 1
    return replace(grid, size=tuple(size.tolist()), spacing=spacing)
