"""The border and the shape of apical 2D echo."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from benchmarks.real import ECHO_PAIRS, EchoStudy
from CardiacMotionLib import Cine, SpeckleSettings, track_speckles
from CardiacMotionLib.anatomy.anatomy import anatomy_of
from CardiacMotionLib.anatomy.wall import ENDO, EPI
from CardiacMotionLib.phantom import Heart, echo_phantom
from CardiacMotionLib.tracking.acquisition import Acquisition
from CardiacMotionLib.tracking.prior import COHERENT, Prior, lattice_over
from CardiacMotionLib.tracking.problem import Problem
from CardiacMotionLib.tracking.speckle.lining import lines
from CardiacMotionLib.tracking.speckle.pyramid import pyramid
from CardiacMotionLib.tracking.speckle.search import Search
from CardiacMotionLib.tracking.terms import apical

PLANE = {"size": (150, 165, 1), "spacing_mm": 0.7, "frames": 10, "beats": None}
TILTED = Heart(tilt_deg=(70, -35, 110))
ADDED = {"echo border", "outline shape", "still apex", "cap volume"}


@pytest.fixture(scope="module")
def plane():
    return echo_phantom(TILTED, **PLANE, wavelength_mm=0.77)


@pytest.fixture(scope="module")
def problem(plane):
    tissue, anatomy = plane.mask.positions(), anatomy_of(plane.mask)
    prior = Prior.over(tissue, lattice_over(tissue, plane.mask_grid, 7.0, planar=True), COHERENT, 12.0)
    return Problem(prior, (0, 1), 0, SpeckleSettings(), Acquisition("echo", np.eye(3)), anatomy, tissue)


def tracked(phantom, **settings):
    return track_speckles(phantom.views[0], mask=phantom.mask, settings=SpeckleSettings(**settings))


def endocardial_error_mm(phantom, motion):
    """Across the true endocardium, at end-systole."""
    line = lines(anatomy_of(phantom.mask).ventricle, ENDO, 0.2)[ENDO]
    axes = phantom.mask_grid.direction[:, :2]
    return KDTree(phantom.truth(line)[-1] @ axes).query(motion.carry(line)[-1] @ axes)[0].mean()


@pytest.mark.parametrize("name", ["outline shape", "still apex", "cap volume"])
def test_each_term_has_the_gradient_and_the_curvature_of_its_cost(problem, name):
    section = problem.anatomy.ventricle
    near = {
        "outline shape": apical.outline_shape(problem, section).near,
        "still apex": apical.still_apex(problem, section).near,
        "cap volume": lambda weights: apical.CapTerm(problem, section).given(np.ones(2), weights),
    }[name]
    weights, change = np.random.default_rng(0).normal(0, 0.5, (2, 2, problem.prior.rank, 3))
    ahead, behind = (near(weights + step * change).cost for step in (1e-3, -1e-3))
    assert np.vdot(near(weights).gradient, change) == pytest.approx((ahead - behind) / 2e-3, rel=0.01)
    # At rest nothing is left over, so the Gauss-Newton curvature is the exact one.
    bend = (near(1e-2 * change).cost + near(-1e-2 * change).cost) / 1e-4
    assert np.vdot(near(0 * change).curvature(change), change) == pytest.approx(bend, rel=0.01)


def test_the_border_holds_the_endocardium_where_speckle_decorrelates(plane):
    loops = [plane, *(echo_phantom(TILTED, **PLANE, wavelength_mm=0.77, seed=seed) for seed in (1, 2))]
    with_border, without = (
        np.mean([endocardial_error_mm(loop, tracked(loop, borders=on)) for loop in loops])
        for on in (True, False)
    )
    assert with_border < without


def test_good_speckle_is_followed_no_worse():
    clean = echo_phantom(TILTED, **PLANE)
    motion, plain = tracked(clean), tracked(clean, borders=False, apical_shape=False)
    assert set(motion.findings["solve"]["terms"]) - set(plain.findings["solve"]["terms"]) == ADDED
    assert clean.errors_mm(motion).mean() < 1.03 * clean.errors_mm(plain).mean()


def test_an_apex_that_moves_with_the_whole_heart_is_not_held_still(plane):
    (view,) = plane.views
    voxels = np.array([np.roll(frame, number, axis=1) for number, frame in enumerate(view.voxels)])
    apex = anatomy_of(plane.mask).ventricle.layers[EPI, 0]
    expected = plane.truth(apex)[-1] + (len(voxels) - 1) * view.grid.index_to_lps_matrix[:, 1]
    miss = track_speckles(replace(view, voxels=voxels), mask=plane.mask).carry(apex)[-1] - expected
    assert np.abs(miss @ view.grid.direction[:, 1]).max() < 1


def test_an_apex_that_does_not_contract_is_not_made_to_thicken():
    scarred = echo_phantom(replace(TILTED, scar_deg=0, scar_level=1.0, scar_radius_mm=35), **PLANE)
    apex = anatomy_of(scarred.mask).ventricle.layers[[ENDO, EPI], 0, 0]
    found, true = (
        np.linalg.norm(np.diff(each[-1], axis=0))
        for each in (tracked(scarred).carry(apex), scarred.truth(apex))
    )
    assert found == pytest.approx(true, rel=0.1)


@pytest.mark.parametrize(("every", "drawn_on"), [(1, 0), (1, 9), (1, 17), (2, 0), (3, 0)])
def test_a_real_loop_stays_within_a_millimetre_of_its_labels(data, every, drawn_on):
    study = EchoStudy.read(data, "loop-a2c", every)
    motion = study.track(drawn_on)
    distances = study.distances_mm(motion)
    assert max(distances[0], distances[-1], distances.mean()) < 1.0
    assert np.linalg.det(motion.deformation_gradients(study.labels[drawn_on].probes)).min() > 0
    if (every, drawn_on) == (1, 0):
        summary = study.summary(motion)
        assert summary["gls_endo_pct"] == pytest.approx(-27, abs=3)
        assert summary["verdict"] == "good"


def test_the_search_finds_a_whole_beat_in_one_step_on_oblique_oblong_pixels(plane):
    grid = plane.mask_grid
    grid = replace(grid, size=grid.size * np.array([1, 2, 1]), spacing=grid.spacing / (1, 2, 1))
    section, places = anatomy_of(plane.mask).ventricle, grid.centres()
    apex, axis = section.layers[EPI, 0, 0], section.own_axis().direction
    beat = 0.85 * np.outer(axis, axis) + 0.8 * (np.eye(3) - np.outer(axis, axis))
    walls = [plane.mask.contains(apex + (places - apex) @ np.linalg.inv(each)) for each in (np.eye(3), beat)]
    speckle = ndimage.gaussian_filter(
        np.random.default_rng(0).normal(0, 60, (2, *grid.shape)), 1, axes=(2, 3)
    )
    levels, _ = pyramid(
        Cine(100 + 80 * np.array(walls) + speckle, grid), np.arange(2), plane.mask.probes, 3, "log"
    )
    line = lines(section, ENDO, 2.0)[ENDO]
    miss = line + Search(levels[2], section, 0).shifts(1, line) - (apex + (line - apex) @ beat)
    assert np.linalg.norm(miss, axis=1).mean() < levels[2].grid.spacing[0]


@pytest.mark.parametrize("name", ECHO_PAIRS)
def test_two_real_frames_come_closer_than_no_motion_and_give_no_strain(data, name):
    study = EchoStudy.read(data, name)
    motion = study.track()
    at_rest = replace(motion, coefficients=0 * motion.coefficients)
    assert study.distances_mm(motion)[0] < study.distances_mm(at_rest)[0]
    summary = study.summary(motion)
    assert summary["verdict"] != "good"
    assert {summary[key] for key in ("gls_pct", "gls_endo_pct", "grs_pct", "ef_pct")} == {None}


def test_end_systole_is_reached_from_end_diastole_in_one_step(data):
    study = EchoStudy.read(data, "loop-a2c", 17)
    assert study.distances_mm(study.track())[0] < 3  # a coarse pixel; the wall moves by twice that
