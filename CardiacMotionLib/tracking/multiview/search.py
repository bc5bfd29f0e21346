"""Large steps in plain cine: each slice matched with the reference directly, from coarse to fine.

The whole slice takes part, since the blood and the heart's neighbours show where a thin wall has gone.
"""

import numpy as np
from scipy import linalg

from ...model.grid import Grid
from ...model.sampling import Resampler, interpolate, sample
from ..prior import Prior
from .samples import Samples
from .views import View

_LEVELS_MM = (8.0, 4.0, 2.0)  # pixels; the coarsest is about half as far as a wall travels
_ITERATIONS = 25  # a level, of at most half a pixel each
_IMAGE_BLUR, _FIELD_BLUR = 0.4, 0.8  # pixels of each level
_NOISE = 0.2  # of the images' spread: weaker edges move less
_ERROR_MM = 2.0  # of one sample's displacement
_MODES = 160  # the search resolves no finer ones
_IN_PLANE = np.array([1.0, 1.0, 0.0])


class Search:
    """Gives the prior's weights that come nearest to what each view's slices show."""

    def __init__(self, prior: Prior, samples: Samples, reference: int) -> None:
        self._rank, self._reference = prior.rank, reference
        self._views = []
        normal = _ERROR_MM**2 * np.eye(3 * min(_MODES, prior.rank))
        for number, view in enumerate(samples.views):
            places = samples.places[samples.home == number]
            values = prior.at(places)[:, :_MODES].astype(float)
            normal += np.kron(values.T @ values, np.eye(3) - np.outer(view.grid.normal, view.grid.normal))
            self._views.append((view, places, values))
        self._factor = linalg.cho_factor(normal)

    def weights(self, step: int) -> np.ndarray:
        weights = np.zeros((self._rank, 3))
        if step == self._reference:
            return weights
        pull = np.sum(
            [
                values.T @ shifts_in_slices(view, self._reference, step, at)
                for view, at, values in self._views
            ],
            axis=0,
        )
        weights[: len(pull)] = linalg.cho_solve(self._factor, pull.ravel()).reshape(-1, 3)
        return weights


def shifts_in_slices(view: View, reference: int, step: int, points: np.ndarray) -> np.ndarray:
    """The displacements [n, 3] of `points` from the reference to `step`, along the view's slices."""
    pair = view.intensities[[reference, step]]
    field_mm, grid = np.zeros((2, *view.grid.shape), np.float32), view.grid
    for pixel_mm in _LEVELS_MM:
        level = Resampler(view.grid, _IMAGE_BLUR * pixel_mm * _IN_PLANE, pixel_mm * _IN_PLANE)
        start_mm = _sampled(field_mm, grid, level.grid.centres())
        grid = level.grid
        spacing = grid.spacing[:2, None, None, None].astype(np.float32)
        field_mm = spacing * _flow(level(pair), start_mm / spacing, grid)
    return _sampled(field_mm, grid, points).T @ grid.direction[:, :2].T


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
