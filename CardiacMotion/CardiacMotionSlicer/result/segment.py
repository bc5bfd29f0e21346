"""One segment of a result: its value, its curve and its place."""

import numpy as np
from slicer.util import arrayFromModelPointData, arrayFromModelPoints, arrayFromTableColumn

from ..nodes.geometry import FLIP
from ..nodes.points import POINT_LIST
from ..nodes.scene import Node, removeNode
from .parts import Result
from .result import MotionResult
from .tables import segmentTitle, setChart

_ROLE = "strain.chosen"
_SEGMENT_COLOUR, _GLOBAL_COLOUR = (0.8, 0.1, 0.1), (0.5, 0.5, 0.5)


def endSystolicStrain(result: Result, number: int) -> float | None:
    """Percent, of the component on show; None if it was not measured."""
    table, title, facts = result.tables.get("curves"), segmentTitle(number, result.segmentModel), result.facts
    if not table or table.GetColumnIndex(title) < 0:
        return None
    row = facts["summary"]["end_systolic_frame"] - facts["frames"][0]
    return float(arrayFromTableColumn(table, title)[row])


def chartSegment(result: Result, number: int) -> Node | None:
    """Its curve beside the global one."""
    table, component = result.tables.get("curves"), result.facts["component"].capitalize()
    if not table:
        return None
    title = segmentTitle(number, result.segmentModel)
    wanted = {title: _SEGMENT_COLOUR, component: _GLOBAL_COLOUR}
    colours = {name: colour for name, colour in wanted.items() if table.GetColumnIndex(name) >= 0}
    roles = f"{_ROLE}.chart", f"{_ROLE}.series"
    chart = setChart(result, roles, title, f"{component} strain (%)", table, colours)
    chart.SetName(f"{result.name} {title} plot")
    return chart


def locateSegment(result: MotionResult, number: int, frame: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Its centre and the ventricle's long axis in LPS; None if it was not drawn."""
    walls = result.part("strain.wall")
    if not walls:
        return None
    wall = walls.GetNthDataNode(frame - result.facts["frames"][0])
    positions, numbers = FLIP * arrayFromModelPoints(wall), arrayFromModelPointData(wall, "segment")
    if number not in numbers:
        return None
    levels = np.array([-1, *(sector.level for sector in result.segmentModel)])[numbers]
    drawn = np.unique(levels[levels >= 0])
    axis = positions[levels == drawn[-1]].mean(axis=0) - positions[levels == drawn[0]].mean(axis=0)
    return positions[numbers == number].mean(axis=0), axis


def markSegment(result: MotionResult, number: int) -> None:
    """A label at its centre, which moves with the wall."""
    unmarkSegment(result)
    if place := locateSegment(result, number, result.facts["reference_frame"]):
        marker = result.ensure(f"{_ROLE}.marker", POINT_LIST, "segment")
        marker.SetHideFromEditors(True)
        marker.CreateDefaultDisplayNodes()
        marker.GetDisplayNode().SetSliceProjection(True)
        marker.AddControlPoint(FLIP * place[0], segmentTitle(number, result.segmentModel))
        marker.SetLocked(True)
        marker.SetAndObserveTransformNodeID(result.transform and result.transform.GetID())


def unmarkSegment(result: Result) -> None:
    if marker := result.part(f"{_ROLE}.marker"):
        removeNode(marker)
