"""Ordinary mistakes, on phantoms of every kind. None may end `good` with a wrong value."""

from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import (
    InputError,
    MultiviewSettings,
    measure,
    read_mask,
    read_views,
    register_views,
    track_speckles,
)
from CardiacMotionLib.phantom import Heart, echo_phantom, tagged_phantom

HEADLINES = ("gls_pct", "gls_endo_pct", "gcs_pct", "grs_pct", "twist_deg", "ef_pct")
MRI = {"pixel_mm": 1.7, "slice_mm": 10.0, "tag_mm": 8.0, "frames": 12, "long_axis": 2, "seed": 7}
HEART = Heart(radius_mm=23, length_mm=80, thickness_mm=10.5, ejection=0.66, tilt_deg=(60, 40, -20))


@pytest.fixture(scope="module", params=["echo", "tagged", "cine"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def phantom(kind):
    if kind == "echo":
        return echo_phantom(HEART, size=(72, 70, 92), spacing_mm=1.2, frames=12, seed=7)
    return tagged_phantom(HEART, **MRI | {"tag_mm": None} if kind == "cine" else MRI)


@pytest.fixture(scope="module")
def truth(phantom):
    return measure(phantom.exact_motion(6.0), landmarks=phantom.landmarks)


@pytest.fixture(scope="module")
def clean(phantom, kind):
    return followed(phantom, kind, lambda view: view.voxels)


def followed(phantom, kind, spoil):
    spoilt = map(spoil, phantom.views)
    views = [
        replace(view, voxels=each, times_ms=None) for view, each in zip(phantom.views, spoilt, strict=True)
    ]
    return (
        track_speckles(views[0], mask=phantom.mask) if kind == "echo" else register_views(views, phantom.mask)
    )


def wrong_values(summary, truth):
    known = truth.summary()
    given = [key for key in HEADLINES if summary[key] is not None]
    return [key for key in given if abs(summary[key] - known[key]) > summary["uncertainty"][key]]


def slipped(view):
    voxels = view.voxels.copy()
    voxels[3:] = np.roll(voxels[3:], round(8 / view.grid.spacing[0]), axis=-1)
    return voxels


MISTAKES = {
    "slip": slipped,
    "shuffled": lambda view: view.voxels[[0, 7, 2, 10, 4, 9, 1, 5, 11, 3, 8, 6]],
    "six frames a beat": lambda view: view.voxels[::2],
    "frozen": lambda view: (
        view.voxels[[0] * 8] + np.random.default_rng(0).normal(0, 4, view.voxels[:8].shape)
    ),
    "no end-systole": lambda view: view.voxels[:4],
}


def test_a_clean_loop_is_good_and_its_intervals_hold_the_truth(clean, kind, truth):
    summary = measure(clean).summary()
    assert (summary["verdict"], summary["doubts"], clean.acquisition) == ("good", [], kind)
    assert None not in (summary["gls_pct"], summary["gcs_pct"], summary["ef_pct"])
    assert wrong_values(summary, truth) == []
    assert summary["uncertainty"]["ef_pct"] < 8


def test_segments_intervals_hold_their_true_strain(clean, phantom, truth):
    measured = measure(clean, landmarks=phantom.landmarks)
    held = [
        abs(measured.peaks(name, number).end_systolic_pct - truth.peaks(name, number).end_systolic_pct)
        <= half
        for name in ("longitudinal", "circumferential", "radial")
        for number in range(1, 17)
        if np.isfinite(half := measured.segment_uncertainty(name, number))
    ]
    assert len(held) > 32
    assert np.mean(held) >= 0.9


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_spoilt_loop_gives_no_wrong_value(phantom, kind, truth, mistake):
    try:
        summary = measure(followed(phantom, kind, MISTAKES[mistake])).summary()
    except InputError:  # a refusal is a right answer too
        return
    assert summary["verdict"] != "good"
    assert wrong_values(summary, truth) == []


def test_swapped_instants_fail(clean, phantom):
    summary = measure(clean, end_diastole=phantom.end_systole, end_systole=0).summary()
    assert summary["verdict"] == "failed"
    assert [summary[key] for key in HEADLINES] == [None] * len(HEADLINES)


def test_tissue_that_was_seen_and_then_is_not_is_lost_even_if_it_is_rejected(clean, phantom):
    evidence = clean.evidence
    lost = evidence.quality.lost.copy()
    lost[2:, phantom.heart.to_own(evidence.positions)[:, 0] > 5] = np.nan
    blanked = replace(clean, evidence=replace(evidence, quality=replace(evidence.quality, lost=lost)))
    failed = [each.number for each in measure(blanked, landmarks=phantom.landmarks).segments if each.failed]
    assert {1, 2} <= set(failed)
    assert measure(blanked, landmarks=phantom.landmarks, rejected=failed).summary()["ef_pct"] is None


@pytest.mark.parametrize("inside", ["black", "noise", "dim"])
def test_a_sharp_still_shadow_gives_no_wrong_value_and_no_false_akinesia(inside):
    phantom = echo_phantom(frames=12)
    truth, voxels = (
        measure(phantom.exact_motion(6.0), landmarks=phantom.landmarks),
        phantom.views[0].voxels.copy(),
    )
    shadow = voxels[..., :26]
    shadow[:] = {
        "black": 0,
        "noise": np.random.default_rng(0).rayleigh(30, shadow.shape),
        "dim": shadow // 5,
    }[inside]
    measured = measure(followed(phantom, "echo", lambda _: voxels), landmarks=phantom.landmarks)
    assert wrong_values(measured.summary(), truth) == []
    if inside != "dim":  # dim speckle can still be followed
        assert (measured.verdict, measured.summary()["ef_pct"]) == ("doubtful", None)
    misses = [
        measured.peaks("longitudinal", n).end_systolic_pct - truth.peaks("longitudinal", n).end_systolic_pct
        for n in range(1, 17)
    ]
    assert not (np.abs(misses) > 4).any()


def test_a_weak_heart_that_is_well_tracked_is_good():
    weak = Heart(32, 86, 8.5, 6.5, ejection=0.18, base_rotation_deg=-1, apex_rotation_deg=2, delay=0.12)
    phantom = tagged_phantom(weak, **MRI)
    assert measure(register_views(phantom.views, phantom.mask)).verdict == "good"


def test_a_tagged_stack_alone_gives_no_volume_or_thickening():
    phantom = tagged_phantom(HEART, **MRI)
    summary = measure(register_views(phantom.views[:1], phantom.mask)).summary()
    assert (summary["verdict"], summary["ef_pct"], summary["grs_pct"]) == ("good", None, None)
    assert "base descends" in summary["not_measured"]["volume"]
    assert wrong_values(summary, measure(phantom.exact_motion(6.0))) == []


def test_every_beat_is_given_with_the_mean_and_the_spread():
    phantom = echo_phantom(size=(110, 120, 1), spacing_mm=0.95, frames=50, beats=3.4, start_phase=0.8)
    summary = measure(track_speckles(phantom.views[0], mask=phantom.mask)).summary()
    values = [each["gls_pct"] for each in summary["beats"]["each"]]
    assert len(values) == summary["beat_count"] == 3
    assert values[summary["beat"]] == pytest.approx(summary["gls_pct"], abs=1e-3)
    assert summary["beats"]["mean"]["gls_pct"] == pytest.approx(np.mean(values), abs=1e-3)
    assert summary["beats"]["sd"]["gls_pct"] < 1


def test_the_paper_preset_does_not_lose_real_tags_without_a_word(data):
    views, wall = read_views(data / "tagged-slice/tagged.nii.gz"), read_mask(data / "tagged-slice/wall.nrrd")
    default, paper = (
        measure(register_views(views, wall, settings=MultiviewSettings.preset(name))).summary()
        for name in ("default", "paper")
    )
    assert default["verdict"] == "good"
    assert paper["verdict"] != "good" or paper["gcs_pct"] == pytest.approx(
        default["gcs_pct"], abs=default["uncertainty"]["gcs_pct"]
    )


def test_a_clip_that_only_passes_for_a_cycle_is_doubtful(data):
    (clip,) = read_views(data / "faults/short-clip/clip.seq.nrrd")
    summary = measure(track_speckles(clip, mask=read_mask(data / "faults/short-clip/wall.nrrd"))).summary()
    assert (summary["verdict"], summary["gls_pct"]) == ("doubtful", None)
    assert "end-diastole" in summary["doubts"][0]
