import numpy as np
import pytest

from CardiacMotionLib import MultiviewSettings
from CardiacMotionLib.model.annotations import Annotations
from CardiacMotionLib.phantom import tagged_phantom
from CardiacMotionLib.tracking.acquisition import recognise
from CardiacMotionLib.tracking.inputs import Inputs
from CardiacMotionLib.tracking.metrics import entropy, metric_named
from CardiacMotionLib.tracking.multiview.cost import FrameCost
from CardiacMotionLib.tracking.multiview.start import MultiviewStart

NAMES = ["alpha-je", "alpha-mi", "correlation"]
rng = np.random.default_rng(0)


@pytest.mark.parametrize("views", [1, 2, 3])
@pytest.mark.parametrize("name", NAMES)
def test_gradients_match_finite_differences(name, views):
    metric, (fixed, moving) = metric_named(name, 0.8, 4), rng.normal(size=(2, 40, views))
    expected = np.zeros_like(moving)
    for place in np.ndindex(moving.shape):
        step = np.zeros_like(moving)
        step[place] = 1e-7
        expected[place] = (metric(fixed, moving + step)[0] - metric(fixed, moving - step)[0]) / 2e-7
    np.testing.assert_allclose(metric(fixed, moving)[1], expected, atol=1e-6)


@pytest.mark.parametrize("name", NAMES[:2])
def test_grouped_entropy_has_the_gradient_by_both_frames(name):
    features, step = rng.normal(size=(3, 20, 2)), rng.normal(0, 1e-7, (3, 20, 2))
    ahead, behind = (entropy(name, each, alpha=0.8, k=4)[0] for each in (features + step, features - step))
    assert np.vdot(entropy(name, features, alpha=0.8, k=4)[1], step) == pytest.approx(
        (ahead - behind) / 2, rel=1e-4
    )


def test_the_estimate_grows_as_the_entropy_does():
    """Doubling all 2d features adds 2d ln 2 to a Rényi entropy."""
    metric, (fixed, moving) = metric_named("alpha-je", 0.9, 8), rng.normal(0, 10, (2, 500, 2))
    assert metric(2 * fixed, 2 * moving)[0] - metric(fixed, moving)[0] == pytest.approx(
        4 * np.log(2), abs=0.01
    )


@pytest.mark.parametrize("name", ["alpha-je", "alpha-mi"])
def test_any_dependence_beats_none_and_equal_intensities_are_safe(name):
    metric, fixed = metric_named(name, 0.9, 8), rng.normal(size=(500, 2))
    assert metric(fixed, np.cos(3 * fixed))[0] < metric(fixed, rng.permutation(np.cos(3 * fixed)))[0] - 0.5
    assert np.isfinite(metric(fixed.round(), fixed.round())[1]).all()


@pytest.fixture(scope="module", params=[7.0, None], ids=["tags", "cine"])
def start(request):
    phantom = tagged_phantom(frames=3, beats=None, tag_mm=request.param)
    inputs = Inputs.checked(phantom.views, phantom.mask, None, Annotations(), 0, None)
    acquisition = recognise(inputs.views, inputs.usable, 0, inputs.anatomy, "auto", "cine")
    return MultiviewStart(inputs, acquisition, MultiviewSettings())


@pytest.mark.parametrize("name", NAMES)
def test_a_frames_gradient_matches_finite_differences_on_oblique_views(start, name):
    weights = rng.normal(0, 0.1, (start.prior.rank, 3))
    metric, places = metric_named(name, 0.9, 8), start.samples.places
    cost = FrameCost(
        start.prior, start.samples, metric, places, weights, reference=0, joint=name != "correlation"
    )
    _, gradient = cost.with_gradient(1, weights)
    for direction in (gradient, gradient * rng.uniform(0, 1, gradient.shape), np.sign(gradient)):
        step = 1e-4 * direction / np.linalg.norm(direction)
        expected = (cost.value(1, weights + step) - cost.value(1, weights - step)) / 2
        assert np.vdot(gradient, step) == pytest.approx(expected, rel=0.03)
