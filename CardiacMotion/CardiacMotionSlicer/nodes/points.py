"""Markups as points, and back; and placing them with the mouse."""

from collections.abc import Sequence

import slicer

from CardiacMotionLib.io.points import labelled_points
from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.points import Points

from .geometry import FLIP, toWorld
from .scene import Node, addNode, nameOf

POINT_LIST = "vtkMRMLMarkupsFiducialNode"


def placed(node: Node) -> list[int]:
    """The indices of its control points that have a position."""
    indices = range(node.GetNumberOfControlPoints())
    return [
        index for index in indices if node.GetNthControlPointPositionStatus(index) == node.PositionDefined
    ]


def pointsOf(node: Node) -> Points:
    if not node.IsA("vtkMRMLMarkupsNode"):
        raise InputError(f"{nameOf(node)} is not a point list. Choose a markups node.")
    indices, world = placed(node), toWorld(node)[:3]
    positions = [FLIP * (world @ (*node.GetNthControlPointPosition(index), 1)) for index in indices]
    return labelled_points(
        [node.GetNthControlPointLabel(index) for index in indices], positions, nameOf(node)
    )


def fill(node: Node, points: Points) -> Node:
    changing = node.StartModify()
    for label, position in zip(points.labels, points.positions, strict=True):
        node.AddControlPoint(FLIP * position, label)
    node.EndModify(changing)
    return node


def addPoints(points: Points, name: str) -> Node:
    return fill(addTemplate(name), points)


def addTemplate(name: str, labels: Sequence[str] = (), *, fixed: bool = False) -> Node:
    """A point list whose first clicks get `labels`. If it is `fixed`, placing ends after those."""
    node = addNode(POINT_LIST, name)
    node.CreateDefaultDisplayNodes()
    node.SetControlPointLabelFormat("P%d")
    for label in labels:
        node.UnsetNthControlPointPosition(node.AddControlPoint((0, 0, 0), label))
    node.SetFixedNumberOfControlPoints(fixed)
    return node


def nextLabel(node: Node) -> str | None:
    """The label of the point that the next click places, if it has one already."""
    waiting = (node.PositionUndefined, node.PositionPreview)
    indices = (
        i
        for i in range(node.GetNumberOfControlPoints())
        if node.GetNthControlPointPositionStatus(i) in waiting
    )
    return next((node.GetNthControlPointLabel(index) for index in indices), None)


def interactionNode() -> Node:
    return slicer.mrmlScene.GetNodeByID("vtkMRMLInteractionNodeSingleton")


def selectionNode() -> Node:
    return slicer.mrmlScene.GetNodeByID("vtkMRMLSelectionNodeSingleton")


def isPlacing(node: Node | None) -> bool:
    placing = interactionNode().GetCurrentInteractionMode() == interactionNode().Place
    return bool(node and placing and selectionNode().GetActivePlaceNodeID() == node.GetID())


def startPlacing(node: Node) -> None:
    node.SetDisplayVisibility(True)
    node.SetControlPointPlacementStartIndex(-1)
    selectionNode().SetReferenceActivePlaceNodeClassName(node.GetClassName())
    selectionNode().SetReferenceActivePlaceNodeID(node.GetID())
    interactionNode().SetPlaceModePersistence(True)
    interactionNode().SetCurrentInteractionMode(interactionNode().Place)


def stopPlacing() -> None:
    interactionNode().SetCurrentInteractionMode(interactionNode().ViewTransform)
