"""Stationary clutter: echoes that stay put while the wall moves behind them.

It matches perfectly from frame to frame, so it would pass for tissue at rest.
"""

import numpy as np

from ...model.bspline import deformation
from ..assessment import pooling
from ..patches import Patches, Sampled
from ..prior import Prior

_STILL = 0.7  # of the correlation of neighbouring frames, kept between the frames most unlike
_LEAST_CORRELATION = 0.1  # above that of unrelated speckle
_MOST_STILL_SHARE = 0.4  # more, and it is the heart that hardly moves
_LEAST_TRAVEL_MM = 3.0  # more than a speckle is wide
_FRINGE = 0.1  # of a tile's neighbours: with so many in clutter it is partly so, and would drag the wall


class Clutter:
    """`suspects` are the tiles that show the same speckle at both extremes of the motion."""

    def __init__(self, tiles: Patches, coarse: np.ndarray, eligible: np.ndarray) -> None:
        """`coarse` images [step, n] tell the extremes."""
        self._tiles, self._pooled = tiles, pooling(tiles.centres)
        first = int(np.linalg.norm(coarse - coarse.mean(axis=0), axis=1).argmax())
        self._extremes = [first, int(np.linalg.norm(coarse - coarse[first], axis=1).argmax())]
        beside = [step + 1 if step + 1 < len(coarse) else step - 1 for step in self._extremes]
        a, b, beside_a, beside_b = map(tiles.sample_at_rest, self._extremes + beside)
        self._at_rest = self._correlation(a, b)
        near = (self._correlation(a, beside_a) + self._correlation(b, beside_b)) / 2
        still = eligible & (self._at_rest > np.maximum(_STILL * near, _LEAST_CORRELATION))
        self.suspects = still & (still.mean() < _MOST_STILL_SHARE)

    def confirmed(self, prior: Prior, weights: np.ndarray) -> np.ndarray:
        """The suspects that the motion of the others carries far, and that do not match when so carried.

        That spares a still apex, and a smooth wall that moves along itself. In a volume, the tiles on
        their fringe count with them.
        """
        if not self.suspects.any():
            return self.suspects
        centres = self._tiles.centres
        coefficients = prior.coefficients(weights[self._extremes])
        shifts, gradients = deformation(prior.lattice, prior.basis(centres, slopes=True), coefficients)
        carried = [
            self._tiles.sample(step, centres, *motion)
            for step, *motion in zip(self._extremes, shifts, gradients, strict=True)
        ]
        travels = np.linalg.norm(shifts[1] - shifts[0], axis=1) > _LEAST_TRAVEL_MM
        sure = self.suspects & travels & (self._correlation(*carried) < self._at_rest / 2)
        if self._tiles.axes == 2:  # a plane has too few tiles to spare any
            return sure
        return sure | (self._pooled(sure.astype(float)) > _FRINGE * self._pooled(np.ones(len(sure))))

    def _correlation(self, one: Sampled, other: Sampled) -> np.ndarray:
        """The correlation of the slopes, which speckle rules more than it does the values."""
        a, b = one.slopes, other.slopes
        cross, *powers = (self._pooled(np.einsum("ank,ank->n", *pair)) for pair in ((a, b), (a, a), (b, b)))
        return cross / np.sqrt(powers[0] * powers[1] + 1e-12)
