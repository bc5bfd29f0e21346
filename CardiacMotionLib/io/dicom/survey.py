"""What a set of DICOM files holds."""

from collections.abc import Sequence
from pathlib import Path

from pydicom.uid import UID

from ...model.errors import InputError
from ..files import folded, reading
from ..slices import Frame, group_by
from ..source import Survey
from ..stacks import group_frames
from . import echo, mri
from .header import Attributes, read_header
from .vendors import why_not_a_loop


def survey_dicom(paths: Sequence[Path], named: set[Path]) -> Survey:
    """A file in `named` was given by the user, so its faults are errors; other files may be strays."""
    survey, headers, loops, unreadable = Survey(), {}, [], 0
    frames: dict[Frame, Attributes] = {}
    for path in paths:
        try:
            with reading(path, "DICOM"):
                headers[str(path)] = header = read_header(path)
                if refusal := _refusal(header):
                    survey.leave_out([path], refusal)
                elif mri.holds_slices(header):
                    frames |= mri.read_frames(header)
                else:
                    loops.append(echo.read_loop(header))
        except InputError as error:
            if path in named:
                raise
            survey.leave_out([path], str(error).removeprefix(f"{path} "))
            unreadable += 1
    survey.extend(group_frames(_cine_frames(frames, survey), some_lost=bool(unreadable)))
    strays = [loop for loop in loops if survey.views and Path(loop.name) not in named]
    survey.leave_out([loop.name for loop in strays], "is a loop of another kind than the MRI beside it.")
    survey.views += [loop for loop in loops if loop not in strays]
    replaced = {each.name for each in survey.left_out if each.replaced}
    names = replaced.union(*(view.origins for view in survey.views))
    _check_one_subject([headers[name] for name in sorted(names)])
    if unreadable:
        note = f"Unreadable DICOM files were left out ({unreadable}); 'cardiacmotion info' lists them."
        survey.views = [view.noting(note) for view in survey.views]
    return survey


def _refusal(header: Attributes) -> str:
    """Why a sound file holds nothing to track, as the rest of a sentence about it; otherwise empty."""
    kind = UID(header.text("SOPClassUID") or header.dataset.file_meta.get("MediaStorageSOPClassUID", ""))
    has_pixels = "PixelData" in header.dataset
    if not has_pixels and ("Image" in kind.name or echo.is_cartesian(header) or not kind.is_valid):
        raise ValueError("it ends before its pixels")
    if echo.is_cartesian(header):
        return ""
    if header.text("Modality") == "US" and (has_pixels or "Raw Data" in kind.name or kind.is_private):
        return why_not_a_loop(header)
    if not has_pixels or header.text("Modality") == "SEG":
        return f"is not an image, but of the DICOM class {kind.name}."
    if header.frame_count > 1:
        return ""
    is_picture = header.number("SamplesPerPixel") == 3 or "SCREEN" in header.text("ImageType")
    if not is_picture and mri.holds_slices(header):
        return ""
    if is_picture or "Secondary" in kind.name:
        return "is a screenshot."
    return "has one frame only, and lacks its position, orientation or pixel spacing."


def _cine_frames(frames: dict[Frame, Attributes], survey: Survey) -> list[Frame]:
    """Magnitude only; without second copies of a file, and without series whose contrast changes in time."""

    def identity(frame: Frame) -> tuple:
        uid = frames[frame].text("SOPInstanceUID")  # alone it is not enough: anonymisers may blank it
        return (
            uid,
            frame.instance,
            frame.trigger_ms,
            frame.phase,
            frame.contrast,
            frame.acquired,
            *frame.grid.origin,
        )

    magnitude = {frame: None for frame in frames if mri.is_magnitude(frames[frame])}
    others = [frame.name for frame in frames if frame not in magnitude]
    survey.leave_out(others, "holds phase or velocity images; only magnitude is tracked.")
    kept = []
    for series in group_by(magnitude, lambda frame: frame.series):
        inverted = frames[series[0]].text("InversionRecovery") == "YES"
        if inverted or len({frames[frame].numbers("InversionTime") for frame in series}) > 1:
            survey.leave_out([frame.name for frame in series], "is not of a cine: the inversion time varies.")
            continue
        for same in group_by(series, identity):
            original, *copies = sorted(same, key=lambda frame: frame.fault)
            kept.append(original)
            survey.leave_out([frame.name for frame in copies], "is a copy of another file.", replaced=True)
    return kept


def _check_one_subject(used: list[Attributes]) -> None:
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


def _differing(headers: list[Attributes], keyword: str) -> str:
    """Two files that differ in an attribute, if any do. The values are identity, and stay out of messages."""
    # After "=" a name goes on in other scripts, which only some character sets can hold.
    examples = {folded(each.text(keyword).split("=")[0].strip("^ ")): each.path for each in reversed(headers)}
    paths = sorted(str(path) for value, path in examples.items() if value)
    return " and ".join(paths[:2]) if len(paths) > 1 else ""
