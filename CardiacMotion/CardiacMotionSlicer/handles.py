"""Handles in the slice views, by which a result is corrected: its points, and places on its outline."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from slicer.util import arrayFromMarkupsControlPoints, arrayFromVTKMatrix
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkPlane
from vtkmodules.vtkFiltersCore import vtkCutter

from CardiacMotionLib.model.points import Points

from .corrections import Correction
from .nodes.geometry import FLIP
from .nodes.points import POINT_LIST, fill
from .nodes.scene import Node, addNode, inScene, removeNode
from .result.result import MotionResult

if TYPE_CHECKING:
    from CardiacMotionLib.model.motion import Motion

_APART_MM = 8.0  # about a wall's thickness, so that both of its borders get handles
_CLEAR_MM = 4.0  # of a tracked point, so that the mouse can tell them apart
_LEAST_DRAG_MM = 0.1
_POINT_COLOUR, _OUTLINE_COLOUR = (1.0, 0.85, 0.1), (0.1, 0.9, 0.9)


class Handles:
    """A point list that no list offers and no scene saves. Each drag ends in a call of `dropped`."""

    def __init__(self, dropped: Callable[[MotionResult, Correction], None]) -> None:
        self._dropped = dropped
        self.node: Node | None = None
        self.isDragged = False
        self._shown: tuple[MotionResult, Motion, int] | None = None
        self._laidOut = self._beforeDrag = np.empty((0, 3))

    def layOut(self, result: MotionResult, frame: int, views: Sequence[Node]) -> None:
        """On `frame`, in those slice nodes."""
        motion = result.motion
        tracked = motion.carry_to(motion.points.positions, frame) if motion.points else np.empty((0, 3))
        walls = result.part("strain.wall")
        surface = walls and walls.GetNthDataNode(motion.row(frame)).GetPolyData()
        outlines = [_spaced(_cut(surface, view), tracked) for view in views if surface]
        self._shown, self._laidOut = (result, motion, frame), np.vstack([tracked, *outlines])
        node = self._ensureNode()
        changing = node.StartModify()
        node.SetFixedNumberOfControlPoints(False)
        node.RemoveAllControlPoints()
        fill(node, Points(("",) * len(self._laidOut), self._laidOut))
        for index in range(len(self._laidOut)):
            node.SetNthControlPointSelected(index, index < len(tracked))
        node.SetFixedNumberOfControlPoints(True)
        node.EndModify(changing)
        node.GetDisplayNode().SetViewNodeIDs([view.GetID() for view in views])

    def remove(self) -> None:
        if self.node:
            removeNode(self.node)
        self.node, self._shown, self.isDragged = None, None, False

    def _ensureNode(self) -> Node:
        if self.node and inScene(self.node):
            return self.node
        self.node = node = addNode(POINT_LIST, "Handles")
        node.SetHideFromEditors(True)
        node.SetSaveWithScene(False)
        node.CreateDefaultDisplayNodes()
        display = node.GetDisplayNode()
        display.SetSaveWithScene(False)
        display.SetSelectedColor(_POINT_COLOUR)
        display.SetColor(_OUTLINE_COLOUR)
        display.SetPointLabelsVisibility(False)
        display.SetGlyphScale(2.0)
        node.AddObserver(node.PointStartInteractionEvent, self._onGrabbed)
        node.AddObserver(node.PointEndInteractionEvent, self._onDropped)
        return node

    def _onGrabbed(self, node: Node, event: str) -> None:
        self.isDragged, self._beforeDrag = True, FLIP * arrayFromMarkupsControlPoints(node)

    def _onDropped(self, node: Node, event: str) -> None:
        wasDragged, self.isDragged = self.isDragged, False
        if not (wasDragged and self._shown):
            return
        result, motion, frame = self._shown
        places = FLIP * arrayFromMarkupsControlPoints(node)
        labels = motion.points.labels if motion.points else ()
        for index in np.flatnonzero(np.linalg.norm(places - self._beforeDrag, axis=1) > _LEAST_DRAG_MM):
            if index < len(labels):
                self._dropped(result, Correction(frame, Points((labels[index],), places[index])))
            else:
                (origin,) = motion.carry_back(self._laidOut[[index]], frame)
                self._dropped(result, Correction(frame, handle=(origin, places[index])))


def _cut(surface: Any, view: Node) -> np.ndarray:
    """LPS positions on a RAS surface's outline in a slice node."""
    toRas, plane, cutter = arrayFromVTKMatrix(view.GetSliceToRAS()), vtkPlane(), vtkCutter()
    plane.SetOrigin(toRas[:3, 3])
    plane.SetNormal(toRas[:3, 2])
    cutter.SetCutFunction(plane)
    cutter.SetInputData(surface)
    cutter.Update()
    outline = cutter.GetOutput()
    if not outline.GetNumberOfPoints():
        return np.empty((0, 3))
    return FLIP * vtk_to_numpy(outline.GetPoints().GetData()).astype(float)


def _spaced(outline: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """Some of its points. Each is the furthest from those before it, so that the corners get one."""
    outline = outline[(np.linalg.norm(outline[:, None] - taken, axis=-1) > _CLEAR_MM).all(axis=1)]
    if not len(outline):
        return outline
    chosen = [int(np.linalg.norm(outline - outline.mean(axis=0), axis=1).argmax())]
    gaps = np.linalg.norm(outline - outline[chosen[0]], axis=1)
    while gaps.max() > _APART_MM:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, np.linalg.norm(outline - outline[chosen[-1]], axis=1))
    return outline[chosen]
