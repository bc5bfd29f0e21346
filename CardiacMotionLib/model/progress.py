"""How long calls report progress and are cancelled."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share done, from 0 to 1, and the current step. It cancels by raising `Cancelled`."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the call that reports to it, which passes it on to its caller.

    Example:
        >>> def progress(share, step):
        ...     if time.monotonic() > deadline:
        ...         raise Cancelled
        >>> motion = track_speckles(echo, mask=wall, progress=progress)
    """


def silent(share: float, step: str) -> None:
    """The callback of callers that want no progress."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """A callback whose 0 to 1 is `start` to `end` of `progress`."""
    return lambda share, step: progress(start + share * (end - start), step)
