"""Aiming Slicer's views. It needs only their MRML nodes, and does nothing where there are none."""

from collections.abc import Sequence

import numpy as np
import slicer
from slicer.util import vtkMatrixFromArray

from CardiacMotionLib.model.grid import Grid

from .nodes.geometry import FLIP, gridOfVolume, toWorld
from .nodes.scene import Node, nodesOf

_SLICE_VIEWS = ("Red", "Green", "Yellow")
_SLICE_MARGIN = 1.25
_CAMERA_DISTANCE = 3.0  # times the size of what it looks at
_PARALLEL_COSINE = 0.99


def showVolumes(volumes: Sequence[Node], around: np.ndarray | None = None) -> None:
    """One volume along its three axes, or up to three views each in its own plane.

    The views close in on the LPS positions `around`.
    """
    grids = {volume: gridOfVolume(volume, toWorld(volume)) for volume in volumes if volume.GetImageData()}
    shown: list[Node] = []
    for volume, grid in grids.items():
        if all(abs(grid.normal @ grids[other].normal) < _PARALLEL_COSINE for other in shown):
            shown.append(volume)
    for number, name in enumerate(_SLICE_VIEWS if shown else ()):
        view = slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")
        layers = slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceCompositeNode")
        if view and layers:
            volume = shown[number if number < len(shown) else 0]
            layers.SetBackgroundVolumeID(volume.GetID())
            if number < len(shown) or not grids[volume].is_plane:
                _aimSlice(view, grids[volume], 2 if number < len(shown) else 2 - number, around)


def showsAny(volumes: Sequence[Node]) -> bool:
    backgrounds = {layers.GetBackgroundVolumeID() for layers in nodesOf("vtkMRMLSliceCompositeNode")}
    return any(volume.GetID() in backgrounds for volume in volumes)


def aimCameras(around: np.ndarray) -> None:
    centre, size = _extent(around)
    for camera in nodesOf("vtkMRMLCameraNode"):
        back = np.subtract(camera.GetPosition(), camera.GetFocalPoint())
        camera.SetPosition(centre + back * _CAMERA_DISTANCE * size / np.linalg.norm(back))
        camera.SetFocalPoint(centre)
        camera.ResetClippingRange()


def showChart(chart: Node, application: Node) -> None:
    """In a layout that keeps the 3D and slice views."""
    application.GetModuleLogic("Plots").ShowChartInLayout(chart)
    for layout in nodesOf("vtkMRMLLayoutNode"):
        if layout.GetViewArrangement() == layout.SlicerLayoutFourUpPlotView:
            layout.SetViewArrangement(layout.SlicerLayoutConventionalPlotView)


def showTable(table: Node, application: Node) -> None:
    for layout in nodesOf("vtkMRMLLayoutNode"):
        layout.SetViewArrangement(slicer.vtkSlicerTablesLogic.GetLayoutWithTable(layout.GetViewArrangement()))
    application.GetSelectionNode().SetActiveTableID(table.GetID())
    application.PropagateTableSelection()


def _extent(positions: np.ndarray) -> tuple[np.ndarray, float]:
    """Their middle in RAS, and their size, which is at least a small heart's."""
    low, high = positions.min(axis=0), positions.max(axis=0)
    return FLIP * (low + high) / 2, max(float((high - low).max()), 60.0)


def _aimSlice(view: Node, grid: Grid, normalAxis: int, around: np.ndarray | None) -> None:
    axes = np.eye(4)
    axes[:3, :3] = FLIP[:, None] * grid.direction
    view.SetOrientationToDefault()
    view.RotateToAxes(vtkMatrixFromArray(axes), normalAxis)
    centre, size = _extent(grid.corners() if around is None else around)
    index = np.clip(np.rint(grid.lps_to_index(FLIP * centre)), 0, np.array(grid.size) - 1)
    width, height, depth = view.GetFieldOfView()
    scale = size * (1 if around is None else _SLICE_MARGIN) / min(width, height)
    view.SetSliceOrigin(0, 0, 0)
    view.SetFieldOfView(width * scale, height * scale, depth)
    view.JumpSliceByCentering(*FLIP * grid.index_to_lps(index))
