"""Closed outlines in a slice, as their radii along evenly spaced rays. Lengths are millimetres."""

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

_ANGLES = 48  # about 3 mm apart on an end-diastolic outline
_TURN = np.arange(_ANGLES) * 2 * np.pi / _ANGLES
RAYS = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
"""Unit vectors (x, y) in the slice."""
_OUTSIDE_WEIGHT = 0.85  # of a radius beyond the circle; one within it has the rest


def points_of(centre: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """[..., ray, (x, y)]"""
    return centre + radii[..., None] * RAYS


def radii_of(points: np.ndarray, centre: np.ndarray, angles: np.ndarray = _TURN) -> np.ndarray:
    x, y = (points - centre).T
    return np.interp(angles, np.arctan2(y, x), np.hypot(x, y), period=2 * np.pi)


def hull_radii(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    edges = ConvexHull(points, qhull_options="QJ").equations
    gaps = np.maximum(-(edges[:, :2] @ centre + edges[:, 2]), 0)
    return (gaps / np.maximum(RAYS @ edges[:, :2].T, 1e-9)).min(axis=1)


def depth_within(points: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Of `pixels` in the outline through `points`, along the rays from its centre; negative outside."""
    centre = points.mean(axis=0)
    x, y = np.moveaxis(pixels - centre, -1, 0)
    return radii_of(points, centre, np.arctan2(y, x)) - np.hypot(x, y)


def smoothed(radii: np.ndarray, harmonics: float) -> np.ndarray:
    spectrum = np.fft.rfft(radii)
    return np.fft.irfft(spectrum * np.exp(-((np.arange(len(spectrum)) / harmonics) ** 4)))


def envelope(radii: np.ndarray) -> np.ndarray:
    """The radii of a circle that follows the outermost of `radii`, and bridges their dents."""
    design = np.column_stack([np.ones(_ANGLES), RAYS])
    weights = np.ones(_ANGLES)
    for _ in range(4):
        weighted = design.T * weights
        circle = design @ np.linalg.solve(weighted @ design, weighted @ radii)
        weights = np.where(radii > circle, _OUTSIDE_WEIGHT, 1 - _OUTSIDE_WEIGHT)
    return circle


def greys_at(image: np.ndarray, spacing: np.ndarray, points: np.ndarray) -> np.ndarray:
    index = np.moveaxis(points / spacing, -1, 0)
    return ndimage.map_coordinates(image, index[::-1], order=1, mode="nearest")
