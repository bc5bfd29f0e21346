from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import InputError, measure
from CardiacMotionLib.mechanics.phases import find_phases
from CardiacMotionLib.phantom import Heart


@pytest.fixture
def phases_of(healthy):
    """For a cavity that the phantom's contraction empties, 45 ms a frame and 20 frames a beat."""

    def of(first, count, *, offset=0, end_diastole=None, end_systole=None, beat=None, drift=0.0, **fields):
        cavity = 100 - 60 * Heart().contraction((first + np.arange(count)) / 20) + drift * np.arange(count)
        fields = {"coverage": "partial", "reference_frame": offset} | fields
        motion = replace(
            healthy[1], frames=range(offset, offset + count), times_ms=45.0 * np.arange(count), **fields
        )
        return find_phases(motion, cavity, end_diastole, end_systole, beat)

    return of


def test_a_whole_cycle_wraps_round(phases_of):
    phases = phases_of(3, 20, coverage="whole")
    assert (phases.end_diastole, phases.end_systole) == (17, 5)
    assert list(phases.systole) == [17, 18, 19, 0, 1, 2, 3, 4, 5]
    np.testing.assert_allclose(phases.elapsed_ms, 45 * np.arange(20))


def test_tags_are_laid_at_end_diastole(phases_of):
    assert phases_of(1, 20, coverage="whole", acquisition="tagged").end_diastole == 0


def test_frames_keep_the_images_numbers(phases_of):
    phases = phases_of(0, 12, offset=30)
    assert (phases.end_diastole, phases.end_systole) == (30, 38)
    assert phases_of(0, 12, offset=30, end_diastole=31, end_systole=36).systole.tolist() == [1, 2, 3, 4, 5, 6]


def test_a_cycle_that_is_not_known_to_be_whole_is_measured_from_before_its_systole(phases_of):
    phases = phases_of(1, 20)
    assert (phases.end_diastole, phases.end_systole) == (0, 7)


def test_filling_alone_has_no_times_to_peak(phases_of):
    phases = phases_of(8, 13)
    assert (phases.end_diastole, phases.end_systole, phases.elapsed_ms) == (12, 0, None)


@pytest.mark.parametrize("fields", [{"coverage": "several", "repeats": (0, 20, 40, 60)}, {}])
def test_one_whole_beat_of_several_is_measured_even_if_the_images_did_not_repeat(phases_of, fields):
    phases = phases_of(4, 70, drift=0.05, **fields)
    assert (phases.beat, phases.beat_count, phases.end_diastole, phases.end_systole) == (0, 2, 16, 24)
    second = phases_of(4, 70, beat=1, **fields)
    assert (second.end_diastole, second.end_systole, len(second.cycle)) == (36, 44, 21)
    assert phases_of(4, 70, reference_frame=40, **fields).beat == 1
    assert phases_of(4, 70, end_systole=45, **fields).end_diastole == 36
    assert phases_of(4, 70, end_diastole=35, **fields).end_systole == 44
    assert phases_of(4, 70, end_diastole=56, **fields).end_systole == 64
    with pytest.raises(InputError, match="beats 0 to 1"):
        phases_of(4, 70, beat=2, **fields)
    with pytest.raises(InputError, match="not in beat 1"):
        phases_of(4, 70, beat=1, end_systole=24, **fields)


@pytest.mark.parametrize(
    ("first", "stop", "choices", "expected"),
    [
        (0, 8, {}, ["end-diastole"]),
        (0, 8, {"end_diastole": 0}, []),
        (2, 6, {}, ["end-diastole"]),
        (2, 6, {"end_diastole": 2}, []),
        (0, 3, {"end_diastole": 0}, ["end-systole"]),
        (0, 3, {"end_diastole": 0, "end_systole": 2}, []),
        (5, 8, {}, ["end-diastole", "end-systole"]),
        (0, 8, {"end_diastole": 4, "end_systole": 7}, ["larger at end-systole"]),
    ],
)
def test_frames_that_may_lack_an_instant_give_no_values_until_it_is_stated(
    healthy, first, stop, choices, expected
):
    motion, rows = healthy[1], slice(first, stop)
    quality = motion.evidence.quality
    quality = replace(
        quality, **{name: getattr(quality, name)[rows] for name in ("match", "error_mm", "lost")}
    )
    part = replace(
        motion,
        coefficients=motion.coefficients[rows],
        frames=range(first, stop),
        reference_frame=first,
        times_ms=motion.times_ms[rows],
        evidence=replace(motion.evidence, quality=quality),
        coverage="partial",
        acquisition="echo",
    )
    summary = measure(part, **choices).summary()
    assert len(summary["doubts"]) == len(expected)
    assert all(words in doubt for words, doubt in zip(expected, summary["doubts"], strict=True))
    assert (summary["gls_pct"] is None) == bool(expected)
