"""Which segments of a segmentation make the mask. Free of files, so that Slicer's nodes share the rule."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.errors import InputError
from ..model.grid import Grid
from ..model.mask import Mask

_MYOCARDIUM = re.compile(r"m[iy]o[ck]ard|\b(lv)?myo\b|\b(lv|left ventric\w+) ?wall\b")
_OTHER_TISSUE = re.compile(r"\b(rv|la|ra|right|atri\w+|scar|infarct\w*|fibrosis|o?edema|non)\b")
_BLOOD = r"( (cavity|blood( ?pool)?|pool|bp|lumen|chamber|endo\w*))?"
_CHAMBERS = {
    "cavity": re.compile(
        rf"(heart )?(lv|lvc|lvbp|left ventric\w+( of heart)?|ventricle left){_BLOOD}|cavity|blood ?pool"
    ),
    "right_ventricle": re.compile(
        rf"(heart )?(rv|rvc|rvbp|right ventric\w+( of heart)?|ventricle right){_BLOOD}"
    ),
    "left_atrium": re.compile(rf"(heart )?(la|left atri\w+( of heart)?|atrium left){_BLOOD}"),
}


@dataclass(frozen=True)
class Segment:
    """The voxels of `value` in `layer`. A plain label map's segments have no name."""

    name: str
    value: int
    layer: int = 0


Label = int | str | Segment | Sequence[int | str] | None


@dataclass(frozen=True)
class Choice:
    """Which labels are the wall and the other chambers; None leaves it to their names."""

    label: Label = None
    rv_label: Label = None
    la_label: Label = None

    def mask(
        self, segments: Sequence[Segment], voxels_of: Callable[[Segment], np.ndarray], grid: Grid, source: str
    ) -> Mask:
        from ..anatomy.cavity import is_solid

        def united(chosen: Sequence[Segment]) -> np.ndarray:
            return np.logical_or.reduce([np.zeros(grid.shape, bool), *map(voxels_of, chosen)])

        try:
            walls = choose_segments(segments, self.label, source)
        except InputError:
            # Experts often outline only the cavity at end-systole.
            if len(segments) == 1 and (only := voxels_of(segments[0])).any() and is_solid(Mask(only, grid)):
                return Mask(np.zeros(grid.shape, bool), grid, source, cavity=only)
            raise
        wall = Mask(united(walls), grid, source)
        others = [segment for segment in segments if segment not in walls]
        chambers = {name: [each for each in others if _is_named(name, each)] for name in _CHAMBERS}
        for name, label in (("right_ventricle", self.rv_label), ("left_atrium", self.la_label)):
            if label is not None:
                chambers[name] = _chamber(others, walls, label, source)
        others = [each for each in others if not any(each in chosen for chosen in chambers.values())]
        if others and not chambers["cavity"] and wall.voxels.any():
            chambers["cavity"] = _enclosed(wall, others, voxels_of)
        drawn: dict[str, Any] = {name: united(each) & ~wall.voxels for name, each in chambers.items() if each}
        return Mask(wall.voxels, grid, source, **drawn)


def _chamber(others: list[Segment], walls: list[Segment], label: Label, source: str) -> list[Segment]:
    """None of them if the drawing has no other chambers at all, as one edited slice may not."""
    chosen = choose_segments([*others, *walls], label, source) if len(others) > 1 else []
    if len(others) == 1:
        with suppress(InputError):
            chosen = choose_segments(others, label, source)
    if set(chosen) & set(walls):
        raise InputError(f"The label {label!r} of {source} is given both for the wall and for a chamber.")
    return chosen


def _enclosed(wall: Mask, others: list[Segment], voxels_of: Callable[[Segment], np.ndarray]) -> list[Segment]:
    """Those that lie mostly within the wall, if they also fill most of it."""
    from ..anatomy.cavity import cavity_of

    within = cavity_of(wall)
    overlaps = {each: (voxels_of(each) & within).sum() for each in others}
    inside = [each for each in others if overlaps[each] > voxels_of(each).sum() / 2]
    return inside if sum(overlaps[each] for each in inside) > within.sum() / 2 else []


def _is_named(chamber: str, segment: Segment) -> bool:
    return bool(_CHAMBERS[chamber].fullmatch(_words(segment.name)))


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


def choose_segments(segments: Sequence[Segment], label: Label, source: str) -> list[Segment]:
    """Those that `label` gives by number or name, or "all"; without it, the only one or the myocardium."""
    if isinstance(label, Segment):
        return [label]
    if label is None:
        chosen = [segment for segment in segments if len(segments) == 1 or is_myocardium(segment.name)]
        if len(chosen) == 1 or not segments:
            return chosen
        raise InputError(
            f"{source} has several labels: {_listed(segments)}. Choose the myocardium with `label`"
            " (numbers or names, or 'all')."
        )
    if isinstance(label, Sequence) and not isinstance(label, str):
        return [segment for each in label for segment in choose_segments(segments, each, source)]
    wanted = str(label).strip()
    matches = (
        [segment for segment in segments if segment.name == wanted != ""]
        or [segment for segment in segments if segment.name.casefold() == wanted.casefold() != ""]
        or [segment for segment in segments if str(segment.value) == wanted]
    )
    if len(matches) == 1:
        return matches
    if not matches and wanted.casefold() == "all":
        return list(segments)
    if not matches and "," in wanted:
        return choose_segments(segments, wanted.split(","), source)
    raise InputError(
        f"{source} has {'more than one' if matches else 'no'} label {wanted!r}. Its labels are:"
        f" {_listed(segments)}. Give `label` a number or name that only one has."
    )


def is_myocardium(name: str) -> bool:
    words = _words(name)
    return bool(_MYOCARDIUM.search(words)) and not _OTHER_TISSUE.search(words)


def _listed(segments: Sequence[Segment]) -> str:
    named = (f"{each.value} ({each.name})" if each.name else str(each.value) for each in segments)
    return ", ".join(named) or "none, as it is empty"
