import json
from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import Grid, InputError, Mask, compare_masks, write_mask, write_result


@pytest.fixture(scope="module")
def phantom(small_phantoms):
    return small_phantoms["tagged"]


@pytest.fixture(scope="module")
def exact(phantom):
    return phantom.exact_motion(8.0)


@pytest.fixture(scope="module")
def still(exact):
    return replace(exact, coefficients=0 * exact.coefficients)


def ball(grid, radius_mm):
    return np.linalg.norm(grid.centres() - grid.corners().mean(axis=0), axis=-1) < radius_mm


def test_two_balls_on_an_oblique_grid_get_their_known_scores(still, oblique):
    grid = Grid.around(still.mask.probes.mean(axis=0)[None], (0.8, 1.0, 1.3), 26, oblique.direction)
    drawn = Mask(ball(grid, 23), grid)
    (score,) = compare_masks(replace(still, mask=Mask(ball(grid, 20), grid)), {2: drawn})["masks"]
    assert score["dice"] == pytest.approx(2 * 20**3 / (20**3 + 23**3), abs=0.005)
    assert score["difference_ml"] == pytest.approx(4 / 3 * np.pi * (2**3 - 2.3**3), abs=0.2)
    assert score["mean_mm"] == pytest.approx(3, abs=0.4)  # under half a voxel
    assert score["p95_mm"] == pytest.approx(3, abs=0.65)


def test_a_plane_is_scored_in_its_plane_and_by_area(still):
    grid = Grid.around(still.mask.probes.mean(axis=0)[None], 0.5, (26, 26, 0), np.eye(3))
    motion = replace(still, mask=Mask(ball(grid, 20), grid))
    (score,) = compare_masks(motion, {2: Mask(ball(grid, 18), grid)})["masks"]
    assert score["difference_cm2"] == pytest.approx(np.pi * (2**2 - 1.8**2), abs=0.05)
    assert score["mean_mm"] == pytest.approx(2, abs=0.25)


def test_the_true_motion_meets_the_true_mask_and_no_motion_does_not(run, phantom, exact, tmp_path):
    write_result(tmp_path / "result", exact)
    write_mask(phantom.drawn_on(4).mask, tmp_path / "es.nrrd")
    command = "compare", tmp_path / "result", "--mask-at", 4, tmp_path / "es.nrrd"
    wall, cavity = json.loads(run(*command, "--json").stdout)["masks"]
    assert (wall["part"], cavity["part"]) == ("wall", "cavity")
    assert min(wall["dice"], cavity["dice"]) > 0.9
    assert max(wall["untracked_dice"], cavity["untracked_dice"]) < 0.75
    assert f"{wall['dice']:.3f}" in run(*command).stdout


def test_a_cropped_drawing_does_not_hide_what_lies_outside_it(phantom, still):
    drawn = phantom.drawn_on(4).mask
    cropped = drawn.cropped(drawn.grid.box_around(drawn.probes))
    assert compare_masks(still, {4: cropped})["masks"][0] == compare_masks(still, {4: drawn})["masks"][0]


def test_one_slice_of_the_cavity_is_scored_alone(phantom, exact):
    grid = phantom.mask.grid
    blood = phantom.heart.regions(phantom.heart.carry_back(grid.centres(), phantom.phases[4]))[1]
    # Nearer the base, the phantom's blood goes on beyond the valve.
    apical = np.flatnonzero(blood.any(axis=(1, 2)))[8]
    blood[np.arange(len(blood)) != apical] = False
    (score,) = compare_masks(exact, {4: Mask(blood, grid)})["masks"]
    assert (score["part"], score["all_slices"]) == ("cavity", False)
    assert score["dice"] > 0.9


def test_a_drawn_frame_is_named_and_what_cannot_be_scored_is_refused(refused, exact, tmp_path):
    mask = exact.mask
    scores = compare_masks(exact, {0: mask})
    assert scores["masks"][0]["dice"] == 1
    assert "no test" in scores["warnings"][0]
    far = replace(mask, grid=replace(mask.grid, origin=mask.grid.origin + 200))
    for motion, given, cause in (
        (exact, {9: mask}, "frames 0 to 4"),
        (exact, {1: Mask(mask.voxels & False, mask.grid)}, "is empty"),
        (exact, {1: far}, "mm from the wall"),
        (replace(exact, mask=None), {1: mask}, "Only points"),
    ):
        with pytest.raises(InputError, match=cause):
            compare_masks(motion, given)
    assert "nothing to compare" in refused("compare", tmp_path)
    assert "none is given" in refused("compare", tmp_path, "--reference", "a.csv", "--label", 2)
