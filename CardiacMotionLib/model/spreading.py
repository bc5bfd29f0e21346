"""Farthest-point sampling."""

import numpy as np

from .grid import TIE

_MOST_CANDIDATES = 6000  # bounds the time; they lie far closer together than any sample that is asked for


def spread_out(points: np.ndarray, count: int, apart_mm: float = 0.0) -> np.ndarray:
    """Up to `count` of `points` [n, 3], each the furthest from those before, down to `apart_mm` apart."""
    points = points[:: 1 + len(points) // _MOST_CANDIDATES]
    columns = np.ascontiguousarray((points - points.mean(axis=0)).T)
    squares = np.einsum("in,in->n", columns, columns)
    # Points of a grid tie; a bias by their order decides, and not the rounding of their coordinates.
    bias = 1 + TIE * np.linspace(0, 10, len(points))
    chosen = [int(((1 + squares) * bias).argmin())]
    gaps = np.full(len(points), np.inf)
    while len(chosen) < count:
        np.minimum(gaps, squares - 2 * columns[:, chosen[-1]] @ columns + squares[chosen[-1]], out=gaps)
        furthest = int((gaps * bias).argmax())
        if gaps[furthest] <= apart_mm**2 + 0.01:
            break
        chosen.append(furthest)
    return points[chosen]
