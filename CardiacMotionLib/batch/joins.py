"""The manifest's column `join`: apical views of one heart, which are measured together as well."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..model.view import APICAL_WALLS

if TYPE_CHECKING:
    from .manifest import Entry

_SHARED = ("layer", "measure")


@dataclass(frozen=True)
class Join:
    """It has a folder and a row in the cohort's table, as a study does."""

    name: str
    studies: tuple[str, ...]
    measuring: dict[str, Any]
    method: str = "join"


def joins_of(entries: Sequence["Entry"]) -> list[Join]:
    return [
        Join(name, tuple(entry.name for entry in members), _shared(members[0]))
        for name, members in _groups(entries).items()
    ]


def join_problems(entries: Sequence["Entry"]) -> list[str]:
    problems = []
    taken = {folder_key(entry.name) for entry in entries}
    for name, members in _groups(entries).items():
        views = [entry.study.view for entry in members]
        if folder_key(name) in taken:
            problems.append(f"join {name}: a study or another join has that name. Make it unique.")
        taken.add(folder_key(name))
        if not set(views) <= set(APICAL_WALLS) or len(set(views)) < len(views):
            problems.append(
                f"join {name}: each of its rows needs another view, of {', '.join(APICAL_WALLS)}."
            )
        if any(_shared(entry) != _shared(members[0]) for entry in members):
            problems.append(f"join {name}: its rows differ in layer or measure. Write the same in each.")
    return problems


def folder_key(name: str) -> str:
    """Windows and macOS would give names with the same key one folder."""
    return unicodedata.normalize("NFC", name).casefold()


def _groups(entries: Sequence["Entry"]) -> dict[str, list["Entry"]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.join and entry.study:
            groups.setdefault(entry.join, []).append(entry)
    return groups


def _shared(entry: "Entry") -> dict[str, Any]:
    return {key: entry.measuring[key] for key in _SHARED if key in entry.measuring}
