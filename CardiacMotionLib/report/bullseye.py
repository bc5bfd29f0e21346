"""The bull's-eye: the wall seen from the apex, anterior at the top and the septum on the left."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..anatomy.segments import LEVELS, SECTORS, Sector
from ..mechanics.measurements import Measurements
from .style import GREY, INK, LAYER_NAMES, LIMITS_PCT, MEASURE_NAMES, colours, number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_INSERTION_DEG = 120  # anticlockwise from the right: where the anterior segments meet the septal ones
_RADII = (1.0, 0.74, 0.48, 0.2, 0.0)
_RINGS = tuple(Sector(name, level, -30 - 180, 360) for level, name in enumerate(LEVELS))
_SIZE_IN = (3.2, 3.6)
_REACH = 1.17  # of the axes, in radii: room for the sides' names
_TITLED_BOX = (0, 0.1, 1, 0.82)  # the disc's left, bottom, width and height, as shares of the figure
_SIDES = {"Anterior": 90, "Septal": 180, "Inferior": 270, "Lateral": 0}


def bullseye(measured: Measurements, component: str, *, titled: bool = True) -> "Figure":
    """One component at end-systole, by segment or, where they have no names, by level."""
    regions: Sequence[int | str] = range(1, len(SECTORS) + 1) if measured.named else LEVELS
    values = np.array([measured.peaks(component, region).end_systolic_pct for region in regions])
    limit = LIMITS_PCT[component]
    figure = _disc(SECTORS if measured.named else _RINGS, values, colours(component, values), 0)
    _scale(figure, colours(component, np.linspace(-limit, limit, 128)), -limit, limit, "%")
    if titled:
        options = measured.options
        layer = "whole wall" if component == "radial" else LAYER_NAMES[options.layer]
        details = (
            f"{MEASURE_NAMES[options.measure]}, {layer}, end-systole (frame {measured.phases.end_systole})"
        )
        figure.text(0.5, 1.0, f"{component.capitalize()} strain\n{details}", ha="center", va="top", size=8)
        figure.axes[0].set_position(_TITLED_BOX)
    return figure


def segment_at(across: float, down: float) -> int | None:
    """The number of the segment at a place on a titled bull's-eye; None beside the disc.

    The place is in shares of the picture's width and height, from its top left corner.
    """
    left, bottom, width, height = _TITLED_BOX
    offset_in = np.multiply((across - left - width / 2, 1 - down - bottom - height / 2), _SIZE_IN)
    radius_in = np.multiply((width, height), _SIZE_IN).min() / (2 * _REACH)
    place = complex(*offset_in) / radius_in
    degrees = np.angle(place, deg=True) - _INSERTION_DEG
    for segment, sector in enumerate(SECTORS, 1):
        outer, inner = _RADII[sector.level : sector.level + 2]
        if inner <= abs(place) < outer and (degrees - sector.start_deg) % 360 < sector.width_deg:
            return segment
    return None


def quality_bullseye(measured: Measurements) -> "Figure":
    """Each named segment's image match, grey where it is left out."""
    from matplotlib import colormaps

    scale = colormaps["YlGn"].with_extremes(bad=GREY)
    values = np.array([segment.match for segment in measured.segments])
    kept = np.where([segment.reliable for segment in measured.segments], values, np.nan)
    figure = _disc(SECTORS, values, scale(kept), 2)
    _scale(figure, scale(np.linspace(0, 1, 128)), 0, 1, "")
    return figure


def _disc(sectors: Sequence[Sector], values: np.ndarray, fills: np.ndarray, decimals: int) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.patches import Wedge

    figure = Figure(figsize=_SIZE_IN)
    axes = figure.add_axes((0, 0.11, 1, 0.89), xlim=(-_REACH, _REACH), ylim=(-_REACH, _REACH), aspect=1)
    axes.set_axis_off()
    for sector, value, fill in zip(sectors, values, fills, strict=True):
        outer, inner = _RADII[sector.level : sector.level + 2]
        start = _INSERTION_DEG + sector.start_deg
        end = start + sector.width_deg
        width = outer - inner if inner else None
        axes.add_artist(Wedge((0, 0), outer, start, end, width=width, fc=fill, ec="white", lw=1.5))
        centre = (inner + outer) / 2 * bool(inner) * np.exp(1j * np.radians((start + end) / 2))
        ink = "white" if fill[:3] @ (0.3, 0.59, 0.11) < 0.55 else INK
        axes.text(
            centre.real, centre.imag, number(value, decimals), ha="center", va="center", color=ink, size=9
        )
    for side, degrees in _SIDES.items() if sectors is SECTORS else ():
        place = 1.08 * np.exp(1j * np.radians(degrees))
        turn = (degrees + 90) % 180
        axes.text(
            place.real, place.imag, side, ha="center", va="center", rotation=turn, size=8.5, color="0.4"
        )
    return figure


def _scale(figure: "Figure", ramp: np.ndarray, low: float, high: float, unit: str) -> None:
    axes = figure.add_axes((0.25, 0.065, 0.5, 0.025))
    axes.imshow(ramp[None], aspect="auto", extent=(0, 1, 0, 1))
    axes.set_axis_off()
    for place, value in ((0, low), (0.5, (low + high) / 2), (1, high)):
        axes.text(
            place, -0.5, f"{value:g}{unit}".replace("-", "−"), ha="center", va="top", size=8, color="0.4"
        )
