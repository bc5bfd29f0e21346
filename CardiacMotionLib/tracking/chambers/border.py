"""Following one border line from frame to frame.

Each point of the line has a small window on the blood and the thin wall. The windows' correlations over all
shifts are the likelihoods of a chain, whose neighbours shift alike. Its mean is found exactly, by passing
messages along it, so a stretch with a poor border is carried by its neighbours.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from scipy import fft, ndimage

from ...model.chambers import length_shares, line_length

REACH_MM = 10.0
"""The most that a border moves between two frames: a fast tricuspid annulus, at 20 frames a beat."""
WINDOW_MM = 10.5
"""Half a window's width."""

_SIGMA_MM = 3.5  # of a window's weights: about the wall's thickness, so that what lies beyond counts little
_FLAT = 1e-4  # of the image's variance; a window with less shows nothing
_LEAST_MISMATCH = 0.01  # 1 - correlation, which interpolation alone leaves
_SAMPLES = 4.0  # the independent samples in a window, which sharpen its likelihood
_END_WEIGHT = 3.0  # the ends set the line's length, and are landmarks; between them it may slide
_BEYOND_MM = 2.0  # an end's window lies further on, where the valve's hinge and the muscle move with it
_DRAWN_WEIGHT = 0.5  # of the match with the drawn frame, which holds the line on the drawn border
_STRETCH = 0.15  # σ of the difference of neighbours' shifts in one step, over their distance
_SUBSTEPS = 2  # shifts a pixel; with whole ones alone, a slow border would be rounded to standing still
_KNOT_MM = 14.0  # between the knots of the line's displacement
_SLIDE_MM = 4.0  # along the border: further than an end may be misplaced


@dataclass(frozen=True, eq=False)
class Border:
    """`images` [step, y, x] have unit variance, and square pixels of `pixel_mm`."""

    images: np.ndarray
    pixel_mm: float

    def sweep(self, line: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From `line` [n, 2] at the first of `steps`: the lines at all, and each point's correlation."""
        lines, matches = [line], [np.ones(len(line))]
        smoothing, step_mm = _smoothing(line), self.pixel_mm / _SUBSTEPS
        for before, step in pairwise(steps):
            last = lines[-1]
            around = self._patches(step, last, WINDOW_MM + REACH_MM)
            turns = _headings(line) / _headings(last)
            recent = self._correlations(self._patches(before, last, WINDOW_MM), around)
            drawn = self._correlations(self._patches(steps[0], line, WINDOW_MM, turns), around)
            recent, drawn = _finer(recent), _finer(drawn)
            scores = _log_likelihood(recent) + _DRAWN_WEIGHT * _log_likelihood(drawn)
            scores[[0, -1]] *= _END_WEIGHT
            shifts, beliefs = _likely_shifts(scores, last / step_mm)
            lines.append(line + smoothing @ (last + shifts * step_mm - line))
            matches.append((beliefs * recent).sum(axis=(1, 2)))
        return np.array(lines), np.array(matches)

    def sameness(self, line: np.ndarray, step: int) -> np.ndarray:
        """[n]: the correlation of each point's window with those a little way along the line.

        Near 1, the border is plain there, and motion along it cannot be seen.
        """
        headings = _headings(line)
        slide = _SLIDE_MM * np.column_stack([headings.real, headings.imag])
        own = self._patches(step, line, WINDOW_MM)
        beside = (self._patches(step, line + side * slide, WINDOW_MM) for side in (-1, 1))
        return np.mean([self._correlations(own, each)[:, 0, 0] for each in beside], axis=0)

    def _offsets(self, half_mm: float) -> np.ndarray:
        """[y, x]: a square of pixels about 0, as x + iy."""
        half = round(half_mm / self.pixel_mm)
        y, x = np.mgrid[-half : half + 1, -half : half + 1]
        return x + 1j * y

    @cached_property
    def _weights(self) -> np.ndarray:
        weights = np.exp(-0.5 * np.abs(self._offsets(WINDOW_MM) * self.pixel_mm / _SIGMA_MM) ** 2)
        return (weights / weights.sum()).astype(np.float32)

    def _patches(
        self, step: int, line: np.ndarray, half_mm: float, turns: np.ndarray | float = 1.0
    ) -> np.ndarray:
        """[n, y, x] around the line's points, each turned by a complex number of size 1."""
        centres = line @ (1, 1j)
        centres[[0, -1]] += _BEYOND_MM * _headings(line)[[0, -1]] * (-1, 1)
        places = centres[:, None, None] / self.pixel_mm + self._offsets(half_mm) * np.reshape(
            turns, (-1, 1, 1)
        )
        return ndimage.map_coordinates(self.images[step], [places.imag, places.real], order=1, mode="nearest")

    def _correlations(self, patches: np.ndarray, around: np.ndarray) -> np.ndarray:
        """[n, y, x]: the weighted correlation of each patch with its surroundings, at every whole shift."""
        size = (fft.next_fast_len(around.shape[-1], real=True),) * 2
        count = around.shape[-1] - patches.shape[-1] + 1

        def slid(spectrum: np.ndarray, kernel: np.ndarray) -> np.ndarray:
            return fft.irfft2(spectrum * fft.rfft2(kernel, size).conj(), size)[:, :count, :count]

        weights, spectrum = self._weights, fft.rfft2(around, size)
        detail = patches - (weights * patches).sum(axis=(1, 2), keepdims=True)
        own_variance = (weights * detail**2).sum(axis=(1, 2), keepdims=True)
        variance = slid(fft.rfft2(around**2, size), weights) - slid(spectrum, weights) ** 2
        return slid(spectrum, weights * detail) / np.sqrt((variance.clip(0) + _FLAT) * (own_variance + _FLAT))


def _headings(line: np.ndarray) -> np.ndarray:
    """[n]: the line's direction, as complex numbers of size 1."""
    return np.exp(1j * np.angle(np.gradient(line, axis=0) @ (1, 1j)))


def _finer(correlations: np.ndarray) -> np.ndarray:
    """[n, y, x] at shifts between the whole ones too."""
    weights = _interpolation(correlations.shape[-1])
    return weights @ correlations @ weights.T


@cache
def _interpolation(count: int) -> np.ndarray:
    places = np.linspace(0, count - 1, _SUBSTEPS * (count - 1) + 1)
    from scipy.interpolate import CubicSpline

    return CubicSpline(np.arange(count), np.eye(count))(places).astype(np.float32)


def _log_likelihood(correlation: np.ndarray) -> np.ndarray:
    """Of a match with Gaussian noise of unknown size."""
    return -_SAMPLES * np.log(1 + _LEAST_MISMATCH - correlation.clip(0, 1).astype(float))


def _likely_shifts(scores: np.ndarray, line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean shifts [n, 2] of the `line`, in steps of `scores`, and their probabilities [n, y, x]."""
    offsets = np.arange(scores.shape[-1]) - scores.shape[-1] // 2
    links, length = np.diff(line, axis=0), float(line_length(line))
    strain = 0.0
    # The second round expects the strain that the first found, or the links would hold strain back.
    for _ in range(2):
        beliefs = chain_beliefs(scores, strain * links, _STRETCH * length / len(links))
        shifts = np.column_stack([beliefs.sum(axis=1) @ offsets, beliefs.sum(axis=2) @ offsets])
        strain = float(line_length(line + shifts)) / length - 1
    return shifts, beliefs


def chain_beliefs(scores: np.ndarray, expected: np.ndarray, sigma: float) -> np.ndarray:
    """[n, y, x]: the probability of each point's shifts, given their log-likelihoods `scores`.

    A point's shift less that of the point before is `expected` [n - 1, (x, y)] ± `sigma`, in steps.
    """
    likelihoods = np.exp(scores - scores.max(axis=(1, 2), keepdims=True))
    shifts = np.arange(scores.shape[-1])
    links = np.exp(-0.5 * ((shifts[:, None] - shifts - expected[..., None, None]) / sigma) ** 2)
    forward, backward = np.ones((2, *scores.shape))
    for point, (by_x, by_y) in enumerate(links):
        message = by_y @ (forward[point] * likelihoods[point]) @ by_x.T
        forward[point + 1] = message / message.max()
    for point, (by_x, by_y) in reversed(list(enumerate(links))):
        message = by_y.T @ (backward[point + 1] * likelihoods[point + 1]) @ by_x
        backward[point] = message / message.max()
    beliefs = forward * likelihoods * backward
    return beliefs / beliefs.sum(axis=(1, 2), keepdims=True)


def _smoothing(line: np.ndarray) -> np.ndarray:
    """[n, n]: the projector onto cubic splines along the line. A jagged line would seem longer."""
    spans = max(1, round(float(line_length(line)) / _KNOT_MM))
    knots = np.pad(np.linspace(0, 1, spans + 1), 3, mode="edge")
    from scipy.interpolate import BSpline

    design = BSpline.design_matrix(length_shares(line), knots, 3).toarray()
    return design @ np.linalg.pinv(design)
