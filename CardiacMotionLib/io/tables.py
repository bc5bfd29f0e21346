"""CSV tables: read as spreadsheets save them, and written so that text stays text."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from io import StringIO
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from ..model.errors import InputError
from .files import AnyPath, read_text, reading

_HEADER_WITHIN_ROWS = 50
# A spreadsheet may split at semicolons or tabs, and then heeds no quotes in the middle of a line.
_CELL_START, _FORMULA = r"(?<![^;\t\r\n])", r"""(?=['" ]*[=+\-@])"""
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Row:
    """`cells` by column name, in lower_snake_case."""

    path: Path
    line: int
    cells: dict[str, str]
    decimal_marks: frozenset[str] = frozenset(".")
    """The marks that the table shows to be decimal."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        text = self[column].replace("−", "-")
        where = f"{self.path}, line {self.line}: {column} is {repr(self[column]) if text else 'empty'}"
        if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
            raise InputError(f"{where}. Write a plain number, without a unit or thousands separators.")
        if _MAYBE_THOUSANDS.fullmatch(text) and self.decimal_marks - {text[-4]}:
            raise InputError(
                f"{where}, where {text[-4]!r} may mark decimals or thousands. Use one decimal mark"
                " throughout, and no thousands separators."
            )
        return value


def read_table(path: AnyPath, *layouts: Sequence[str]) -> list[Row]:
    """The rows below the header, which is the first row that has all the columns of one of `layouts`."""
    path = Path(path)
    text = read_text(path, "a CSV table")
    with reading(path, "a CSV table"):
        for delimiter in ",;\t":
            records = split_records(text, delimiter)
            for _, cells in islice(records, _HEADER_WITHIN_ROWS):
                header = [_column_name(cell) for cell in cells]
                if any(set(layout) <= set(header) for layout in layouts):
                    return _rows(path, header, list(records), delimiter)
    wanted = "; or ".join(", ".join(layout) for layout in layouts)
    raise InputError(f"{path} has no header row with the columns {wanted}. Name its columns so.")


def split_records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The line number and the trimmed cells of each row that is not empty."""
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    for cells in reader:
        trimmed = [cell.strip() for cell in cells]
        if any(trimmed):
            yield line, trimmed
        line = reader.line_num + 1


def write_table(path: AnyPath, columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """None and NaN become empty cells. Text that a spreadsheet would run gets a leading apostrophe."""
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(safe_cell, columns))
        writer.writerows(map(safe_cell, row) for row in rows)


def _column_name(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", cell.casefold()).strip("_")


def _rows(path: Path, header: list[str], records: list[tuple[int, list[str]]], delimiter: str) -> list[Row]:
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path} has the column {repeated[0]} twice. Remove or rename one.")
    width = max(index for index, name in enumerate(header) if name) + 1
    marks = _decimal_marks((cell for _, cells in records for cell in cells), delimiter)
    rows = []
    for line, cells in records:
        if any(
            re.search(rf"\n([^\n{delimiter}]*{delimiter}){{{max(width - 1, 2)}}}", cell) for cell in cells
        ):
            raise InputError(
                f"{path}, line {line}: a quote is not closed, and takes in later rows. Remove it."
            )
        if any(cells[width:]):
            raise InputError(
                f"{path}, line {line}: there are more cells than the header has columns. Name every column,"
                f" and put quotes around any value that holds {delimiter!r}."
            )
        is_comment = cells[0].startswith("#") and not any(cells[1:])
        if not is_comment and _column_name(" ".join(cells)) != _column_name(" ".join(header)):
            texts = (re.sub(f"{_CELL_START}'{_FORMULA}", "", cell) for cell in cells)
            named = {name: text for name, text in zip_longest(header, texts, fillvalue="") if name}
            rows.append(Row(path, line, named, marks))
    return rows


def _decimal_marks(cells: Iterable[str], delimiter: str) -> frozenset[str]:
    sure = (cell for cell in cells if _NUMBER.fullmatch(cell) and not _MAYBE_THOUSANDS.fullmatch(cell))
    marks = frozenset(mark for cell in sure for mark in ".," if mark in cell)
    return marks or frozenset("." if delimiter == "," else "")


@lru_cache(maxsize=1024)  # long tables repeat a few labels
def _disarmed(text: str) -> str:
    return re.sub(_CELL_START + _FORMULA, "'", text)


def safe_cell(value: object) -> object:
    if isinstance(value, str):
        return _disarmed(value)
    return None if isinstance(value, float | np.floating) and not math.isfinite(value) else value
