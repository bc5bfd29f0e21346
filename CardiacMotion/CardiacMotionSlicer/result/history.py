"""The motions that a result had before its corrections. They are saved with the scene."""

import base64

from ..nodes.scene import Node, removeNode
from .result import MotionResult

_ROLE = "correction.earlier."
_MOST_KEPT = 20  # each takes a few megabytes; the uncorrected motion always stays


def remember(result: MotionResult) -> None:
    """Call it before the result's motion is replaced."""
    earlier = _earlier(result)
    role = f"{_ROLE}{max(earlier, default=0) + 1}"
    result.ensure(role, "vtkMRMLTextNode", "earlier data").SetText(result.node.GetText())
    if len(earlier) >= _MOST_KEPT:
        removeNode(earlier[sorted(earlier)[1]])


def canUndo(result: MotionResult) -> bool:
    return bool(_earlier(result))


def latest(result: MotionResult) -> bytes | None:
    """The packed motion before the last correction."""
    earlier = _earlier(result)
    return base64.b64decode(earlier[max(earlier)].GetText()) if earlier else None


def forgetLatest(result: MotionResult) -> None:
    earlier = _earlier(result)
    removeNode(earlier[max(earlier)])


def _earlier(result: MotionResult) -> dict[int, Node]:
    return {int(number): node for number, node in result.titled(_ROLE).items()}
