"""Scoring a motion against experts' outlines of the cavity."""

from collections.abc import Callable

import numpy as np
from scipy import interpolate, ndimage
from scipy.spatial import KDTree

from CardiacMotionLib import Mask

Carry = Callable[[np.ndarray], np.ndarray]
_FEWEST_PIXELS = 30
_BLUR_PIXELS = 0.7
_FINER = 2  # times the mask's own voxels
_OFF_WALL_MM = 4.0  # a contour this far from the wall runs on into the outflow tract


def outlines(cavity: Mask, angles: int) -> dict[int, np.ndarray]:
    """By slice: the blurred label's half-level outline [angle, (x, y)], at even angles about its centre."""
    turn = np.arange(angles) * 2 * np.pi / angles
    rays = np.column_stack([np.cos(turn), np.sin(turn)])
    found = {}
    for z, label in enumerate(cavity.voxels):
        if label.sum() < _FEWEST_PIXELS:
            continue
        centre = np.argwhere(label).mean(axis=0)[::-1]
        reach = np.arange(0, max(label.shape) / 2, 0.1)
        places = centre + reach[:, None, None] * rays
        level = ndimage.map_coordinates(
            ndimage.gaussian_filter(label.astype(float), _BLUR_PIXELS), places[..., ::-1].T, order=1
        )
        last = len(reach) - 1 - np.argmax(level[:, ::-1] >= 0.5, axis=1)
        found[z] = centre + np.where(level.max(axis=1) >= 0.5, reach[last] + 0.05, 0)[:, None] * rays
    return found


def dense_endocardium(cavity: Mask) -> np.ndarray:
    """The outlines joined linearly, and continued half a slice past each end: points [n, 3]."""
    rings = outlines(cavity, 360)
    slices, stacked = np.array(list(rings)), np.array(list(rings.values()))
    heights = np.arange(slices[0] - 0.5, slices[-1] + 0.501, 0.5 / cavity.grid.spacing[2])
    shares = np.column_stack([np.interp(heights, slices, unit) for unit in np.eye(len(slices))])
    index = np.concatenate([np.tensordot(shares, stacked, 1), np.repeat(heights[:, None, None], 360, 1)], -1)
    return cavity.grid.index_to_lps(index.reshape(-1, 3))


def surface_through(contours: np.ndarray, wall: Mask) -> np.ndarray:
    """Points [n, 3] all over the endocardium of `wall`, which is bent to pass through `contours` [m, 3].

    Unbent, its own distance from the contours would hide most of the error of a motion.
    """
    blurred = ndimage.gaussian_filter(wall.voxels.astype(float), _BLUR_PIXELS)
    inside = ndimage.zoom(blurred, _FINER, order=1, mode="nearest", grid_mode=True) > 0.5
    faces = [np.argwhere(np.diff(inside, axis=axis)) + np.eye(3)[axis] / 2 for axis in range(3)]
    border = wall.grid.index_to_lps((np.concatenate(faces)[:, ::-1] + 0.5) / _FINER - 0.5)
    inward = border.mean(axis=0) - border
    surface = border[~wall.contains(border + 2 * inward / np.linalg.norm(inward, axis=1, keepdims=True))]
    gaps, nearest = KDTree(surface).query(contours)
    on_wall = gaps < _OFF_WALL_MM
    anchors = surface[nearest[on_wall]]
    bend = interpolate.RBFInterpolator(anchors, contours[on_wall] - anchors, kernel="linear", smoothing=2)
    return surface + bend(surface)


def cine_distance_mm(carried: np.ndarray, cavity: Mask) -> float:
    """From the outlines of a later frame's `cavity` to the `dense_endocardium`, carried to that frame."""
    index = [np.column_stack([ring, np.full(len(ring), z)]) for z, ring in outlines(cavity, 72).items()]
    return float(KDTree(carried).query(cavity.grid.index_to_lps(np.concatenate(index)))[0].mean())


def plane_outline(cavity: Mask, wall: Mask | None = None) -> np.ndarray:
    """Points on the outline of a plane's cavity; with a `wall`, only where the two meet."""
    inside = cavity.voxels[0]
    beside = ~inside if wall is None else wall.voxels[0]
    index = []
    for step in np.array([(0, 1), (0, -1), (1, 0), (-1, 0)]):
        index.append(np.argwhere(inside & np.roll(beside, -step, (0, 1))) + step / 2)
    y, x = np.concatenate(index).T
    return cavity.grid.index_to_lps(np.column_stack([x, y, 0 * x]))


def echo_distance_mm(carried: np.ndarray, cavity: Mask) -> float:
    """From the carried endocardium to the outline of that frame's `cavity`."""
    return float(KDTree(plane_outline(cavity)).query(carried)[0].mean())


def volume_ml(cavity: Mask) -> float:
    return float(cavity.voxels.sum() * cavity.grid.spacing.prod() / 1000)
