"""DICOM files that are one loop: 2D echo, Philips' Cartesian 3D export, and old multi-frame MRI."""

from dataclasses import replace

import numpy as np

from ...model.grid import Grid
from ...model.timing import frame_times_ms
from ..limits import check_size
from ..source import Source
from .header import PHILIPS_SLICE_STEP, PHILIPS_SLICES, Attributes
from .mri import grid_of, is_placed
from .pixels import pixel_fault, read_pixels, rescaled

_PHILIPS_CARTESIAN = "1.2.840.113543.6.6.1.3.10002"
_MM_PER_CM = 10.0
_CENTIMETRES, _TWO_DIMENSIONAL, _TISSUE = 3, 1, 1  # codes of PS3.3 C.8.5.5.1


def is_cartesian(header: Attributes) -> bool:
    return header.text("SOPClassUID") == _PHILIPS_CARTESIAN or bool(header.values(PHILIPS_SLICES))


def read_loop(header: Attributes) -> Source:
    name, frames, cartesian = str(header.path), header.frame_count, is_cartesian(header)
    slices = int(header.number(PHILIPS_SLICES)) if cartesian else 1
    size = (*header.size, slices)
    check_size(name, size, frames)
    steps_cm = [header.number(key) for key in ("PhysicalDeltaX", "PhysicalDeltaY", PHILIPS_SLICE_STEP)]
    spacing, doubt = (np.multiply(steps_cm, _MM_PER_CM), "") if cartesian else _plane_spacing(header)
    if not doubt and min(spacing) <= 0:
        doubt = "has no valid spacing"
    grid = Grid(size) if doubt else Grid(size, np.array(spacing))
    times, fault = loop_times(header), pixel_fault(header, frames * slices)
    if header.text("Modality") != "US" and is_placed(header):
        grid = grid_of(header)
    if header.text("Modality") not in ("US", "") and times is None:
        fault = f"{name} does not say whether its frames are slices or times. Export a file a frame."
    if frames == 1:
        fault = f"{name} has one frame only. Export the whole loop."

    def decode() -> np.ndarray:
        return rescaled(read_pixels(header, frames * slices), header).reshape(frames, *grid.shape)

    view = Source(name, grid, frames, decode, times, no_spacing=doubt, fault=fault, origins=frozenset([name]))
    return replace(view, may_lie_in_ras=cartesian)


def loop_times(header: Attributes) -> np.ndarray | None:
    """FrameTimeVector holds each frame's delay after the one before; CineRate is in frames a second."""
    delays = header.numbers("FrameTimeVector")
    if len(delays) == header.frame_count and (times := frame_times_ms(np.cumsum(delays), "ms")) is not None:
        return times - times[0]
    step = header.number("FrameTime") or 1000 / (header.number("CineRate") or np.inf)
    return frame_times_ms(np.arange(header.frame_count) * step, "ms")


def regions_of(header: Attributes) -> list[Attributes]:
    return [Attributes(header.path, item) for item in header.values("SequenceOfUltrasoundRegions")]


def _plane_spacing(header: Attributes) -> tuple[list[float], str]:
    """The spacing, or why the file's cannot be trusted."""
    regions = list(filter(_is_image, regions_of(header)))
    regions = [region for region in regions if region.number("RegionDataType") == _TISSUE] or regions
    if not regions:
        y_and_x = [*header.per_frame, header][0].numbers("PixelSpacing")
        return ([*y_and_x[::-1], 1.0], "") if len(y_and_x) == 2 else ([], "does not state its pixel spacing")
    steps = np.abs([[region.number(f"PhysicalDelta{axis}") for axis in "XY"] for region in regions])
    ends = np.max(
        [[region.number(f"RegionLocationMax{axis}1") for axis in "XY"] for region in regions], axis=0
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
    return units == [_CENTIMETRES] * 2 and region.numbers("RegionSpatialFormat") in ((_TWO_DIMENSIONAL,), ())
