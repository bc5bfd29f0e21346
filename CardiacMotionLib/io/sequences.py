"""Views from image files: one file that holds all frames, or a file a frame."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..model.errors import InputError
from ..model.grid import Grid
from ..model.timing import frame_times_ms
from .formats import is_image_name, open_image
from .formats.image import ImageFile
from .limits import check_size
from .slices import group_by
from .source import Source, Survey

_LABEL_MAP = re.compile(r"(?<![a-z])(mask|label|seg|segmentation|gt|roi)s?(?![a-z])", re.IGNORECASE)


def read_sequence(path: Path, time_axis: int | None) -> Source:
    return _sequence(open_image(path), time_axis)


def _sequence(image: ImageFile, time_axis: int | None) -> Source:
    path = image.path
    if time_axis not in (None, 3) and not image.names_time_axis:
        return _with_time_on(image, int(time_axis or 0))
    if image.frames > 1:
        return _source(image)
    if image.grid.is_plane:
        raise InputError(
            f"{path} has one frame only. Give a sequence, or a folder with a file for each frame."
        )
    raise InputError(
        f"{path} has one frame only: a volume of {' × '.join(map(str, image.grid.size))} voxels. If it is"
        " a 2D loop with time on its third axis, give `time_axis` 2; otherwise give the whole sequence."
    )


def survey_images(folder: Path, files: Sequence[Path], time_axis: int | None) -> Survey:
    """The sequences among a folder's image files, and those that its numbered files make."""
    survey = Survey()
    paths = [path for path in files if is_image_name(path) and not path.name.startswith(".")]
    for alike in group_by(paths, lambda path: (path.parent, re.sub(r"\d+", "#", path.name.casefold()))):
        if _LABEL_MAP.search(str(alike[0].relative_to(folder))):
            survey.leave_out(alike, "is named as a label map. If it is an image, give its own path.")
            continue
        images = [open_image(path) for path in sorted(alike, key=_numbers)]
        stills = [image for image in images if image.frames == 1]
        if len(stills) > 1:
            survey.views.append(_joined(stills))
        else:
            survey.leave_out([image.path for image in stills], "has one frame only.")
        survey.views += [_sequence(image, time_axis) for image in images if image.frames > 1]
    return survey


def _numbers(path: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", path.name)]


def _source(image: ImageFile) -> Source:
    times, notes = frame_times_ms(image.times, image.time_unit), []
    if times is not None and not image.time_unit:
        notes.append(
            f"The unit of time is not stated; frames are read as {times[1] - times[0]:.4g} ms apart."
        )
    return Source(
        str(image.path),
        image.grid,
        image.frames,
        image.load,
        times,
        notes=tuple(notes),
        no_spacing="" if image.has_spacing else "does not state its spacing",
        origins=frozenset([str(image.path)]),
    )


def _with_time_on(image: ImageFile, axis: int) -> Source:
    """The fourth axis, which may be one voxel long, takes the place of the one that is really time."""
    old, kept = image.grid, [each for each in range(3) if each != axis]
    step = image.times[1] - image.times[0] if image.frames > 1 and image.times is not None else 1.0
    direction = old.direction[:, [*kept, axis]] if image.frames == 1 else old.direction
    size = (old.size[kept[0]], old.size[kept[1]], image.frames)
    grid = Grid(size, np.append(old.spacing[kept], step if step > 0 else 1), old.origin, direction)
    frames = old.size[axis]
    check_size(image.path, size, frames)
    if frames == 1:
        raise InputError(
            f"{image.path} has one frame only along axis {axis}. Check `time_axis`: it counts from 0."
        )
    # The step along a spatial axis is as likely a slice's thickness as a time, so times stay unknown.
    return replace(
        _source(replace(image, times=None)),
        grid=grid,
        frame_count=frames,
        decode=lambda: np.ascontiguousarray(np.moveaxis(image.load(), 3 - axis, 0)),
    )


def _joined(images: list[ImageFile]) -> Source:
    first = images[0]
    name = f"{first.path} to {images[-1].path.name}"
    check_size(name, first.grid.size, len(images))

    def decode() -> np.ndarray:
        return np.concatenate([image.load() for image in images])

    return replace(
        _source(replace(first, times=None)),
        name=name,
        frame_count=len(images),
        decode=decode,
        fault=_numbering_fault(name, images),
        origins=frozenset(str(image.path) for image in images),
    )


def _numbering_fault(name: str, images: list[ImageFile]) -> str:
    first = images[0]
    for image in images:
        if image.grid.size != first.grid.size or not np.allclose(
            image.grid.corners(), first.grid.corners(), atol=0.01
        ):
            return f"{image.path} is not on the grid of {first.path.name}. Give each view its own folder."
    steps = np.diff(np.array([_numbers(image.path) for image in images], float), axis=0)
    if steps.any(axis=0).sum() != 1:
        return f"{name}: more than one number varies in the files' names. Number them by frame alone."
    steps = steps.sum(axis=1)
    if steps.max() > 1.6 * steps.min():
        before, after = (images[steps.argmax() + offset].path.name for offset in (0, 1))
        return f"{name}: a frame is missing between {before} and {after}. Add it, or number the files evenly."
    return ""
