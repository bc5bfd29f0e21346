"""Nodes that were drawn on other frames than the reference, as the library's annotations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from CardiacMotionLib.io.labels import Label
from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.mask import Mask
from CardiacMotionLib.model.motion import Motion
from CardiacMotionLib.model.points import Points

from .masks import isBlank, maskOf
from .points import pointsOf
from .scene import Node, nameOf

NodesAt = Mapping[int, Node] | None
_UNMOVED_MM = 0.01  # above a saved scene's rounding, below any drag


@dataclass(frozen=True)
class Segments:
    """Which segments are the wall and the other chambers, in every mask of a run."""

    wall: Label = None
    rv: Label = None
    la: Label = None

    def mask(self, node: Node) -> Mask:
        """Of a segmentation, a label map, or a sequence of either with an item for each frame."""
        if not node.IsA("vtkMRMLSequenceNode"):
            return maskOf(node, self.wall, self.rv, self.la)
        byFrame = {frame: replace(self.mask(item), name=nameOf(node)) for frame, item in _drawnItems(node)}
        if not byFrame:
            raise InputError(f"{nameOf(node)} is empty. Paint the wall on one of its frames.")
        first = next((each for each in byFrame.values() if each.voxels.any()), byFrame[min(byFrame)])
        return replace(first, by_frame=byFrame, frame_count=node.GetNumberOfDataNodes())

    def masksAt(self, nodes: NodesAt) -> list[tuple[int, Mask]]:
        return [(frame, self.mask(node)) for frame, node in (nodes or {}).items()]


def pointsAt(nodes: NodesAt) -> list[tuple[int, Points]]:
    return [(frame, pointsOf(node)) for frame, node in (nodes or {}).items()]


def movedPoints(node: Node, motion: Motion, frame: int) -> Points:
    """Those of the node's points that are not where the motion has them: the others were not corrected."""
    points = pointsOf(node)
    if motion.points is None or frame not in motion.frames:
        return points
    tracked = dict(zip(motion.points.labels, motion.carry_to(motion.points.positions, frame), strict=True))
    gaps = [
        np.linalg.norm(at - tracked.get(label, np.inf))
        for label, at in zip(points.labels, points.positions, strict=True)
    ]
    moved = np.flatnonzero(np.array(gaps) > _UNMOVED_MM)
    return Points(tuple(points.labels[number] for number in moved), points.positions[moved], points.name)


def _drawnItems(sequence: Node) -> Iterator[tuple[int, Node]]:
    for frame in range(sequence.GetNumberOfDataNodes()):
        item = sequence.GetNthDataNode(frame)
        if item.IsA("vtkMRMLLabelMapVolumeNode"):
            if item.GetImageData() and item.GetImageData().GetScalarRange() != (0, 0):
                yield frame, item
        elif not isBlank(item):
            yield frame, item
