"""DICOM images that have a place in the patient, as frames to be grouped."""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial

import numpy as np

from ...model.grid import Grid
from ..limits import check_size
from ..slices import Frame
from .header import GE_IMAGE_COMPONENT, Attributes
from .pixels import pixel_fault, read_pixels, rescaled

_GEOMETRY = {"PixelSpacing": 2, "ImagePositionPatient": 3, "ImageOrientationPatient": 6}
_NOT_MAGNITUDE = re.compile(r"P|P_FFE|P_PCA|(PHASE|VELOCITY)( MAP)?|R|REAL|I|IMAGINARY")


def holds_slices(header: Attributes) -> bool:
    """Whether each of its frames says where it lies."""
    if header.text("Modality") == "US" or (header.frame_count > 1 and not header.per_frame):
        return False
    return is_placed([*header.per_frame, header][0])


def is_placed(attributes: Attributes) -> bool:
    return all(len(attributes.numbers(keyword)) == count for keyword, count in _GEOMETRY.items())


def read_frames(header: Attributes) -> dict[Frame, Attributes]:
    check_size(header.path, (*header.size, header.frame_count), 1)
    described = header.per_frame or [header]
    if len(described) != header.frame_count:
        raise ValueError(f"it describes {len(described)} of its {header.frame_count} frames")
    decode, fault = cache(partial(read_pixels, header, len(described))), pixel_fault(header, len(described))
    return {_frame(each, decode, index, fault): each for index, each in enumerate(described)}


def grid_of(attributes: Attributes) -> Grid:
    thickness = abs(attributes.number("SliceThickness") or attributes.number("SpacingBetweenSlices") or 1)
    return _grid(attributes.size, thickness, *map(attributes.numbers, _GEOMETRY))


def is_magnitude(attributes: Attributes) -> bool:
    kinds = [*map(str, attributes.values("ImageType")[2:]), attributes.text("ComplexImageComponent")]
    is_ge_component = attributes.text("Manufacturer").startswith("GE") and attributes.number(
        GE_IMAGE_COMPONENT
    )
    return not is_ge_component and not any(map(_NOT_MAGNITUDE.fullmatch, kinds))


def _frame(attributes: Attributes, decode: Callable[[], np.ndarray], index: int, fault: str) -> Frame:
    number, text, path = attributes.number, attributes.text, attributes.path
    series_number, rate = number("SeriesNumber"), number("HeartRate")
    stated_cycle = number("NominalInterval") or number("CardiacRRIntervalSpecified")
    return Frame(
        grid_of(attributes),
        lambda: rescaled(decode()[index], attributes),
        trigger_ms=(*attributes.numbers("TriggerTime"), None)[0],
        instance=index + number("InstanceNumber"),
        phase=(number("NominalPercentageOfCardiacPhase"), number("TemporalPositionIdentifier")),
        name=str(path),
        series=(text("SeriesInstanceUID"), series_number),
        series_name=str(path)
        if attributes.frame_count > 1
        else f"{path.parent} (series {series_number:.0f})",
        contrast=(
            attributes.values("ImageType")[2:3],
            re.sub(r"_?\d+$", "", text("SequenceName")),  # without the number of k-space segments
            *map(text, ["Modality", "ScanningSequence", "EchoNumbers"]),
            text("Tagging").replace("NONE", ""),
            "TAG" in text("ScanOptions") + text("ImageType"),
        ),
        protocol=(
            *map(text, ["SeriesDescription", "ProtocolName", "SequenceVariant", "ScanOptions", "ImageType"]),
            *map(number, ["EchoTime", "FlipAngle"]),
        ),
        acquired=(_acquisition_time(attributes), series_number, number("AcquisitionNumber")),
        cycle_ms=stated_cycle or (60_000 / rate if rate else None),
        fault=fault,
        stated_phases=int(number("CardiacNumberOfImages")),
    )


@lru_cache(1024)
def _grid(
    size: tuple[int, int], thickness: float, spacing: tuple, position: tuple, orientation: tuple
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
    text, stamp = attributes.text, attributes.text("AcquisitionDateTime")
    date, time = (stamp[:8], stamp[8:]) if stamp else (text("AcquisitionDate"), text("AcquisitionTime"))
    found = re.match(r"\d{6}(\.\d+)?", (time or text("SeriesTime")).replace(":", ""))
    day = date if re.fullmatch(r"\d{8}", date, re.ASCII) else ""
    return float(day + found[0]) if found else 0.0
