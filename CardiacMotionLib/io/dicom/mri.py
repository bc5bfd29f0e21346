"""DICOM images that have a place in the patient, as frames to be grouped."""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial

import numpy as np

from ...model.grid import Grid
from ..limits import check_size
from ..slices import Frame
from ..source import Survey
from .header import GE_IMAGE_COMPONENT, Attributes, Header
from .pixels import pixel_fault, read_pixels, rescaled

_GEOMETRY = {"PixelSpacing": 2, "ImagePositionPatient": 3, "ImageOrientationPatient": 6}
_NOT_MAGNITUDE = {
    "P",
    "PHASE",
    "PHASE MAP",
    "P_FFE",
    "P_PCA",
    "R",
    "I",
    "VELOCITY",
    "VELOCITY MAP",
    "REAL",
    "IMAGINARY",
}


def holds_slices(header: Header) -> bool:
    """Whether each of its frames says where it lies."""
    if header.text("Modality") == "US" or (header.frame_count > 1 and not header.per_frame):
        return False
    return is_placed([*header.per_frame, header][0])


def is_placed(attributes: Attributes) -> bool:
    return all(len(attributes.numbers(keyword)) == count for keyword, count in _GEOMETRY.items())


def magnitude_frames(header: Header, survey: Survey) -> list[Frame]:
    check_size(header.path, (*header.size, header.frame_count), 1)
    described = header.per_frame or [header]
    if len(described) != header.frame_count:
        raise ValueError(f"it describes {len(described)} of its {header.frame_count} frames")
    decode, fault = cache(partial(read_pixels, header, len(described))), pixel_fault(header, len(described))
    frames = [
        _frame(header, attributes, decode, index, fault)
        for index, attributes in enumerate(described)
        if _is_magnitude(attributes)
    ]
    if len(frames) < len(described):
        survey.leave_out([header.path], "holds phase or velocity images; only magnitude is tracked.")
    return frames


def grid_of(header: Header, attributes: Attributes) -> Grid:
    thickness = abs(attributes.number("SliceThickness") or attributes.number("SpacingBetweenSlices") or 1)
    spacing, position, orientation = map(attributes.numbers, _GEOMETRY)
    return _grid(header.size, spacing, position, orientation, thickness)


def _frame(
    header: Header, attributes: Attributes, decode: Callable[[], np.ndarray], index: int, fault: str
) -> Frame:
    number, text = attributes.number, attributes.text
    series_number = number("SeriesNumber") or 0
    rate = number("HeartRate")
    stated_cycle = number("RRIntervalTimeNominal", "NominalInterval", "CardiacRRIntervalSpecified")
    instance = number("InstanceNumber") or 0
    return Frame(
        grid_of(header, attributes),
        lambda: rescaled(decode()[index], attributes),
        trigger_ms=number("NominalCardiacTriggerDelayTime", "TriggerTime"),
        instance=index + instance,
        phase=number("TemporalPositionIndex", "TemporalPositionIdentifier") or 0,
        name=str(header.path),
        series=(text("SeriesInstanceUID"), series_number),
        series_name=str(header.path)
        if header.per_frame
        else f"{header.path.parent} (series {series_number:.0f})",
        contrast=(
            _image_type(attributes)[2:3],
            re.sub(r"_?\d+$", "", text("SequenceName")),  # without the number of k-space segments
            *map(text, ["Modality", "ScanningSequence", "EchoNumbers"]),
            text("Tagging").replace("NONE", ""),
            "TAG" in text("ScanOptions") + text("ImageType"),
        ),
        protocol=(
            *map(text, ["SeriesDescription", "ProtocolName", "SequenceVariant", "ScanOptions", "ImageType"]),
            number("EffectiveEchoTime", "EchoTime"),
            number("FlipAngle"),
        ),
        acquired=(_acquisition_time(attributes), series_number, number("AcquisitionNumber") or 0),
        cycle_ms=stated_cycle or (60_000 / rate if rate else None),
        fault=fault,
        stated_phases=int(number("CardiacNumberOfImages") or 0),
    )


def _is_magnitude(attributes: Attributes) -> bool:
    kinds = [*_image_type(attributes)[2:], attributes.text("ComplexImageComponent")]
    is_ge = attributes.text("Manufacturer").startswith("GE")
    return _NOT_MAGNITUDE.isdisjoint(kinds) and not (is_ge and attributes.number(GE_IMAGE_COMPONENT))


def _image_type(attributes: Attributes) -> tuple[str, ...]:
    return tuple(map(str, attributes.values("FrameType") or attributes.values("ImageType")))


@lru_cache(1024)
def _grid(
    size: tuple[int, int],
    spacing: tuple[float, ...],
    position: tuple[float, ...],
    orientation: tuple[float, ...],
    thickness: float,
) -> Grid:
    """PixelSpacing is between rows, then between columns: y before x."""
    axes = np.reshape(orientation, (2, 3))
    if min(spacing) <= 0 or not np.allclose(axes @ axes.T, np.eye(2), atol=0.01):
        raise ValueError("its pixel spacing or orientation is not valid")
    direction = np.column_stack([*axes, np.cross(*axes)])
    steps = np.array([spacing[1], spacing[0], thickness])
    return Grid((*size, 1), steps, np.array(position), direction / np.linalg.norm(direction, axis=0))


def _acquisition_time(attributes: Attributes) -> float:
    """A number that rises with the date and the time of day, or 0."""
    text = attributes.text
    stamp = text("FrameAcquisitionDateTime") or text("AcquisitionDateTime")
    date, time = (stamp[:8], stamp[8:]) if stamp else (text("AcquisitionDate"), text("AcquisitionTime"))
    found = re.match(r"\d{6}(\.\d+)?", (time or text("SeriesTime")).replace(":", ""))
    return float(date * bool(re.fullmatch(r"\d{8}", date, re.ASCII)) + found[0]) if found else 0.0
