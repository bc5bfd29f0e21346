"""Views onto common frames. Each frame's one voxel holds the instant that it shows."""

import numpy as np
import pytest

from CardiacMotionLib import Cine, Grid, InputError
from CardiacMotionLib.model.timing import align_views, frame_times_ms


def view(frames, step, *, start=0.0, cycle=None, shows=None, timed=True):
    times = start + np.arange(frames) * step
    voxels = (times if shows is None else shows).reshape(-1, 1, 1, 1)
    return Cine(voxels, Grid((1, 1, 1)), times if timed else None, cycle_ms=cycle)


def whole(frames, cycle, stated):
    return view(frames, cycle / frames, cycle=cycle if stated else None, shows=np.arange(frames) / frames)


@pytest.mark.parametrize("stated", [False, True])
def test_whole_cycles_with_as_many_frames_match_frame_by_frame(stated):
    views = [whole(25, 700, stated), whole(25, 1000, stated)]
    first, second = align_views(views)
    assert np.shares_memory(second.voxels, views[1].voxels)
    assert first.times_ms.tolist() == second.times_ms.tolist() == views[0].times_ms.tolist()
    assert not second.notes


@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize("frames", [(20, 30), (30, 20)])
def test_whole_cycles_match_by_their_share_and_the_first_keeps_its_frames(stated, frames):
    views = [whole(frames[0], 800, stated), whole(frames[1], 950, stated)]
    first, second = align_views(views)
    np.testing.assert_array_equal(first.voxels, views[0].voxels)
    np.testing.assert_allclose(second.voxels[:-1], first.voxels[:-1], atol=1e-6)
    assert "share of the cycle" in second.notes[0]


def test_past_its_last_frame_a_whole_cycle_returns_to_its_first():
    assert align_views([whole(20, 800, True), whole(10, 800, True)])[1].voxels[-1] == pytest.approx(0.45)


@pytest.mark.parametrize(
    ("first", "second", "frames"),
    [
        (view(22, 40), view(19, 40), 19),
        (view(20, 40), view(13, 30), 10),
        (view(10, 36), view(10, 30), 8),
        (view(9, 50), view(5, 100), 9),
        (view(16, 30, cycle=900), view(16, 40, cycle=900), 16),
    ],
    ids=[
        "one step",
        "systole beside a cycle",
        "both systole",
        "systole in other steps",
        "stated to be partial",
    ],
)
def test_other_views_match_by_the_clock_as_far_as_all_reach(first, second, frames):
    for aligned in align_views([first, second]):
        np.testing.assert_allclose(aligned.voxels.ravel(), first.times_ms[:frames], atol=1e-3)
    assert ("left out" in "".join(aligned.notes)) == (frames < first.frame_count)


def test_a_view_may_start_a_little_late_but_not_in_mid_systole():
    late = align_views([view(10, 40), view(10, 40, start=40)])[1]
    assert late.voxels.ravel()[:3].tolist() == [40, 40, 80]
    with pytest.raises(InputError, match="misses the start"):
        align_views([view(10, 40), view(7, 40, start=120)])


def test_without_times_only_equal_counts_match():
    assert align_views([view(9, 40, timed=False)] * 2)[1].times_ms is None
    with pytest.raises(InputError, match="has 12 frames and the image has 9"):
        align_views([view(9, 40, timed=False), view(12, 40)])


@pytest.mark.parametrize(
    ("values", "unit", "step"),
    [
        ([0, 0.04, 0.08], "s", 40),
        ([0, 0.04, 0.08], "", 40),
        ([5, 45, 85], "", 40),
        (np.arange(200) * 4, "ms", 4),
        (np.arange(20) * 0.003821, "s", None),
        (np.arange(25) * 9.5, "", None),
        ([0, 40, 80], "msec", 40),
        ([0, 0.04, 0.08], "Seconds", 40),
        ([0, 10, 20, 30], "%", None),
        ([0, 40, 80], "hz", None),
        ([0, 40, 80, 308000], "ms", None),
        ([0, 1, 2], "s", None),
        ([0, 2, 4], "", None),
        ([0, 40, 40], "ms", None),
        ([0, np.nan], "ms", None),
        (None, "", None),
    ],
)
def test_which_values_are_times(values, unit, step):
    times = frame_times_ms(values, unit)
    assert (None if times is None else times[1] - times[0]) == step
