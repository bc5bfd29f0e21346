"""How much of a heart cycle the frames cover, and the removal of drift where they come full circle."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..model.motion import Coverage

_SHORTEST_BEAT = 6  # frames
_BEAT_VARIATION = 0.25


@dataclass(frozen=True)
class Cycle:
    coverage: Coverage
    repeats: tuple[int, ...] = ()
    """With several beats: the steps in the phase of the reference, itself included."""

    @classmethod
    def recognised(cls, features: np.ndarray, reference: int, told: str) -> "Cycle":
        """From `features` [step, n] that differ the more, the further apart the heart's states are."""
        centred = features - features.mean(axis=0)
        products = centred @ centred.T
        apart = np.sqrt(np.maximum(np.diag(products) + np.diag(products)[:, None] - 2 * products, 0))
        if told in ("auto", "several") and (period := _period(apart, depth=0.55 if told == "auto" else 1.0)):
            return cls("several", _repeats(apart, reference, period))
        if told == "auto":
            steps = np.diag(apart, 1)
            floor, peak = steps.min(), max(apart[0].max(), apart[-1].max())
            closes = apart[0, -1] < min(1.25 * steps.max(), floor + 0.6 * (peak - floor))
            return cls("whole" if closes and len(apart) >= _SHORTEST_BEAT else "partial")
        return cls("whole" if told == "whole" else "partial")

    def shortcuts(self, count: int, reference: int) -> list[tuple[int, int]]:
        """Pairs of steps far apart in time that show the heart in nearly the same state."""
        if self.coverage == "whole":
            return [(0, count - 1)]
        return [(reference, step) for step in self.repeats if step != reference]

    def drift(
        self, tracks: np.ndarray, reference: int, shortcut: Callable[[int, int], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The drift in `tracks` [step, ...], and its mean over a beat, or None if no beat closes.

        `shortcut(a, b)` is where a direct match from step a puts the tracks at b. Nothing assumes that
        the heart returns exactly, so breathing or a moving probe are kept as the motion that they are.
        """
        pairs = self.shortcuts(len(tracks), reference)
        if not pairs:
            return np.zeros_like(tracks), None
        known = {pairs[0][0]: np.zeros_like(tracks[0])} | {b: tracks[b] - shortcut(a, b) for a, b in pairs}
        knots = sorted(known)
        misses = np.array([known[knot] for knot in knots])
        shares = np.array([np.interp(np.arange(len(tracks)), knots, unit) for unit in np.eye(len(knots))])
        drift = np.tensordot((shares - shares[:, [reference]]).T, misses, 1)
        return drift, (misses[-1] - misses[0]) / (len(knots) - 1)


def _period(apart: np.ndarray, depth: float) -> int | None:
    """The first lag at which the loop comes back to itself, down to `depth` of the way it had gone."""
    by_lag = np.array([np.diag(apart, lag).mean() for lag in range(len(apart))])
    floor = np.diag(apart, 1).min()
    # The beats must overlap by a fifth, or the two ends of one cycle's diastole would pass for two.
    for lag in range(_SHORTEST_BEAT, int((len(apart) - 1) / 1.2) + 1):
        peak, reach = by_lag[:lag].max(), max(2, round(_BEAT_VARIATION * lag))
        after = by_lag[lag : lag + reach + 1]
        lowest = by_lag[lag] == by_lag[lag - reach : lag + reach + 1].min()
        rises = after.max() - by_lag[lag] > 0.2 * (peak - by_lag[lag])
        if lowest and rises and by_lag[lag] - floor < depth * (peak - floor):
            return lag
    return None


def _repeats(apart: np.ndarray, reference: int, period: int) -> tuple[int, ...]:
    count, reach = len(apart), round(_BEAT_VARIATION * period)
    around = np.arange(-2, 3)  # a few frames tell contraction from relaxation, which one cannot

    def unlike(step: int) -> float:
        shifts = around[(min(step, reference) + around >= 0) & (max(step, reference) + around < count)]
        return float(apart[reference + shifts, step + shifts].mean())

    found = [reference]
    for stride in (period, -period):
        step = reference
        while 0 <= step + stride < count:
            step = min(
                range(max(step + stride - reach, 0), min(step + stride + reach + 1, count)), key=unlike
            )
            found.append(step)
    return tuple(sorted(found))
