"""Opening Slicer's Segment Editor."""

import slicer

from ..nodes.masks import segmentToPaint
from ..nodes.scene import Node


def openSegmentEditor(segmentation: Node, volume: Node, segment: str | None = None) -> None:
    """With the brush in hand, on the chosen segment or else the myocardium."""
    segment = segmentToPaint(segmentation, segment)
    segmentation.SetDisplayVisibility(True)
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(volume)
    editor.setCurrentSegmentID(segment)
    editor.setActiveEffectByName("Paint")
