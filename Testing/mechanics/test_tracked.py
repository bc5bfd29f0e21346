"""From images to numbers: the phantoms, and the real scans."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from CardiacMotionLib import measure, read_mask, read_points, read_views, register_views, track_speckles
from CardiacMotionLib.phantom import Heart, echo_phantom, tagged_phantom

SYSTOLE = {"frames": 8, "beats": None}


def measured(phantom):
    if phantom.tagged:
        motion = register_views(phantom.views, phantom.mask)
    else:
        motion = track_speckles(phantom.views[0], mask=phantom.mask)
    half_loop = (
        {"end_diastole": 0, "end_systole": phantom.end_systole} if motion.coverage == "partial" else {}
    )
    return measure(motion, landmarks=phantom.landmarks, **half_loop)


def by_segment(result, component):
    return np.array([result.peaks(component, number).end_systolic_pct for number in range(1, 18)])


@pytest.mark.parametrize("simulate", [echo_phantom, tagged_phantom])
def test_a_tracked_phantom_gives_its_true_values(simulate, truth):
    phantom = simulate()
    result, exact = measured(phantom), truth(phantom)
    summary = result.summary()
    assert (summary["end_diastolic_frame"], summary["end_systolic_frame"]) == (0, phantom.end_systole)
    assert summary["gls_pct"] == pytest.approx(exact.strain("longitudinal"), abs=1)
    assert summary["gcs_pct"] == pytest.approx(exact.strain("circumferential"), abs=1)
    assert summary["twist_deg"] == pytest.approx(exact.twist(), abs=1.5)
    assert summary["ef_pct"] == pytest.approx(exact.ejection_fraction(), abs=1)
    assert summary["reliable_segments"] >= 15
    for component in ("longitudinal", "circumferential"):
        expected = [exact.strain(component, number) for number in range(1, 18)]
        assert np.nanmean(np.abs(by_segment(result, component) - expected)) < 3


def test_tags_as_wide_as_a_tile_give_the_true_ejection_fraction(truth):
    phantom = tagged_phantom(Heart(radius_mm=23, thickness_mm=11), tag_mm=5, pixel_mm=1, **SYSTOLE)
    assert measured(phantom).summary()["ef_pct"] == pytest.approx(truth(phantom).ejection_fraction(), abs=1)


@pytest.mark.parametrize(
    ("degrees", "segment"), [(30, 8), (90, 9), (150, 10), (210, 11), (270, 12), (330, 7)]
)
def test_a_scar_is_found_in_its_segment(degrees, segment):
    simulate = echo_phantom if segment % 2 else tagged_phantom
    result = measured(simulate(Heart(scar_deg=degrees), **SYSTOLE))
    assert np.nanargmax(by_segment(result, "circumferential")) + 1 == segment


def test_dropout_is_flagged_and_left_out(truth):
    phantom = echo_phantom(dropout_deg=270, **SYSTOLE)
    result = measured(phantom)
    flagged = {segment.number for segment in result.segments if not segment.reliable}
    assert {6, 12} <= flagged <= {6, 12, 1, 5, 7, 11, 16}
    assert result.summary()["gcs_pct"] == pytest.approx(truth(phantom).strain("circumferential"), abs=1)


def registered(images, mask, **options):
    return register_views(read_views(images, mask=mask), mask, **options)


def test_a_failing_heart_has_the_experts_ejection_fraction(data):
    folder = data / "cine-contours"
    result = measure(
        registered(folder / "dicom", read_mask(folder / "labels-ed.nrrd", 2), reference_frame=19)
    )
    summary = result.summary()
    assert summary["ef_pct"] == pytest.approx(21.5, abs=2)
    assert summary["edv_ml"] == pytest.approx(234, rel=0.04)
    assert set(summary["not_measured"]) == {"longitudinal", "area", "twist", "segments", "mapse"}


def test_a_clinical_study_shortens_and_thickens_with_its_septum_towards_the_right_ventricle(data):
    folder = data / "cine-multiview"
    mask = read_mask(folder / "wall.nrrd")
    views = read_views(folder / "dicom", mask=mask)
    result = measure(register_views(views, mask), landmarks=read_points(folder / "landmarks.mrk.json"))
    summary = result.summary()
    assert summary["gls_pct"] == pytest.approx(-18.5, abs=1.5)
    assert summary["gcs_pct"] == pytest.approx(-19.3, abs=3)  # that of the study's own contours
    assert summary["grs_pct"] > 15
    assert "Untagged" in summary["not_measured"]["twist"]

    # The right ventricle's bright blood lies just outside the septum, and outside no other wall.
    places, segments = result.mesh.positions[0], result.mesh.segment
    planes = [plane for view in views for plane in view.planes()]
    pixels = np.concatenate([plane.grid.centres().reshape(-1, 3) for plane in planes])
    greys = np.concatenate([plane.voxels[0].ravel() for plane in planes])
    distance, nearest = KDTree(places).query(pixels, distance_upper_bound=14)
    outside = (distance > 6) & (distance < 14) & (nearest >= len(places) // 2)
    brightness = {n: np.median(greys[outside][segments[nearest[outside]] == n]) for n in range(7, 13)}
    assert set(sorted(brightness, key=brightness.get)[-2:]) == {8, 9}
    assert places[segments == 7, 2].mean() > places[segments == 10, 2].mean() + 25  # anterior is superior


def test_a_tagged_slice_shortens_around_the_cavity(data):
    folder = data / "tagged-slice"
    summary = measure(registered(folder / "tagged.nii.gz", read_mask(folder / "wall.nrrd"))).summary()
    assert (summary["shape"], summary["end_diastolic_frame"]) == ("short-axis section", 0)
    assert -25 < summary["gcs_pct"] < -8
    assert summary["gls_pct"] is summary["ef_pct"] is None


def test_the_aortic_root_is_no_ventricle(data):
    folder = data / "echo-3d"
    mask = read_mask(folder / "aortic-root-labels.nii.gz", "all")
    result = measure(
        track_speckles(read_views(folder / "aortic-root.nii.gz")[0], mask=mask, reference_frame=4)
    )
    assert (result.shape, result.segments, result.curves) == (None, (), {})
    assert "vessel" in result.missing["segments"]
    sinuses = read_mask(folder / "aortic-root-labels.nii.gz", 4)
    assert measure(replace(result.motion, mask=sinuses)).shape is None
