"""Which pairs of frames are worth matching, and how much.

Speckle decorrelates and tags fade, but a frame still resembles its neighbours, and any frame in which the
heart is in the same state.
"""

import numpy as np
from scipy import linalg, optimize

from .matching import RIDGE

_PARTNERS = 10  # the frames most like one, from which it is predicted
_LEAST_SHARE = 0.04  # a pair that adds less is not worth its time
_ANCHOR_SHARE = 0.15  # at least, for the reference: small biases add up along a chain, as noise does not


def chosen_pairs(correlation: np.ndarray, reference: int) -> tuple[np.ndarray, np.ndarray]:
    """From the steps' `correlation`: pairs, neighbours first, and the share of its weight that each keeps.

    Each frame is predicted from those most like it, by non-negative least squares. A frame that adds
    nothing to the others gets no share, so what several pairs have in common counts once.
    """
    count = len(correlation)
    correlation = correlation / (1 + RIDGE)
    np.fill_diagonal(correlation, 1)
    shares = np.zeros((count, count))
    for step, row in enumerate(correlation):
        adjacent = np.abs(np.arange(count) - step) <= 1
        others = np.argsort(-(row + adjacent))[1 : _PARTNERS + 1]
        root = linalg.cholesky(correlation[np.ix_(others, others)], lower=True)
        parts = optimize.nnls(root.T, linalg.solve_triangular(root, row[others], lower=True))[0]
        shares[step, others] = parts * (1 - row[others]) / (1 - parts @ row[others])
    shares += shares.T
    anchored = np.maximum(shares[reference], _ANCHOR_SHARE * correlation[reference])
    shares[reference] = shares[:, reference] = anchored

    neighbours = np.column_stack([np.arange(count - 1), np.arange(1, count)])
    pairs = np.concatenate([neighbours, np.argwhere(np.triu(shares > _LEAST_SHARE, 2))])
    return pairs, np.maximum(shares[tuple(pairs.T)], _LEAST_SHARE)
