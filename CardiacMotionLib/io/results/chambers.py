"""The other chambers' tracked lines in a result folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...model.chambers import ChamberLine

_FILE = "chamber_lines.npz"
_ARRAYS = ("normal", "positions", "disagreement", "match", "outside")


def describe_lines(lines: tuple[ChamberLine, ...]) -> list[dict[str, Any]]:
    """Their entry in run.json."""
    return [{name: value for name, value in vars(line).items() if name not in _ARRAYS} for line in lines]


def write_lines(folder: Path, lines: tuple[ChamberLine, ...]) -> None:
    arrays = {f"{name}_{n}": getattr(line, name) for n, line in enumerate(lines, 1) for name in _ARRAYS}
    if arrays:
        np.savez(folder / _FILE, **arrays)


def read_lines(folder: Path, entry: list[dict[str, Any]]) -> tuple[ChamberLine, ...]:
    if not entry:
        return ()
    lines = []
    with (folder / _FILE).open("rb") as file, np.load(file) as saved:
        for number, fields in enumerate(entry, 1):
            arrays = {name: saved[f"{name}_{number}"] for name in _ARRAYS}
            line = ChamberLine(**fields, **arrays)
            lines.append(replace(line, drawn_frames=tuple(line.drawn_frames)))
    return tuple(lines)
