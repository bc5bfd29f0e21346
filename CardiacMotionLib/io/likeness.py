"""Whether slices show one kind of image, for where their headers do not tell cine from tagged."""

import numpy as np

from .slices import Slice

_TAG_CYCLES_PER_MM = 1 / 16  # tags are finer than this, and anatomy mostly coarser
_TAG_AMPLITUDE = 0.06
_SAME_ANATOMY = 0.5  # a correlation ratio: about 0.75 for one slice in two contrasts, and 0.25 for noise
_GREY_BINS = 8


def are_repeats(a: Slice, b: Slice) -> bool:
    """Whether two acquisitions at one position are the same slice again, not another kind of image."""
    same_protocol = a.first.protocol == b.first.protocol
    if (a.times_ms is None) != (b.times_ms is None) and a.frame_count != b.frame_count:
        return False
    if a.first.fault or b.first.fault:
        return same_protocol
    if tags_apart(a, b) < _TAG_AMPLITUDE:
        return True
    # One protocol may tag in two directions; but a ruined attempt does not show the same anatomy either.
    first, second = (np.fft.irfft2(_spectrum(each) * ~_is_fine(a)).ravel() for each in (a, b))
    return (
        same_protocol
        and max(_correlation_ratio(first, second), _correlation_ratio(second, first)) < _SAME_ANATOMY
    )


def _correlation_ratio(given: np.ndarray, greys: np.ndarray) -> float:
    """How far `greys` are any function of `given`: blood is bright in cine, and dark in tagged images."""
    bins = np.digitize(given, np.quantile(given, np.arange(1, _GREY_BINS) / _GREY_BINS))
    means = np.bincount(bins, greys) / np.maximum(np.bincount(bins), 1)
    return float(means[bins].std() / (greys.std() or 1))


def tags_apart(a: Slice, b: Slice) -> float:
    """The largest difference in the amplitude of a fine pattern, as a share of the mean intensity."""
    if a.first.fault or b.first.fault:
        return np.inf
    return float(np.abs(np.abs(_spectrum(a)) - np.abs(_spectrum(b))).max(where=_is_fine(a), initial=0))


def _spectrum(each: Slice) -> np.ndarray:
    pixels = each.first.pixels().astype(float)
    spectrum = np.fft.rfft2(pixels - pixels.min())
    return spectrum / (spectrum[0, 0] or 1)


def _is_fine(each: Slice) -> np.ndarray:
    (columns, rows, _), (dx, dy, _) = each.grid.size, each.grid.spacing
    return np.hypot(np.fft.fftfreq(rows, dy)[:, None], np.fft.rfftfreq(columns, dx)) > _TAG_CYCLES_PER_MM
