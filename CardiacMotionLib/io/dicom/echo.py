"""DICOM files that are one loop: 2D echo, Philips' Cartesian 3D export, and old multi-frame MRI."""

import numpy as np

from ...model.grid import Grid
from ...model.timing import frame_times_ms
from ..limits import check_size
from ..source import Source
from .header import PHILIPS_SLICE_STEP, PHILIPS_SLICES, Attributes, Header
from .mri import grid_of, is_placed
from .pixels import pixel_fault, read_pixels, rescaled

_PHILIPS_CARTESIAN = "1.2.840.113543.6.6.1.3.10002"
_MM_PER_CM = 10.0
_CENTIMETRES, _TWO_DIMENSIONAL, _TISSUE = 3, 1, 1  # codes of PS3.3 C.8.5.5.1


def is_cartesian(header: Header) -> bool:
    return header.text("SOPClassUID") == _PHILIPS_CARTESIAN or bool(header.values(PHILIPS_SLICES))


def read_loop(header: Header) -> Source:
    slices = int(_private_number(header, PHILIPS_SLICES, "<u4")) if is_cartesian(header) else 1
    size, frames = (*header.size, slices), header.frame_count
    check_size(header.path, size, frames)
    spacing, doubt = _cartesian_spacing(header) if is_cartesian(header) else _plane_spacing(header)
    if not doubt and not all(0 < step < np.inf for step in spacing):
        doubt = "has no valid spacing"
    grid = Grid(size) if doubt else Grid(size, np.array(spacing))
    times, fault = _times(header), pixel_fault(header, frames * slices)
    if header.text("Modality") != "US" and is_placed(header):
        grid = grid_of(header, header)
    if header.text("Modality") not in ("US", "") and times is None:
        fault = f"{header.path} does not say whether its frames are slices or times. Export a file a frame."
    if frames == 1:
        fault = f"{header.path} has one frame only. Export the whole loop."

    def decode() -> np.ndarray:
        return rescaled(read_pixels(header, frames * slices), header).reshape(frames, *grid.shape)

    name = str(header.path)
    return Source(name, grid, frames, decode, times, no_spacing=doubt, fault=fault, origins=frozenset([name]))


def _private_number(header: Header, tag: int, dtype: str) -> float:
    """In a file with implicit value types, private values are bare bytes."""
    value = (*header.values(tag), None)[0]
    return float(np.frombuffer(value, dtype)[0]) if isinstance(value, bytes) else header.number(tag) or 0


def _cartesian_spacing(header: Header) -> tuple[list[float], str]:
    steps = [header.number("PhysicalDeltaX"), header.number("PhysicalDeltaY")]
    steps.append(_private_number(header, PHILIPS_SLICE_STEP, "<f8"))
    return [_MM_PER_CM * (step or 0) for step in steps], ""


def _plane_spacing(header: Header) -> tuple[list[float], str]:
    """The spacing, or why the file's cannot be trusted."""
    regions = [region for region in header.items("SequenceOfUltrasoundRegions") if _is_image(region)]
    regions = [region for region in regions if region.number("RegionDataType") == _TISSUE] or regions
    if not regions:
        between_rows_and_columns = [*header.per_frame, header][0].numbers("PixelSpacing")
        if len(between_rows_and_columns) == 2:
            return [*between_rows_and_columns[::-1], 1.0], ""
        return [], "does not state its pixel spacing"
    steps = np.abs([[region.number(f"PhysicalDelta{axis}") or 0 for axis in "XY"] for region in regions])
    ends = np.max(
        [[r.number(f"RegionLocationMax{end}") or 0 for end in ("X1", "Y1")] for r in regions], axis=0
    )
    if (ends > header.size).any():
        return [], (
            f"has a calibration region that reaches pixel {ends[0]:.0f}, {ends[1]:.0f} of an image of"
            f" {header.size[0]} × {header.size[1]}, so it was resized or cropped and its spacing is in doubt"
        )
    if not np.allclose(steps, steps[0], rtol=0.01):
        return [], "has several image regions that differ in spacing"
    return [*(_MM_PER_CM * steps[0]), 1.0], ""


def _is_image(region: Attributes) -> bool:
    units = [region.number(f"PhysicalUnits{axis}Direction") for axis in "XY"]
    return units == [_CENTIMETRES] * 2 and region.number("RegionSpatialFormat") in (_TWO_DIMENSIONAL, None)


def _times(header: Header) -> np.ndarray | None:
    """FrameTimeVector holds each frame's delay after the one before."""
    delays = header.numbers("FrameTimeVector")
    if len(delays) == header.frame_count and (times := frame_times_ms(np.cumsum(delays), "ms")) is not None:
        return times - times[0]
    return frame_times_ms(np.arange(header.frame_count) * (header.number("FrameTime") or 0), "ms")
