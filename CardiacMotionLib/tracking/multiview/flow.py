"""Dense flow within slices, from coarse to fine.

The whole slice takes part, since the blood and the heart's neighbours show where a thin wall has gone.
"""

from collections.abc import Sequence

import numpy as np

from ...model.grid import Grid
from ...model.sampling import Resampler, interpolate, sample

LEVELS_MM = (8.0, 4.0, 2.0)
"""Pixels; the coarsest is about half as far as a wall travels."""
_ITERATIONS = 25  # a level, of at most half a pixel each
_IMAGE_BLUR, _FIELD_BLUR = 0.4, 0.8  # pixels of each level
_NOISE = 0.2  # of the images' spread: weaker edges move less
_IN_PLANE = np.array([1.0, 1.0, 0.0])


def shifts_in_slices(
    pair: np.ndarray, grid: Grid, points: np.ndarray, levels_mm: Sequence[float] = LEVELS_MM
) -> np.ndarray:
    """The displacements [..., 3] of `points` along the slices, between the `pair` [2, z, y, x]."""
    field_mm, coarser = np.zeros((2, *grid.shape), np.float32), grid
    for pixel_mm in levels_mm:
        level = Resampler(grid, _IMAGE_BLUR * pixel_mm * _IN_PLANE, pixel_mm * _IN_PLANE)
        start_mm = _sampled(field_mm, coarser, level.grid.centres())
        coarser = level.grid
        spacing = coarser.spacing[:2, None, None, None].astype(np.float32)
        field_mm = spacing * _flow(level(pair), start_mm / spacing, coarser)
    return np.moveaxis(_sampled(field_mm, coarser, points), 0, -1) @ grid.direction[:, :2].T


def _sampled(field: np.ndarray, grid: Grid, points: np.ndarray) -> np.ndarray:
    return np.array([sample(each, grid, points) for each in field])


def _flow(pair: np.ndarray, field: np.ndarray, grid: Grid) -> np.ndarray:
    """`field` [(x, y), z, y, x] in pixels, composed with damped Newton steps on the images' difference."""
    fixed, moving = pair
    z, y, x = np.indices(fixed.shape)
    pixels = np.array([x, y], np.float32)
    smooth = Resampler(grid, _FIELD_BLUR * grid.spacing * _IN_PLANE)
    for _ in range(_ITERATIONS):
        warped = interpolate(moving, pixels + field, slices=z)[0]
        slopes = np.array(np.gradient((fixed + warped) / 2, axis=(2, 1)))
        difference = fixed - warped
        step = slopes * difference / (np.square(slopes).sum(axis=0) + difference**2 + _NOISE**2)
        field = smooth(step + np.array([interpolate(each, pixels + step, slices=z)[0] for each in field]))
    return field
