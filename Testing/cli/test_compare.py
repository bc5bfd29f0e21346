import json
import unicodedata
from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import write_result
from CardiacMotionLib.io.tables import write_table


@pytest.fixture(scope="module")
def phantom(small_phantoms):
    return small_phantoms["tagged"].drawn_on(1)


@pytest.fixture(scope="module")
def result(phantom, tmp_path_factory):
    folder = tmp_path_factory.mktemp("result")
    write_result(folder, replace(phantom.exact_motion(8.0), points=phantom.points))
    return folder


@pytest.fixture
def reference(phantom, tmp_path):
    """Writes the true tracks of the phantom's points, with a change."""

    def write(frames=range(5), prefix="P", shift=0.0, extra=()):
        truth = phantom.truth(phantom.points.positions) + shift
        rows = [(f"{prefix}{n + 1}", frame, *truth[frame, n]) for frame in frames for n in range(9)]
        write_table(
            tmp_path / "tracks.csv", ["label", "frame", "x_lps_mm", "y_lps_mm", "z_lps_mm"], [*rows, *extra]
        )
        return "--reference", tmp_path / "tracks.csv"

    return write


def test_a_result_is_no_distance_from_its_own_trajectories(run, result):
    printed = run("compare", result, "--reference", result / "trajectories.csv")
    assert printed.stdout.startswith("Mean error 0.000 mm, over 9 points.")
    assert printed.stderr == ""


def test_a_known_offset_is_the_error_and_the_reference_frame_does_not_dilute_it(
    run, result, reference, phantom
):
    shift = np.zeros((5, 9, 3))
    shift[[0, 2, 3, 4]] = 3, 0, 4
    scores = json.loads(run("compare", result, *reference(shift=shift), "--json").stdout)
    assert (scores["count"], list(scores["by_frame"])) == (36, ["0", "2", "3", "4"])
    assert scores["mean_mm"] == pytest.approx(5, abs=0.05)
    assert scores["by_label"]["P3"]["median_mm"] == pytest.approx(5, abs=0.1)


def test_the_reference_may_cover_one_frame(run, result, reference, phantom):
    scores = json.loads(run("compare", result, *reference(frames=[4]), "--json").stdout)
    moved = phantom.truth(phantom.points.positions)[4] - phantom.points.positions
    assert scores["count"] == 9
    assert scores["max_mm"] < 0.1
    assert scores["untracked_mm"] == pytest.approx(np.linalg.norm(moved, axis=1).mean(), abs=1e-3)


@pytest.mark.parametrize(("frames", "scored"), [([0, 1, 4], ["0", "4"]), ([2, 4], ["4"])])
def test_other_points_are_carried_through_the_motion(run, result, reference, frames, scored):
    scores = json.loads(run("compare", result, *reference(frames, prefix="Q"), "--json").stdout)
    assert list(scores["by_frame"]) == scored
    assert scores["max_mm"] < 0.1
    assert scores["untracked_mm"] > 2


def test_what_cannot_be_scored_is_named(run, result, reference):
    extra = [("far", 1, 900, 0, 0), ("far", 2, 900, 0, 0), ("P1", 5, 0, 0, 0)]
    printed = run("compare", result, *reference(shift=2.0, extra=extra))
    assert "over 9 points" in printed.stdout
    for warning in ("far lie away", "frames 5 were not tracked", "P5 and 4 more start elsewhere"):
        assert warning in printed.stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"frames": [1]}, "no position to score"),
        ({"prefix": "Q", "shift": 900}, "no position to score"),
        ({"extra": [("P1", 2, 0, 0, 0)]}, "P1 is in frame 2 twice"),
        ({"extra": [("P1", 2.5, 0, 0, 0)]}, "needs a label and a frame"),
    ],
)
def test_a_reference_that_cannot_be_used_is_refused(refused, result, reference, change, cause):
    assert cause in refused("compare", result, *reference(**change))


@pytest.mark.parametrize(
    ("prefix", "respelt"), [("P", "p1"), ("Bäse ", unicodedata.normalize("NFD", "BÄSE 1"))]
)
def test_a_label_in_another_case_or_unicode_form_is_the_same_track(
    run, result, reference, phantom, prefix, respelt
):
    extra = [(respelt, 4, *phantom.truth(phantom.points.positions)[4, 0] + (3, 0, 4))]
    printed = run("compare", result, *reference(range(4), prefix, extra=extra), "--json")
    scores = json.loads(printed.stdout)
    assert (scores["count"], len(scores["by_label"]), printed.stderr) == (28, 9, "")
    assert scores["by_frame"]["4"]["mean_mm"] == pytest.approx(5, abs=0.1)


def test_a_track_of_one_position_is_named(run, result, reference, phantom):
    printed = run("compare", result, *reference(extra=[("P 1", 1, *phantom.points.positions[0])]))
    assert "P 1 have no position but their start" in printed.stderr
