"""Stationary clutter: echoes that stay put while the wall moves behind them.

It matches perfectly from frame to frame, so it would pass for tissue at rest.
"""

import numpy as np

from ..estimation.assess import pooling
from ..estimation.field import Field
from ..estimation.patches import Look, Patches
from ..model.bspline import deformation

_STILL = 0.7  # of the likeness of neighbouring frames, kept between the frames most unlike
_LEAST_LIKENESS = 0.1
_MOST_STILL_SHARE = 0.4  # more, and it is the heart that hardly moves
_LEAST_TRAVEL_MM = 3.0


class Clutter:
    """`suspects` are the tiles that show the same speckle at both extremes of the motion."""

    def __init__(self, tiles: Patches, coarse: np.ndarray, eligible: np.ndarray) -> None:
        """`coarse` images [step, n] tell the extremes."""
        self._tiles, self._pooled = tiles, pooling(tiles.centres)
        first = int(np.linalg.norm(coarse - coarse.mean(axis=0), axis=1).argmax())
        self._extremes = [first, int(np.linalg.norm(coarse - coarse[first], axis=1).argmax())]
        beside = [step + 1 if step + 1 < len(coarse) else step - 1 for step in self._extremes]
        a, b, beside_a, beside_b = map(tiles.look_at_rest, self._extremes + beside)
        self._at_rest = self._likeness(a, b)
        near = (self._likeness(a, beside_a) + self._likeness(b, beside_b)) / 2
        still = eligible & (self._at_rest > np.maximum(_STILL * near, _LEAST_LIKENESS))
        self.suspects = still & (still.mean() < _MOST_STILL_SHARE)

    def confirmed(self, field: Field, weights: np.ndarray) -> np.ndarray:
        """The suspects that the motion of the others carries far, and that do not match when so carried.

        That spares a still apex, and a smooth wall that moves along itself.
        """
        if not self.suspects.any():
            return self.suspects
        centres = self._tiles.centres
        coefficients = field.coefficients(weights[:, self._extremes])
        shifts, gradients = deformation(field.lattice, field.basis(centres, slopes=True), coefficients)
        looks = [
            self._tiles.look(step, centres, *motion)
            for step, *motion in zip(self._extremes, shifts, gradients, strict=True)
        ]
        travels = np.linalg.norm(shifts[1] - shifts[0], axis=1) > _LEAST_TRAVEL_MM
        return self.suspects & travels & (self._likeness(*looks) < self._at_rest / 2)

    def _likeness(self, one: Look, other: Look) -> np.ndarray:
        """The correlation of the slopes, which speckle rules more than it does the values."""
        a, b = one[0][1:], other[0][1:]
        cross, *powers = (self._pooled(np.einsum("ank,ank->n", *pair)) for pair in ((a, b), (a, a), (b, b)))
        return cross / np.sqrt(powers[0] * powers[1] + 1e-12)
