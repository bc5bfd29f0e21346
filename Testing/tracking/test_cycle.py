import numpy as np
import pytest

from CardiacMotionLib.phantom import Heart
from CardiacMotionLib.tracking.cycle import Cycle

HEART = Heart()


def tracks(frames, beats, start=0.0, drift_mm=0.0):
    rng, points = np.random.default_rng(0), HEART.wall_points(20)
    exact = np.array([HEART.carry(points, start + beats * frame / frames) for frame in range(frames)])
    return exact + rng.normal(0, 0.1, exact.shape) + np.linspace(0, drift_mm, frames)[:, None, None]


@pytest.mark.parametrize("start", [0, 0.2, 0.4, 0.75])
@pytest.mark.parametrize("frames", [10, 25, 60])
def test_one_cycle_is_whole_wherever_it_starts(frames, start):
    moving = tracks(frames, 1, start)
    assert Cycle.recognised(moving, moving, 0, "auto") == Cycle("whole")


@pytest.mark.parametrize("beats", [0.4, 0.55])
def test_systole_alone_is_partial_and_keeps_its_displacement(beats):
    moving = tracks(12, beats)
    cycle = Cycle.recognised(moving, moving, 0, "auto")
    drift, closure = cycle.drift(moving, 0, None)
    assert (cycle.coverage, closure, drift.any()) == ("partial", None, False)


@pytest.mark.parametrize("reference", [0, 33, 47])
def test_beats_are_found_through_drift_as_large_as_the_motion(reference):
    moving = tracks(90, 3.6, start=0.1, drift_mm=8)
    cycle = Cycle.recognised(moving, moving, reference, "auto")
    assert cycle.coverage == "several"
    np.testing.assert_allclose(cycle.repeats, range(reference % 25, 90, 25), atol=1)


def test_images_that_happen_to_look_alike_do_not_close_a_systole():
    assert Cycle.recognised(tracks(12, 0.4), tracks(12, 1), 0, "auto").coverage == "partial"


def test_the_user_has_the_last_word():
    moving = tracks(20, 1)
    assert Cycle.recognised(moving, moving, 0, "partial").coverage == "partial"
    assert Cycle.recognised(moving[:9], moving[:9], 0, "whole").coverage == "whole"


@pytest.mark.parametrize("cycle", [Cycle("whole"), Cycle("several", (0, 8, 16, 24))])
def test_drift_goes_and_real_displacement_stays(cycle):
    truth = tracks(25, 25 / 8, drift_mm=3)
    drifted = truth + 0.1 * (np.arange(25) - 8)[:, None, None]
    drift, _ = cycle.drift(drifted, 8, lambda start, end: drifted[start] + truth[end] - truth[start])
    np.testing.assert_allclose(drifted - drift, truth, atol=1e-9)
