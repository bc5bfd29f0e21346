"""What a set of DICOM files holds."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydicom.uid import UID

from ...model.errors import InputError
from ..files import reading
from ..slices import Frame, group_by
from ..source import Survey
from ..stacks import group_frames
from . import echo, mri
from .header import Header, read_header
from .vendors import why_not_a_loop

_Headers = dict[str, Header]


def survey_dicom(paths: Sequence[Path], named: set[Path]) -> Survey:
    """A file in `named` was given by the user, so its faults are errors; other files may be strays."""
    survey, headers, frames, loops, damaged = Survey(), {}, [], [], 0
    with warnings.catch_warnings(action="ignore"):  # pydicom quotes invalid values, which may be identity
        for path in paths:
            try:
                with reading(path, "DICOM"):
                    headers[str(path)] = header = read_header(path)
                    if refusal := _refusal(header):
                        survey.leave_out([path], refusal)
                    elif mri.holds_slices(header):
                        frames += mri.magnitude_frames(header, survey)
                    else:
                        loops.append(echo.read_loop(header))
            except InputError as error:
                if path in named:
                    raise
                survey.leave_out([path], str(error).removeprefix(f"{path} "))
                damaged += 1
        survey.extend(group_frames(_cine_frames(frames, headers, survey)))
        strays = [loop for loop in loops if survey.views and Path(loop.name) not in named]
        survey.leave_out([loop.name for loop in strays], "is a loop of another kind than the MRI beside it.")
        survey.views += [loop for loop in loops if loop not in strays]
        replaced = {each.name for each in survey.left_out if each.replaced}
        names = replaced.union(*(view.origins for view in survey.views))
        _check_one_subject([headers[name] for name in sorted(names)])
    if damaged:
        note = f"Damaged DICOM files were left out ({damaged}); 'cardiacmotion info' lists them."
        survey.views = [replace(view, notes=(*view.notes, note)) for view in survey.views]
    return survey


def _refusal(header: Header) -> str:
    """Why a sound file holds nothing to track, as the rest of a sentence about it; otherwise empty."""
    kind = UID(header.text("SOPClassUID") or header.dataset.file_meta.get("MediaStorageSOPClassUID", ""))
    has_pixels = header.pixel_element is not None
    if not has_pixels and ("Image" in kind.name or header.size[0] or not kind.is_valid):
        raise ValueError("it ends before its pixels")
    if echo.is_cartesian(header):
        return ""
    if header.text("Modality") == "US" and (has_pixels or "Raw Data" in kind.name or kind.is_private):
        return why_not_a_loop(header)
    if not has_pixels or header.text("Modality") == "SEG":
        return f"is not an image, but of the DICOM class {kind.name}."
    is_picture = header.number("SamplesPerPixel") == 3 or "SCREEN" in header.text("ImageType")
    if header.frame_count == 1 and (
        is_picture or ("Secondary" in kind.name and not mri.holds_slices(header))
    ):
        return "is a screenshot."
    if header.frame_count == 1 and not mri.holds_slices(header):
        return "has one frame only, and lacks its position, orientation or pixel spacing."
    return ""


def _cine_frames(frames: list[Frame], headers: _Headers, survey: Survey) -> list[Frame]:
    """Without second copies of a file, and without series whose contrast changes from frame to frame."""

    def identity(frame: Frame) -> tuple:
        uid = headers[frame.name].text("SOPInstanceUID")  # alone it is not enough: anonymisers may blank it
        return uid, frame.instance, frame.trigger_ms, frame.contrast, frame.acquired, *frame.grid.origin

    kept = []
    for series in group_by(frames, lambda frame: frame.series):
        if len({headers[frame.name].number("InversionTime") for frame in series}) > 1:
            survey.leave_out([frame.name for frame in series], "is not of a cine: the inversion time varies.")
            continue
        for same in group_by(series, identity):
            original, *copies = sorted(same, key=lambda frame: frame.fault)
            kept.append(original)
            survey.leave_out([frame.name for frame in copies], "is a copy of another file.", replaced=True)
    return kept


def _check_one_subject(used: list[Header]) -> None:
    for keyword in ("PatientID", "PatientName"):
        if differing := _differing(used, keyword):
            raise InputError(
                f"{differing} belong to different patients. Give each patient a folder of their own."
            )
    # An anonymiser may give every file a frame of reference of its own, which then says nothing.
    in_one_space = [
        series[0]
        for series in group_by(used, lambda header: header.text("SeriesInstanceUID"))
        if not _differing(series, "FrameOfReferenceUID") and sum(each.frame_count for each in series) > 1
    ]
    if differing := _differing(list(filter(mri.holds_slices, in_one_space)), "FrameOfReferenceUID"):
        raise InputError(
            f"{differing} do not have the same frame of reference, so their positions cannot be compared: the"
            " patient was moved, or they are of different examinations. Give the series of only one."
        )


def _differing(headers: list[Header], keyword: str) -> str:
    """Two files that differ in an attribute, if any do. The values are identity, and stay out of messages."""
    examples = {header.text(keyword).strip("^ ").casefold(): header.path for header in reversed(headers)}
    paths = sorted(str(path) for value, path in examples.items() if value)
    return " and ".join(paths[:2]) if len(paths) > 1 else ""
