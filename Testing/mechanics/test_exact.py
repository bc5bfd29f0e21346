"""From exact motion, the measurement must give the analytic values."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from CardiacMotionLib import InputError, Mask, Points, measure
from CardiacMotionLib.phantom import Heart

TANGENTIAL = ("longitudinal", "circumferential", "area")
HEADLINES = ("gls_pct", "gcs_pct", "grs_pct", "area_strain_pct", "twist_deg", "ef_pct", "edv_ml", "esv_ml")
DILATED = Heart(radius_mm=36, length_mm=90, thickness_mm=6, apex_thickness_mm=4, ejection=0.25, ovality=0.12)


@pytest.fixture(scope="module")
def measured(healthy):
    phantom, motion = healthy
    return measure(motion, landmarks=phantom.landmarks)


def values(measurements):
    summary = measurements.summary()
    segments = [measurements.peaks(c, n).end_systolic_pct for c in TANGENTIAL for n in range(1, 18)]
    return np.array([summary[key] for key in HEADLINES] + segments)


@pytest.mark.parametrize("heart", [Heart(), Heart(scar_deg=210), DILATED], ids=["healthy", "scar", "dilated"])
def test_strain_twist_and_volumes_are_the_analytic_ones(imageless, truth, heart):
    phantom = imageless(heart)
    result = measure(phantom.exact_motion(), landmarks=phantom.landmarks)
    summary, exact = result.summary(), truth(phantom)
    assert (summary["end_diastolic_frame"], summary["end_systolic_frame"]) == (0, 4)
    for component in TANGENTIAL:
        for layer in ("endo", "mid", "epi"):
            expected = truth(phantom, layer).strain(component)
            assert result.strain(component, layer=layer)[4] == pytest.approx(expected, abs=0.3)
        for number in range(1, 18):
            assert result.strain(component, number)[4] == pytest.approx(
                exact.strain(component, number), abs=0.3
            )
    assert summary["grs_pct"] == pytest.approx(exact.strain("radial"), abs=0.3)
    assert summary["twist_deg"] == pytest.approx(exact.twist(), abs=0.3)
    assert summary["basal_rotation_deg"] == pytest.approx(exact.rotation(1 / 6), abs=0.3)
    assert summary["torsion_deg_per_cm"] == pytest.approx(exact.twist() / (heart.length_mm / 15), rel=0.03)
    assert summary["edv_ml"] == pytest.approx(exact.volume(0.0), rel=0.02)
    assert summary["esv_ml"] == pytest.approx(exact.volume(), rel=0.02)
    assert summary["reliable_segments"] == 17
    assert max(abs(segment.volume_change_pct) for segment in result.segments) < 2


def test_a_level_lies_among_its_segments(measured):
    for level, numbers in (("basal", range(1, 7)), ("mid", range(7, 13)), ("apical", range(13, 17))):
        mean = np.mean([measured.strain("longitudinal", number)[4] for number in numbers])
        assert measured.strain("longitudinal", level)[4] == pytest.approx(mean, abs=0.05)


def test_rigid_motion_has_no_strain_twist_or_ejection(healthy, moving):
    phantom, _ = healthy
    turn = Rotation.from_rotvec((0.3, -0.2, 0.25)).as_matrix()
    motion = moving(phantom.mask, [lambda p: p, lambda p: p @ turn.T + (5, -8, 3)])
    result = measure(motion, landmarks=phantom.landmarks)
    assert max(np.abs(curve).max() for curve in result.curves.values()) < 0.01
    assert result.summary()["twist_deg"] == pytest.approx(0, abs=0.01)
    assert result.summary()["ef_pct"] == pytest.approx(0, abs=0.01)


def test_shear_is_no_thickening(cup, moving):
    def sheared(points):
        x, y, z = np.moveaxis(points, -1, 0)
        turned = (x + 1j * y) * np.exp(0.6j * (x * x + y * y + z * z) / 35**2 / 2)
        return np.stack([turned.real, turned.imag, z], axis=-1)

    motion = moving(cup((31, 31, 31), 8, base=-18).mask(), [lambda p: p, sheared])
    assert measure(motion).summary()["grs_pct"] == pytest.approx(0, abs=0.5)  # fibres lengthen by 12%


def test_the_patient_may_lie_any_way(healthy, measured):
    phantom, motion = healthy
    turn, shift = Rotation.from_rotvec((1.9, -0.7, 2.2)).as_matrix(), np.array([-210, 95, 400])

    def moved(grid):
        return replace(grid, origin=turn @ grid.origin + shift, direction=turn @ grid.direction)

    other = replace(
        motion,
        lattice=moved(motion.lattice),
        coefficients=motion.coefficients @ turn.T,
        mask=Mask(motion.mask.voxels, moved(motion.mask.grid)),
        evidence=replace(motion.evidence, positions=motion.evidence.positions @ turn.T + shift),
    )
    marks = replace(phantom.landmarks, positions=phantom.landmarks.positions @ turn.T + shift)
    np.testing.assert_allclose(
        values(measure(other, landmarks=marks)), values(measured), atol=0.02, rtol=0.002
    )


def test_the_slices_may_run_either_way(healthy, measured):
    phantom, motion = healthy
    grid = motion.mask.grid
    last = grid.index_to_lps((0, 0, grid.size[2] - 1))
    mask = Mask(motion.mask.voxels[::-1], replace(grid, origin=last, direction=grid.direction * (1, 1, -1)))
    result = measure(replace(motion, mask=mask), landmarks=phantom.landmarks)
    np.testing.assert_allclose(values(result), values(measured), atol=0.02, rtol=0.002)


@pytest.mark.parametrize("frame", [4, 7])
def test_the_mask_may_be_drawn_on_any_frame(healthy, measured, frame):
    phantom = healthy[0].drawn_on(frame)
    result = measure(phantom.exact_motion(), landmarks=phantom.landmarks)
    assert (result.phases.end_diastole, result.phases.end_systole) == (0, 4)
    np.testing.assert_allclose(values(result), values(measured), atol=0.3, rtol=0.004)


def test_without_landmarks_there_are_the_same_global_values_but_no_segments(healthy, measured):
    result = measure(healthy[1])
    np.testing.assert_allclose(values(result)[:8], values(measured)[:8], atol=0.1)
    assert result.segments == ()
    assert not result.mesh.segment.any()
    assert np.isnan(result.strain("longitudinal", 7)).all()
    assert "rv_anterior" in result.missing["segments"]


def test_green_lagrange_strain_is_half_the_change_in_squared_length(healthy, measured):
    green = measure(
        healthy[1], landmarks=healthy[0].landmarks, measure="green-lagrange", layer="endo"
    ).summary()
    ratio = 1 + measured.strain("longitudinal", layer="endo")[4] / 100
    assert green["gls_pct"] == pytest.approx(50 * (ratio**2 - 1), abs=1e-3)
    assert green["area_strain_pct"] == pytest.approx(measured.strain("area", layer="endo")[4], abs=1e-3)
    assert (green["measure"], green["layer"]) == ("green-lagrange", "endo")


def test_strain_rate_is_the_slope_of_the_true_curve(healthy, measured, truth):
    before, after = (truth(healthy[0], frame=frame).strain("circumferential") for frame in (1, 3))
    assert measured.strain_rate("circumferential")[2] == pytest.approx(
        (after - before) / 100 / 0.18, abs=0.01
    )


def test_a_late_wall_peaks_after_end_systole(imageless):
    phantom = imageless(Heart(delay=0.2), np.arange(20) / 20)
    result = measure(phantom.exact_motion(7), landmarks=phantom.landmarks)
    septal, lateral = (result.peaks("circumferential", number) for number in (9, 12))
    assert septal.time_to_peak_ms < 360 < lateral.time_to_peak_ms
    assert septal.post_systolic_pct == 0
    assert septal.peak_systolic_pct == septal.peak_pct < septal.end_systolic_pct
    assert lateral.peak_pct == pytest.approx(lateral.end_systolic_pct + lateral.post_systolic_pct)
    assert lateral.post_systolic_pct < -0.3
    assert lateral.systolic_rate_per_s < 0 < lateral.diastolic_rate_per_s
    assert 25 < result.dispersion_ms("circumferential") < 90


def test_pairs_give_the_true_distance_and_strain(healthy):
    phantom, motion = healthy
    result = measure(replace(motion, mask=None, points=phantom.points))
    paths = phantom.truth(phantom.points.positions)
    distance = np.linalg.norm(paths[:, 1] - paths[:, 6], axis=-1)
    pair = result.pairs(("P2", "P7"))
    np.testing.assert_allclose(pair.distance_mm[:, 0], distance, atol=0.02)
    np.testing.assert_allclose(pair.strain_pct[:, 0], 100 * (distance / distance[0] - 1), atol=0.05)
    assert len(result.pairs().labels) == 36
    assert (
        len(result.pairs(points=Points(map(str, range(500)), phantom.heart.wall_points(500))).labels) <= 2000
    )
    assert result.summary()["gls_pct"] is result.summary()["end_systolic_frame"] is None
    assert "Only points" in result.missing["longitudinal"]


def test_measurements_survive_pickling(measured):
    assert pickle.loads(pickle.dumps(measured)).summary() == measured.summary()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"layer": "middle"}, "no layer 'middle'"),
        ({"measure": "natural"}, "no strain measure"),
        ({"rejected": [18]}, "no segment 18"),
        ({"rejected": [3]}, "once they are named"),
        ({"end_systole": 10}, "frames 0 to 9"),
        ({"end_diastole": 2, "end_systole": 2}, "both frame 2"),
        ({"beat": 1}, "only beat 0"),
    ],
)
def test_a_wrong_option_is_named(healthy, options, cause):
    with pytest.raises(InputError, match=cause):
        measure(healthy[1], **options)


@pytest.mark.parametrize(
    ("labels", "scale", "cause"),
    [
        (("base", "apex", "rv_anterior"), 1, "swapped"),
        (("apex", "base", "rv_anterior"), (-1, -1, 1), "LPS or RAS"),
        (("rv_anterior", "base", "other"), 1, "near the long axis"),
        (("apex", "base", "Apex (2)"), 1, "Two points"),
        (("F-1", "F-2", "F-3"), 1, "No point"),
    ],
)
def test_wrong_landmarks_are_refused(healthy, labels, scale, cause):
    phantom, motion = healthy
    with pytest.raises(InputError, match=cause):
        measure(motion, landmarks=Points(labels, phantom.landmarks.positions * scale))


def test_landmarks_may_be_spelt_freely_and_stand_among_other_points(healthy, measured):
    phantom, motion = healthy
    marks = Points((" Apex", "BASE", "RV anterior", "P1"), [*phantom.landmarks.positions, (0, 0, 0)])
    assert measure(motion, landmarks=marks).summary() == measured.summary()
