"""The standard apical views of the phantom, as a scanner exports them."""

from dataclasses import replace
from typing import Any

from .echo import echo_phantom
from .heart import Heart
from .phantom import BEAT_MS, Phantom

# The middle of the wall on the right of each image, from the RV insertion: anterolateral, anterior and
# anteroseptal.
_RIGHT_WALL_DEG = {"a4c": 270.0, "a2c": 330.0, "a3c": 30.0}
_IMAGE: dict[str, Any] = {"size": (130, 160, 1), "spacing_mm": 0.7}


def apical_phantom(
    view: str, heart: Heart | None = None, *, mirrored: bool = False, beat_ms: float = BEAT_MS, **echo: Any
) -> Phantom:
    """A 2D echo loop with the apex at the top.

    Args:
        view: "a4c", "a2c" or "a3c".
        heart: By default a healthy one.
        mirrored: Swap the image's left and right.
        beat_ms: The length of a beat.
        echo: The other arguments of `echo_phantom`.

    Returns:
        The loop, in its true place in the heart.
    """
    turn_deg = _RIGHT_WALL_DEG[view] + (180 if mirrored else 0)
    phantom = echo_phantom(heart, **_IMAGE | echo, plane_deg=turn_deg)
    (loop,) = phantom.views
    assert loop.times_ms is not None
    return replace(phantom, views=[replace(loop, times_ms=loop.times_ms * beat_ms / BEAT_MS)])
