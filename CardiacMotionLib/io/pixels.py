"""Points given as pixel indices of a named view."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..model.cine import Cine
from ..model.errors import InputError
from .source import Source
from .tables import Row, read_table

View = Cine | Source
PIXEL_COLUMNS = ("column", "row")
_AXES = (*PIXEL_COLUMNS, "slice")


def read_pixel_table(path: Path, views: Sequence[View]) -> list[tuple[Row, np.ndarray]]:
    """The rows of a CSV table, each with its position in LPS. A whole index is a pixel's centre."""
    if not views:
        raise InputError(
            f"{path} holds pixel indices, which mean nothing without their images. Give the same points in"
            " millimetres: 'cardiacmotion wall' writes them beside its mask, as NAME-landmarks.csv."
        )
    return [(row, _position(row, _named_view(row, views))) for row in read_table(path, PIXEL_COLUMNS)]


def _named_view(row: Row, views: Sequence[View]) -> View:
    text = row["view"]
    if text.isdecimal() and 1 <= int(text) <= len(views):
        return views[int(text) - 1]
    named = [view for view in views if not text or text.rstrip("/\\") in _names(view)]
    if len(named) == 1:
        return named[0]
    which = f"{text!r} names {len(named) or 'none'} of" if text else "it does not name one of"
    raise InputError(
        f"{row.path}, line {row.line}: {which} the {len(views)} views. In a column view, write the number"
        " that 'cardiacmotion info' shows for the same paths."
    )


def _names(view: View) -> set[str]:
    """A DICOM view is named by its folder, and its series in brackets."""
    path = Path(re.sub(r" \(series .*\)$", "", view.name))
    return {view.name, str(path), path.name, path.name.partition(".")[0]}


def _position(row: Row, view: View) -> np.ndarray:
    if isinstance(view, Source) and view.fault:
        raise InputError(view.fault)
    where = f"{row.path}, line {row.line}"
    if not row["slice"] and not view.grid.is_plane:
        raise InputError(f"{where}: {view.name} has {view.grid.size[2]} slices. Say which in a column slice.")
    index = [row.number(axis) if row[axis] or axis in PIXEL_COLUMNS else 0.0 for axis in _AXES]
    # The apex of an echo often lies just beyond the picture, so only a slice must exist.
    margins = (0.1 * view.grid.size[0], 0.1 * view.grid.size[1], 0.5)
    for axis, value, count, margin in zip(_AXES, index, view.grid.size, margins, strict=True):
        if not -margin <= value <= count - 1 + margin:
            raise InputError(
                f"{where}: {axis} is {value:g}, but {view.name} has the {axis}s 0 to {count - 1}. Check the"
                " view, and read the pixel off the picture of 'cardiacmotion info'."
            )
    return view.grid.index_to_lps(index)
