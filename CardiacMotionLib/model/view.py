"""The standard views of a single plane."""

from .errors import InputError

VIEWS = {"a4c": "four-chamber", "a2c": "two-chamber", "a3c": "three-chamber", "sax": "short-axis"}
APICAL_WALLS = {
    "a4c": ("inferoseptal", "anterolateral"),
    "a2c": ("inferior", "anterior"),
    "a3c": ("inferolateral", "anteroseptal"),
}
"""The walls on the left and on the right of an image that has the apex at the top, and is not mirrored."""


def check_view_name(view: str | None, mirrored: bool) -> None:
    if view is not None and view not in VIEWS:
        raise InputError(f"There is no view {view!r}. Give one of {', '.join(VIEWS)} as `view`.")
    if mirrored and view is None:
        raise InputError("`mirrored` swaps the sides of a named view. Give `view` too.")
