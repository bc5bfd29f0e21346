"""Both borders of the wall in a short-axis slice of plain cine, as experts draw them.

Trabeculae and papillary muscles pack together in systole, so matched texture moves less than the endocardium
that experts draw, and the blood's hull more. Where the blood ends sharply, the hull is right.
"""

from dataclasses import dataclass

import numpy as np

from ..anatomy.cavity import enclosed
from . import rings
from .bloodpool import BloodPool, Pool
from .multiview.views import View

_FEWEST_PIXELS = 10
# The user's offset from the hull changes slowly around the wall, and so does the epicardium's motion.
_OFFSET_HARMONICS, _MOTION_HARMONICS = 2.0, 3.0
# Where the blood has no edge, the outline lies outside its hull by these shares of the way to the tracked
# texture, to the outline that would keep the wall's area, and to the reference frame's outline.
_TEXTURE_SHARE, _AREA_SHARE, _PACKING_SHARE = 0.4, 0.15, 0.1
_OUTER_AREA_SHARE = 0.3  # the same for the tracked epicardium, which fat and fluid mislead
_THINNEST = 0.8  # of the drawn wall's thickness


@dataclass(frozen=True, eq=False)
class Outlines:
    """One slice's borders in one frame."""

    endocardium: np.ndarray
    """LPS points [ray, 3], as is `epicardium`."""
    epicardium: np.ndarray
    softness: np.ndarray
    """`Pool.softness`"""
    size: float
    """The cavity's radius, as a share of the reference frame's."""
    missing_wall: float
    """The share of the reference frame's wall that is no longer found around the blood."""


class SliceWall:
    """The user's wall in one slice, which `follow` finds in other frames."""

    def __init__(self, view: View, z: int, reference: int, wall: np.ndarray, blood: BloodPool) -> None:
        self.view, self.z, self._blood = view, z, blood
        pool = blood.drawn
        assert pool is not None
        self._inner = rings.hull_radii(blood.pixels[enclosed(wall)], pool.centre)
        self._outer = rings.hull_radii(blood.pixels[wall], pool.centre)
        self._offset = rings.smoothed(self._inner - pool.radii, _OFFSET_HARMONICS)
        self._inner = pool.radii + self._offset
        self._thickness = np.abs(self._outer - self._inner)
        self._muscle = blood.muscle_around(pool, view.intensities[reference, z], self._thickness)
        self.drawn = self._lps(pool, np.array([self._inner, self._outer]))
        """The endocardium and the epicardium on the reference frame: [2, ray, 3]."""

    @classmethod
    def all_in(cls, view: View, reference: int, wall: np.ndarray) -> list["SliceWall"]:
        """Of the slices in which `wall` [z, y, x] surrounds blood."""
        found = []
        for z, (image, ring) in enumerate(zip(view.intensities[reference], wall, strict=True)):
            cavity = enclosed(ring)
            if cavity.sum() < _FEWEST_PIXELS:
                continue
            blood = BloodPool(image, ring, cavity, view.grid.spacing[:2])
            if blood.drawn is not None:
                found.append(cls(view, z, reference, ring, blood))
        return found

    def follow(self, image: np.ndarray, tracked: np.ndarray) -> Outlines | None:
        """The borders in `image` [y, x], given where `drawn` was `tracked` to; None if it shows no blood."""
        endocardium, epicardium = self._in_slice(tracked)
        shift = epicardium.mean(axis=0) - self._in_slice(self.drawn[1]).mean(axis=0)
        pool = self._blood.find(image, epicardium, shift)
        if pool is None:
            return None
        hull = np.maximum(pool.radii + self._offset, 1.0)
        outer_motion = rings.radii_of(epicardium, pool.centre) - self._outer
        outer = self._outer + rings.smoothed(outer_motion, _MOTION_HARMONICS)
        beyond_hull = (
            _TEXTURE_SHARE * (rings.radii_of(endocardium, pool.centre) - hull)
            + _AREA_SHARE * (_keeping_area(self._inner, self._outer, outer) - hull)
            + _PACKING_SHARE * (self._inner - hull).mean()
        )
        inner = hull + pool.softness * beyond_hull
        outer += _OUTER_AREA_SHARE * (_keeping_area(self._outer, self._inner, inner) - outer)
        outer = np.maximum(outer, inner + _THINNEST * self._thickness)
        return Outlines(
            endocardium=self._lps(pool, inner),
            epicardium=self._lps(pool, outer),
            softness=pool.softness,
            size=float(inner.mean() / self._inner.mean()),
            missing_wall=self._muscle - self._blood.muscle_around(pool, image, self._thickness),
        )

    def _lps(self, pool: Pool, radii: np.ndarray) -> np.ndarray:
        grid = self.view.grid
        index = rings.points_of(pool.centre, radii) / grid.spacing[:2]
        return grid.index_to_lps(np.insert(index, 2, self.z, axis=-1))

    def _in_slice(self, points: np.ndarray) -> np.ndarray:
        return (self.view.grid.lps_to_index(points) * self.view.grid.spacing)[..., :2]


def _keeping_area(border: np.ndarray, other: np.ndarray, other_moved: np.ndarray) -> np.ndarray:
    """The radii to which one `border` moves if the wall keeps its area as the `other` moves."""
    swept = rings.smoothed(other_moved**2 - other**2, _MOTION_HARMONICS)
    return np.sqrt(np.maximum(border**2 + swept, 1.0))
