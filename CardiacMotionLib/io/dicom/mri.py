"""DICOM images that have a place in the patient, as frames to be grouped."""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial

import numpy as np

from ...model.grid import Grid
from ..limits import check_size
from ..slices import Frame
from .header import GE_IMAGE_COMPONENT, Attributes, Header
from .pixels import read_pixels, rescaled

_GEOMETRY = {"PixelSpacing": 2, "ImagePositionPatient": 3, "ImageOrientationPatient": 6}
_NOT_MAGNITUDE = {"P", "PHASE", "PHASE MAP", "VELOCITY", "VELOCITY MAP", "REAL", "IMAGINARY"}


def is_placed(attributes: Attributes) -> bool:
    return all(len(attributes.numbers(keyword)) == count for keyword, count in _GEOMETRY.items())


def is_magnitude(attributes: Attributes) -> bool:
    kinds = [*_image_type(attributes)[2:], attributes.text("ComplexImageComponent")]
    is_ge = attributes.text("Manufacturer").startswith("GE")
    return _NOT_MAGNITUDE.isdisjoint(kinds) and not (is_ge and attributes.number(GE_IMAGE_COMPONENT))


def frames_of(header: Header, each_frame: list[Attributes]) -> list[Frame]:
    check_size(header.path, (*header.size, len(each_frame)), 1)
    if len(each_frame) != header.frame_count:
        raise ValueError(f"it describes {len(each_frame)} of its {header.frame_count} frames")
    decode = cache(partial(read_pixels, header, len(each_frame)))
    return [_frame(header, attributes, decode, index) for index, attributes in enumerate(each_frame)]


def grid_of(header: Header, attributes: Attributes) -> Grid:
    thickness = abs(attributes.number("SliceThickness") or attributes.number("SpacingBetweenSlices") or 1)
    spacing, position, orientation = map(attributes.numbers, _GEOMETRY)
    return _grid(header.size, spacing, position, orientation, thickness)


def _frame(header: Header, attributes: Attributes, decode: Callable[[], np.ndarray], index: int) -> Frame:
    number, text = attributes.number, attributes.text
    series_number = number("SeriesNumber") or 0
    rate = number("HeartRate")
    stated_cycle = number("RRIntervalTimeNominal", "NominalInterval", "CardiacRRIntervalSpecified")
    instance = number("InstanceNumber") or number("TemporalPositionIdentifier") or 0
    return Frame(
        grid_of(header, attributes),
        lambda: rescaled(decode()[index], attributes),
        trigger_ms=number("NominalCardiacTriggerDelayTime", "TriggerTime"),
        instance=instance if attributes is header else number("TemporalPositionIndex") or index + instance,
        name=str(header.path),
        series=(text("SeriesInstanceUID"), series_number),
        series_name=f"{header.path.parent} (series {series_number:.0f})",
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
        stated_phases=int(number("CardiacNumberOfImages") or 0),
    )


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
