"""Real scans against their experts' outlines. `python -m benchmarks.real` scores all subjects."""

import numpy as np
import pytest

from benchmarks.cases import build
from benchmarks.experts import echo_distance_mm, plane_outline
from benchmarks.real import CineStudy, pairs
from CardiacMotionLib import Mask, SpeckleSettings, correct, measure, read_mask, read_views, track_speckles

# One of each kind of heart, from the half that the constants were not chosen on.
PAIRS = [f"cine-pairs/{subject}" for subject in ("005", "029", "045", "069", "093")]


@pytest.mark.parametrize("name", ["cine-loop", "cine-contours"])
def test_a_loop_comes_close_to_its_experts(data, name):
    study = CineStudy.read(data, name)
    score = study.score(study.track())
    assert score.distance_mm <= 1.3
    assert abs(score.ef_error) < 2


def test_two_frames_come_close_to_their_experts_in_all_kinds_of_heart(data):
    studies = (CineStudy.read(data, name) for name in pairs(data))
    scores = [study.score(study.track()) for study in studies]
    errors = [each.ef_error for each in scores if np.isfinite(each.ef_error)]
    assert np.mean([each.distance_mm for each in scores]) <= 1.3
    assert len(errors) >= 23
    assert abs(np.mean(errors)) < 2.5
    assert np.std(errors, ddof=1) < 5


@pytest.mark.parametrize(
    "names", [["cine-loop"], ["cine-contours"], PAIRS], ids=["loop", "contours", "pairs"]
)
def test_cine_is_pulled_onto_end_systole(data, names):
    scores = []
    for name in names:
        study = CineStudy.read(data, name)
        tracked = study.track()
        better = correct(tracked, mask_at={study.end_systole: study.later})
        scores.append([study.score(motion) for motion in (tracked, better)])
    alone, corrected = zip(*scores, strict=True)
    assert np.mean([each.distance_mm for each in corrected]) < 0.7
    assert np.mean([abs(each.ef_error) for each in corrected]) < 2.5
    assert min(each.least_det for each in (*alone, *corrected)) > 0
    assert {each.verdict for each in corrected} == {"good"}


def test_a_label_sequence_holds_real_echo_in_every_frame(data):
    (loop,) = read_views(data / "echo-labelled/loop-a2c.nii.gz", time_axis=2)
    labels = read_mask(data / "echo-labelled/loop-a2c-labels.nii.gz", 2, time_axis=2)
    motion = track_speckles(loop, mask=labels)
    tracks = motion.carry(plane_outline(Mask(labels.cavity, labels.grid), labels))
    for frame, carried in enumerate(tracks):
        assert echo_distance_mm(carried, Mask(labels.by_frame[frame].cavity, labels.grid)) < 0.5
    assert np.linalg.det(motion.deformation_gradients(labels.probes)).min() > 0
    assert measure(motion, end_diastole=0, end_systole=17).verdict == "good"


def test_real_borders_that_hardly_move_are_not_taken_for_a_shadow(data, tmp_path):
    (case,) = build("warped-echo", tmp_path, data)
    (view,), wall = read_views(*case.images), read_mask(case.mask)
    guarded, plain = (
        case.score(
            track_speckles(view, mask=wall, settings=SpeckleSettings(robust=robust)).carry(case.scored)
        )
        for robust in (True, False)
    )
    assert guarded["mean"] < 1.05 * plain["mean"]
