"""In long-axis cine: the base held to the corner that the wall makes with the valve and the atrium.

Borders show no motion along themselves, so that corner is all that tells how far the ventricle shortens.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...anatomy.wall import LAYERS, MID
from ...model.sampling import interpolate
from ..constraints import along_axis, quadratic_of
from ..multiview.views import View
from ..problem import Problem
from ..solver import Quadratic

_LONG_AXIS = 0.35  # the largest cosine between a plane's normal and the long axis
_WINDOW_MM = 6.0  # σ of the template, which then takes in the wall's end and the leaflet's root
_SEARCH_MM = 7  # a frame; the base's peak speed is about 150 mm/s
_LEAST_CORRELATION = 0.5
_NOISE_MM = 0.25  # less than the match's error, since hundreds of patches pull the other way
_OUTLIER_MM = 4.0  # a corner that the others contradict by this much has half its weight


def terms(problem: Problem) -> list["AnnulusTerm"]:
    ventricle = problem.anatomy.ventricle if problem.cine_views and problem.anatomy else None
    if ventricle is None or ventricle.shape == "short-axis section":
        return []
    direction, rim = ventricle.own_axis().direction, ventricle.layers[:, -1].swapaxes(0, 1)
    corners = [
        (view, z, corner)
        for view in problem.cine_views
        if abs(view.grid.normal @ direction) < _LONG_AXIS
        for z in range(view.grid.size[2])
        for corner in _crossings(rim, view, z)
    ]
    return [AnnulusTerm(problem, corners, direction)] if corners else []


class AnnulusTerm:
    """½ Σ (a · u(x) − d)² / σ² over the corners x, d being the descent along the axis a that was matched."""

    name = "annulus"

    def __init__(
        self, problem: Problem, corners: list[tuple[View, int, np.ndarray]], direction: np.ndarray
    ) -> None:
        """A corner is the end of each of the wall's layers, [3, 3], which all descend with it."""
        ends = np.concatenate([corner for _, _, corner in corners])
        self._values = problem.prior.at(ends)
        self._direction = direction
        descents = [_followed(view, z, corner[MID], problem) @ direction for view, z, corner in corners]
        self._descents = np.repeat(np.column_stack(descents), len(LAYERS), axis=1)
        # One corner may be lost to a leaflet or to flow. The base is a ring, so the others tell.
        known = np.isfinite(self._descents)
        typical = np.ma.median(np.ma.masked_invalid(self._descents), axis=1, keepdims=True).filled(0)
        self._descents[~known] = 0
        self._precision = known / _NOISE_MM**2 / (1 + ((self._descents - typical) / _OUTLIER_MM) ** 4) ** 2

    def near(self, weights: np.ndarray) -> Quadratic:
        groups = along_axis(self._values, self._direction, weights, self._descents, self._precision)
        return quadratic_of(groups, weights)


def _crossings(rim: np.ndarray, view: View, z: int) -> np.ndarray:
    """Where the base's rim meets a slice: two points, or none."""
    heights = (view.grid.lps_to_index(rim[:, MID])[:, 2] - z) * view.grid.spacing[2]
    if len(rim) == 2:  # of a section, which lies in a plane already
        return rim[np.abs(heights) < view.thickness_mm / 2]
    crossings = rim[np.sign(heights) != np.sign(np.roll(heights, 1))]
    return crossings[view.grid.contains(crossings[:, MID])]


def _followed(view: View, z: int, corner: np.ndarray, problem: Problem) -> np.ndarray:
    """The corner's displacements [step, 3], matched from frame to frame; NaN from where it is lost."""
    count, reference = len(problem.frames), problem.reference
    start = view.grid.lps_to_index(corner)[:2]
    onward, backward = np.arange(reference, count), np.arange(reference, -1, -1)
    shifts = np.empty((count, 2))
    if problem.is_cycle:  # it must come back, so what is left after a full turn is drift
        turn = np.arange(reference, reference + count + 1) % count
        track = _chained(view, z, start, turn) - start
        shifts[turn[:-1]] = (track - np.outer(np.linspace(0, 1, count + 1), track[-1]))[:-1]
    else:
        for steps in (onward, backward):
            shifts[steps] = _chained(view, z, start, steps) - start
    return shifts @ view.grid.index_to_lps_matrix[:, :2].T


def _chained(view: View, z: int, start: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Pixel positions [step, (x, y)], by the windowed correlation of each frame with the one before."""
    half = round(2 * _WINDOW_MM)
    millimetres = np.indices((2 * (half + _SEARCH_MM) + 1,) * 2)[::-1] - (half + _SEARCH_MM)
    offsets = millimetres / view.grid.spacing[:2, None, None]
    core = np.s_[_SEARCH_MM:-_SEARCH_MM, _SEARCH_MM:-_SEARCH_MM]
    window = np.exp(-0.5 * np.square(millimetres).sum(axis=0)[core] / _WINDOW_MM**2)
    window /= window.sum()

    def around(step: int, position: np.ndarray) -> np.ndarray:
        return interpolate(
            view.intensities[step], (position[:, None, None] + offsets).astype(np.float32), slices=z
        )[0]

    track = np.full((len(steps), 2), np.nan)
    track[0] = start
    for number in range(1, len(steps)):
        template = around(steps[number - 1], track[number - 1])[core]
        template = template - np.vdot(window, template)
        candidates = sliding_window_view(around(steps[number], track[number - 1]), window.shape)
        mean, power, cross = (
            np.tensordot(a, b)
            for a, b in ((candidates, window), (candidates**2, window), (candidates, window * template))
        )
        correlation = cross / np.sqrt((power - mean**2).clip(0) * np.vdot(window, template**2) + 1e-12)
        y, x = np.unravel_index(correlation.argmax(), correlation.shape)
        if correlation[y, x] < _LEAST_CORRELATION or {x, y} & {0, 2 * _SEARCH_MM}:
            break
        before, peak, after = np.array([correlation[y, x - 1 : x + 2], correlation[y - 1 : y + 2, x]]).T
        shift_mm = (
            np.array([x, y]) - _SEARCH_MM + (after - before) / (2 * (2 * peak - before - after) + 1e-12)
        )
        track[number] = track[number - 1] + shift_mm / view.grid.spacing[:2]
    return track
