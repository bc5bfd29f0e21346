"""Markups as points, and back."""

from collections.abc import Sequence

import numpy as np

from CardiacMotionLib.io.points import labelled_points
from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.points import Points

from .geometry import FLIP, toWorld
from .scene import Node, addNode, nameOf

POINT_LIST = "vtkMRMLMarkupsFiducialNode"
CURVE = "vtkMRMLMarkupsCurveNode"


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


def landmarksAmong(lists: Sequence[Node]) -> Points:
    """Their apex, base and RV insertion. Where two lists have one, the later counts."""
    from CardiacMotionLib.anatomy.landmarks import base_of_annulus, landmark_name

    found: dict[str | None, np.ndarray] = {}
    for points in map(pointsOf, lists):
        if (base := base_of_annulus(points)) is not None:
            found["base"] = base
        found |= {landmark_name(label): at for label, at in zip(points.labels, points.positions, strict=True)}
    named = {name: position for name, position in found.items() if name}
    return Points(tuple(named), np.reshape([*named.values()], (-1, 3)))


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
