"""A survey in words and as plain values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .slices import group_by
from .source import LeftOut, Source

_FILES_NAMED = 5  # a folder and a reason


def view_record(view: Source) -> dict[str, Any]:
    grid = view.grid
    return {
        "name": view.name,
        "size": list(grid.size),
        "spacing_mm": grid.spacing.tolist(),
        "origin_lps_mm": grid.origin.tolist(),
        "axes_lps": grid.direction.T.tolist(),
        "slice_thickness_mm": view.slice_thickness_mm,
        "frames": view.frame_count,
        "times_ms": None if view.times_ms is None else view.times_ms.round(6).tolist(),
        "notes": list(view.notes),
    }


def describe_view(view: Source) -> str:
    grid = view.grid
    spacing = "unknown" if view.no_spacing else f"{_joined(grid.spacing, ' × ')} mm"
    thickness = f", slices {view.slice_thickness_mm:g} mm thick" if view.slice_thickness_mm else ""
    axes = ", ".join(
        f"{name} ({_joined(axis.round(3))})" for name, axis in zip("xyz", grid.direction.T, strict=True)
    )
    lines = [
        ("size", f"{_joined(np.array(grid.size), ' × ')} voxels"),
        ("spacing", spacing + thickness),
        ("origin", f"({_joined(grid.origin)}) mm, LPS"),
        ("orientation", axes),
        ("frames", f"{view.frame_count}, {_timing(view)}"),
        *(("note", note) for note in view.notes),
    ]
    return view.name + "".join(f"\n  {label:<12} {text}" for label, text in lines)


def describe_left_out(left_out: Sequence[LeftOut]) -> str:
    lines = []
    for same_reason in group_by(left_out, lambda each: each.reason):
        lines.append(f"Left out, because {'each' if same_reason[1:] else 'it'} {same_reason[0].reason}")
        for files in group_by((Path(each.name) for each in same_reason), lambda path: path.parent):
            lines += [f"  {path}" for path in files[:_FILES_NAMED]]
            if len(files) > _FILES_NAMED:
                lines.append(f"  and {len(files) - _FILES_NAMED} more in that folder")
    return "".join(line + "\n" for line in lines)


def _timing(view: Source) -> str:
    if view.times_ms is None:
        return "times unknown, so no velocity or strain rate (give `frame_time_ms`)"
    times = view.times_ms
    cycle = f", in a cycle of {view.cycle_ms:.0f} ms" if view.cycle_ms else ""
    return f"from {times[0]:.1f} to {times[-1]:.1f} ms, {np.diff(times).mean():.1f} ms apart{cycle}"


def _joined(values: np.ndarray, separator: str = ", ") -> str:
    return separator.join(f"{value + 0:.5g}" for value in values)
