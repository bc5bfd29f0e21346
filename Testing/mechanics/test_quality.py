"""What was lost or never seen must not reach a value."""

from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import measure
from CardiacMotionLib.model.evidence import Evidence, Quality
from CardiacMotionLib.phantom import Heart


def seen_in(motion, planes, reach_mm=6.0):
    """The motion with evidence only on planes, given as (point, normal), and only within them."""
    tissue = motion.mask.positions()
    places = [tissue[np.abs((tissue - point) @ normal) < 0.75][::3] for point, normal in planes]
    projectors = [np.eye(3) - np.outer(normal, normal) for _, normal in planes]
    directions = np.repeat(projectors, [len(each) for each in places], axis=0)
    zeros = np.zeros((len(motion.frames), len(directions)))
    quality = Quality(directions, zeros + 1, zeros, zeros, zeros[0])
    evidence = Evidence(np.concatenate(places), quality, reach_mm)
    return replace(motion, evidence=evidence, acquisition="tagged")


def short_axis(heart, gap_mm):
    return [(heart.to_lps((0, 0, z)), heart.axes[:, 2]) for z in np.arange(heart.base_z + 4, 70, gap_mm)]


def long_axis(heart, *angles_deg):
    return [
        (heart.to_lps((0, 0, 0)), heart.axes @ (-np.sin(a), np.cos(a), 0)) for a in np.radians(angles_deg)
    ]


def lost_where(motion, where, frames=slice(None)):
    lost = np.zeros_like(motion.evidence.quality.lost)
    lost[frames] = where
    return replace(
        motion, evidence=replace(motion.evidence, quality=replace(motion.evidence.quality, lost=lost))
    )


def test_short_axis_views_alone_give_no_longitudinal_strain(healthy, truth):
    phantom, motion = healthy
    result = measure(seen_in(motion, short_axis(phantom.heart, 10)), landmarks=phantom.landmarks)
    summary = result.summary()
    assert not [key for key in result.curves if key[2] in ("longitudinal", "area")]
    assert np.isnan(result.mesh.strain_pct["longitudinal"]).all()
    assert "long-axis view" in summary["not_measured"]["longitudinal"]
    assert summary["gcs_pct"] == pytest.approx(truth(phantom).strain("circumferential"), abs=0.3)
    assert summary["twist_deg"] == pytest.approx(truth(phantom).twist(), abs=0.3)
    assert summary["ef_pct"] is None
    assert "base descends" in summary["not_measured"]["volume"]


@pytest.mark.parametrize("angles", [(90,), (30, 90, 150)])
def test_a_clinical_study_gives_longitudinal_strain_where_its_long_axis_planes_pass(healthy, truth, angles):
    phantom, motion = healthy
    planes = short_axis(phantom.heart, 18) + long_axis(phantom.heart, *angles)
    result = measure(seen_in(motion, planes), landmarks=phantom.landmarks)
    crossed = {n for n in range(1, 13) if np.isfinite(result.strain("longitudinal", n)[4])}
    assert crossed == ({3, 6, 9, 12} if len(angles) == 1 else set(range(1, 13)))
    summary, exact = result.summary(), truth(phantom)
    assert summary["gcs_pct"] == pytest.approx(exact.strain("circumferential"), abs=0.3)
    assert summary["gls_pct"] == pytest.approx(exact.strain("longitudinal"), abs=0.5)
    assert summary["ef_pct"] == pytest.approx(exact.ejection_fraction(), abs=1)


def test_one_long_axis_view_of_a_whole_mask_gives_no_volume_or_twist(healthy):
    phantom, motion = healthy
    result = measure(seen_in(motion, long_axis(phantom.heart, 90)), landmarks=phantom.landmarks)
    assert set(result.missing) == {"circumferential", "radial", "thickness", "area", "twist", "volume"}
    assert result.segments[0].doubt == "not seen in any view"


def test_planes_that_meet_only_at_the_apex_give_no_global_circumferential_strain(healthy):
    phantom, motion = healthy
    result = measure(seen_in(motion, long_axis(phantom.heart, 30, 90, 150), 8), landmarks=phantom.landmarks)
    assert "circumferential" in result.segments[16].observed
    assert set(result.missing) == {"circumferential", "area", "twist"}
    assert "short-axis views" in result.missing["circumferential"]


def test_two_long_axis_planes_give_volumes_by_discs(healthy, truth):
    phantom, motion = healthy
    result = measure(seen_in(motion, long_axis(phantom.heart, 30, 120), 8), landmarks=phantom.landmarks)
    assert sum("radial" in segment.observed for segment in result.segments) > 12
    summary, exact = result.summary(), truth(phantom)
    assert summary["volume_method"] == "biplane discs"
    assert summary["ef_pct"] == pytest.approx(exact.ejection_fraction(), abs=1)
    assert summary["edv_ml"] == pytest.approx(exact.volume(0.0), rel=0.03)


def test_a_plane_that_grazes_the_wall_gives_no_global_circumferential_strain(healthy):
    phantom, motion = healthy
    heart = phantom.heart
    grazing = (heart.surface(0.5, 0.4, 0), heart.axes[:, 0])
    result = measure(
        seen_in(motion, [*long_axis(heart, 30, 90, 150), grazing], 8), landmarks=phantom.landmarks
    )
    assert {(s.number - 1) // 6 for s in result.segments if "circumferential" in s.observed} == {0, 1, 2}
    assert result.summary()["gcs_pct"] is result.summary()["area_strain_pct"] is None
    assert "short-axis views" in result.missing["circumferential"]


def test_a_lost_segment_is_left_out_as_a_rejected_one_is(imageless):
    phantom = imageless(Heart(scar_deg=210))
    motion = phantom.exact_motion(7)
    scar = np.linalg.norm(motion.evidence.positions - phantom.heart.surface(0.5, 0.48, 210), axis=1) < 14
    lost = measure(lost_where(motion, scar), landmarks=phantom.landmarks)
    rejected, kept = (measure(motion, landmarks=phantom.landmarks, rejected=each) for each in ([11], []))
    assert {s.number: s.doubt for s in lost.segments if s.doubt} == {11: "lost in tracking"}
    assert np.isnan(lost.strain("radial", 11)).all()
    assert np.isnan(lost.mesh.strain_pct["radial"][:, lost.mesh.segment == 11]).all()
    assert lost.summary()["gcs_pct"] == rejected.summary()["gcs_pct"] < kept.summary()["gcs_pct"] - 0.5
    assert (lost.summary()["failed_segments"], rejected.summary()["failed_segments"]) == (1, 0)


def test_the_doubt_counts_the_segments_beside_lost_tissue_too(healthy):
    phantom, motion = healthy
    shadow = np.linalg.norm(motion.evidence.positions - phantom.heart.surface(0.5, 0.48, 210), axis=1) < 22
    result = measure(replace(lost_where(motion, shadow), acquisition="echo"), landmarks=phantom.landmarks)
    doubts = [segment.doubt for segment in result.segments if segment.doubt]
    assert set(doubts) == {"lost in tracking", "beside lost tissue"}
    assert f"Tracking failed in {len(doubts)} of 17 segments" in " ".join(result.summary()["doubts"])


def test_a_wall_that_is_mostly_lost_has_no_global_values(healthy):
    phantom, motion = healthy
    most = phantom.heart.to_own(motion.evidence.positions)[:, 2] < 40
    summary = measure(lost_where(motion, most), landmarks=phantom.landmarks).summary()
    assert [summary[key] for key in ("gls_pct", "gcs_pct", "grs_pct", "twist_deg", "ef_pct")] == [None] * 5
    assert "lost" in summary["not_measured"]["volume"]


def test_tags_that_fade_in_diastole_leave_the_systolic_values(healthy):
    phantom, motion = healthy
    result = measure(lost_where(motion, True, slice(7, None)), landmarks=phantom.landmarks)
    assert result.summary()["reliable_segments"] == 17
    for curve in (
        result.strain("longitudinal"),
        result.strain("radial", 8),
        result.volume_ml,
        result.twist_deg,
    ):
        assert np.isnan(curve).tolist() == [False] * 7 + [True] * 3


def test_a_fold_is_found_in_its_segment(cup, moving):
    def folded(points):
        bump = np.exp(-(((points - (-24, -14, 22)) / 12) ** 2).sum(axis=-1, keepdims=True))
        return 0.95 * points + bump * (0, 0, 24)

    result = measure(moving(cup().mask(), [lambda p: p, folded]), landmarks=cup().landmarks())
    doubts = {segment.number: segment.doubt for segment in result.segments if segment.doubt}
    assert doubts[11] == "folded"
    assert set(doubts) <= {11, 16}
