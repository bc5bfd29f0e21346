"""Which segments of a segmentation make the mask. Free of files, so that Slicer's nodes share the rule."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..model.errors import InputError

Label = int | str | Sequence[int | str] | None

_MYOCARDIUM = re.compile(r"m[iy]o[ck]ard|\b(lv)?myo\b|\b(lv|left ventric\w+) ?wall\b")
_OTHER_TISSUE = re.compile(r"\b(rv|la|ra|right|atri\w+|scar|infarct\w*|fibrosis|o?edema|non)\b")


@dataclass(frozen=True)
class Segment:
    """The voxels of `value` in `layer`. A plain label map's segments have no name."""

    name: str
    value: int
    layer: int = 0


def choose_segments(segments: Sequence[Segment], label: Label, source: str) -> list[Segment]:
    """Those that `label` gives by number or name, or "all"; without it, the only one or the myocardium."""
    if label is None:
        chosen = [segment for segment in segments if len(segments) == 1 or is_myocardium(segment.name)]
        if len(chosen) == 1 or not segments:
            return chosen
        raise InputError(
            f"{source} has several labels: {_listed(segments)}. Choose the myocardium with --label"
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
        f" {_listed(segments)}. Give --label a number or name that only one has."
    )


def is_myocardium(name: str) -> bool:
    words = re.sub(r"[\W_]+", " ", name.casefold())
    return bool(_MYOCARDIUM.search(words)) and not _OTHER_TISSUE.search(words)


def _listed(segments: Sequence[Segment]) -> str:
    named = (f"{each.value} ({each.name})" if each.name else str(each.value) for each in segments)
    return ", ".join(named) or "none, as it is empty"
