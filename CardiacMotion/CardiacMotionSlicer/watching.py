"""Notes the frame on screen whenever the user paints, or places or drags a point, in any module."""

from collections.abc import Iterable
from typing import Any

import slicer
from vtkmodules.util.misc import calldata_type
from vtkmodules.util.vtkConstants import VTK_INT, VTK_OBJECT

from . import viewing
from .choices import Choices
from .nodes.drawn import notedFrames, noteFrames
from .nodes.images import frameOnScreen, imagesBehind
from .nodes.masks import isBlank
from .nodes.placing import isPlacing
from .nodes.points import CURVE, POINT_LIST, placed
from .nodes.scene import Node, nodesOf


class FrameWatcher:
    """What a script or a file puts into a node is not noted: the frame on screen says nothing about it."""

    def __init__(self) -> None:
        self._tags: dict[Node, list[int]] = {}
        self._blank: dict[Node, bool] = {}
        self._beforeDrag: dict[str, tuple[float, ...]] = {}

    def start(self) -> None:
        scene = slicer.mrmlScene
        if scene not in self._tags:
            self._observe(
                scene, {scene.NodeAddedEvent: self._onAdded, scene.NodeRemovedEvent: self._onRemoved}
            )
            for node in nodesOf("vtkMRMLDisplayableNode"):
                self._watch(node)

    def stop(self) -> None:
        for node in list(self._tags):
            self._forget(node)

    def _watch(self, node: Node) -> None:
        if node.IsA("vtkMRMLSegmentationNode"):
            kind = slicer.vtkSegmentation
            self._lookIfBlank(node)
            callbacks = dict.fromkeys((kind.SegmentAdded, kind.SegmentRemoved), self._lookIfBlank)
            self._observe(node, callbacks | {kind.SourceRepresentationModified: self._onPainted})
        elif node.IsA(POINT_LIST) or node.IsA(CURVE):
            self._observe(
                node,
                {
                    node.PointPositionDefinedEvent: self._onPlaced,
                    node.PointStartInteractionEvent: self._onGrabbed,
                    node.PointEndInteractionEvent: self._onDropped,
                },
            )

    def _observe(self, node: Node, callbacks: dict[int, Any]) -> None:
        self._tags[node] = [node.AddObserver(event, callback) for event, callback in callbacks.items()]

    def _forget(self, node: Node) -> None:
        self._blank.pop(node, None)
        for tag in self._tags.pop(node, ()):
            node.RemoveObserver(tag)

    @calldata_type(VTK_OBJECT)
    def _onAdded(self, scene: Node, event: str, node: Node) -> None:
        self._watch(node)

    @calldata_type(VTK_OBJECT)
    def _onRemoved(self, scene: Node, event: str, node: Node) -> None:
        self._forget(node)

    def _lookIfBlank(self, node: Node, event: str = "") -> None:
        self._blank[node] = isBlank(node)

    def _onPainted(self, node: Node, event: str) -> None:
        wasBlank = self._blank[node]
        self._lookIfBlank(node)
        editors = [each for each in nodesOf("vtkMRMLSegmentEditorNode") if each.GetSegmentationNode() is node]
        frames = _framesOnScreen(imagesBehind(each.GetSourceVolumeNode() for each in editors))
        if not frames or slicer.mrmlScene.IsBatchProcessing():
            return
        if wasBlank:
            noteFrames(node, frames)
        elif earlier := notedFrames(node):  # touching up a mask of unknown frame does not tell its frame
            noteFrames(node, earlier | frames)

    @calldata_type(VTK_INT)
    def _onPlaced(self, node: Node, event: str, index: int | None = None) -> None:
        """Points that are added in one batch, as by a script, come with no index."""
        if isPlacing(node) and index is not None:
            _notePoints(node, [node.GetNthControlPointID(index)])

    def _onGrabbed(self, node: Node, event: str) -> None:
        self._beforeDrag = _positions(node)

    def _onDropped(self, node: Node, event: str) -> None:
        moved = _positions(node).items() - self._beforeDrag.items()
        _notePoints(node, [pointId for pointId, _ in moved])


def _positions(node: Node) -> dict[str, tuple[float, ...]]:
    return {node.GetNthControlPointID(i): tuple(node.GetNthControlPointPosition(i)) for i in placed(node)}


def _notePoints(node: Node, pointIds: Iterable[str]) -> None:
    if frames := _framesOnScreen(viewing.shownImages() or Choices().views[:1]):
        for pointId in pointIds:
            noteFrames(node, frames, pointId)


def _framesOnScreen(images: list[Node]) -> set[int]:
    """Frame numbers are the first view's, so its frame counts too when another view is drawn on."""
    views = Choices().views if images else []
    first = views[:1] if set(views) & set(images) else []
    return set(map(frameOnScreen, [*images, *first]))
