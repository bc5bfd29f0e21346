"""The endocardium in a short-axis slice of plain cine, as experts draw it.

Trabeculae and papillary muscles pack together in systole, so matched texture moves less than the outline.
The outline mostly follows the convex hull of the blood, at the user's offset from it on the reference frame.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from ..anatomy.cavity import enclosed
from ..anatomy.repair import signed_distance

_ANGLES = 48  # about 3 mm apart on an end-diastolic outline
_TURN = np.arange(_ANGLES) * 2 * np.pi / _ANGLES
RAYS = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
"""Unit vectors (x, y) in the slice."""
_BLOOD_LEVEL = 0.35  # of the way from the wall's grey to the blood's: low, so that trabeculae count as cavity
_BLOOD_PERCENTILE = 80  # of the cavity, which holds papillary muscles too
_OUTLINE_HARMONICS, _OFFSET_HARMONICS = 4.0, 2.0  # experts draw smooth outlines; the offset is smoother still
_ACROSS_WALL = (np.arange(12)[:, None] + 0.5) / 12
_FEWEST_PIXELS = 10
_INSIDE_MM = 1.0  # the search keeps this far within the epicardium, clear of fat and the right ventricle
_OUTER_WALL_MM = 3.0  # so much of the wall is free of blood, and tells its grey
_BRIGHTENING = 0.15  # of the contrast, at most, as fresh muscle enters the slice; more is the atrium's blood
_TEXTURE_SHARE = 0.3  # the hull loses trabeculae as they pack, and texture lags; experts draw between them
_ISLAND_MM = 2.0  # blood that trabeculae cut off counts if it lies this deep in the cavity
_TRUSTED_OFFSET_MM = 2.5  # an outline this far from the blood's hull has half its weight


@dataclass(frozen=True, eq=False)
class Pool:
    """The blood of one slice in one frame. Lengths are millimetres from the slice's first pixel."""

    centre: np.ndarray
    radii: np.ndarray
    """Along `RAYS`."""
    missing_wall: float = 0.0
    """The share of the reference frame's wall that is no longer found around the blood."""


class BloodPool:
    """Follows one slice. `drawn` is false where the user's wall there surrounds no blood."""

    def __init__(self, image: np.ndarray, wall: np.ndarray, spacing: np.ndarray) -> None:
        """`image` and `wall` are [y, x] on the reference frame, and `spacing` is (x, y)."""
        self._spacing, cavity = spacing, enclosed(wall)
        self.drawn = cavity.sum() >= _FEWEST_PIXELS
        if not self.drawn:
            return
        self._pixels = np.moveaxis(np.indices(wall.shape)[::-1], 0, -1) * spacing
        self._depth = signed_distance(cavity, spacing[::-1])
        search = signed_distance(cavity | wall, spacing[::-1]) > _INSIDE_MM
        self._shading = _shading(image, wall, self._pixels)
        image = image - self._shading
        self._wall_grey = np.median(image[wall])
        self._blood_grey = np.percentile(image[cavity], _BLOOD_PERCENTILE)
        found = self._pool(image, self._wall_grey, search, self._depth)
        self.drawn = found is not None and self._blood_grey > self._wall_grey
        if found is None:
            return
        self.epicardium = found.centre + _hull_radii(self._pixels[wall], found.centre)[:, None] * RAYS
        outline = _hull_radii(self._pixels[cavity], found.centre)
        self._offset = _smoothed(outline - found.radii, _OFFSET_HARMONICS)
        self.trust = 1 / (1 + (self._offset / _TRUSTED_OFFSET_MM) ** 2)
        """By ray, from 0 to 1."""
        self.outline = found.centre + (found.radii + self._offset)[:, None] * RAYS
        self._thickness = np.linalg.norm(self.epicardium - self.outline, axis=1)
        self._muscle = self._muscle_around(found, image, self._wall_grey)

    def follow(self, image: np.ndarray, endocardium: np.ndarray, epicardium: np.ndarray) -> Pool | None:
        """The endocardium in another frame, given where `outline` and `epicardium` were tracked to."""
        image = image - self._shading
        depth = _depth_within(epicardium, self._pixels)
        outer_wall = (depth > _INSIDE_MM) & (depth < _INSIDE_MM + _OUTER_WALL_MM)
        if not outer_wall.any():
            return None
        brightest = self._wall_grey + _BRIGHTENING * (self._blood_grey - self._wall_grey)
        wall_grey = min(np.median(image[outer_wall]), brightest)
        shift = (epicardium.mean(axis=0) - self.epicardium.mean(axis=0)) / self._spacing
        in_cavity = ndimage.shift(self._depth, shift[::-1], order=0, mode="nearest")
        found = self._pool(image, wall_grey, depth > _INSIDE_MM, in_cavity)
        if found is None:
            return None
        hull = np.maximum(found.radii + self._offset, 1.0)
        radii = hull + _TEXTURE_SHARE * (_radii(endocardium, found.centre) - hull)
        return Pool(found.centre, radii, self._muscle - self._muscle_around(found, image, wall_grey))

    def _muscle_around(self, pool: Pool, image: np.ndarray, wall_grey: float) -> float:
        """The share of a band as thick as the drawn wall, just outside the blood, that has its grey."""
        radii = pool.radii + _ACROSS_WALL * self._thickness
        places = (pool.centre + radii[..., None] * RAYS) / self._spacing
        greys = ndimage.map_coordinates(image, places.T[::-1], order=1, mode="nearest")
        return float(np.mean(np.abs(greys - wall_grey) < _BLOOD_LEVEL * (self._blood_grey - wall_grey)))

    def _pool(
        self, image: np.ndarray, wall_grey: float, search: np.ndarray, depth: np.ndarray
    ) -> Pool | None:
        """The bright pixels in `search` that lie deepest in the cavity, by its signed distance `depth`."""
        pieces, count = ndimage.label(
            (image > wall_grey + _BLOOD_LEVEL * (self._blood_grey - wall_grey)) & search
        )
        rim = search & ~ndimage.binary_erosion(search)

        def summed(values: np.ndarray) -> np.ndarray:
            return np.bincount(pieces.ravel(), values.ravel(), count + 1)[1:]

        centrality = summed(np.maximum(depth, 0) ** 2)
        if not count or not centrality.any():
            return None
        kept = (summed(rim) == 0) & (summed(depth - _ISLAND_MM) > 0)
        kept[centrality.argmax()] = True
        blood = np.append(False, kept)[pieces]
        points = self._pixels[blood & ~ndimage.binary_erosion(blood)]
        corners = (points[:, None] + self._spacing * [(-0.5, 0), (0.5, 0), (0, -0.5), (0, 0.5)]).reshape(
            -1, 2
        )
        centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
        centre = (centre + self._pixels[blood].mean(axis=0)) / 2
        radii = _smoothed(_hull_radii(corners, centre), _OUTLINE_HARMONICS)
        return Pool(centre, radii)


def _shading(image: np.ndarray, wall: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The coil's falling signal across the slice, as the plane through the wall's grey."""
    offsets = pixels - pixels[wall].mean(axis=0)
    greys = np.clip(image[wall], *np.percentile(image[wall], (5, 85)))  # blood and fat leak into a thin wall
    return offsets @ np.linalg.lstsq(offsets[wall], greys - greys.mean())[0]


def _radii(ring: np.ndarray, centre: np.ndarray, angles: np.ndarray = _TURN) -> np.ndarray:
    x, y = (ring - centre).T
    return np.interp(angles, np.arctan2(y, x), np.hypot(x, y), period=2 * np.pi)


def _depth_within(ring: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Along the rays from its centre; negative outside."""
    centre = ring.mean(axis=0)
    x, y = np.moveaxis(pixels - centre, -1, 0)
    return _radii(ring, centre, np.arctan2(y, x)) - np.hypot(x, y)


def _hull_radii(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    edges = ConvexHull(points, qhull_options="QJ").equations
    gaps = np.maximum(-(edges[:, :2] @ centre + edges[:, 2]), 0)
    return (gaps / np.maximum(RAYS @ edges[:, :2].T, 1e-9)).min(axis=1)


def _smoothed(radii: np.ndarray, harmonics: float) -> np.ndarray:
    spectrum = np.fft.rfft(radii)
    return np.fft.irfft(spectrum * np.exp(-((np.arange(len(spectrum)) / harmonics) ** 4)))
