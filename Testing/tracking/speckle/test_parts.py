import numpy as np
import pytest

from CardiacMotionLib.tracking.speckle import likelihood
from CardiacMotionLib.tracking.speckle.kalman import Kalman


def test_the_cost_is_the_papers_equation_9_less_a_constant():
    a, b = np.random.default_rng(0).rayleigh(50, (2, 100))
    equation = -2 * np.log(b) + 2 * np.log(a**2 + b**2)
    np.testing.assert_allclose(likelihood.cost(np.log(b / a)), equation - 2 * np.log(2 * a), atol=1e-6)


@pytest.mark.parametrize(
    ("function", "derivative"),
    [(likelihood.cost, likelihood.slope), (likelihood.slope, likelihood.curvature)],
)
def test_derivatives_match_finite_differences(function, derivative):
    places = np.linspace(-4, 4, 41)
    np.testing.assert_allclose(
        derivative(places), (function(places + 1e-6) - function(places - 1e-6)) / 2e-6, atol=1e-6
    )


def smoothed(times, measured):
    kalman, predicted = Kalman(measured[0]), []
    for interval, position in zip(np.diff(times), measured[1:], strict=True):
        predicted.append(kalman.predict(interval))
        kalman.update(position)
    return np.array(predicted), kalman.smoothed()


def test_steady_motion_is_predicted_at_uneven_times():
    times = np.array([0, 1, 2, 4, 4.5, 7])
    predicted, result = smoothed(times, 3 * times[:, None])
    np.testing.assert_allclose(predicted[1:, 0], 3 * times[2:], atol=0.01)
    np.testing.assert_allclose(result[:, 0], 3 * times, atol=0.01)


def test_smoothing_lessens_noise_and_keeps_the_peak():
    times = np.arange(11.0)
    beat = 10 * np.sin(np.pi * times / 10)[:, None] ** 2
    assert smoothed(times, beat)[1].max() == pytest.approx(10, abs=0.05)
    noise = np.random.default_rng(0).normal(0, 0.3, (11, 200)) * (times > 0)[:, None]
    assert (smoothed(times, beat + noise)[1] - beat).std() < 0.96 * noise.std()
