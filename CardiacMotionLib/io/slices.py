"""2D frames put in order at each position. Free of files, so that Slicer's nodes share the rules."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ..model.grid import Grid
from ..model.timing import LONGEST_WAIT_MS, frame_times_ms

T = TypeVar("T")

GAP_STEPS = 1.6  # a missing frame makes a step of 2, and rounding none above 1.5


@dataclass(frozen=True, eq=False)
class Frame:
    """One 2D image. `grid` is one slice deep and as thick as the slice; `pixels` returns [y, x]."""

    grid: Grid
    pixels: Callable[[], np.ndarray]
    trigger_ms: float | None = None
    instance: float = 0
    name: str = "the image"
    """Its file or node."""
    series: Hashable = None
    series_name: str = "the series"
    contrast: Hashable = None
    """Frames that differ in this are never in one view."""
    protocol: Hashable = None
    """Frames that differ in this may still be repeats of one slice, if they look alike."""
    acquired: tuple[float, float, float] = (0, 0, 0)
    """Time, series number and acquisition number, each 0 where unknown: what tells which came later."""
    cycle_ms: float | None = None
    stated_phases: int = 0
    phase: tuple[float, float] = (0, 0)
    """Its percentage of the cycle and its number in time, each 0 where unknown."""
    fault: str = ""
    """The message, if its pixels cannot be read."""


@dataclass(eq=False)
class Slice:
    """One acquisition at one position, with its frames in order."""

    frames: list[Frame]
    notes: list[str] = field(default_factory=list)
    fault: str = ""

    def __post_init__(self) -> None:
        by_trigger = sorted(self.frames, key=lambda frame: frame.trigger_ms or 0)
        self.times_ms = _trigger_times(by_trigger)
        if self.times_ms is None:
            self.frames = sorted(self.frames, key=_file_order)
        else:
            self.frames = by_trigger
        self.first = self.frames[0]
        self.grid, self.name, self.cycle_ms = self.first.grid, self.first.series_name, self.first.cycle_ms
        self.frame_count = len(self.frames)

    @property
    def place(self) -> str:
        return f"{self.grid.origin @ self.grid.normal:.1f} mm"

    @cached_property
    def gap(self) -> str:
        """Where a phase is missing between others, in words; empty if none is."""
        numbers = np.array([(*frame.phase, frame.instance) for frame in self.frames]).T
        order = next(filter(np.ptp, numbers), numbers[0]) if self.times_ms is None else self.times_ms
        steps = np.diff(order)
        # Frames may be closer in systole than in diastole, so a step is compared with the five around it.
        around = np.lib.stride_tricks.sliding_window_view(np.pad(steps, 2, "reflect"), 5)
        for index in np.flatnonzero(steps > GAP_STEPS * np.median(around, axis=1)):
            span = f"{order[index]:g} and {order[index + 1]:g}"
            return f"between the numbers {span}" if self.times_ms is None else f"between {span} ms"
        return ""

    def check(self, stack: Sequence["Slice"], study: Sequence["Slice"]) -> None:
        """Sets `fault`, judging by the slices parallel to it and by all those of the study."""
        where = f"{self.name}: the slice at {self.place}"
        fuller = self._frames_due(stack, study)
        # Parallel slices with as many frames show that a jump in the numbering is no missing phase.
        only_numbered = self.times_ms is None and not self.frames[-1].phase[0]
        gap = "" if only_numbered and not fuller and len(stack) > 1 else self.gap
        if unreadable := [frame.fault for frame in self.frames if frame.fault]:
            self.fault = unreadable[0]
        elif self.times_ms is None and len(set(map(_file_order, self.frames))) < self.frame_count:
            self.fault = f"{where} has nothing that orders its frames. Export it with its trigger times."
        elif gap or fuller:
            self.fault = (
                f"{where} is missing a phase: "
                + (f"there is a gap {gap}" if gap else f"it has {self.frame_count} frames of {fuller}")
                + ". Copy or export the whole series again, or remove that slice's files."
            )

    def _frames_due(self, stack: Sequence["Slice"], study: Sequence["Slice"]) -> int:
        """How many frames it should have, if it lacks some rather than having been acquired with fewer."""
        count, stated = self.frame_count, self.first.stated_phases
        if stated > count and any(other.frame_count == stated for other in study):
            return stated
        counts = [other.frame_count for other in stack]
        if self.times_ms is None:
            return max(counts) if max(counts) > count else 0
        if stated == count:
            return 0
        one_step_earlier = self.times_ms[0] - 0.75 * np.diff(self.times_ms).min()
        lacks_first = any(
            other.frame_count == count + 1
            and other.times_ms is not None
            and other.times_ms[0] < one_step_earlier
            for other in study
        )
        return count + 1 if lacks_first or counts.count(count + 1) > counts.count(count) else 0


def acquisitions(frames: Sequence[Frame]) -> list[Slice]:
    """The frames of one position and contrast, split into the times that it was acquired, earliest first."""
    series = group_by(frames, lambda frame: frame.series)
    if len(series) > max(map(len, series)):  # a series for each phase, or a new identifier in every file
        one_number = len({frame.acquired[1] for frame in frames}) == 1 and len(series) == len(frames)
        phased = len({frame.phase for frame in frames}) == len(frames)
        if one_number or phased or Slice(list(frames)).times_ms is not None:
            series = [list(frames)]
    found = [each for members in series for each in _repeats(members)]
    return sorted(found, key=lambda each: (min(f.acquired for f in each.frames), each.first.instance))


def group_by(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _file_order(frame: Frame) -> tuple:
    return frame.phase, frame.instance, frame.acquired


def _trigger_times(frames: Sequence[Frame]) -> np.ndarray | None:
    times = frame_times_ms(np.array([frame.trigger_ms for frame in frames], float), "ms")
    return None if times is None or abs(times[0]) > LONGEST_WAIT_MS else times


def _repeats(frames: list[Frame]) -> list[Slice]:
    """One series can hold a slice twice: its trigger times then start again."""
    whole = Slice(frames)
    if whole.times_ms is not None and np.ptp(steps := np.diff(whole.times_ms)) < 0.2 * np.median(steps):
        return [whole]
    in_order = sorted(frames, key=lambda frame: (frame.instance, frame.acquired))
    restarts = [
        n for n, (a, b) in enumerate(pairwise(in_order), 1) if (b.trigger_ms or 0) < (a.trigger_ms or 0)
    ]
    copies = group_by(sorted(frames, key=lambda f: (f.acquired, f.instance)), lambda frame: frame.trigger_ms)
    for parts in (
        group_by(frames, lambda frame: frame.acquired[2]),
        group_by(frames, lambda frame: frame.acquired[0]),
        [in_order[start:end] for start, end in pairwise([0, *restarts, len(frames)])],
        [[same[n] for same in copies if n < len(same)] for n in range(max(map(len, copies)))],
    ):
        slices = [Slice(part) for part in parts]
        if len(slices) > 1 and _start_together(slices):
            return slices
    return [whole]


def _start_together(slices: list[Slice]) -> bool:
    times = [each.times_ms for each in slices if each.times_ms is not None and not each.gap]
    if len(times) < len(slices):
        return False
    return bool(np.ptp([each[0] for each in times]) < min(each[1] - each[0] for each in times) / 2)
