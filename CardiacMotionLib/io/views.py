"""Files and folders as views: the one way in for the command line, Python and Slicer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from ..model.cine import Cine
from ..model.errors import InputError
from ..model.mask import Mask
from .files import AnyPath, reading
from .formats import IMAGE_SUFFIXES
from .limits import MAX_FILES
from .sequences import read_sequence, survey_images
from .source import Source, Survey

Spacing = float | Sequence[float] | None

_MASK_SAMPLES = 50_000


def read_views(
    *paths: AnyPath,
    spacing: Spacing = None,
    frame_time_ms: float | None = None,
    time_axis: int | None = None,
    mask: Mask | None = None,
) -> list[Cine]:
    """The views in image files and DICOM folders, in the order of `paths`; of a folder, the largest first.

    `spacing` (mm: one number, or x, y and maybe z) and `frame_time_ms` replace the files' own. `time_axis`,
    counted from 0, is for files that store time as if it were space. With a `mask`, a folder gives only the
    views that cross it; or, if none does, its first, for the method to explain what is wrong.
    """
    views = survey(*paths, spacing=spacing, frame_time_ms=frame_time_ms, time_axis=time_axis).views
    if mask is not None and len(views) > 1:
        named = {str(Path(path)) for path in paths}
        tissue = mask.positions()
        tissue = tissue[:: 1 + len(tissue) // _MASK_SAMPLES]
        views = [view for view in views if view.name in named or _crosses(view, mask, tissue)] or views[:1]
    return [view.load() for view in views]


def survey(
    *paths: AnyPath, spacing: Spacing = None, frame_time_ms: float | None = None, time_axis: int | None = None
) -> Survey:
    """What `read_views` would read, and what it would leave out, from the headers alone."""
    _check_options(spacing, frame_time_ms, time_axis)
    contents = {path: _files_in(path) if path.is_dir() else [path] for path in map(Path, paths)}
    named = {path for path in contents if not path.is_dir()}
    found, dicom = Survey(), []
    for path, files in contents.items():
        images = [file for file in files if file.name.lower().endswith(IMAGE_SUFFIXES)]
        own_dicom = [file for file in set(files).difference(images) if _is_dicom(file, file in named)]
        dicom += own_dicom
        if path in named and not own_dicom:
            found.views.append(read_sequence(path, time_axis))
        elif not own_dicom:
            found.extend(survey_images(images, time_axis))
    if dicom:
        from .dicom.survey import survey_dicom

        found.extend(survey_dicom(sorted(set(dicom)), named))
    explained = {each.name for each in found.left_out}.union(*(view.origins for view in found.views))
    rank = {
        str(file): number for number, files in reversed([*enumerate(contents.values())]) for file in files
    }
    found.leave_out(sorted(rank.keys() - explained), "not DICOM, nor part of an image sequence")
    _check_any_view(contents, found)
    found.views.sort(key=lambda view: min(map(rank.__getitem__, view.origins)))
    found.views = [_with_options(view, spacing, frame_time_ms) for view in found.views]
    return found


def _check_options(spacing: Spacing, frame_time_ms: float | None, time_axis: int | None) -> None:
    steps = np.ravel(1.0 if spacing is None else spacing)
    if not 1 <= len(steps) <= 3 or not all(0 < step < np.inf for step in steps):
        raise InputError(f"--spacing is {spacing}. Give one to three positive numbers, in millimetres.")
    if frame_time_ms is not None and not 0 < frame_time_ms < np.inf:
        raise InputError(f"--frame-time is {frame_time_ms}. Give a positive number of milliseconds.")
    if time_axis not in (None, 0, 1, 2, 3):
        raise InputError(f"--time-axis is {time_axis}. Give 0, 1, 2 or 3; the third axis is 2.")


def _files_in(folder: Path) -> list[Path]:
    files = list(islice((path for path in folder.rglob("*") if path.is_file()), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise InputError(f"{folder} has more files than the limit of {MAX_FILES:,}. Give one study's folder.")
    return sorted(files)


def _is_dicom(path: Path, is_named: bool) -> bool:
    """Old files lack the preamble, and begin with an attribute of group 2 or 8."""
    try:
        with reading(path, "an image or a DICOM folder"), path.open("rb") as file:
            start = file.read(132)
    except InputError:
        if is_named:
            raise
        return False
    return start[128:] == b"DICM" or start[:2] in (b"\2\0", b"\x08\0")


def _check_any_view(contents: dict[Path, list[Path]], found: Survey) -> None:
    if found.views:
        return
    names = ", ".join(map(str, islice(contents, 3))) + " and others" * (len(contents) > 3)
    reasons = Counter(each.reason for each in found.left_out).most_common(3)
    why = "".join(f"\n  {count} file{'s' * (count > 1)}: {reason}" for reason, count in reasons)
    raise InputError(
        f"No sequence of frames was found in {names or 'no path'}. Give a cine's whole DICOM folder, or a"
        f" file with all frames.{why}"
    )


def _with_options(view: Source, spacing: Spacing, frame_time_ms: float | None) -> Source:
    if frame_time_ms is not None:
        view = replace(view, times_ms=np.arange(view.frame_count) * float(frame_time_ms), cycle_ms=None)
    axes = 2 if view.grid.is_plane else 3
    given = np.ravel([] if spacing is None else spacing)
    given = np.repeat(given, axes) if len(given) == 1 else given
    if view.no_spacing and len(given) < axes:
        wanted = "a pixel's size" if axes == 2 else "a voxel's size along x, y and z"
        fault = f"{view.name} {view.no_spacing}. Give {wanted} in millimetres with --spacing."
        return replace(view, fault=view.fault or fault)
    steps = np.concatenate([given, view.grid.spacing[len(given) :]])
    return replace(view, grid=replace(view.grid, spacing=steps), no_spacing="")


def _crosses(view: Source, mask: Mask, tissue: np.ndarray) -> bool:
    grid = view.grid
    reach = 0.5 + np.abs(grid.lps_to_index_matrix @ mask.grid.index_to_lps_matrix).sum(axis=1) / 2
    index = grid.lps_to_index(tissue)
    return bool(((index > -reach) & (index < np.array(grid.size) - 1 + reach)).all(axis=1).any())
