"""What a bull's-eye shows: the wall seen from the apex, anterior at the top and the septum on the left."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..anatomy.segments import LEVELS, Sectors
from ..mechanics.measurements import Measurements
from ..mechanics.strain import Region
from .style import LIMITS_PCT, blend, colours, number, strain_definition

SIDES = {"Anterior": 90, "Septal": 180, "Inferior": 270, "Lateral": 0}
"""Degrees anticlockwise from the right."""

_INSERTION_DEG = 120  # where the anterior segments meet the septal ones
_RADII = (1.0, 0.74, 0.48, 0.2, 0.0)
_CAPLESS_RADII = (1.0, 0.72, 0.44, 0.0)
_RAMP = np.linspace(0, 1, 33)
_PALE_TO_PURPLE = ("#fcfbfd", "#b5b0d8", "#46237a")
_THICKEST_MM = 20.0  # the end of the colour scale
_PALE_TO_GREEN = ("#fdfbe0", "#86c67c", "#0b5a32")


class Wedge(NamedTuple):
    """A part of the unit disc. Places are complex numbers, and angles run anticlockwise from the right."""

    outer: float
    inner: float
    start_deg: float
    width_deg: float

    @property
    def centre(self) -> complex:
        if self.inner:
            return self._at((self.inner + self.outer) / 2, 0.5)
        return 0j if self.width_deg == 360 else self._at(2 / 3 * self.outer, 0.5)

    def contains(self, place: complex) -> bool:
        turn_deg = (math.degrees(cmath.phase(place)) - self.start_deg) % 360
        return self.inner <= abs(place) < self.outer and turn_deg < self.width_deg

    def path(self, radius: float) -> str:
        """Its outline in SVG, on a disc of that radius about the origin."""
        outer = self._arc(self.outer * radius, (0, 0.5, 1), sweep=0)
        inner = self._arc(self.inner * radius, (1, 0.5, 0), sweep=1)
        return f"M{outer}ZM{inner}Z" if self.width_deg == 360 else f"M{outer}L{inner}Z"

    def _at(self, radius: float, share: float) -> complex:
        return cmath.rect(radius, math.radians(self.start_deg + share * self.width_deg))

    def _arc(self, radius: float, shares: tuple[float, ...], sweep: int) -> str:
        """In two halves, since one arc of SVG cannot close a circle."""
        places = (self._at(radius, share) for share in shares)
        turn = f"A{radius:.2f} {radius:.2f} 0 0 {sweep} "
        return turn.join(f"{place.real:z.2f} {-place.imag:z.2f}" for place in places)


def segment_wedges(model: Sectors) -> dict[int, Wedge]:
    """By the segment's number."""
    radii = _RADII if model[-1].level == len(LEVELS) else _CAPLESS_RADII
    return {
        segment: Wedge(
            radii[each.level], radii[each.level + 1], _INSERTION_DEG + each.start_deg, each.width_deg
        )
        for segment, each in enumerate(model, 1)
    }


_LEVEL_WEDGES = {name: Wedge(_RADII[level], _RADII[level + 1], -90, 360) for level, name in enumerate(LEVELS)}


class Cell(NamedTuple):
    region: Region
    wedge: Wedge
    text: str
    fill: np.ndarray


@dataclass(frozen=True, eq=False)
class Disc:
    title: str
    subtitle: str
    named: bool
    """Whether the cells are the AHA's segments. Otherwise they are the levels."""
    cells: list[Cell]
    ramp: np.ndarray
    """[step, RGBA]: the colour scale."""
    ticks: list[str]
    """The values at the scale's start, middle and end."""


def strain_disc(measured: Measurements, component: str) -> Disc:
    """One component at end-systole, by segment or, where they have no names, by level."""
    wedges: Mapping[Any, Wedge] = segment_wedges(measured.model) if measured.named else _LEVEL_WEDGES
    end_systole = measured.phases.systole[-1]
    values = [measured.strain(component, region)[end_systole] for region in wedges]
    texts = [number(value, 0) for value in values]
    limit = LIMITS_PCT[component]
    frame = "" if measured.views else f" (frame {measured.phases.end_systole})"
    return Disc(
        f"{component.capitalize()} strain",
        f"{strain_definition(measured, component)}, end-systole{frame}",
        measured.named,
        list(map(Cell, wedges, wedges.values(), texts, colours(component, values))),
        colours(component, (2 * _RAMP - 1) * limit),
        [f"{number(value, 0)}%" for value in (-limit, 0, limit)],
    )


def thickness_disc(measured: Measurements) -> Disc:
    """Each named segment's thickness at end-diastole."""
    wedges = segment_wedges(measured.model)
    values = np.array([measured.thickness_at(segment)[0] for segment in wedges])
    fills = blend(_PALE_TO_PURPLE, values / _THICKEST_MM)
    cells = list(map(Cell, wedges, wedges.values(), map(number, values), fills))
    ticks = [f"{share * _THICKEST_MM:g} mm" for share in (0, 0.5, 1)]
    return Disc("Wall thickness", "At end-diastole", True, cells, blend(_PALE_TO_PURPLE, _RAMP), ticks)


def match_disc(measured: Measurements) -> Disc:
    """Each named segment's image match, grey where it is left out."""
    texts = [number(segment.match, 2) for segment in measured.segments]
    kept = np.array([segment.match if segment.reliable else np.nan for segment in measured.segments])
    wedges = segment_wedges(measured.model)
    cells = list(map(Cell, wedges, wedges.values(), texts, blend(_PALE_TO_GREEN, kept)))
    ramp = blend(_PALE_TO_GREEN, _RAMP)
    return Disc("Image match", "Correlation over systole", True, cells, ramp, ["0", "0.5", "1"])
