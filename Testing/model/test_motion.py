from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from CardiacMotionLib import InputError, Motion, MultiviewSettings, SpeckleSettings
from CardiacMotionLib.model.bspline import faded
from CardiacMotionLib.model.evidence import Evidence, Quality

rng = np.random.default_rng(0)


@pytest.fixture(scope="module")
def motion(oblique):
    lattice = replace(oblique, spacing=(6, 8, 11))
    return Motion(
        *faded(lattice, rng.normal(0, 1.5, (2, np.prod(lattice.size), 3))), range(4, 6), 4, None, None
    )


@pytest.fixture(scope="module")
def points(motion):
    return motion.lattice.index_to_lps(rng.uniform(4, 10, (50, 3)))


def test_the_motion_is_a_cubic_b_spline(motion, points):
    index = motion.lattice.lps_to_index(points).T[::-1]
    shifts = [
        ndimage.map_coordinates(motion.coefficients[1, ..., a], index, prefilter=False) for a in range(3)
    ]
    np.testing.assert_allclose(motion.carry_to(points, 5), points + np.transpose(shifts))
    np.testing.assert_allclose(motion.carry(points)[1], motion.carry_to(points, 5))


def test_deformation_gradients_match_finite_differences(motion, points):
    slopes = [(motion.carry(points + step) - motion.carry(points - step)) / 2e-5 for step in 1e-5 * np.eye(3)]
    np.testing.assert_allclose(motion.deformation_gradients(points), np.stack(slopes, axis=-1), atol=1e-6)


def test_carrying_back_undoes_carrying(motion, points):
    np.testing.assert_allclose(motion.carry_back(motion.carry_to(points, 5), 5), points, atol=0.005)


def test_nothing_moves_at_the_rim_or_beyond(motion):
    places = motion.lattice.index_to_lps([(1, 6, 6), (6, 6, -20)])
    np.testing.assert_allclose(motion.carry_to(places, 5), places, rtol=0, atol=1e-9)


def test_evidence_speaks_only_for_what_is_in_reach():
    across_z, across_x = np.diag([1.0, 1, 0]), np.diag([0.0, 1, 1])
    match = np.array([[0.9, 0.5, np.nan]])
    quality = Quality(np.array([across_z, across_z, across_x]), match, match, match, match[0])
    evidence = Evidence(np.array([[0.0, 0, 0], [20, 0, 0], [22, 0, 0]]), quality, reach_mm=5)
    near = evidence.near(np.array([[1.0, 0, 0], [21, 0, 0], [10, 0, 0]]))
    np.testing.assert_allclose(near.match, [[0.9, 0.5, np.nan]])
    np.testing.assert_allclose(near.directions, [across_z, np.eye(3), np.zeros((3, 3))], atol=1e-12)
    assert near.seen.tolist() == [True, True, False]


@pytest.mark.parametrize("wrong", [{"patch_mm": 0}, {"levels": 2.5}, {"cycle": "half"}, {"coherence": "no"}])
def test_a_setting_out_of_range_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        SpeckleSettings(**wrong)


def test_changes_go_on_top_of_a_preset():
    settings = MultiviewSettings.preset("paper", neighbours=5)
    assert (settings.metric, settings.warm_start, settings.neighbours) == ("alpha-je", False, 5)
