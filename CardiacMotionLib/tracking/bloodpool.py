"""The blood in a short-axis slice of plain cine, with the papillary muscles and trabeculae in it."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..anatomy.repair import signed_distance
from . import rings

_BLOOD_LEVEL = 0.35  # of the way from the wall's grey to the blood's: low, so that trabeculae count as cavity
_BLOOD_PERCENTILE = 90  # of the cavity, which holds papillary muscles too
_HARMONICS = 6.0  # experts draw smooth outlines
_INSIDE_MM = 1.0  # the search keeps this far within the epicardium, clear of fat and the right ventricle
_OUTER_WALL_MM = 3.0  # so much of the wall is free of blood, and tells its grey
_BRIGHTENING = 0.3  # of the contrast, at most, as fresh muscle enters the slice; more is the atrium's blood
_ISLAND_MM = 2.0  # blood that trabeculae cut off counts if it lies this deep in the cavity
_EDGE_MM = 2.0  # on either side of a sharp border, the greys are those of blood and wall
_SHARP = 0.75  # of the contrast: the step that thick slices and blurring leave of a sharp border
_ROUNDING = 0.6  # where the hull only bridges muscle, the outline lies about halfway to a circle
_ACROSS_WALL = (np.arange(12)[:, None] + 0.5) / 12


@dataclass(frozen=True, eq=False)
class Pool:
    """The blood's rounded hull in one frame. Lengths are millimetres from the slice's first pixel."""

    centre: np.ndarray
    radii: np.ndarray
    """Along `rings.RAYS`."""
    softness: np.ndarray
    """By ray: 0 where the grey steps from blood to wall there, and 1 where it does not change."""
    wall_grey: float


class BloodPool:
    """Finds the blood of one slice in any frame. `drawn` is that of the reference frame, if it shows any."""

    def __init__(self, image: np.ndarray, wall: np.ndarray, cavity: np.ndarray, spacing: np.ndarray) -> None:
        """The arrays are [y, x] on the reference frame, and `spacing` is (x, y)."""
        self._spacing = spacing
        self.pixels = np.moveaxis(np.indices(wall.shape)[::-1], 0, -1) * spacing
        self._depth = signed_distance(cavity, spacing[::-1])
        self._shading = _shading(image, wall, self.pixels)
        image = image - self._shading
        self._wall_grey = float(np.median(image[wall]))
        self._blood_grey = np.percentile(image[cavity], _BLOOD_PERCENTILE)
        search = signed_distance(cavity | wall, spacing[::-1]) > _INSIDE_MM
        self.drawn = self._pool(image, self._wall_grey, search, self._depth)

    def find(self, image: np.ndarray, epicardium: np.ndarray, shift: np.ndarray) -> Pool | None:
        """Within the points of `epicardium`, whose centre has moved by `shift` since the reference frame."""
        image = image - self._shading
        depth = rings.depth_within(epicardium, self.pixels)
        outer_wall = (depth > _INSIDE_MM) & (depth < _INSIDE_MM + _OUTER_WALL_MM)
        if not outer_wall.any():
            return None
        brightest = self._wall_grey + _BRIGHTENING * (self._blood_grey - self._wall_grey)
        wall_grey = min(np.median(image[outer_wall]), brightest)
        in_cavity = ndimage.shift(self._depth, (shift / self._spacing)[::-1], order=0, mode="nearest")
        return self._pool(image, wall_grey, depth > _INSIDE_MM, in_cavity)

    def muscle_around(self, pool: Pool, image: np.ndarray, thickness_mm: np.ndarray) -> float:
        """The share of a band just outside the blood that has the wall's grey."""
        band = rings.points_of(pool.centre, pool.radii + _ACROSS_WALL * thickness_mm)
        greys = rings.greys_at(image - self._shading, self._spacing, band)
        contrast = self._blood_grey - pool.wall_grey
        return float(np.mean(np.abs(greys - pool.wall_grey) < _BLOOD_LEVEL * contrast))

    def _pool(
        self, image: np.ndarray, wall_grey: float, search: np.ndarray, depth: np.ndarray
    ) -> Pool | None:
        contrast = self._blood_grey - wall_grey
        blood = _deepest(image > wall_grey + _BLOOD_LEVEL * contrast, search, depth)
        if contrast <= 0 or not blood.any():
            return None
        rim = self.pixels[blood & ~ndimage.binary_erosion(blood)]
        edges = (rim[:, None] + self._spacing * [(-0.5, 0), (0.5, 0), (0, -0.5), (0, 0.5)]).reshape(-1, 2)
        middle = (edges.min(axis=0) + edges.max(axis=0)) / 2
        centre = (middle + self.pixels[blood].mean(axis=0)) / 2
        radii = rings.smoothed(rings.hull_radii(edges, centre), _HARMONICS)

        beside = rings.points_of(centre, np.array([radii - _EDGE_MM, radii + _EDGE_MM]))
        inner, outer = rings.greys_at(image, self._spacing, beside)
        sharpness = np.clip((inner - outer) / (_SHARP * contrast), 0, 1)
        softness = rings.smoothed(1 - sharpness, _HARMONICS).clip(0, 1)
        rounded = radii + _ROUNDING * softness * (rings.envelope(radii) - radii)
        return Pool(centre, rounded, softness, wall_grey)


def _deepest(bright: np.ndarray, search: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """The `bright` pieces in `search` that lie deepest in the cavity, by its signed distance `depth`."""
    pieces, count = ndimage.label(bright & search)
    rim = search & ~ndimage.binary_erosion(search)

    def summed(values: np.ndarray) -> np.ndarray:
        return np.bincount(pieces.ravel(), values.ravel(), count + 1)[1:]

    centrality = summed(np.maximum(depth, 0) ** 2)
    if not centrality.any():
        return np.zeros_like(bright)
    kept = (summed(rim) == 0) & (summed(depth - _ISLAND_MM) > 0)
    kept[centrality.argmax()] = True
    return np.append(False, kept)[pieces]


def _shading(image: np.ndarray, wall: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The coil's falling signal across the slice, as the plane through the wall's grey."""
    offsets = pixels - pixels[wall].mean(axis=0)
    greys = np.clip(image[wall], *np.percentile(image[wall], (5, 85)))  # blood and fat leak into a thin wall
    return offsets @ np.linalg.lstsq(offsets[wall], greys - greys.mean())[0]
