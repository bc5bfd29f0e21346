"""The other chambers' lines, moving with the frames."""

import numpy as np

from CardiacMotionLib.model.motion import Motion

from ..nodes.geometry import FLIP
from ..nodes.scene import Node
from ..nodes.sequences import indexValues
from .motion import polylines
from .playing import modelOf, play
from .result import MotionResult

_COLOUR = (0.2, 0.85, 0.95)
_RADIUS_MM = 0.8


def addChambers(result: MotionResult, motion: Motion, clock: Node, firstItem: int) -> None:
    """A model for each line that was followed. The first frame plays at `firstItem` of `clock`."""
    values = indexValues(clock)[firstItem : firstItem + len(motion.frames)]
    for number, line in enumerate(motion.chambers, 1):
        if not line.refusal:
            tubes = map(_tube, FLIP * line.positions)
            play(result, f"motion.chamber.{number}", line.name, clock, values, tubes, _style)


def _tube(points: np.ndarray) -> Node:
    """A slice view shows where it cuts a model, and would show nothing of a bare line in its own plane."""
    from vtkmodules.vtkFiltersCore import vtkTriangleFilter, vtkTubeFilter

    tube, triangles = vtkTubeFilter(), vtkTriangleFilter()
    tube.SetInputData(polylines(points[:, None]))
    tube.SetRadius(_RADIUS_MM)
    tube.SetNumberOfSides(7)
    triangles.SetInputConnection(tube.GetOutputPort())
    triangles.Update()
    return modelOf(triangles.GetOutput())


def _style(display: Node) -> None:
    display.SetColor(_COLOUR)
    display.SetVisibility2D(True)
