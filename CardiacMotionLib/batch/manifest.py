"""The table that lists a cohort's studies."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..io.tables import Row, read_table
from ..model.errors import InputError
from ..study import METHODS, Study
from .columns import MEASURE_COLUMNS, SETTING_COLUMNS, STUDY_COLUMNS, Parser, setting_columns
from .joins import folder_key, join_problems

_REQUIRED = ("study", "method", "images", "mask")
_OTHER = ("clicks", "points", "landmarks", "preset", "join")
_MOST_PROBLEMS_SHOWN = 50
_LONGEST_NAME_BYTES = 120
# What Windows, macOS or Linux would not take as one visible folder, and the cohort's own files.
_UNSAFE_NAME = re.compile(
    r'[<>:"/\\|?*\x00-\x1f]|^\.|\.$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|^(cohort\.csv|index\.html|contents\.json)$',
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Entry:
    """One row: a study, and how to measure it."""

    name: str
    method: str
    study: Study
    landmarks: Path | None
    measuring: dict[str, Any]
    """Keyword arguments of `measure`."""
    join: str = ""
    """The name under which it is measured with other views of the same heart."""


def read_manifest(path: Path) -> tuple[list[Entry], list[str]]:
    """The studies, and the columns that were ignored. An error lists the problems of all rows."""
    rows = read_table(path, _REQUIRED, (*_REQUIRED[:-1], "clicks"))
    if not rows:
        raise InputError(f"{path} lists no studies. Add a row for each.")
    known = {*_REQUIRED, *_OTHER, *STUDY_COLUMNS, *MEASURE_COLUMNS, *SETTING_COLUMNS}
    ignored = [column for column in rows[0].cells if column not in known]
    problems = [
        f"header: there is no column {column}. Write {close[0]}, or give it a name less like that."
        for column in ignored
        if (close := get_close_matches(column, known, n=1, cutoff=0.85))
    ]
    entries = []
    first_lines: dict[str, int] = {}
    for row in rows:
        found: list[str] = []
        first = first_lines.setdefault(folder_key(row["study"]), row.line)
        if row["study"] and first != row.line:
            found.append(f"the study name {row['study']!r} is repeated from row {first}. Make it unique.")
        if entry := _entry(row, path.absolute().parent, found):
            entries.append(entry)
        problems += [f"row {row.line}: {problem}" for problem in found]
    problems += join_problems(entries)
    if problems:
        more = [f"and {len(problems) - _MOST_PROBLEMS_SHOWN} more"] * (len(problems) > _MOST_PROBLEMS_SHOWN)
        shown = [f"{path} has problems, so nothing was run.", *problems[:_MOST_PROBLEMS_SHOWN], *more]
        raise InputError("\n  ".join(shown))
    return entries, ignored


def _entry(row: Row, base: Path, problems: list[str]) -> Entry | None:
    def attempt(make: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return make(*arguments, **options)
        except InputError as error:
            problems.append(str(error).removeprefix(f"{row.path}, line {row.line}: "))

    def values(columns: dict[str, Parser]) -> dict[str, Any]:
        parsed = {column: attempt(parse, row, column) for column, parse in columns.items() if row[column]}
        return {column: value for column, value in parsed.items() if value is not None}

    def place(text: str) -> Path | None:
        return base / text.strip().replace("\\", "/") if text.strip() else None

    name, method = row["study"], row["method"].lower()
    for column in ("study", "join") if row["join"] else ("study",):
        text = row[column]
        if not text or _UNSAFE_NAME.search(text) or len(text.encode()) > _LONGEST_NAME_BYTES:
            problems.append(
                f"the {column} name {text!r} cannot name a folder. Use a few letters, digits, - and _."
            )
    images = tuple(filter(None, map(place, row["images"].split("|"))))
    if not images:
        problems.append("images is empty. Name a file or a DICOM folder.")
    options, measuring = values(STUDY_COLUMNS), values(MEASURE_COLUMNS)
    if method not in METHODS:
        problems.append(f"method is {row['method']!r}. Write {' or '.join(METHODS)}.")
        return None
    kind = METHODS[method]
    own = setting_columns(kind)
    problems += [
        f"{column} is no setting of {method}. Leave it empty in this row."
        for column in SETTING_COLUMNS
        if row[column] and column not in own
    ]
    settings = attempt(kind.preset, row["preset"].lower() or "default", **values(own)) or kind()
    options["frame_time_ms"] = options.pop("frame_time", None)
    for column in ("mask_at", "points_at"):
        options[column] = tuple((frame, place(text)) for frame, text in options.get(column, ()))
    for column in ("rv_curve", "la_curve"):
        options[column] = tuple(filter(None, map(place, options.get(column, "").split("|"))))
    options["clicks"] = place(row["clicks"])
    study = attempt(Study, images, settings, place(row["mask"]), place(row["points"]), **options)
    return Entry(name, method, study, place(row["landmarks"]), measuring, row["join"])
