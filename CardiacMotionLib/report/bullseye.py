"""The bull's-eye as a Matplotlib figure, from which Slicer makes its picture."""

from typing import TYPE_CHECKING

import numpy as np

from ..anatomy.segments import SECTORS, Sectors
from ..mechanics.measurements import Measurements
from .discs import SIDES, Disc, segment_wedges, strain_disc
from .style import ink_on

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIZE_IN = (3.2, 3.6)
_REACH = 1.17  # of the axes, in radii: room for the sides' names
_DISC_BOX = (0, 0.1, 1, 0.82)  # left, bottom, width and height, as shares of the figure


def bullseye(measured: Measurements, component: str) -> "Figure":
    """One component at end-systole, by segment or, where they have no names, by level."""
    from matplotlib.figure import Figure

    disc = strain_disc(measured, component)
    figure = Figure(figsize=_SIZE_IN)
    figure.text(0.5, 1.0, f"{disc.title}\n{disc.subtitle}", ha="center", va="top", size=8)
    _draw_wedges(figure, disc)
    _draw_scale(figure, disc)
    return figure


def segment_at(across: float, down: float, model: Sectors = SECTORS) -> int | None:
    """The number of the segment at a place on the bull's-eye; None beside the disc.

    The place is in shares of the picture's width and height, from its top left corner.
    """
    left, bottom, width, height = _DISC_BOX
    offset_in = np.multiply((across - left - width / 2, 1 - down - bottom - height / 2), _SIZE_IN)
    radius_in = np.multiply((width, height), _SIZE_IN).min() / (2 * _REACH)
    place = complex(*offset_in) / radius_in
    return next((number for number, wedge in segment_wedges(model).items() if wedge.contains(place)), None)


def _draw_wedges(figure: "Figure", disc: Disc) -> None:
    from matplotlib.patches import Wedge

    axes = figure.add_axes(_DISC_BOX, xlim=(-_REACH, _REACH), ylim=(-_REACH, _REACH), aspect=1)
    axes.set_axis_off()
    for _, wedge, text, fill in disc.cells:
        width = wedge.outer - wedge.inner if wedge.inner else None
        angles = (wedge.start_deg, wedge.start_deg + wedge.width_deg)
        axes.add_artist(Wedge((0, 0), wedge.outer, *angles, width=width, fc=fill, ec="white", lw=1.5))
        centre = wedge.centre
        axes.text(centre.real, centre.imag, text, ha="center", va="center", color=ink_on(fill), size=9)
    for side, degrees in SIDES.items() if disc.named else ():
        place = 1.08 * np.exp(1j * np.radians(degrees))
        turn = (degrees + 90) % 180
        axes.text(
            place.real, place.imag, side, ha="center", va="center", rotation=turn, size=8.5, color="0.4"
        )


def _draw_scale(figure: "Figure", disc: Disc) -> None:
    axes = figure.add_axes((0.25, 0.065, 0.5, 0.025))
    axes.imshow(disc.ramp[None], aspect="auto", extent=(0, 1, 0, 1))
    axes.set_axis_off()
    for place, text in zip((0, 0.5, 1), disc.ticks, strict=True):
        axes.text(place, -0.5, text, ha="center", va="top", size=8, color="0.4")
