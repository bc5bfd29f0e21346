"""Which frame the drawings belong to, and asking where that is in doubt."""

from collections.abc import Sequence

from slicer.i18n import tr as _

from ..choices import CURVES, MASK, POINTS, WALL_POINTS, Choices
from ..nodes.drawn import describeFrames, framesOf, notedFrames
from ..nodes.images import showFrame
from ..nodes.masks import isBlank
from ..nodes.scene import Node, nameOf
from ..nodes.sequences import sequenceOf
from ..result.result import MotionResult
from .dialogs import confirm


def followedNodes(choices: Choices) -> list[Node]:
    """The wall, as a mask or as clicks, the points, and the other chambers' curves."""
    wall = choices.chosen(MASK) or choices.placedPoints(WALL_POINTS)
    return [node for node in (wall, *map(choices.placedPoints, (POINTS, *CURVES.values()))) if node]


def drawnFrame(nodes: Sequence[Node]) -> int | None:
    """None if no frame is known, or several are."""
    frames = framesOf(nodes)
    return frames.pop() if len(frames) == 1 else None


def goToDrawnFrame(choices: Choices) -> None:
    """Before more is drawn, so that all of it is on one frame, and on the slices as they were acquired."""
    for result in MotionResult.all():
        result.showAligned(False)
    frame = choices["referenceFrame"]
    if frame is None:
        drawn = [*followedNodes(choices), *choices.landmarkLists]
        frame = drawnFrame([node for node in drawn if not isBlank(node)])
    if frame is not None and choices.views:
        showFrame(choices.views[0], frame)


def isFrameMeant(nodes: Sequence[Node], frame: int) -> bool:
    """Asks if one of them was drawn on another."""
    others = [node for node in nodes if notedFrames(node) - {frame}]
    question = _("{drawn}\n\nUse frame {frame} as the reference frame all the same?")
    return not others or confirm(question.format(drawn=describeFrames(others), frame=frame))


def isGuessRight(nodes: Sequence[Node], frame: int) -> bool:
    """Asks if the frame of one of them is not known: after playback, any frame may be on screen."""
    unknown = [node for node in nodes if not notedFrames(node) and sequenceOf(node) is node]
    question = _(
        "It is not known on which frame {name} was drawn. Was it frame {frame}?\n\n"
        "If not, cancel, and set “Reference frame”."
    )
    return not unknown or confirm(question.format(name=nameOf(unknown[0]), frame=frame))
