"""What tracking adds to the scene: transforms, moving points, their paths and their velocities."""

from typing import Any

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkGlyph3D
from vtkmodules.vtkFiltersSources import vtkArrowSource

from CardiacMotionLib.io.results import Trajectories
from CardiacMotionLib.model.motion import Motion
from CardiacMotionLib.model.points import Points

from ..nodes.geometry import FLIP
from ..nodes.points import fill
from ..nodes.scene import Node
from ..nodes.sequences import indexValues, sequenceOf
from ..nodes.transforms import transformNodes
from .playing import modelOf, play
from .result import MotionResult
from .tables import setTable

_MOST_CURVES = 30  # each is a node, and slows the views; more paths are lines of one model
_MOST_ARROWS = 200
_ARROW_S = 0.2  # an arrow is the way that its point would go in this time
_ARROW_FRAMES = 4  # or, where times are unknown, in up to this many frames
_POINT_COLOUR, _PATH_COLOUR, _ARROW_COLOUR = (1.0, 0.85, 0.1), (0.0, 0.6, 0.9), (0.1, 0.7, 0.15)


def addMotion(result: MotionResult, motion: Motion, clock: Node, firstItem: int) -> None:
    """The motion's first frame plays at `firstItem` of the sequence `clock`."""
    values = indexValues(clock)[firstItem : firstItem + len(motion.frames)]
    paths = Trajectories.of(motion)
    play(result, "motion.transform", "transform", clock, values, transformNodes(motion))
    if motion.points is not None:
        lists = (
            fill(slicer.vtkMRMLMarkupsFiducialNode(), Points(paths.labels, at)) for at in paths.positions
        )
        moving = play(result, "motion.points", "points", clock, values, map(_locked, lists), _stylePoints)
        # Saving looks for units in the sequence's own scene, and without this logs a warning for each frame.
        sequenceOf(moving).GetSequenceScene().AddNode(slicer.vtkMRMLSelectionNode())
    if motion.points is not None and len(paths.labels) <= _MOST_CURVES:
        _addCurves(result, paths)
    else:
        model = result.ensure("motion.paths", "vtkMRMLModelNode", "paths")
        model.SetAndObservePolyData(polylines(FLIP * paths.positions))
        model.CreateDefaultDisplayNodes()
        _styleModel(model.GetDisplayNode(), _PATH_COLOUR)
    play(result, "motion.arrows", "velocity", clock, values, _arrows(paths), _styleArrows)
    columns = {name: cells.T.ravel().tolist() for name, cells in paths.columns().items()}
    labels = [label for label in paths.labels for _ in paths.frames]
    setTable(result, "motion.table.trajectories", {"label": labels, **columns})


def _locked(markups: Node) -> Node:
    markups.SetLocked(True)
    return markups


def _addCurves(result: MotionResult, paths: Trajectories) -> None:
    frames = tuple(map(str, paths.frames))
    for number, label in enumerate(paths.labels):
        role = f"motion.curve.{number:02d}"
        curve = result.ensure(role, "vtkMRMLMarkupsCurveNode", f"path {label}")
        curve.RemoveAllControlPoints()
        curve.SetCurveTypeToLinear()
        curve.SetNumberOfPointsPerInterpolatingSegment(1)
        curve.CreateDefaultDisplayNodes()
        display = _locked(fill(curve, Points(frames, paths.positions[:, number]))).GetDisplayNode()
        display.SetPropertiesLabelVisibility(False)
        display.SetPointLabelsVisibility(False)
        display.SetSelectedColor(_PATH_COLOUR)
        display.SetGlyphScale(0.5)
        display.SetLineThickness(1.0)


def _cloud(positions: np.ndarray) -> Any:
    points, cloud = vtkPoints(), vtkPolyData()
    points.SetData(numpy_to_vtk(positions.astype(np.float32), deep=True))
    cloud.SetPoints(points)
    return cloud


def polylines(positions: np.ndarray) -> Any:
    """A polyline for each point of `positions` [frame, point, 3]."""
    surface, lines = _cloud(positions.swapaxes(0, 1).reshape(-1, 3)), vtkCellArray()
    lines.SetData(
        len(positions), numpy_to_vtk(np.arange(surface.GetNumberOfPoints(), dtype=np.int32), deep=True)
    )
    surface.SetLines(lines)
    return surface


def _arrows(paths: Trajectories) -> list[Node]:
    vectors = paths.velocities_mm_s * _ARROW_S
    if np.isnan(vectors).any():
        vectors = np.gradient(paths.positions, axis=0) * min(_ARROW_FRAMES, len(paths.frames) / 5)
    vectors *= paths.columns()["reliable"][..., None]
    some = slice(None, None, 1 + len(paths.labels) // _MOST_ARROWS)
    arrow = vtkArrowSource()
    arrow.SetShaftResolution(3)
    arrow.SetTipResolution(5)
    arrow.SetShaftRadius(0.06)
    arrow.SetTipRadius(0.15)
    models = []
    for starts, steps in zip(FLIP * paths.positions[:, some], FLIP * vectors[:, some], strict=True):
        cloud, glyphs = _cloud(starts), vtkGlyph3D()
        cloud.GetPointData().SetVectors(numpy_to_vtk(steps, deep=True))
        glyphs.SetInputData(cloud)
        glyphs.SetSourceConnection(arrow.GetOutputPort())
        glyphs.SetScaleModeToScaleByVector()
        glyphs.Update()
        glyphs.GetOutput().GetPointData().Initialize()
        models.append(modelOf(glyphs.GetOutput()))
    return models


def _stylePoints(display: Node) -> None:
    display.SetSelectedColor(_POINT_COLOUR)
    display.SetGlyphScale(3.0)


def _styleModel(display: Node, colour: tuple[float, float, float]) -> None:
    display.SetColor(colour)
    display.SetAmbient(0.4)


def _styleArrows(display: Node) -> None:
    _styleModel(display, _ARROW_COLOUR)
