"""A wall from clicks, and its preview."""

from collections.abc import Sequence

import numpy as np
from vtkmodules.vtkFiltersCore import vtkWindowedSincPolyDataFilter

from CardiacMotionLib.anatomy.landmarks import landmark_name
from CardiacMotionLib.model.grid import Grid
from CardiacMotionLib.model.mask import Mask
from CardiacMotionLib.model.points import Points
from CardiacMotionLib.walls.fit import FittedWall, fit_wall

from .nodes.drawn import framesOf
from .nodes.images import frameOnScreen, viewsOf
from .nodes.masks import WALL_COLOUR, surfaceOf
from .nodes.points import landmarksAmong, pointsOf
from .nodes.scene import Node, addNode

_PREVIEW_STEPS = 60  # across the clicks: voxels of about 2 mm, so that the preview keeps up with the mouse
_PREVIEW_ROOM = 0.7  # of that extent: the widest wall about an apex and a base alone


def clicksOf(clicks: Node, landmarks: Node | None) -> Points:
    """The points of `clicks` on the wall's borders, and the landmarks of either list."""
    own, marks = pointsOf(clicks), landmarksAmong([clicks, landmarks] if landmarks else [clicks])
    inner = [index for index, label in enumerate(own.labels) if not landmark_name(label)]
    labels = (*marks.labels, *(own.labels[index] for index in inner))
    return Points(labels, np.vstack([marks.positions, own.positions[inner]]), own.name)


def clickedFrame(images: Node, lists: Sequence[Node]) -> int:
    """The frame on which those points were placed, if one is known; or else the one on screen."""
    frames = framesOf(lists)
    return frames.pop() if len(frames) == 1 else frameOnScreen(images)


def fitWall(
    images: Sequence[Node],
    clicks: Points,
    frame: int,
    thicknessMm: float | None,
    acquisition: str | None,
    *,
    coarse: bool = False,
) -> FittedWall:
    """With `coarse`, the same surfaces on larger voxels."""
    views = [view.load() for node in images for view in viewsOf(node)]
    isPlane = len(views) == 1 and views[0].grid.is_plane
    return fit_wall(
        clicks,
        _previewGrid(clicks) if coarse and len(clicks) and not isPlane else None,
        views=views,
        reference_frame=frame,
        thickness_mm=thicknessMm,
        acquisition=acquisition or "auto",
    )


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


def _previewGrid(clicks: Points) -> Grid:
    extent = max(float(np.linalg.norm(np.ptp(clicks.positions, axis=0))), 1.0)
    return Grid.around(clicks.positions, extent / _PREVIEW_STEPS, _PREVIEW_ROOM * extent, np.eye(3))
