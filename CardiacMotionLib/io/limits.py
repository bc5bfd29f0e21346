"""The largest inputs, checked from headers before anything is allocated."""

from math import prod

from ..model.errors import InputError

MAX_VOXELS = 4_000_000_000  # of one view, all frames together
MAX_FRAMES = 2_000
MAX_FILES = 50_000
MAX_POINTS = 100_000
MAX_TEXT_BYTES = 200_000_000


def check_limit(name: object, count: int, limit: int, things: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"{name} has {count:,} {things}, over the limit of {limit:,}. {remedy}")


def check_size(name: object, size: tuple[int, ...], frames: int) -> None:
    if min(*size, frames) < 1:
        raise InputError(
            f"{name} has no voxels: its header gives the size {size} × {frames}. Export it again."
        )
    check_limit(name, prod(size) * frames, MAX_VOXELS, "voxels", "Crop it to the heart.")
    check_limit(name, frames, MAX_FRAMES, "frames", "Export only the beats to measure.")
