"""From images to numbers: the phantoms, and the real scans."""

import numpy as np
import pytest

from CardiacMotionLib import measure, read_mask, read_points, read_views, register_views, track_speckles
from CardiacMotionLib.phantom import Heart, echo_phantom, tagged_phantom

SYSTOLE = {"frames": 8, "beats": None}


def measured(phantom):
    if phantom.tagged:
        motion = register_views(phantom.views, phantom.mask)
    else:
        motion = track_speckles(phantom.views[0], mask=phantom.mask)
    return measure(motion, landmarks=phantom.landmarks)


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
    assert summary["ef_pct"] == pytest.approx(exact.ejection_fraction(), abs=3)
    assert summary["reliable_segments"] >= 15
    for component in ("longitudinal", "circumferential"):
        expected = [exact.strain(component, number) for number in range(1, 18)]
        assert np.nanmean(np.abs(by_segment(result, component) - expected)) < 3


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
    assert summary["ef_pct"] == pytest.approx(21.5, abs=5)
    assert summary["edv_ml"] == pytest.approx(234, rel=0.04)
    assert set(summary["not_measured"]) == {"longitudinal", "area", "twist", "segments"}


def test_a_clinical_study_shortens_and_thickens_with_its_septum_towards_the_right_ventricle(data):
    folder = data / "cine-multiview"
    motion = registered(folder / "dicom", read_mask(folder / "wall.nrrd"))
    result = measure(motion, landmarks=read_points(folder / "landmarks.mrk.json"))
    summary = result.summary()
    assert summary["gls_pct"] < -8
    assert summary["gcs_pct"] < -8
    assert summary["grs_pct"] > 15
    assert "Untagged" in summary["not_measured"]["twist"]

    def centre(*numbers):
        return result.mesh.positions[0, np.isin(result.mesh.segment, numbers)].mean(axis=0)

    # In LPS, the septum lies to the right of the lateral wall and before it; the anterior wall is on top.
    septal = centre(2, 3, 8, 9) - centre(5, 6, 11, 12)
    assert (septal[:2] < 0).all()
    assert septal @ (-1, -1, 0) / np.linalg.norm(septal) / 2**0.5 > np.cos(np.radians(35))
    assert (centre(1, 7) - centre(4, 10))[2] > 25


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
