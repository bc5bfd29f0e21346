"""Curves over the frames, laid out for SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..mechanics.measurements import Measurements
from .style import number

HUES = ("#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9")  # apart for the colour-blind too
LEFT_PX, RIGHT_PX, TOP_PX, BOTTOM_PX = 48, 286, 48, 196
"""The axes within a figure of 300 × 244 px."""

_MOST_INTERVALS = 6
_ROOM = 0.04  # of the values' range, above and below them
_LEAST_ROOM = 0.05  # in the values' unit, so that a flat curve's rounding errors do not fill the plot


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    values: np.ndarray
    hue: str
    width_px: float = 1.4
    legend: str = ""
    item: str = ""
    """The segment, level, point or pair that it belongs to, as the page's links know it."""
    held: np.ndarray | None = None
    """By frame, whether it can be trusted; by default everywhere."""


class Line(NamedTuple):
    curve: Curve
    held_path: str
    lost_path: str


class Tick(NamedTuple):
    place_px: float
    text: str


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    subtitle: str
    x_label: str
    y_label: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    instants: list[Tick]
    beat_px: list[float]
    """Where the measured one of several beats starts and ends; otherwise empty."""
    lines: list[Line]

    @property
    def legend(self) -> dict[str, str]:
        """Hues by name."""
        return {line.curve.legend: line.curve.hue for line in self.lines if line.curve.legend}


def plot(
    measured: Measurements, title: str, y_label: str, curves: Sequence[Curve], subtitle: str = ""
) -> Plot:
    """Of those `curves` that have any value. Frames without one are gaps."""
    motion, phases = measured.motion, measured.phases
    curves = [curve for curve in curves if np.isfinite(curve.values).any()]
    values = np.concatenate([curve.values[np.isfinite(curve.values)] for curve in curves] or [[0.0]])
    room = max(_ROOM * np.ptp(values), _LEAST_ROOM)
    low, high = values.min() - room, values.max() + room
    levels = _round_values(low, high)
    times, xs = _times(measured), frame_places_px(measured)

    def y_px(values: Sequence[float] | np.ndarray) -> np.ndarray:
        return BOTTOM_PX + (np.asarray(values) - low) / (high - low) * (TOP_PX - BOTTOM_PX)

    marks = _round_values(times[0], times[-1], least_step=1)
    instants = {"ED": phases.end_diastole if measured.shape else None, "ES": phases.end_systole}
    return Plot(
        title,
        subtitle,
        "Frame" if motion.times_ms is None else "Time, ms",
        y_label,
        list(map(Tick, np.interp(list(marks), times, xs).round(1).tolist(), marks.values())),
        list(map(Tick, y_px(list(levels)).round(1).tolist(), levels.values())),
        [Tick(xs[motion.row(frame)], text) for text, frame in instants.items() if frame is not None],
        [] if phases.beat is None else [xs[row] for row in phases.cycle[[0, -1]]],
        [_line(curve, xs, y_px(curve.values)) for curve in curves],
    )


def frame_places_px(measured: Measurements) -> list[float]:
    """Where each frame lies along every plot."""
    times = _times(measured)
    return np.interp(times, times[[0, -1]], [LEFT_PX, RIGHT_PX]).round(1).tolist()


def _times(measured: Measurements) -> np.ndarray:
    motion = measured.motion
    return np.array(motion.frames) if motion.times_ms is None else motion.times_ms


def _round_values(low: float, high: float, least_step: float = 0) -> dict[float, str]:
    """Values with their texts within the range, in steps of 1, 2 or 5 times a power of ten."""
    rough = max((high - low) / _MOST_INTERVALS, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    decimals = max(0, -math.floor(math.log10(step)))
    counts = range(math.ceil(low / step), math.floor(high / step) + 1)
    return {count * step: number(count * step, decimals) for count in counts}


def _line(curve: Curve, xs: list[float], ys: np.ndarray) -> Line:
    if curve.held is None:
        return Line(curve, _path(xs, ys), "")
    beside_lost = np.convolve(~curve.held, np.ones(3))[1:-1] > 0
    return Line(
        curve, _path(xs, np.where(curve.held, ys, np.nan)), _path(xs, np.where(beside_lost, ys, np.nan))
    )


def _path(xs: list[float], ys: np.ndarray) -> str:
    steps = []
    joined = False
    for x, y in zip(xs, ys.tolist(), strict=True):
        known = not math.isnan(y)
        if known:
            # With h0, a value between two gaps still shows, as a dot.
            steps.append(f"L{x} {y:.1f}" if joined else f"M{x} {y:.1f}h0")
        joined = known
    return "".join(steps)
