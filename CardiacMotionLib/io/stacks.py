"""2D frames grouped into views by geometry and time. Free of files, so that Slicer's nodes share the rules."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from ..model.grid import Grid
from ..model.timing import match_frame_by_frame
from .limits import check_size
from .slices import Frame, Slice, T, acquisitions, group_by
from .source import Source, Survey

__all__ = ["Frame", "group_frames"]

_SAME_PLACE_MM = 0.2
_SAME_DIRECTION = 5e-4  # moves the far edge of an image by about _SAME_PLACE_MM
_COMPLETE_SHARE = 0.75  # a repeat with fewer of the frames was broken off
_TAG_CYCLES_PER_MM = 1 / 16
_TAG_AMPLITUDE = 0.06


def group_frames(frames: Iterable[Frame]) -> Survey:
    """The views, those of the orientation with most slices first; and the frames that are in none.

    Parallel slices make one view where their gaps are even and their frames match.
    """
    survey = Survey()
    alike = group_by(frames, lambda frame: (frame.contrast, frame.grid.size))
    families = [family for group in alike for family in _by_orientation(group)]
    stacks = [stack for family in families for stack in _stacks(family, survey)]
    timed_counts = {each.frame_count for stack in stacks for each in stack if each.times_ms is not None}
    kept = []
    for stack in stacks:
        if timed_counts and all(s.times_ms is None and s.frame_count not in timed_counts for s in stack):
            _leave_out(survey, stack, "not a cine: it has no trigger times, nor as many frames as a cine")
        else:
            kept.append(stack)
    kept.sort(key=lambda stack: (-len(stack), -stack[0].frame_count, min(s.first.acquired for s in stack)))
    survey.views = [view for stack in kept for view in _views(stack)]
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


def _stacks(family: list[Frame], survey: Survey) -> list[list[Slice]]:
    """The cines among parallel frames, as stacks of one kind of image, each sorted along the normal."""
    equal = group_by(family, lambda frame: frame.grid.origin.tobytes())
    stacks: list[list[Slice]] = []
    places = []
    for place in _cluster(equal, lambda a, b: _near(a[0].grid.origin, b[0].grid.origin)):
        found = acquisitions([frame for group in place for frame in group])
        stills = [each for each in found if each.frame_count == 1]
        _leave_out(survey, stills, "one frame only at its position, as in a scout or a still image")
        kinds = _cluster([each for each in found if each.frame_count > 1], _same_kind)
        places.append([_latest(repeats, survey) for repeats in kinds])
    for place_slices in sorted(places, key=len, reverse=True):
        free = list(stacks)
        for each in place_slices:
            stack = min(free, key=partial(_unlikeness, each)) if free[1:] else next(iter(free), None)
            if stack is None:
                stacks.append([each])
            else:
                free.remove(stack)
                stack.append(each)
    normal = family[0].grid.normal
    return [sorted(stack, key=lambda each: each.grid.origin @ normal) for stack in stacks]


def _near(a: np.ndarray, b: np.ndarray) -> bool:
    return bool(np.abs(a - b).max() < _SAME_PLACE_MM)


def _same_kind(a: Slice, b: Slice) -> bool:
    """Headers that differ only in soft fields leave it to the images: tags are peaks in the spectrum."""
    if (a.times_ms is None) != (b.times_ms is None) and a.frame_count != b.frame_count:
        return False
    return a.first.protocol == b.first.protocol or _spectra_apart(a, b) < _TAG_AMPLITUDE


def _unlikeness(each: Slice, stack: list[Slice]) -> float:
    if any(other.first.protocol == each.first.protocol for other in stack):
        return -1.0
    return _spectra_apart(each, stack[0])


def _spectra_apart(a: Slice, b: Slice) -> float:
    spectra = [np.abs(np.fft.rfft2(each.first.pixels())) for each in (a, b)]
    (columns, rows, _), (dx, dy, _) = a.grid.size, a.grid.spacing
    fine = np.hypot(np.fft.fftfreq(rows, dy)[:, None], np.fft.rfftfreq(columns, dx)) > _TAG_CYCLES_PER_MM
    first, second = (spectrum / (spectrum[0, 0] or 1) for spectrum in spectra)
    return float(np.abs(first - second).max(where=fine, initial=0))


def _latest(repeats: list[Slice], survey: Survey) -> Slice:
    most = max(each.frame_count for each in repeats)
    chosen = [each for each in repeats if each.frame_count >= _COMPLETE_SHARE * most][-1]
    if len(repeats) > 1:
        times = "twice" if len(repeats) == 2 else f"{len(repeats)} times"
        used = "the later one" if chosen is repeats[-1] else "the last complete one"
        chosen.notes.append(f"The slice at {_place(chosen)} was acquired {times}; {used} is used.")
        others = [each for each in repeats if each is not chosen]
        _leave_out(survey, others, f"its slice was acquired {times}, and {used} is used")
    return chosen


def _leave_out(survey: Survey, slices: Sequence[Slice], reason: str) -> None:
    survey.leave_out([frame.name for each in slices for frame in each.frames], reason)


def _place(each: Slice) -> str:
    return f"{each.grid.origin @ each.grid.normal:.1f} mm"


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
                f"There is a gap of {gap:.1f} mm between the slices at {_place(below)} and {_place(above)}, where"
                f" others are {usual:.1f} mm apart. A slice may be missing; each is used at its own position."
            )
        runs.append([above])
    return [_view(run, stack) for run in sorted(runs, key=len, reverse=True)]


def _view(run: list[Slice], stack: list[Slice]) -> Source:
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

    view = Source(name, grid, first.frame_count, decode, np.mean(times, axis=0) if times else None)
    return replace(
        view,
        slice_thickness_mm=float(thickness),
        cycle_ms=float(np.mean(cycles)) if cycles else None,
        notes=tuple(note for each in run for note in each.notes),
        fault=next(filter(None, (_fault(each, stack) for each in run)), ""),
        origins=frozenset(frame.name for each in run for frame in each.frames),
    )


def _fault(each: Slice, stack: list[Slice]) -> str:
    where = f"{each.name}: the slice at {_place(each)}"
    if not each.is_ordered:
        return f"{where} has no trigger times or instance numbers that put its frames in order. Export it with them."
    fuller = [other for other in stack if other.frame_count > each.frame_count]
    is_short = any(_should_match(each, other) for other in fuller)
    if not is_short and not (each.gap and (each.times_ms is not None or len(stack) == 1)):
        return ""
    count = (
        f"it has {each.frame_count} frames, and other slices have {fuller[0].frame_count}" if fuller else ""
    )
    gap = each.gap and f"there is a gap {each.gap}"
    return (
        f"{where} is missing a phase: {'; '.join(filter(None, [gap, count]))}. Copy or export the whole series"
        " again, or remove that slice's files."
    )


def _should_match(short: Slice, full: Slice) -> bool:
    """Whether a slice lacks a first or last phase, rather than having been acquired with fewer."""
    if short.times_ms is None or full.times_ms is None:
        return True
    step = short.times_ms[1] - short.times_ms[0]
    starts_late = short.times_ms[0] - full.times_ms[0] > 0.75 * step
    return bool(starts_late) or short.first.stated_phases > short.frame_count
