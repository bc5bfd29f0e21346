"""Frame times, and views brought onto common frames."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from .cine import Cine
from .errors import InputError

_STEP_MS = (1.5, 400.0)  # narrower than a factor of 1000, so a step's size tells seconds from milliseconds
LONGEST_WAIT_MS = 2000.0  # a beat at 30 a minute
# Converters write the repetition time as the step. One that short must fill a beat, at 200 a minute.
_REPETITION_MS, _SHORTEST_BEAT_MS = 15.0, 300.0
_MILLISECONDS = {"": 1e3, "m": 1.0, "milli": 1.0, "u": 1e-3, "µ": 1e-3, "micro": 1e-3}  # by prefix
_SECONDS = re.compile(f"({'|'.join(_MILLISECONDS)})(?:s|secs?|seconds?)")
_WHOLE_CYCLE_SHARE, _PARTIAL_CYCLE_SHARE = 0.95, 0.8
# Where no R-R interval is stated: the shortest span taken for a cycle, and how far heart rates may differ.
# Equal frame counts themselves speak for one retrospective protocol, so they get more room.
_CYCLES_OF_EQUAL_COUNTS, _CYCLES_OF_OTHER_COUNTS = (400.0, 1.6), (600.0, 1.35)
_STILL_AFTER_TRIGGER_MS = 60.0  # the wall hardly moves before ejection begins
_SAME_FRAME = 0.1


class Timed(Protocol):
    @property
    def frame_count(self) -> int: ...
    @property
    def times_ms(self) -> np.ndarray | None: ...
    @property
    def cycle_ms(self) -> float | None: ...
    @property
    def name(self) -> str: ...


def frame_times_ms(values: ArrayLike | None, unit: str = "") -> np.ndarray | None:
    """`values` in milliseconds, or None if they cannot be the times of a heart's frames, as 0, 1, 2 s cannot.

    This is the one rule for every reader. Without a unit, they may be seconds or milliseconds; but small
    whole steps are then frame numbers. In a unit that is none of time, such as %, they are no times.
    """
    times = np.asarray(values, float).ravel()
    steps = np.diff(times)
    if not len(steps) or not np.isfinite(times).all() or steps.min() <= 0:
        return None
    step = np.median(steps)
    if found := _SECONDS.fullmatch(unit.strip().lower()):
        scale = _MILLISECONDS[found[1]]
    elif unit or (step < 10 and not (steps % 1).any()):
        return None
    else:
        scale = 1e3 if step < 1 else 1.0
    step_ms = step * scale
    too_fast = step_ms < _STEP_MS[0] or (
        step_ms < _REPETITION_MS and _duration(times) * scale < _SHORTEST_BEAT_MS
    )
    too_slow = step_ms > _STEP_MS[1] or steps.max() * scale > LONGEST_WAIT_MS
    return None if too_fast or too_slow else times * scale


def align_views(views: Sequence[Cine]) -> list[Cine]:
    """The views on the first one's frames, which keep their numbers.

    Views of whole cycles are matched by the share of the cycle, others by the time since the trigger. Last
    frames that some view does not reach are dropped. Between its own frames, a view is interpolated.
    """
    first = views[0]
    positions = [_positions(view, first) for view in views]
    count = min(map(len, positions))
    times = next((view.times_ms[:count] for view in views if view.times_ms is not None), None)
    aligned = []
    for number, (view, position) in enumerate(zip(views, positions, strict=True), 1):
        voxels, notes = view.voxels[:count], view.notes
        if not np.array_equal(position[:count], np.arange(count)):
            voxels = _interpolate(view.voxels, position[:count])
            rule = "share of the cycle" if _cover_whole_cycles(view, first) else "time since the trigger"
            notes += (
                f"View {number}, of {view.frame_count} frames, was matched to the first view's frames by the"
                f" {rule}. Frame numbers are the first view's.",
            )
        if len(position) < first.frame_count:
            notes += (f"View {number} ends at frame {len(position) - 1}, so later frames were left out.",)
        aligned.append(replace(view, voxels=voxels, times_ms=times, cycle_ms=first.cycle_ms, notes=notes))
    return aligned


def match_frame_by_frame(view: Timed, other: Timed) -> bool:
    if view.frame_count != other.frame_count:
        return False
    if view.times_ms is None or other.times_ms is None or view.frame_count < 2:
        return True
    apart = np.abs(view.times_ms - other.times_ms).max()
    return bool(apart < _step(view.times_ms) / 2) or _cover_whole_cycles(view, other)


def _positions(view: Timed, first: Timed) -> np.ndarray:
    """Where the first view's frames fall among this one's, as far as it reaches. A whole cycle wraps."""
    if match_frame_by_frame(view, first):
        return np.arange(first.frame_count)
    own, wanted = view.times_ms, first.times_ms
    if own is None or wanted is None or min(len(own), len(wanted)) < 2:
        raise InputError(
            f"{view.name} has {view.frame_count} frames and {first.name} has {first.frame_count}, and without"
            " the frame times of both they cannot be matched. Export them with their times, or leave one out."
        )
    if _cover_whole_cycles(view, first):
        shares = (wanted - wanted[0]) / _duration(wanted)
        position = np.interp(shares, np.append((own - own[0]) / _duration(own), 1), np.arange(len(own) + 1))
    else:
        reached = wanted[wanted <= own[-1] + _step(own) / 2]
        if len(reached) < 2 or own[0] - wanted[0] > max(_STILL_AFTER_TRIGGER_MS, _step(own) / 2):
            raise InputError(
                f"{view.name} covers {own[0]:g} to {own[-1]:g} ms, which misses the start of {first.name}"
                f" ({wanted[0]:g} to {wanted[-1]:g} ms). Give that view first, or leave it out."
            )
        position = np.interp(reached, own, np.arange(len(own)))
    return np.where(np.abs(position - np.rint(position)) < _SAME_FRAME, np.rint(position), position)


def _cover_whole_cycles(view: Timed, other: Timed) -> bool:
    """Retrospective gating spreads frames over each view's own cycle; prospective gating keeps one step."""
    assert view.times_ms is not None
    assert other.times_ms is not None
    shares = [
        _duration(v.times_ms) / v.cycle_ms for v in (view, other) if v.cycle_ms and v.times_ms is not None
    ]
    if len(shares) == 2 and all(_WHOLE_CYCLE_SHARE <= share <= 1 / _WHOLE_CYCLE_SHARE for share in shares):
        return True
    if np.isclose(_step(view.times_ms), _step(other.times_ms), rtol=0.005):
        return False
    if min(shares, default=1) < _PARTIAL_CYCLE_SHARE:
        return False
    shorter, longer = sorted([_duration(view.times_ms), _duration(other.times_ms)])
    equal_counts = view.frame_count == other.frame_count
    shortest_ms, ratio = _CYCLES_OF_EQUAL_COUNTS if equal_counts else _CYCLES_OF_OTHER_COUNTS
    return shortest_ms <= longer <= ratio * shorter


def _step(times: np.ndarray) -> float:
    return float(times[-1] - times[0]) / (len(times) - 1)


def _duration(times: np.ndarray) -> float:
    return _step(times) * len(times)


def _interpolate(voxels: np.ndarray, positions: np.ndarray) -> np.ndarray:
    between = np.empty((len(positions), *voxels.shape[1:]), np.float32)
    for frame, position in enumerate(positions):
        before, share = int(position), np.float32(position % 1)
        between[frame] = voxels[before % len(voxels)]
        if share:
            between[frame] += share * (voxels[(before + 1) % len(voxels)] - between[frame])
    return between
