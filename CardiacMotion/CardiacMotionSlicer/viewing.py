"""Aiming Slicer's views. It needs only their MRML nodes, and does nothing where there are none."""

from collections.abc import Sequence

import numpy as np
import slicer
from slicer.util import arrayFromVTKMatrix, vtkMatrixFromArray

from CardiacMotionLib.model.grid import Grid

from .nodes.geometry import FLIP, gridOfVolume, toWorld
from .nodes.images import imagesBehind
from .nodes.scene import Node, nodesOf
from .nodes.sequences import proxyOf

_SLICE_VIEWS = ("Red", "Green", "Yellow")
_SLICE_MARGIN = 1.25
_CAMERA_DISTANCE = 3.0  # times the size of what it looks at
_PARALLEL_COSINE = 0.99
_FINE_SLICE_MM = 3.0  # thicker slices blur when they are cut at an angle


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


def swapImages(old: Node, new: Node) -> None:
    """The slice views that show one sequence show the other, and stay where they are."""
    before, after = proxyOf(old), proxyOf(new)
    for layers in nodesOf("vtkMRMLSliceCompositeNode"):
        if before and after and layers.GetBackgroundVolumeID() == before.GetID():
            layers.SetBackgroundVolumeID(after.GetID())


def showsAny(volumes: Sequence[Node]) -> bool:
    backgrounds = {layers.GetBackgroundVolumeID() for layers in nodesOf("vtkMRMLSliceCompositeNode")}
    return any(volume.GetID() in backgrounds for volume in volumes)


def shownImages() -> list[Node]:
    """The sequences and MultiVolumes in the slice views, the red view's first."""
    scene = slicer.mrmlScene
    layers = filter(
        None, (scene.GetSingletonNode(name, "vtkMRMLSliceCompositeNode") for name in _SLICE_VIEWS)
    )
    volumeIds = filter(None, (each.GetBackgroundVolumeID() for each in layers))
    return imagesBehind(map(scene.GetNodeByID, volumeIds))


def sliceNodesShowing(volumes: Sequence[Node]) -> list[Node]:
    """Those with one of `volumes` as their background, the red view's first."""
    views = [view for view in nodesOf("vtkMRMLSliceNode") if backgroundOf(view) in volumes]
    return sorted(views, key=lambda view: view.GetLayoutName() != _SLICE_VIEWS[0])


def backgroundOf(view: Node) -> Node | None:
    layers = slicer.mrmlScene.GetSingletonNode(view.GetLayoutName(), "vtkMRMLSliceCompositeNode")
    volumeId = layers and layers.GetBackgroundVolumeID()
    return slicer.mrmlScene.GetNodeByID(volumeId) if volumeId else None


def planeOf(view: Node) -> list[float]:
    """A slice node's normal and offset, which panning and zooming leave as they are."""
    toRas = arrayFromVTKMatrix(view.GetSliceToRAS())
    return np.append(toRas[:3, 2], toRas[:3, 2] @ toRas[:3, 3]).round(3).tolist()


def showPlace(volumes: Sequence[Node], position: np.ndarray, longAxis: np.ndarray) -> None:
    """Centres the red view on an LPS position.

    It shows the acquired slice that passes nearest, or cuts a volume of fine voxels across `longAxis`.
    """
    view = slicer.mrmlScene.GetSingletonNode(_SLICE_VIEWS[0], "vtkMRMLSliceNode")
    layers = slicer.mrmlScene.GetSingletonNode(_SLICE_VIEWS[0], "vtkMRMLSliceCompositeNode")
    grids = {volume: gridOfVolume(volume, toWorld(volume)) for volume in volumes if volume.GetImageData()}
    if not (view and layers and grids):
        return
    misses = {
        volume: abs((_nearestVoxel(grid, position) - position) @ grid.normal)
        for volume, grid in grids.items()
    }
    volume = min(misses, key=misses.__getitem__)
    grid = grids[volume]
    layers.SetBackgroundVolumeID(volume.GetID())
    axes = grid.direction
    if not grid.is_plane and grid.spacing[2] < _FINE_SLICE_MM and longAxis.any():
        axes = np.linalg.svd(longAxis[None])[2][::-1].T  # the last column is the long axis
    _turn(view, axes, 2)
    view.JumpSliceByCentering(*FLIP * _nearestVoxel(grid, position))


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
    _turn(view, grid.direction, normalAxis)
    centre, size = _extent(grid.corners() if around is None else around)
    width, height, depth = view.GetFieldOfView()
    scale = size * (1 if around is None else _SLICE_MARGIN) / min(width, height)
    view.SetFieldOfView(width * scale, height * scale, depth)
    view.JumpSliceByCentering(*FLIP * _nearestVoxel(grid, FLIP * centre))


def _turn(view: Node, lpsAxes: np.ndarray, normalAxis: int) -> None:
    axes = np.eye(4)
    axes[:3, :3] = FLIP[:, None] * lpsAxes
    view.SetOrientationToDefault()
    view.RotateToAxes(vtkMatrixFromArray(axes), normalAxis)
    view.SetSliceOrigin(0, 0, 0)


def _nearestVoxel(grid: Grid, position: np.ndarray) -> np.ndarray:
    return grid.index_to_lps(np.clip(np.rint(grid.lps_to_index(position)), 0, np.array(grid.size) - 1))
