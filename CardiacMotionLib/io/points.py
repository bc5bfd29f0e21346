"""Points from Slicer's markups files and from CSV."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..model.errors import InputError
from ..model.points import Points
from .files import AnyPath, read_text, reading
from .limits import MAX_POINTS, check_limit
from .pixels import PIXEL_COLUMNS, View, read_pixel_table
from .tables import Row, read_table, split_records, write_table

_LPS, _RAS = (1, 1, 1), (-1, -1, 1)
_SYSTEMS = {"LPS": _LPS, "RAS": _RAS, "1": _LPS, "0": _RAS}
_MILLIMETRES = {"mm": 1.0, "um": 1e-3, "cm": 10.0, "m": 1e3}
_LPS_COLUMNS = ("x_lps_mm", "y_lps_mm", "z_lps_mm")
_CSV_LAYOUTS = {
    _LPS_COLUMNS: _LPS,
    ("x_ras_mm", "y_ras_mm", "z_ras_mm"): _RAS,
    ("l", "p", "s"): _LPS,  # Slicer's tables of control points
    ("r", "a", "s"): _RAS,
}
_UNSTATED_SYSTEM = ("x", "y", "z")

_Placed = list[tuple[str, np.ndarray]]


def read_points(path: AnyPath, views: Sequence[View] = ()) -> Points:
    """Read the placed points of a `.mrk.json`, `.fcsv` or CSV file.

    Args:
        path: A CSV table has positions in LPS or RAS, or else pixel indices from 0: `column`, `row` and, in
            a stack or volume, `slice`. Its `view` is a number from 1, or the view's file or folder name.
        views: The images that pixel indices refer to.

    Returns:
        The points, in LPS millimetres.

    Raises:
        InputError: If the file holds no points, or does not say where they lie.

    Example:
        >>> landmarks = read_points("landmarks.mrk.json")
        >>> clicks = read_points("pixels.csv", read_views("a4c.dcm"))
    """
    path = Path(path)
    read = {".json": _read_markups, ".fcsv": _read_fcsv}.get(path.suffix.lower())
    with reading(path, "a file of points (.mrk.json, .fcsv or .csv)"):
        placed = read(path) if read else _read_csv(path, views)
        return labelled_points([label for label, _ in placed], [place for _, place in placed], str(path))


def write_points(points: Points, path: AnyPath) -> None:
    """As a CSV table in LPS."""
    rows = ([label, *at] for label, at in zip(points.labels, points.positions.round(3).tolist(), strict=True))
    write_table(path, ("label", *_LPS_COLUMNS), rows)


def holds_pixels(path: AnyPath) -> bool:
    """Whether a file of points gives them as pixel indices."""
    if Path(path).suffix.lower() in (".json", ".fcsv"):
        return False
    rows = read_table(path, *_CSV_LAYOUTS, _UNSTATED_SYSTEM, PIXEL_COLUMNS)
    columns = set(rows[0].cells) if rows else set()
    return set(PIXEL_COLUMNS) <= columns and not any(set(layout) <= columns for layout in _CSV_LAYOUTS)


def read_position_table(path: AnyPath) -> list[tuple[Row, np.ndarray]]:
    """The rows of a CSV table, each with its position in LPS millimetres."""
    rows = read_table(path, *_CSV_LAYOUTS, _UNSTATED_SYSTEM)
    if not rows:
        return []
    columns = next((layout for layout in _CSV_LAYOUTS if set(layout) <= set(rows[0].cells)), None)
    if columns is None:
        raise InputError(
            f"{path} does not say whether x, y, z are LPS or RAS, or in millimetres. Name the columns"
            " x_lps_mm, y_lps_mm, z_lps_mm; or, for what Slicer shows, x_ras_mm, y_ras_mm, z_ras_mm."
        )
    return [
        (row, np.multiply([row.number(column) for column in columns], _CSV_LAYOUTS[columns]))
        for row in rows
        if row["defined"] != "0"
    ]


def labelled_points(labels: Sequence[str], positions: ArrayLike, name: str) -> Points:
    """Points with unique labels, since results are keyed by them: a second "F" becomes "F (2)"."""
    if not labels:
        raise InputError(f"{name} has no placed points. Place at least one.")
    check_limit(name, len(labels), MAX_POINTS, "points", "Use a mask to follow the whole wall.")
    given = [label.strip() or f"P{number}" for number, label in enumerate(labels, 1)]
    taken, uses, unique = set(given), Counter[str](), []
    for label in given:
        uses[label] += 1
        while uses[label] > 1 and f"{label} ({uses[label]})" in taken:
            uses[label] += 1
        unique.append(label if uses[label] == 1 else f"{label} ({uses[label]})")
    points = Points(tuple(unique), np.asarray(positions), name)
    if len(nowhere := np.flatnonzero(~np.isfinite(points.positions).all(axis=1))):
        raise InputError(f"{name}: the point {unique[nowhere[0]]!r} has no finite position. Place it again.")
    return points


def _signs_to_lps(path: Path, system: str) -> tuple[int, int, int]:
    if system.upper() not in _SYSTEMS:
        raise InputError(f"{path} has the coordinate system {system!r}. Save it in LPS or RAS.")
    return _SYSTEMS[system.upper()]


def _read_markups(path: Path) -> _Placed:
    placed = []
    for markup in json.loads(read_text(path, "a markups file"))["markups"]:
        unit = markup.get("coordinateUnits", "mm")
        unit = unit if isinstance(unit, str) else unit[0]  # or a coded entry: value, scheme, meaning
        if unit not in _MILLIMETRES:
            raise InputError(f"{path} has coordinates in {unit!r}. Save it in millimetres.")
        to_lps = np.multiply(_signs_to_lps(path, markup.get("coordinateSystem", "LPS")), _MILLIMETRES[unit])
        placed += [
            (str(point.get("label") or ""), np.array(point["position"], float).reshape(3) * to_lps)
            for point in markup.get("controlPoints", [])
            if point.get("positionStatus", "defined") == "defined" and point.get("position")
        ]
    return placed


def _read_fcsv(path: Path) -> _Placed:
    text = read_text(path, "a markups file")
    comments = re.findall(r'^[ "]*#(.*?)=[^\S\n]*(\w*)(.?)', text, re.MULTILINE)
    header = {"".join(name.split()).casefold(): (word, after) for name, word, after in comments}
    signs = _signs_to_lps(path, header.get("coordinatesystem", ["RAS"])[0])
    delimiter = next((mark for mark in ";\t" if mark in header.get("columns", ())), ",")
    placed = []
    for line, cells in split_records(re.sub(r'^[ "]*#.*', "", text, flags=re.MULTILINE), delimiter):
        row = Row(path, line, dict(zip("xyz", cells[1:], strict=False)), frozenset())
        status = cells[14] if len(cells) > 14 else ""
        if status in ("", "2") and any(row.cells.values()):
            label = cells[11 if len(cells) > 11 else 0]  # Slicer 3 wrote six columns
            placed.append((label, np.multiply([row.number(axis) for axis in "xyz"], signs)))
    return placed


def _read_csv(path: Path, views: Sequence[View]) -> _Placed:
    rows = read_pixel_table(path, views) if holds_pixels(path) else read_position_table(path)
    if len({row["frame"] for row, _ in rows}) > 1:
        raise InputError(f"{path} holds points of several frames. Keep only the reference frame's rows.")
    labels = [row["label"] or row["name"] for row, _ in rows]
    if len(rows) > 1 and labels[-1].casefold().rstrip(":") in ("total", "sum", "mean", "average"):
        raise InputError(
            f"{path}, line {rows[-1][0].line}: {labels[-1]!r} sums up other rows. Remove or rename it."
        )
    return [(label, position) for label, (_, position) in zip(labels, rows, strict=True)]
