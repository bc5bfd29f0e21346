"""A manifest's optional columns, each with the function that reads its cells."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from ..anatomy.wall import LAYERS
from ..io.tables import Row
from ..mechanics.strain import MEASURES
from ..model.errors import InputError
from ..model.settings import Setting, Settings
from ..model.view import VIEWS
from ..study import METHODS, parse_frames

Parser = Callable[[Row, str], Any]
_TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


def _whole(row: Row, column: str) -> int:
    if row.number(column) % 1:
        raise InputError(f"{column} is {row[column]!r}. Write a whole number.")
    return int(row.number(column))


def _choice(choices: dict[str, Any], row: Row, column: str) -> Any:
    if row[column].lower() not in choices:
        raise InputError(f"{column} is {row[column]!r}. Write one of {', '.join(choices)}.")
    return choices[row[column].lower()]


def _one_of(choices: Iterable[str]) -> Parser:
    return partial(_choice, {choice: choice for choice in choices})


def _frames(row: Row, column: str) -> slice:
    # A spreadsheet takes 0:10 for a time of day, and saves it as 00:10 or 0:10:00.
    try:
        return parse_frames(re.sub(r"^(\d+:\d+):00$", r"\1", row[column]))
    except ValueError as error:
        raise InputError(f"{column}: {error}.") from error


def _spacing(row: Row, column: str) -> tuple[float, ...]:
    """Lengths are joined by x or spaces here, since a comma may be a decimal mark."""
    parts = re.split(r"\s*[x×]\s*|\s+", row[column])
    return tuple(replace(row, cells={column: part}).number(column) for part in parts)


def _at_frames(row: Row, column: str) -> tuple[tuple[int, str], ...]:
    """Frames with their files, as in `9 a.nrrd|12 b.nrrd`."""
    found = [re.fullmatch(r"\s*(\d+)(?:\s*[:=]\s*|\s+)(\S.*)", part) for part in row[column].split("|")]
    if not all(found):
        raise InputError(
            f"{column} is {row[column]!r}. Write a frame and its file, as in 9 a.nrrd|12 b.nrrd."
        )
    return tuple((int(each[1]), each[2]) for each in found if each)


def _setting_parser(setting: Setting) -> Parser:
    if setting.choices:
        return _one_of(setting.choices)
    parsers: dict[type, Parser] = {bool: partial(_choice, _TRUTH), int: _whole, float: Row.number}
    return parsers[type(setting.default)]


def setting_columns(kind: type[Settings]) -> dict[str, Parser]:
    return {setting.name: _setting_parser(setting) for setting in kind.describe()}


STUDY_COLUMNS: dict[str, Parser] = {
    "label": Row.__getitem__,
    "rv_label": Row.__getitem__,
    "la_label": Row.__getitem__,
    "rv_curve": Row.__getitem__,
    "la_curve": Row.__getitem__,
    "mask_at": _at_frames,
    "points_at": _at_frames,
    "reference_frame": _whole,
    "frames": _frames,
    "spacing": _spacing,
    "frame_time": Row.number,
    "time_axis": _whole,
    "view": _one_of(VIEWS),
    "mirrored": partial(_choice, _TRUTH),
}
MEASURE_COLUMNS: dict[str, Parser] = {
    "end_diastole": _whole,
    "end_systole": _whole,
    "beat": _whole,
    "layer": _one_of(LAYERS),
    "measure": _one_of(MEASURES),
}
SETTING_COLUMNS = sorted({column for kind in METHODS.values() for column in setting_columns(kind)})
