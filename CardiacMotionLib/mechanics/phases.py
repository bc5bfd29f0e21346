"""End-diastole, end-systole, and the beat between."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage

from ..model.beats import beat_length
from ..model.errors import InputError
from ..model.motion import Motion

_LEAST_EJECTION = 0.1  # of the cavity; smaller swings may be noise
_TIE = 5e-4  # cavities within this share of each other are equally large, and the earlier one counts


@dataclass(frozen=True, eq=False)
class Phases:
    """`end_diastole` and `end_systole` are frame numbers; the rest are rows of the motion's arrays."""

    end_diastole: int
    end_systole: int | None
    cycle: np.ndarray
    """The rows of the measured beat from end-diastole on. A whole cycle wraps round."""
    systole: np.ndarray
    """The rows from end-diastole to end-systole."""
    elapsed_ms: np.ndarray | None
    """For each of `cycle`, the time since end-diastole; None if unknown."""
    beat: int | None = None
    beat_count: int | None = None
    """In a loop of several beats: which was measured, from 0, of how many whole ones."""
    wraps: bool = False
    """Whether the last of `cycle` leads back to the first."""

    @property
    def is_whole_beat(self) -> bool:
        return self.wraps or (self.beat is not None and len(self.cycle) > len(self.systole))

    def closed(self) -> tuple[np.ndarray, np.ndarray]:
        """`cycle`, with end-diastole again if it wraps, and the times: in ms or, if unknown, in frames."""
        times = np.arange(len(self.cycle), dtype=float) if self.elapsed_ms is None else self.elapsed_ms
        if not self.wraps:
            return self.cycle, times
        return np.append(self.cycle, self.cycle[0]), np.append(times, times[-1] + np.median(np.diff(times)))


def find_phases(
    motion: Motion,
    cavity: np.ndarray | None,
    end_diastole: int | None,
    end_systole: int | None,
    beat: int | None,
) -> Phases:
    """`cavity` is its size by row, NaN where the wall was lost. The last three are the user's choices."""
    start, stop = _row(motion, end_diastole, "End-diastole"), _row(motion, end_systole, "End-systole")
    rows = np.arange(len(motion.frames))
    beats = _whole_beats(motion, cavity)
    if beat is not None and not 0 <= beat < max(len(beats), 1):
        have = f"beats 0 to {len(beats) - 1}" if len(beats) > 1 else "only beat 0"
        raise InputError(f"There is no beat {beat}: the frames hold {have}.")
    if beats:
        beat = _chosen_beat(motion, beats, start, stop) if beat is None else beat
        first, last = beats[beat]
        for row in (start, stop):
            if row is not None and not first - (last - first) / 2 <= row <= last + (last - first) / 2:
                raise InputError(f"Frame {motion.frames[row]} is not in beat {beat}. Leave one of them out.")
        start = first if start is None else start
        rows = rows[start : max(start + last - first, stop or 0) + 1]
    elif start is None:
        start = _end_diastole(motion, cavity)

    wraps = motion.coverage == "whole"
    cycle = np.roll(rows, -start) if wraps else rows[rows >= start]
    if stop is None and cavity is not None and len(others := rows[rows != start]):
        stop = int(others[_largest(-cavity[others])])
    if stop == start:
        raise InputError(f"End-diastole and end-systole are both frame {motion.frames[start]}. Change one.")
    if stop is None:
        systole = cycle
    elif stop in cycle:
        systole = cycle[: list(cycle).index(stop) + 1]
    else:  # the frames show filling only
        cycle = systole = np.arange(start, stop - 1, -1)
    return Phases(
        motion.frames[start],
        None if stop is None else motion.frames[stop],
        cycle,
        systole,
        _elapsed_ms(motion.times_ms, cycle, wraps),
        beat if beats else None,
        len(beats) or None,
        wraps,
    )


def _row(motion: Motion, frame: int | None, what: str) -> int | None:
    if frame is not None and frame not in motion.frames:
        first, last = motion.frames[0], motion.frames[-1]
        raise InputError(f"{what} is set to frame {frame}, but frames {first} to {last} were tracked.")
    return None if frame is None else motion.row(frame)


def _end_diastole(motion: Motion, cavity: np.ndarray | None) -> int:
    if motion.tagged:
        return 0
    if cavity is None:
        return motion.row(motion.reference_frame)
    largest, smallest = _largest(cavity), _largest(-cavity)
    if motion.coverage != "whole" and 0 < smallest < largest:
        # Frames that run from one end-diastole to about the next: the first is the one before the systole.
        earlier = _largest(cavity[:smallest])
        if cavity[largest] - cavity[earlier] < 0.1 * (cavity[largest] - cavity[smallest]):
            return earlier
    return largest


def _largest(values: np.ndarray) -> int:
    if np.isnan(values).all():
        return 0
    most = np.nanmax(values)
    return int(np.argmax(values >= most - _TIE * abs(most)))


def _whole_beats(motion: Motion, cavity: np.ndarray | None) -> list[tuple[int, int]]:
    """The rows of each end-diastole and the next; none unless the frames hold several beats."""
    repeats = [motion.row(frame) for frame in motion.repeats]
    if cavity is None:
        return list(pairwise(repeats))
    beating = np.nanmin(cavity) < (1 - _LEAST_EJECTION) * np.nanmax(cavity)
    period = beat_length(cavity) if beating and motion.coverage != "whole" else None
    if period is None:
        return []
    sizes = np.nan_to_num(cavity, nan=np.nanmin(cavity))
    tops = np.flatnonzero(
        sizes == ndimage.maximum_filter1d(sizes, 2 * round(0.6 * period) + 1, mode="nearest")
    )
    # A loop that starts or ends on a slope has a top there that is no end-diastole.
    tops = tops[
        (sizes[tops] > sizes[tops].max() - 0.15 * np.ptp(sizes)) | ~np.isin(tops, (0, len(sizes) - 1))
    ]
    return [(int(first), int(last)) for first, last in pairwise(tops) if last - first > 0.6 * period]


def _chosen_beat(motion: Motion, beats: list[tuple[int, int]], start: int | None, stop: int | None) -> int:
    """The beat of the frames that the user set or, as tracking is best there, of the reference frame."""
    firsts = np.array(beats)[:, 0]
    if start is not None:
        return int(np.argmin(np.abs(firsts - start)))
    row = motion.row(motion.reference_frame) if stop is None else stop
    return max(int(np.searchsorted(firsts, row, side="right")) - 1, 0)


def _elapsed_ms(times_ms: np.ndarray | None, cycle: np.ndarray, wraps: bool) -> np.ndarray | None:
    if times_ms is None:
        return None
    elapsed = times_ms[cycle] - times_ms[cycle[0]]
    if wraps:
        return elapsed % (np.ptp(times_ms) + np.median(np.diff(times_ms)))
    return None if elapsed[-1] < 0 else elapsed
