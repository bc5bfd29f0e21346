"""What a set of DICOM files holds."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pydicom.uid import UID

from ...model.errors import InputError
from ..files import reading
from ..slices import Frame, group_by
from ..source import Source, Survey
from ..stacks import group_frames
from . import echo, mri
from .header import Header, read_header


def survey_dicom(paths: Sequence[Path], named: set[Path]) -> Survey:
    """A file in `named` was given by the user, so its faults are errors; other files may be strays."""
    survey, frames, loops, headers = Survey(), [], [], {}
    with warnings.catch_warnings(action="ignore"):  # pydicom quotes invalid values, which may be identity
        for path in paths:
            try:
                with reading(path, "DICOM"):
                    headers[str(path)] = header = read_header(path)
                    found = _contents(header, survey)
            except InputError as error:
                if path in named:
                    raise
                survey.leave_out([path], str(error).removeprefix(str(path)).strip())
                continue
            if isinstance(found, Source):
                loops.append(replace(found, origins=frozenset([str(path)])))
            else:
                frames += found
        survey.extend(group_frames(_cine_frames(frames, headers, survey)))
        for loop in loops:
            if survey.views and survey.views[0].slice_thickness_mm and Path(loop.name) not in named:
                survey.leave_out(
                    [loop.name], "a loop with no position in the patient, beside views that have one"
                )
            else:
                survey.views.append(loop)
        _check_one_subject(survey.views, headers)
    return survey


def _contents(header: Header, survey: Survey) -> Source | list[Frame]:
    echo.refuse_native_volume(header)
    if header.pixel_element is None:
        kind = UID(header.text("SOPClassUID") or header.dataset.file_meta.get("MediaStorageSOPClassUID", ""))
        if "Image" in kind.name or header.size[0] or not kind.is_valid:
            raise ValueError("it ends before its pixels")
        raise InputError(f"{header.path} is not an image, but of the DICOM class {kind.name}.")
    each_frame = header.per_frame()
    is_slice = mri.is_placed(each_frame[0]) and header.text("Modality") != "US"
    if is_slice and (header.frame_count == 1 or each_frame[0] is not header):
        if header.number("SamplesPerPixel") == 3 or "SCREEN" in header.text("ImageType"):
            raise InputError(f"{header.path} is a screenshot. Give the images themselves.")
        frames = mri.frames_of(header, each_frame)
        kept = [frame for frame, each in zip(frames, each_frame, strict=True) if mri.is_magnitude(each)]
        if len(kept) < len(frames):
            survey.leave_out([header.path], "phase or velocity images; only magnitude images are tracked")
        return kept
    if header.frame_count == 1:
        raise InputError(f"{header.path} has one frame only, as a screenshot has. Export the whole loop.")
    loop = echo.read_loop(header)
    return replace(loop, grid=mri.grid_of(header, header)) if is_slice else loop


def _cine_frames(frames: list[Frame], headers: dict[str, Header], survey: Survey) -> list[Frame]:
    """Without second copies of a file, and without series whose contrast changes from frame to frame."""
    kept = []
    for series in group_by(frames, lambda frame: frame.series):
        if len({headers[frame.name].number("InversionTime") for frame in series}) > 1:
            survey.leave_out([frame.name for frame in series], "not a cine: its inversion time varies")
            continue
        for original, *copies in group_by(
            series,
            lambda f: (
                headers[f.name].text("SOPInstanceUID"),
                f.instance,
                f.trigger_ms,
                f.contrast,
                *f.grid.origin,
            ),
        ):
            kept.append(original)
            survey.leave_out([frame.name for frame in copies], "a second copy of another file")
    return kept


def _check_one_subject(views: Sequence[Source], headers: dict[str, Header]) -> None:
    used = [headers[name] for name in sorted({name for view in views for name in view.origins})]
    patients = group_by(
        used, lambda header: (header.text("PatientID"), header.text("PatientName").strip("^ "))
    )
    if len(patients) > 1:
        raise InputError(
            f"{_examples(patients)} belong to different patients. Put each patient's files in a folder of their own."
        )
    # An anonymiser may give every file a frame of reference of its own, which then says nothing.
    spaces = group_by(used, lambda header: header.text("FrameOfReferenceUID"))
    shared = [
        space
        for space in spaces
        if space[0].text("FrameOfReferenceUID") and (len(space) > 1 or space[0].per_frame()[1:])
    ]
    if len(shared) > 1:
        raise InputError(
            f"{_examples(shared)} do not have the same frame of reference, so their positions cannot be compared:"
            " the patient was moved, or they are of different examinations. Give the series of only one."
        )


def _examples(groups: Iterable[list[Header]]) -> str:
    return " and ".join([str(group[0].path) for group in groups][:2])
