"""Sequences and the browsers that play them."""

import json
from collections.abc import Sequence

import numpy as np
import slicer

from CardiacMotionLib.model.cine import Cine
from CardiacMotionLib.model.timing import match_frame_by_frame

from .geometry import imageOf, placeOn
from .scene import Node, addNode, nodesOf

DETAILS = "CardiacMotion.View"
"""The attribute that holds, as JSON, what a `Cine` knows and a sequence has no place for."""

_FRAMES_A_SECOND = 20.0  # where the frames' times are unknown


def itemsOf(sequence: Node) -> list[Node]:
    return [sequence.GetNthDataNode(item) for item in range(sequence.GetNumberOfDataNodes())]


def browserOf(sequence: Node) -> Node | None:
    browsers = nodesOf("vtkMRMLSequenceBrowserNode")
    return next(
        (each for each in browsers if each.IsSynchronizedSequenceNodeID(sequence.GetID(), True)), None
    )


def proxyOf(sequence: Node) -> Node | None:
    browser = browserOf(sequence)
    return browser and browser.GetProxyNode(sequence)


def sequenceOf(proxy: Node) -> Node:
    """The node itself, if it is no proxy."""
    browsers = [each for each in nodesOf("vtkMRMLSequenceBrowserNode") if each.IsProxyNodeID(proxy.GetID())]
    return browsers[0].GetSequenceNode(proxy) if browsers else proxy


def ensureBrowser(sequence: Node) -> Node:
    if browser := browserOf(sequence):
        return browser
    browser = addNode("vtkMRMLSequenceBrowserNode", f"{sequence.GetName()} browser")
    browser.SetAndObserveMasterSequenceNodeID(sequence.GetID())
    return browser


def goToFrame(sequence: Node, item: int) -> None:
    browser = ensureBrowser(sequence)
    master = browser.GetMasterSequenceNode()
    browser.SetSelectedItemNumber(
        max(master.GetItemNumberFromIndexValue(sequence.GetNthIndexValue(item), False), 0)
    )


def addSequenceLike(clock: Node, name: str) -> Node:
    """An empty sequence that can play beside the sequence `clock`."""
    sequence = addNode("vtkMRMLSequenceNode", name)
    sequence.SetIndexName(clock.GetIndexName())
    sequence.SetIndexUnit(clock.GetIndexUnit())
    sequence.SetIndexType(clock.GetIndexType())
    sequence.SetNumericIndexValueTolerance(clock.GetNumericIndexValueTolerance())
    return sequence


def indexValues(sequence: Node) -> list[str]:
    return [sequence.GetNthIndexValue(item) for item in range(sequence.GetNumberOfDataNodes())]


def addView(cine: Cine, name: str, clock: Node | None = None) -> Node:
    """A sequence with a browser of its own; or one that plays with `clock`."""
    times = None if cine.times_ms is None else cine.times_ms.tolist()
    if clock:
        sequence, values = addSequenceLike(clock, name), indexValues(clock)
    else:
        sequence = addNode("vtkMRMLSequenceNode", name)
        sequence.SetIndexName("time" if times else "frame")
        sequence.SetIndexUnit("ms" if times else "")
        values = [f"{value:.8g}" for value in times or range(cine.frame_count)]
    details = {name: getattr(cine, name) for name in ("slice_thickness_mm", "cycle_ms", "notes")}
    sequence.SetAttribute(DETAILS, json.dumps(details | {"times_ms": times}))
    blank = slicer.vtkMRMLScalarVolumeNode()
    for value, voxels in zip(values, cine.voxels, strict=False):
        # The sequence stores a deep copy, whose geometry is rounded, so that and the voxels go in afterwards.
        stored = placeOn(sequence.SetDataNodeAtValue(blank, value), cine.grid)
        stored.SetAndObserveImageData(imageOf(voxels))
    if clock:
        ensureBrowser(clock).AddSynchronizedSequenceNode(sequence)
    else:
        ensureBrowser(sequence).SetPlaybackRateFps(
            1000 / np.median(np.diff(times)) if times else _FRAMES_A_SECOND
        )
    return sequence


def addViews(cines: Sequence[Cine], names: Sequence[str]) -> list[Node]:
    """A sequence for each view. Those whose frames match share a browser."""
    sequences: list[Node] = []
    for cine, name in zip(cines, names, strict=True):
        alike = (
            each for each, other in zip(sequences, cines, strict=False) if match_frame_by_frame(cine, other)
        )
        sequences.append(addView(cine, name, next(alike, None)))
    return sequences
