"""One frame of a view, read along short lines that cross the wall."""

from dataclasses import dataclass

import numpy as np

from ..anatomy.axis import length
from ..model.cine import Cine
from ..model.grid import TIE, Grid
from ..model.sampling import Resampler, interpolate
from ..tracking.acquisition import resolved_axes
from ..tracking.speckle.pyramid import imaged_part
from ..tracking.tags import tag_amplitude
from .cup import on_net
from .surfaces import Surfaces

# Lengths are for an adult, and shrink with a smaller heart.
STEP_MM = 0.75
OFFSETS_MM = STEP_MM * np.arange(-32, 33)
"""Of a profile's samples, outward from the middle of the wall."""
_ROOM_MM = 35.0  # about the first guess of the wall
_BLUR_MM = {"cine": 0.5, "echo": 1.0, "tagged": 0.5}
# The edge shows this far inside the endocardium: blur spreads a bright wall, and in cine trabeculae line it.
_SPREAD_MM = {"cine": 0.4, "echo": 1.0, "tagged": 1.5}
_APART_MM = {2: 3.0, 3: 5.0}  # between profiles, in slices and in a volume
_FACING = 0.33  # of the wall's normal within a slice; where it leans more, the slice smears it
_WASH_OUT_MS = 50.0  # until then the blood is tagged like the wall
_USUAL_FRAME_MS = 50.0


@dataclass(frozen=True, eq=False)
class Profiles:
    """Arrays are [profile, sample], from the cavity outward."""

    values: np.ndarray
    """NaN where the image shows nothing."""
    along: np.ndarray
    around: np.ndarray
    past_inner: np.ndarray
    """How far each sample lies outside the endocardium, along its ray of the cup, in an adult's mm."""
    past_outer: np.ndarray
    slices: np.ndarray
    """[profile]: the thick slice that each lies in; 0 in a volume."""
    axes: int
    """2 in slices, and 3 in a volume."""


class Frame:
    """The part of a view's frame about the ventricle, smoothed. Of tags, it holds their amplitude."""

    def __init__(self, view: Cine, frame: int, kind: str, wall: np.ndarray, scale: float) -> None:
        """`wall` [n, 3] is roughly where the ventricle lies, and `scale` its size beside an adult's."""
        self.kind, self.scale = kind, scale
        self.axes = resolved_axes(view.grid)
        self.spread_mm = _SPREAD_MM[kind]
        part = view.cropped(view.grid.box_around(wall, scale * _ROOM_MM))
        row = _washed_out(view, frame) if kind == "tagged" else frame
        image = part.voxels[row].astype(np.float32)
        shown = np.isfinite(image)
        image[~shown] = 0
        if kind == "echo" and shown.any():
            shown &= imaged_part(part.voxels, np.arange(view.frame_count))[0]
        if kind == "tagged":
            image = tag_amplitude(image[None], part.grid)[0]
        resolved = scale * (np.arange(3) < self.axes)
        blur = Resampler(part.grid, _BLUR_MM[kind] * resolved, _BLUR_MM[kind] * resolved)
        share = blur(shown)
        self._grid = blur.grid
        self._image = np.where(share > 0.5, blur(image * shown) / np.maximum(share, 0.5), np.float32("nan"))

    def across(self, surfaces: Surfaces) -> Profiles:
        """Evenly spread over the part of that wall which the view shows."""
        middle = (surfaces.inner + surfaces.outer) / 2
        points, normals = surfaces.cup.surface(middle), surfaces.cup.normals(middle)
        if self.axes == 3:
            starts, outward = points[surfaces.in_wall], normals[surfaces.in_wall]
        else:
            starts, outward = _in_slices(points, normals, surfaces.in_wall, self._grid)
        cells = np.floor(starts / (self.scale * _APART_MM[self.axes])).astype(int)
        chosen = np.unique(cells @ (1, 10**4, 10**8), return_index=True)[1]
        chosen = chosen[self._grid.contains(starts[chosen])]
        samples = starts[chosen, None] + self.scale * OFFSETS_MM[:, None] * outward[chosen, None]
        along, around, radii = surfaces.cup.locate(samples)
        past_inner, past_outer = (
            (radii - on_net(each, along, around)) / self.scale for each in (surfaces.inner, surfaces.outer)
        )
        values = self._read(samples)
        # A line that has passed the axis nears the opposite wall.
        is_opposite = np.arange(len(OFFSETS_MM)) < past_inner.argmin(axis=1)[:, None]
        values[is_opposite] = np.nan
        past_inner[is_opposite] = past_outer[is_opposite] = 2 * OFFSETS_MM[0]
        slices = np.rint(self._grid.lps_to_index(starts[chosen])[:, 2]).astype(int) * (self.axes == 2)
        return Profiles(values, along, around, past_inner, past_outer, slices, self.axes)

    def _read(self, points: np.ndarray) -> np.ndarray:
        index = np.ascontiguousarray(np.moveaxis(self._grid.lps_to_index(points), -1, 0), np.float32)
        if self.axes == 3:
            values = interpolate(self._image, index)[0]
        else:
            values = interpolate(self._image, index[:2], slices=np.rint(index[2]).astype(int))[0]
        return np.where(self._grid.contains(points), values, np.nan)


def same_phase(frame: int, first: Cine, view: Cine) -> int:
    """The frame of `view` that goes with one of the `first` view, which may have another number of them."""
    return min(round(frame * view.frame_count / first.frame_count), view.frame_count - 1)


def _washed_out(view: Cine, frame: int) -> int:
    """`frame`, or if its blood is still tagged, the first whose blood is not. The wall has hardly moved."""
    times_ms = _USUAL_FRAME_MS * np.arange(view.frame_count) if view.times_ms is None else view.times_ms
    washed = int(np.searchsorted(times_ms, times_ms[0] + _WASH_OUT_MS))
    return min(max(frame, washed), view.frame_count - 1)


def _in_slices(
    points: np.ndarray, normals: np.ndarray, kept: np.ndarray, grid: Grid
) -> tuple[np.ndarray, np.ndarray]:
    """Where the lines of a net [row, column] cross the slices, and its normals laid into them."""
    nodes = np.concatenate([points, normals, grid.lps_to_index(points)[..., 2:]], axis=-1)
    first = np.concatenate([nodes[:-1][kept[1:]], nodes[:, :-1][kept[:, 1:]]])
    second = np.concatenate([nodes[1:][kept[1:]], nodes[:, 1:][kept[:, 1:]]])
    low, high = np.sort([first[:, -1], second[:, -1]], axis=0) + TIE
    slices = np.minimum(np.floor(high), grid.size[2] - 1)
    crosses = (low < slices) & (slices >= 0)
    first, second, slices = first[crosses], second[crosses], slices[crosses]
    share = (slices - first[:, -1]) / (second[:, -1] - first[:, -1])
    found = first + share[:, None] * (second - first)
    outward = found[:, 3:6] - np.outer(found[:, 3:6] @ grid.normal, grid.normal)
    facing = length(outward) > _FACING
    return found[facing, :3], outward[facing] / length(outward[facing])[:, None]
