"""Open curves along a chamber's border."""

from collections.abc import Sequence

from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.points import Points

from .points import pointsOf
from .scene import Node, nameOf


def curveNodes(given: Node | Sequence[Node] | None) -> list[Node]:
    return [node for node in (given if isinstance(given, Sequence) else [given]) if node is not None]


def curveOf(node: Node) -> Points:
    """Its control points in order, as a file of the curve would give them."""
    if node.IsA("vtkMRMLMarkupsClosedCurveNode"):
        raise InputError(f"{nameOf(node)} is a closed curve. Draw an open one, which ends at the annulus.")
    return pointsOf(node)
