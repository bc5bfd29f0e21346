"""Files and folders as views: the one way in for the command line, Python and Slicer."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..model.cine import Cine
from ..model.errors import InputError
from ..model.mask import Mask
from .files import AnyPath, first_few
from .folders import files_in, is_dicom
from .sequences import read_sequence, survey_images
from .slices import group_by
from .source import Source, Survey

Spacing = float | Sequence[float] | None


def read_views(
    *paths: AnyPath,
    spacing: Spacing = None,
    frame_time_ms: float | None = None,
    time_axis: int | None = None,
    mask: Mask | None = None,
) -> list[Cine]:
    """Read the views in image files and DICOM folders.

    Args:
        *paths: DICOM, NRRD, NIfTI or MetaImage files, or folders of DICOM or of a file a frame.
        spacing: In millimetres, in place of the files' own: one number, or x, y and maybe z.
        frame_time_ms: The time from frame to frame, in place of the files' own.
        time_axis: Which axis is time, from 0, in a file that stores time as if it were space.
        mask: Only the views that cross it are read; or, if none does, the first, for the method to explain
            what is wrong.

    Returns:
        The views in the order of `paths`; of a folder, the largest first. Their `notes` say what was decided,
        and name a path that was left out by its place among `paths`.

    Raises:
        InputError: If a file is missing, damaged or ambiguous, or holds no sequence of frames.

    Example:
        >>> (loop,) = read_views("loop.nii.gz", time_axis=2, frame_time_ms=20)
        >>> views = read_views("dicom", mask=read_mask("wall.nrrd"))
    """
    views = survey(*paths, spacing=spacing, frame_time_ms=frame_time_ms, time_axis=time_axis).views
    if mask is not None:
        views = views_of(mask, views, paths)
    if mask is not None and spacing is not None:
        _check_same_scale(views[0], mask)
    return [view.load() for view in views]


def views_of(mask: Mask, views: list[Source], paths: Sequence[AnyPath]) -> list[Source]:
    """Those of the `views` in `paths` that `read_views` takes for a mask."""
    views = [_turned_to(mask, view) if view.may_lie_in_ras else view for view in views]
    return _crossing(views, mask, list(map(Path, paths))) if len(views) > 1 else views


def survey(
    *paths: AnyPath, spacing: Spacing = None, frame_time_ms: float | None = None, time_axis: int | None = None
) -> Survey:
    """What `read_views` would read, and what it would leave out, from the headers alone."""
    _check_options(spacing, frame_time_ms, time_axis)
    if not paths:
        raise InputError("No image is given. Give a file or a DICOM folder.")
    given = list(dict.fromkeys(map(Path, paths)))
    folders = {path: files_in(path) for path in given if os.path.isdir(path)}  # noqa: PTH112 (never raises)
    contents = {path: folders.get(path, [path]) for path in given}
    rank = {str(file): number for number, path in reversed([*enumerate(given)]) for file in contents[path]}
    found = Survey()
    dicom = dict.fromkeys(file for files in contents.values() for file in files if is_dicom(file))
    if dicom:
        from .dicom.survey import survey_dicom

        found = survey_dicom(list(dicom), set(given) - set(folders))
    in_views = {name for view in found.views for name in view.origins}
    for path, files in contents.items():
        if path not in folders and path not in dicom:
            found.views.append(read_sequence(path, time_axis))
        elif path in folders and in_views.isdisjoint(map(str, files)):
            found.extend(survey_images(path, files, time_axis))
    in_views.update(*(view.origins for view in found.views))
    unexplained = rank.keys() - in_views - {each.name for each in found.left_out}
    found.leave_out(sorted(unexplained), "is not DICOM, nor part of an image sequence.")
    replaced, without_cine = {each.name for each in found.left_out if each.replaced}, set()
    for path, files in contents.items():
        names = set(map(str, files))
        if not in_views.isdisjoint(names) or (found.views and not replaced.isdisjoint(names)):
            continue
        if not (found.views and path in folders and any(file in dicom for file in files)):
            raise _refusal(path, names, found)
        without_cine.add(path)  # a scout's series, say, as study/* gives it
    found.views = _noting(found.views, list(map(Path, paths)), without_cine, "no sequence of frames")
    found.views.sort(key=lambda view: min(map(rank.__getitem__, view.origins)))
    found.views = [_with_options(view, spacing, frame_time_ms, time_axis) for view in found.views]
    return found


def _check_options(spacing: Spacing, frame_time_ms: float | None, time_axis: int | None) -> None:
    steps = np.ravel(1.0 if spacing is None else spacing)
    if not 1 <= len(steps) <= 3 or not all(0 < step < np.inf for step in steps):
        raise InputError(f"`spacing` is {spacing}. Give one to three positive numbers, in millimetres.")
    if frame_time_ms is not None and not 0 < frame_time_ms < np.inf:
        raise InputError(f"`frame_time_ms` is {frame_time_ms}. Give a positive number of milliseconds.")
    if time_axis not in (None, 0, 1, 2, 3):
        raise InputError(f"`time_axis` is {time_axis}. Give 0, 1, 2 or 3; the third axis is 2.")


def _refusal(path: Path, files: set[str], found: Survey) -> InputError:
    """Why a path gives no view."""
    own = [each for each in found.left_out if each.name in files]
    remedy = "Give a cine's whole DICOM folder, or a file with all frames."
    if files == {str(path)}:
        has_own_remedy = ". " in own[0].reason
        return InputError(f"{path} {own[0].reason}" + ("" if has_own_remedy else f" {remedy}"))
    same_reason = sorted(group_by(own, lambda each: each.reason), key=len, reverse=True)[:3]
    why = "".join(f"\n  {group[0].name} (1 of {len(group)}) {group[0].reason}" for group in same_reason)
    return InputError(f"{path} holds no sequence of frames. {remedy}{why}")


def _noting(views: list[Source], paths: list[Path], left_out: set[Path], reason: str) -> list[Source]:
    """Notes reach the result, and a path may name the patient, so the note gives its place instead."""
    places = [place for place, path in enumerate(paths, 1) if path in left_out]
    if not places:
        return views
    which = f"path{'s' * (len(places) > 1)} {first_few(places)}"
    note = f"Left out, as holding {reason}: {which} of the {len(paths)} given."
    return [view.noting(note) for view in views]


def _with_options(
    view: Source, spacing: Spacing, frame_time_ms: float | None, time_axis: int | None
) -> Source:
    if time_axis is not None and not view.has_axes:
        view = view.noting("`time_axis` was not used: DICOM and numbered files give their frames' order.")
    if frame_time_ms is not None:
        view = replace(view, times_ms=np.arange(view.frame_count) * float(frame_time_ms), cycle_ms=None)
    if spacing is not None and view.slice_thickness_mm:
        raise InputError(f"{view.name} states where its slices lie, so `spacing` cannot apply. Omit it.")
    axes = 2 if view.grid.is_plane else 3
    given = np.ravel([] if spacing is None else spacing)
    given = np.repeat(given, axes) if len(given) == 1 else given
    if view.no_spacing and len(given) < axes:
        wanted = "a pixel's size" if axes == 2 else "a voxel's size along x, y and z"
        fault = f"{view.name} {view.no_spacing}. Give {wanted} in millimetres with `spacing`."
        return replace(view, fault=view.fault or fault)
    steps = np.concatenate([given, view.grid.spacing[len(given) :]])
    return replace(view, grid=replace(view.grid, spacing=steps), no_spacing="")


def _turned_to(mask: Mask, view: Source) -> Source:
    """The file states no axes, so those are right on which the mask was drawn."""
    turned = replace(view, grid=replace(view.grid, direction=np.diag([-1.0, -1.0, 1.0])))
    if turned.grid.contains(mask.probes).sum() <= view.grid.contains(mask.probes).sum():
        return view
    return turned.noting("The volume's axes are taken along R, A and S, as in SlicerHeart and in the mask.")


def _crossing(views: list[Source], mask: Mask, paths: list[Path]) -> list[Source]:
    crossing = [view for view in views if view.no_spacing or mask.crosses(view.grid)]
    if not crossing:
        return views[:1]
    missed, used = (_paths_of(some) for some in ([v for v in views if v not in crossing], crossing))
    return _noting(crossing, paths, missed - used, "no view that crosses the mask")


def _paths_of(views: list[Source]) -> set[Path]:
    """Their files, and the folders that those are in."""
    files = {Path(name) for view in views for name in view.origins}
    folders = {file.parent for file in files}
    return files.union(folders, *(folder.parents for folder in folders))


def _check_same_scale(view: Source, mask: Mask) -> None:
    """A mask drawn on the uncalibrated image would land on other tissue."""
    drawn, used = mask.grid.spacing[:2], view.grid.spacing[:2]
    if mask.grid.size == view.grid.size and not np.allclose(drawn, used, rtol=0.01):
        raise InputError(
            f"{mask.name} was drawn on pixels of {drawn[0]:g} × {drawn[1]:g} mm, but `spacing` makes the"
            f" image's {used[0]:g} × {used[1]:g} mm. Give the mask the same spacing."
        )
