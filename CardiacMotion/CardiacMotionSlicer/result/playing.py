"""Parts of a result that change from frame to frame."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import slicer

from CardiacMotionLib.model.cine import Cine

from ..nodes.scene import Node
from ..nodes.sequences import addSequenceLike, addView, browserOf, ensureBrowser, proxyOf
from .result import MotionResult


def play(
    result: MotionResult,
    role: str,
    title: str,
    clock: Node,
    values: Sequence[str],
    items: Iterable[Node],
    style: Callable[[Node], None] | None = None,
) -> Node:
    """Plays `items` at those index `values` of the sequence `clock`, and returns their proxy.

    A proxy that is new gets its display node set up by `style`.
    """
    sequence = result.part(role) or addSequenceLike(clock, f"{result.name} {title}")
    changing = sequence.StartModify()
    stored = [sequence.SetDataNodeAtValue(item, value) for item, value in zip(items, values, strict=True)]
    if stored[0].IsA("vtkMRMLModelNode"):
        for model in stored[1:]:  # each was stored with its own copy of the same faces
            model.GetPolyData().SetPolys(stored[0].GetPolyData().GetPolys())
    sequence.EndModify(changing)
    if not sequence.GetStorageNode():
        # The default for transforms, .seq.nrrd, would load with linear interpolation in place of cubic.
        storage = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSequenceStorageNode")
        sequence.SetAndObserveStorageNodeID(storage.GetID())
    if not browserOf(sequence):
        browser = ensureBrowser(clock)
        proxy = slicer.mrmlScene.AddNewNodeByClass(stored[0].GetClassName(), sequence.GetName())
        changing = browser.StartModify()
        browser.AddProxyNode(proxy, sequence, False)
        # Frames that were not tracked show nothing, rather than a neighbour's result.
        browser.SetMissingItemMode(sequence, browser.MissingItemSetToDefault)
        browser.EndModify(changing)
    if style and (proxy := proxyOf(sequence)) and proxy is not result.part(f"{role}.proxy"):
        proxy.CreateDefaultDisplayNodes()
        style(proxy.GetDisplayNode())
    return ownWithProxy(result, role, sequence)


def playCopies(result: MotionResult, cines: Sequence[Cine], clock: Node | None) -> list[Node]:
    """Images as the result's own sequences. Without a `clock`, the first gets a browser."""
    copies: list[Node] = []
    for number, cine in enumerate(cines, 1):
        copies.append(addView(cine, f"{result.name} view {number}", clock or next(iter(copies), None)))
        ownWithProxy(result, f"motion.view.{number}", copies[-1])
    if not clock:
        result.own("motion.browser", browserOf(copies[0]))
    return copies


def modelOf(surface: Any) -> Node:
    model = slicer.vtkMRMLModelNode()
    model.SetAndObservePolyData(surface)
    return model


def ownWithProxy(result: MotionResult, role: str, sequence: Node) -> Node:
    # A folder is deleted in this order; were the proxy first, its browser would make it anew.
    result.own(role, sequence)
    return result.own(f"{role}.proxy", proxyOf(sequence))
