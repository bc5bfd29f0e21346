"""How much of a heart cycle the frames cover, and the drift that shows where they come full circle."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..model.beats import beat_length
from ..model.motion import Coverage

_SHORTEST_BEAT = 6  # frames
_BEAT_VARIATION = 0.25  # of a beat's length, from one to the next
_LEAST_MOTION_MM = 0.5  # less is noise
_TURNED_BACK = 0.75  # of the furthest excursion


def linear_shares(places: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """[place, knot]: the weights of linear interpolation, which holds its value past the ends."""
    return np.column_stack([np.interp(places, knots, unit) for unit in np.eye(len(knots))])


@dataclass(frozen=True)
class Cycle:
    coverage: Coverage
    repeats: tuple[int, ...] = ()
    """With several beats: the steps in the phase of the reference, itself included."""

    @classmethod
    def recognised(cls, tracks: np.ndarray, images: np.ndarray, reference: int, told: str) -> "Cycle":
        """From `tracks` [step, n, 3] that still hold their drift, and coarse `images` [step, ...]."""
        moves = np.linalg.norm(tracks - tracks[reference], axis=-1).mean(axis=1).max() > _LEAST_MOTION_MM
        if told == "several" or (told == "auto" and moves):
            # Velocities, because neither drift nor breathing hides their rhythm.
            velocities = np.asarray(np.gradient(tracks.reshape(len(tracks), -1), axis=0))
            products = velocities @ velocities.T
            period = beat_length(_main_swing(products))
            if period and period >= _SHORTEST_BEAT:
                return cls("several", _repeats(products, reference, round(period)))
        if told == "auto":
            # Fading hides a return in the images. Drift can hide one in the tracks, but not the turn.
            away = np.linalg.norm(tracks - tracks[0], axis=-1).mean(axis=1)
            returns = _returns(tracks) or (_returns(images) and away[-1] < _TURNED_BACK * away.max())
            return cls("whole" if moves and len(tracks) >= _SHORTEST_BEAT and returns else "partial")
        return cls("whole" if told == "whole" else "partial")

    def drift(
        self, tracks: np.ndarray, reference: int, shortcut: Callable[[int, int], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The drift in `tracks` [step, ...], and its mean over a beat, or None if no beat closes.

        `shortcut(a, b)` is where a direct match from step a puts the tracks at step b, which shows nearly
        the same state. Nothing assumes that the heart returns exactly, so breathing is kept as motion.
        """
        start = 0 if self.coverage == "whole" else reference
        ends = (
            [len(tracks) - 1] if self.coverage == "whole" else [end for end in self.repeats if end != start]
        )
        if not ends:
            return np.zeros_like(tracks), None
        known = {start: np.zeros_like(tracks[0])} | {end: tracks[end] - shortcut(start, end) for end in ends}
        knots = sorted(known)
        misses = np.array([known[knot] for knot in knots])
        shares = linear_shares(np.arange(len(tracks)), np.array(knots))
        return np.tensordot(shares - shares[reference], misses, 1), (misses[-1] - misses[0]) / len(ends)


def _returns(states: np.ndarray) -> bool:
    """Whether the last state is a frame's step from the first, after being far from it."""
    states = states.reshape(len(states), -1)
    steps = np.linalg.norm(np.diff(states, axis=0), axis=1)
    from_first = np.linalg.norm(states - states[0], axis=1)
    noise = np.percentile(steps, 20)
    return bool(from_first[-1] < min(1.25 * steps.max(), noise + 0.6 * (from_first.max() - noise)))


def _main_swing(products: np.ndarray) -> np.ndarray:
    """The course of the tracks' largest motion, less steady drift, from their velocities' `products`."""
    centring = np.eye(len(products)) - 1 / len(products)
    return np.cumsum(np.linalg.eigh(centring @ products @ centring)[1][:, -1])


def _repeats(products: np.ndarray, reference: int, period: int) -> tuple[int, ...]:
    count, reach = len(products), round(_BEAT_VARIATION * period)
    around = np.arange(-(period // 3), period // 3 + 1)

    def correlation(step: int) -> float:
        shifts = around[(min(step, reference) + around >= 0) & (max(step, reference) + around < count)]
        own, other = reference + shifts, step + shifts
        return float(
            products[own, other].sum()
            / np.sqrt(products[own, own].sum() * products[other, other].sum() + 1e-12)
        )

    found = [reference]
    for stride in (period, -period):
        step = reference
        while 0 <= step + stride < count:
            step = max(
                range(max(step + stride - reach, 0), min(step + stride + reach + 1, count)), key=correlation
            )
            found.append(step)
    return tuple(sorted(found))
