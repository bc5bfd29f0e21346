"""Views from image files: one file that holds all frames, or a file a frame."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..model.errors import InputError
from ..model.timing import frame_times_ms
from .formats import open_image, reader_of
from .formats.image import ImageFile
from .limits import check_size
from .slices import GAP_STEPS, group_by
from .source import Source, Survey

_LABEL_MAP = re.compile(r"(?<![a-z])(mask|label|seg|segmentation|gt|roi)s?(?![a-z])", re.IGNORECASE)


def read_sequence(path: Path, time_axis: int | None) -> Source:
    image = open_image(path, time_axis)
    if image.frames > 1:
        return _source(image)
    remedy = "Give a sequence, or a folder with a file for each frame."
    if not image.grid.is_plane:
        remedy = "If it is a 2D loop with time on its third axis, give `time_axis` 2; axes count from 0."
    raise InputError(
        f"{path} has one frame only, of {' × '.join(map(str, image.grid.size))} voxels. {remedy}"
    )


def survey_images(folder: Path, files: Sequence[Path], time_axis: int | None) -> Survey:
    """The sequences among a folder's image files, and those that its numbered files make."""
    survey = Survey()
    paths = [path for path in files if reader_of(path) and not path.name.startswith(".")]
    for alike in group_by(paths, lambda path: (path.parent, re.sub(r"\d+", "#", path.name.casefold()))):
        if _LABEL_MAP.search(str(alike[0].relative_to(folder))):
            survey.leave_out(alike, "is named as a label map. If it is an image, give its own path.")
            continue
        images = [open_image(path, time_axis) for path in sorted(alike, key=_numbers)]
        stills = [image for image in images if image.frames == 1]
        if len(stills) > 1:
            survey.views.append(_joined(stills))
        else:
            survey.leave_out([image.path for image in stills], "has one frame only.")
        survey.views += [_source(image) for image in images if image.frames > 1]
    return survey


def _numbers(path: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", path.name)]


def _source(image: ImageFile) -> Source:
    stated = image.times or np.arange(image.frames) * image.time_step
    times, notes, name = frame_times_ms(stated, image.time_unit), image.notes, str(image.path)
    if times is not None and not image.time_unit:
        notes += (f"The unit of time is not stated; frames are read as {times[1] - times[0]:.4g} ms apart.",)
    doubt = "" if image.has_spacing else "does not state its spacing, or states two that differ"
    view = Source(name, image.grid, image.frames, image.load, times, notes=notes, no_spacing=doubt)
    return replace(view, origins=frozenset([name]), has_axes=image.frames > 1)


def _joined(images: list[ImageFile]) -> Source:
    name = f"{images[0].path} to {images[-1].path.name}"
    check_size(name, images[0].grid.size, len(images))
    return replace(
        _source(images[0]),
        name=name,
        frame_count=len(images),
        decode=lambda: np.concatenate([image.load() for image in images]),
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
    if steps.max() > GAP_STEPS * steps.min():
        before, after = (images[steps.argmax() + offset].path.name for offset in (0, 1))
        return f"{name}: a frame is missing between {before} and {after}. Add it, or number the files evenly."
    return ""
