"""run.json: what was run and what it found."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ... import __version__
from ...model.errors import InputError
from ...model.motion import FORMAT_VERSION, Motion
from .chambers import describe_lines
from .drawings import describe_points
from .replacement import finish_replacement

DESCRIPTION = "run.json"


def write_description(folder: Path, motion: Motion, previews: int, annotations: dict[str, Any]) -> None:
    points = motion.points
    run = {
        "format_version": motion.format_version,
        "product": "CardiacMotion",
        "product_version": __version__,
        "method": motion.method,
        "settings": motion.settings,
        "reference_frame": motion.reference_frame,
        "frames": list(motion.frames),
        "times_ms": motion.times_ms,
        "coverage": motion.coverage,
        "repeats": motion.repeats,
        "acquisition": motion.acquisition,
        "tagged": motion.tagged,
        "view": motion.view,
        "mirrored": motion.mirrored,
        "image_axes_lps": motion.image_axes,
        "drawn_frames": motion.drawn_frames,
        "tracked_frames": [frame for frame in motion.frames if frame not in motion.drawn_frames],
        "annotations": annotations,
        "quality": _quality(motion),
        "findings": motion.findings,
        "warnings": motion.warnings,
        "points": None if points is None else describe_points(points),
        "mask": motion.mask is not None,
        "chambers": motion.mask is not None and bool(motion.mask.chambers()),
        "chamber_lines": describe_lines(motion.chambers),
        "previews": previews,
    }
    _write_json(folder / DESCRIPTION, run)


def read_description(folder: Path) -> dict[str, Any]:
    """Call it within `reading`."""
    finish_replacement(folder)
    if not (folder / DESCRIPTION).is_file():
        raise InputError(f"{folder} holds no {DESCRIPTION}. Name a folder that track or register wrote.")
    run = json.loads((folder / DESCRIPTION).read_bytes())
    if run["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} was written by a later release of CardiacMotion. Update to open it.")
    return _from_format_1(run) if run["format_version"] == 1 else run


def _from_format_1(run: dict[str, Any]) -> dict[str, Any]:
    untagged = "cine" if run["method"] == "multiview" else "echo"
    return run | {
        "acquisition": "tagged" if run["tagged"] else untagged,
        "annotations": {"masks": [], "points": []},
        "chambers": False,
    }


@contextmanager
def reading(folder: str | Path) -> Iterator[None]:
    """Turns the ways in which a damaged result fails to load into one message."""
    try:
        yield
    except (OSError, EOFError, BadZipFile, RuntimeError, ValueError, LookupError, TypeError) as error:
        cause = str(error).strip().rsplit("\n", 1)[-1]
        raise InputError(
            f"The result in {folder} is damaged or incomplete ({cause}). Restore it, or track again."
        ) from error


def _write_json(path: Path, content: Any) -> None:
    """Strict JSON: NumPy values become plain ones, and NaN becomes null."""
    plain = json.loads(
        json.dumps(content, default=lambda value: value.tolist()), parse_constant=lambda _: None
    )
    path.write_text(json.dumps(plain, indent=1, ensure_ascii=False), encoding="utf-8")


def _quality(motion: Motion) -> dict[str, np.ndarray]:
    """Means over the places where images were matched."""
    quality = motion.evidence.quality

    def mean(values: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return np.round(np.nansum(values, axis=-1, dtype=float) / np.isfinite(values).sum(axis=-1), 4)

    return {
        "match": mean(quality.match),
        "error_mm": mean(quality.error_mm),
        "lost_share": mean(quality.lost),
        "closure_mm": mean(quality.closure_mm),
    }
