"""Whether slices show one kind of image, for where their headers do not tell cine from tagged."""

import numpy as np

from .slices import Slice

_TAG_CYCLES_PER_MM = 1 / 16  # tags are finer than this, and anatomy mostly coarser
_TAG_AMPLITUDE = 0.06
_SAME_ANATOMY = 0.2  # low, as blood is bright in cine and dark in tagged images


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
    first, second = (_spectrum(each)[~_is_fine(a)][1:] for each in (a, b))
    likeness = np.vdot(first, second).real / (np.linalg.norm(first) * np.linalg.norm(second) or 1)
    return same_protocol and bool(likeness < _SAME_ANATOMY)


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
