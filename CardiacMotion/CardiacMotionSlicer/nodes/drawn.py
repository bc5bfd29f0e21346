"""The frames on which masks and points were drawn. Only what is known is noted, never a guess."""

import json
from collections.abc import Iterable, Sequence

from .points import placed
from .scene import Node, nameOf
from .sequences import sequenceOf

_DRAWN_ON = "CardiacMotion.DrawnOnFrames"
"""The attribute that holds, as JSON, frames by control point ID and for the whole node."""
_WHOLE = ""


def noteFrames(node: Node, frames: Iterable[int], pointId: str | None = None) -> None:
    """For one control point, or else for all of the node."""
    others = _notes(node) if pointId else {}
    node.SetAttribute(_DRAWN_ON, json.dumps(others | {pointId or _WHOLE: sorted(frames)}))


def notedFrames(node: Node) -> set[int]:
    """None, unless they are known for all of it. A sequence's proxy has no frame of its own."""
    if sequenceOf(node) is not node:
        return set()
    notes = _notes(node)
    whole = notes.get(_WHOLE, [])
    if not node.IsA("vtkMRMLMarkupsNode"):
        return set(whole)
    byPoint = [notes.get(node.GetNthControlPointID(index), whole) for index in placed(node)]
    return set().union(*byPoint) if all(byPoint) else set()


def framesOf(nodes: Iterable[Node]) -> set[int]:
    """All that are known."""
    return set().union(*map(notedFrames, nodes))


def describeFrames(nodes: Sequence[Node]) -> str:
    """For messages: a sentence for each node whose frames are known."""
    sentences = []
    for node in nodes:
        if frames := sorted(notedFrames(node)):
            noun = "frames" if len(frames) > 1 else "frame"
            sentences.append(f"{nameOf(node)} was drawn on {noun} {', '.join(map(str, frames))}.")
    return " ".join(sentences)


def _notes(node: Node) -> dict[str, list[int]]:
    return json.loads(node.GetAttribute(_DRAWN_ON) or "{}")
