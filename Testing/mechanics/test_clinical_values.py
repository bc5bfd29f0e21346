"""Mass, thickness, MAPSE and the rates of ejection and filling, against the phantom's exact surfaces."""

from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import measure
from CardiacMotionLib.mechanics.discs import disc_volume_ml, discs_in
from CardiacMotionLib.mechanics.phases import Phases
from CardiacMotionLib.mechanics.rates import diastolic_peaks, flow_peaks

BEAT_S = 0.9


@pytest.fixture(scope="module")
def fine(imageless):
    """A beat in 30 frames."""
    phantom = imageless(phases=np.arange(30) / 30)
    return phantom, measure(phantom.exact_motion(6), landmarks=phantom.landmarks)


def cap_ml(semi_axes, base):
    """Of an ellipsoid, above the height `base`."""
    a, b, c = semi_axes
    return np.pi * a * b * (2 * c / 3 - base + base**3 / (3 * c**2)) / 1000


def test_mass_thickness_and_mapse_are_the_phantoms(fine):
    phantom, result = fine
    heart, summary = phantom.heart, result.summary()
    inner = np.array([25.2, 22.8, 62.4])
    wall_ml = cap_ml(np.add(inner, (10, 10, 7)), heart.base_z) - cap_ml(inner, heart.base_z)
    assert summary["lv_mass_g"] == pytest.approx(1.05 * wall_ml, rel=0.01)
    assert [result.thickness_at(number)[0] for number in range(1, 7)] == pytest.approx([10] * 6, abs=0.3)
    assert result.thickness_at(17)[0] == pytest.approx(7, abs=0.5)
    before, after = result.thickness_at(8)
    assert 100 * (after / before - 1) == pytest.approx(result.peaks("radial", 8).end_systolic_pct)
    rim = heart.surface(0, 0, np.arange(360))
    assert summary["mapse_mm"] == pytest.approx(
        ((heart.carry(rim, 0.4) - rim) @ heart.axes[:, 2]).mean(), abs=0.3
    )


def test_mass_is_of_end_diastole_whichever_frame_was_drawn(cup, moving):
    mask = cup().mask(2)
    result = measure(moving(mask, [lambda p: p, lambda p: 1.04 * p]), end_diastole=1, end_systole=0)
    assert result.mass_g == pytest.approx(1.05 * 1.04**3 * mask.voxels.sum() * 8 / 1000, rel=0.005)


def test_rates_are_the_slopes_of_the_true_curves(fine, truth):
    phantom, result = fine
    summary, exact = result.summary(), truth(phantom)

    def slope(of, phase):
        return (of(phase + 0.005) - of(phase - 0.005)) / (0.01 * BEAT_S)

    def strain(phase):
        return replace(exact, phase=phase).strain("longitudinal") / 100

    # The phantom moves fastest in the middle of systole, of early filling and of the atrial kick.
    assert summary["peak_ejection_rate_ml_per_s"] == pytest.approx(-slope(exact.volume, 0.2), rel=0.05)
    assert summary["peak_filling_rate_ml_per_s"] == pytest.approx(slope(exact.volume, 0.55), rel=0.05)
    assert summary["early_diastolic_rate_per_s"] == pytest.approx(slope(strain, 0.55), rel=0.1)
    assert summary["late_diastolic_rate_per_s"] == pytest.approx(slope(strain, 0.9), rel=0.1)


@pytest.mark.parametrize(
    ("waves", "wraps", "expected"),
    [
        ({500: 1.0, 880: 0.5}, True, (1.0, 0.5)),
        ({520: 0.5, 880: 1.0}, True, (0.5, 1.0)),
        ({500: 1.0}, True, (1.0, np.nan)),
        ({880: 1.0}, True, (np.nan, np.nan)),
        ({755: 0.8, 855: 0.8}, True, (np.nan, np.nan)),
        ({500: 0.5, 880: 1.0}, False, (0.5, np.nan)),
    ],
    ids=["healthy", "reversed", "no kick", "one late wave", "fused", "no whole beat"],
)
def test_early_and_late_filling_are_told_apart_or_left_empty(waves, wraps, expected):
    times = np.arange(100) * 10.0
    slopes = sum(size * np.exp(-(((times - at) / 60) ** 2)) for at, size in waves.items())
    rising = np.cumsum(slopes) / 100
    rising[:36] = np.linspace(rising[-1], 0, 36)
    phases = Phases(0, 35, np.arange(100), np.arange(36), times, wraps=wraps)
    assert diastolic_peaks(rising, phases) == pytest.approx(expected, abs=0.03, nan_ok=True)


def test_two_frames_give_no_peak_rate():
    phases = Phases(0, 1, np.arange(2), np.arange(2), np.array([0.0, 350.0]))
    assert np.isnan(flow_peaks(np.array([120.0, 50.0]), phases)).all()


def test_discs_give_an_oblique_half_ellipsoids_volume(oblique):
    polar, azimuth = np.linspace(0, np.pi / 2, 41)[:, None], np.radians([0, 90, 180, 270])
    own = np.broadcast_arrays(
        30 * np.sin(polar) * np.cos(azimuth), 20 * np.sin(polar) * np.sin(azimuth), 80 * np.cos(polar)
    )
    nodes = (np.stack(own, axis=-1) @ oblique.direction.T + oblique.origin)[None]
    assert disc_volume_ml(discs_in([(0, 2), (1, 3)], nodes)) == pytest.approx(
        cap_ml((30, 20, 80), 0), rel=0.002
    )
    assert disc_volume_ml(discs_in([(1, 3)], nodes)) == pytest.approx(cap_ml((20, 20, 80), 0), rel=0.002)


@pytest.mark.parametrize("format_version", [1, 2])
def test_a_failure_withholds_the_new_values_too(fine, format_version):
    motion = replace(fine[1].motion, format_version=format_version)
    summary = measure(motion, end_diastole=12, end_systole=0).summary()
    assert summary["verdict"] == "failed"
    assert summary["lv_mass_g"] is summary["mapse_mm"] is summary["wall_thickness_mm"] is None
