"""The 17 segments of the American Heart Association, and the 18 of apical views."""

from typing import NamedTuple

import numpy as np

from ..model.view import APICAL_WALLS

LEVELS = ("basal", "mid", "apical")


class Sector(NamedTuple):
    """`level` counts from the base, and 3 is the cap. Degrees run from the anterior RV insertion."""

    name: str
    level: int
    start_deg: int
    width_deg: int


_SIX = ("anterior", "anteroseptal", "inferoseptal", "inferior", "inferolateral", "anterolateral")
_FOUR = ("anterior", "septal", "inferior", "lateral")

Sectors = tuple[Sector, ...]

APICAL_SECTORS = tuple(
    Sector(f"{name} {wall}", level, 60 * (place - 1), 60)
    for level, name in enumerate(LEVELS)
    for place, wall in enumerate(_SIX)
)
"""The 18 segments: six walls at each level, and no cap."""

SECTORS = (
    *APICAL_SECTORS[:12],
    *(Sector(f"apical {wall}", 2, 15 + 90 * (place - 1), 90) for place, wall in enumerate(_FOUR)),
    Sector("apex", 3, 0, 360),
)
"""Segment n is SECTORS[n - 1]."""

SECTOR_LEVELS = np.array([sector.level for sector in SECTORS])


def sectors_of(view: str | None) -> Sectors:
    """The segment model of a view; None is a whole ventricle, or a plane without a name."""
    return APICAL_SECTORS if view in APICAL_WALLS else SECTORS


def segments_in(view: str | None) -> list[int]:
    """The numbers of an apical view's six segments; none for any other."""
    walls = APICAL_WALLS.get(view or "", ())
    return [number for number, sector in enumerate(APICAL_SECTORS, 1) if sector.name.split()[1] in walls]


def wall_azimuth(wall: str) -> float:
    """The middle of one of the six walls, in radians from the RV insertion."""
    sector = APICAL_SECTORS[_SIX.index(wall)]
    return float(np.radians(sector.start_deg + sector.width_deg / 2))


def in_sectors(azimuths: np.ndarray, sectors: Sectors = SECTORS) -> np.ndarray:
    """[segment, n]: whether each azimuth, in radians from the RV insertion, passes through each segment."""
    degrees = np.degrees(azimuths)
    return np.array([(degrees - sector.start_deg) % 360 < sector.width_deg for sector in sectors])


def level_shares(places: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """[4, ...]: each level's share of intervals about `places`, in cavity lengths from the base."""
    above = [np.clip((bound - places) / (widths + 1e-9) + 0.5, 0, 1) for bound in (1 / 3, 2 / 3, 1)]
    return np.diff([np.zeros_like(places), *above, np.ones_like(places)], axis=0)
