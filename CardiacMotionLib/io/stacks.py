"""2D frames grouped into views by geometry and time. Free of files, so Slicer's nodes share the rules."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

import numpy as np

from ..model.grid import Grid
from ..model.timing import match_frame_by_frame
from .likeness import are_repeats, tags_apart
from .limits import check_size
from .slices import Frame, Slice, T, acquisitions, group_by
from .source import Source, Survey

__all__ = ["Frame", "group_frames"]

_SAME_PLACE_MM = 0.2
_SAME_DIRECTION = 5e-4  # moves the far edge of an image by about _SAME_PLACE_MM
_COMPLETE_SHARE = 0.75  # a repeat with fewer of the frames was broken off


def group_frames(frames: Iterable[Frame], *, some_lost: bool = False) -> Survey:
    """The views, those of the orientation with most slices first; and the frames that are in none.

    Parallel slices make one view where their gaps are even and their frames match. `some_lost` says that
    files could not be read, so that a slice that ends early is not put down to a shorter beat.
    """
    survey = Survey()
    alike = group_by(frames, lambda frame: (frame.contrast, frame.grid.size))
    families = [family for group in alike for family in _by_orientation(group)]
    stacks = [stack for family in families for stack in _stacks(family, survey)]
    if not some_lost:
        stacks = [[_within_shortest_beat(each, stack, survey) for each in stack] for stack in stacks]
    study = [each for stack in stacks for each in stack]
    timed_counts = {each.frame_count for each in study if each.times_ms is not None}
    kept = []
    for stack in stacks:
        if timed_counts and all(s.times_ms is None and s.frame_count not in timed_counts for s in stack):
            survey.leave_out(
                _names(stack), "is not of a cine: it has no trigger times, nor a cine's frame count."
            )
        else:
            kept.append(stack)
    kept.sort(key=lambda stack: (-len(stack), -stack[0].frame_count, min(s.first.acquired for s in stack)))
    for stack in kept:
        for each in stack:
            each.check(stack, study)
        survey.views += _views(stack)
    return survey


def _cluster(items: Iterable[T], same: Callable[[T, T], bool]) -> list[list[T]]:
    clusters: list[list[T]] = []
    for item in items:
        if cluster := next((each for each in reversed(clusters) if same(each[0], item)), None):
            cluster.append(item)
        else:
            clusters.append([item])
    return clusters


def _by_orientation(frames: list[Frame]) -> list[list[Frame]]:
    def parallel(first: list[Frame], second: list[Frame]) -> bool:
        a, b = first[0].grid, second[0].grid
        apart = max(np.abs(a.direction - b.direction).max(), np.abs(a.spacing / b.spacing - 1)[:2].max())
        return bool(apart < _SAME_DIRECTION)

    equal = group_by(frames, lambda frame: frame.grid.index_to_lps_matrix.tobytes())
    return [[frame for group in cluster for frame in group] for cluster in _cluster(equal, parallel)]


def _by_position(family: list[Frame], normal: np.ndarray) -> list[list[Frame]]:
    ordered = sorted(family, key=lambda frame: frame.grid.origin @ normal)
    heights = [frame.grid.origin @ normal for frame in ordered]
    starts = np.flatnonzero(np.diff(heights) > _SAME_PLACE_MM) + 1
    levels = (ordered[start:end] for start, end in pairwise([0, *starts, len(ordered)]))
    return [
        place
        for level in levels
        for place in _cluster(level, lambda a, b: _near(a.grid.origin, b.grid.origin))
    ]


def _stacks(family: list[Frame], survey: Survey) -> list[list[Slice]]:
    """The cines among parallel frames, as stacks of one kind of image, each sorted along the normal."""
    normal = family[0].grid.normal
    stacks: list[list[Slice]] = []
    places = []
    for place in _by_position(family, normal):
        found = acquisitions(place)
        stills = [each for each in found if each.frame_count == 1]
        survey.leave_out(_names(stills), "has one frame only at its position, as a scout has.")
        kinds = _cluster([each for each in found if each.frame_count > 1], are_repeats)
        places.append([_latest(repeats, survey) for repeats in kinds])
    for place_slices in sorted(places, key=len, reverse=True):
        free = list(stacks)
        for each in place_slices:
            stack = _likeliest(each, free)
            if stack is None:
                stacks.append([each])
            else:
                free.remove(stack)
                stack.append(each)
    return [sorted(stack, key=lambda each: each.grid.origin @ normal) for stack in stacks]


def _near(a: np.ndarray, b: np.ndarray) -> bool:
    return bool(np.abs(a - b).max() < _SAME_PLACE_MM)


def _likeliest(each: Slice, stacks: list[list[Slice]]) -> list[Slice] | None:
    """The stack of the same series, or else protocol, or else looks."""
    for key in (attrgetter("first.series"), attrgetter("first.protocol")):
        stacks = [stack for stack in stacks if key(each) in map(key, stack)] or stacks
    if len(stacks) < 2:
        return next(iter(stacks), None)
    return min(stacks, key=lambda stack: tags_apart(each, stack[0]))


def _latest(repeats: list[Slice], survey: Survey) -> Slice:
    most = max(each.frame_count for each in repeats)
    chosen = [each for each in repeats if each.frame_count >= _COMPLETE_SHARE * most][-1]
    if len(repeats) > 1:
        times = "twice" if len(repeats) == 2 else f"{len(repeats)} times"
        used = "the later one" if chosen is repeats[-1] else "the last complete one"
        chosen.notes.append(f"The slice at {chosen.place} was acquired {times}; {used} is used.")
        others = [each for each in repeats if each is not chosen]
        survey.leave_out(_names(others), f"is of a slice acquired {times}; {used} is used.", replaced=True)
    return chosen


def _within_shortest_beat(own: Slice, stack: list[Slice], survey: Survey) -> Slice:
    """Prospective gating keeps one time step, so a slice with a shorter beat ends earlier."""
    complete = [each for each in stack if each.first.stated_phases <= each.frame_count]
    for other in sorted(complete, key=lambda each: each.frame_count):
        count = other.frame_count
        if (
            own.times_ms is None
            or other.times_ms is None
            or not 1 > count / own.frame_count >= _COMPLETE_SHARE
        ):
            continue
        if np.abs(own.times_ms[:count] - other.times_ms).max() < np.diff(other.times_ms).min() / 2:
            late = [frame.name for frame in own.frames[count:]]
            survey.leave_out(late, "holds a phase that a slice with a shorter beat lacks.", replaced=True)
            note = (
                f"A slice ends early, as after a shorter beat, so the first {count} frames of each are used."
            )
            return Slice(
                [replace(frame, stated_phases=count) for frame in own.frames[:count]], [*own.notes, note]
            )
    return own


def _names(slices: Sequence[Slice]) -> list[str]:
    return [frame.name for each in slices for frame in each.frames]


def _views(stack: list[Slice]) -> list[Source]:
    normal = stack[0].grid.normal
    gaps = np.diff([each.grid.origin @ normal for each in stack])
    usual = np.quantile(gaps, 0.5, method="lower") if len(gaps) else 0.0
    runs = [[stack[0]]]
    for (below, above), gap in zip(pairwise(stack), gaps, strict=True):
        run = runs[-1]
        step = (below.grid.origin - run[0].grid.origin) @ normal / (len(run) - 1) if run[1:] else gap
        even = abs(gap - usual) < _SAME_PLACE_MM < gap
        in_line = _near(above.grid.origin, run[0].grid.origin + len(run) * step * normal)
        as_thick = abs(above.grid.spacing[2] - below.grid.spacing[2]) < _SAME_PLACE_MM
        if even and in_line and as_thick and match_frame_by_frame(above, run[0]):
            run.append(above)
            continue
        if gap > usual + _SAME_PLACE_MM > 2 * _SAME_PLACE_MM:
            above.notes.append(
                f"There is a gap of {gap:.1f} mm between the slices at {below.place} and {above.place}, where"
                f" others are {usual:.1f} mm apart. A slice may be missing; each is used where it lies."
            )
        runs.append([above])
    return [_view(run) for run in sorted(runs, key=len, reverse=True)]


def _view(run: list[Slice]) -> Source:
    first = run[0]
    (columns, rows, _), (dx, dy, thickness) = first.grid.size, first.grid.spacing
    extent = (run[-1].grid.origin - first.grid.origin) @ first.grid.normal
    gap = extent / (len(run) - 1) if run[1:] else thickness
    direction = np.column_stack([*first.grid.direction.T[:2], first.grid.normal])
    grid = Grid((columns, rows, len(run)), np.array([dx, dy, gap]), first.grid.origin, direction)
    names = list(dict.fromkeys(each.name for each in run))
    name = names[0] + f" and {len(names) - 1} more" * (len(names) > 1)
    check_size(name, grid.size, first.frame_count)
    times = [each.times_ms for each in run if each.times_ms is not None]
    cycles = [each.cycle_ms for each in run if each.cycle_ms]

    def decode() -> np.ndarray:
        planes = [each.frames[frame].pixels() for frame in range(first.frame_count) for each in run]
        return np.stack(planes).reshape(first.frame_count, *grid.shape)

    return Source(
        name,
        grid,
        first.frame_count,
        decode,
        np.mean(times, axis=0) if times else None,
        slice_thickness_mm=float(thickness),
        cycle_ms=float(np.mean(cycles)) if cycles else None,
        notes=tuple(dict.fromkeys(note for each in run for note in each.notes)),
        fault=next(filter(None, (each.fault for each in run)), ""),
        origins=frozenset(_names(run)),
    )
