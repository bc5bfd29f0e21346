"""Packed motions, of which the last few are kept unpacked: a correction starts from the one before it."""

from CardiacMotionLib.io.results import unpack_result
from CardiacMotionLib.model.cine import Cine
from CardiacMotionLib.model.motion import Motion

Unpacked = tuple[Motion, list[Cine]]

_MOST_KEPT = 2  # the one on screen, and that to which Undo returns
_kept: dict[bytes, Unpacked] = {}


def unpacked(packed: bytes) -> Unpacked:
    """The motion and its previews."""
    return keep(packed, _kept.get(packed) or unpack_result(packed))


def keep(packed: bytes, content: Unpacked) -> Unpacked:
    _kept.pop(packed, None)
    _kept[packed] = content
    for oldest in list(_kept)[:-_MOST_KEPT]:
        del _kept[oldest]
    return content
