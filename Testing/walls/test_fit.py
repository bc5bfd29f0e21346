"""Walls that are fitted to the images."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from benchmarks import experts, walls
from CardiacMotionLib import Grid, InputError, Mask, Points, fit_wall, measure, track_speckles
from CardiacMotionLib.phantom import Heart, echo_phantom, tagged_phantom

THICK = Heart(radius_mm=20, thickness_mm=14, apex_thickness_mm=10)
MRI = {"pixel_mm": 1.6, "frames": 2, "long_axis": 1}
MAKERS = {
    "echo-3d": lambda: echo_phantom(THICK, size=(60, 58, 72), spacing_mm=1.5, frames=2),
    "echo-2d": lambda: echo_phantom(size=(130, 160, 1), spacing_mm=0.7, frames=10),
    "cine": lambda: tagged_phantom(THICK, **MRI, tag_mm=None),
    "tagged": lambda: tagged_phantom(THICK, **MRI | {"frames": 5}, beats=None),
}


@cache
def phantom(kind):
    return MAKERS[kind]()


@cache
def case(kind):
    return walls.phantom_case(phantom(kind))


def with_points(points, **added):
    return Points((*points.labels, *added), [*points.positions, *added.values()])


def distance_mm(mask, beside, point):
    """From a point to where a plane's `mask` meets the voxels `beside`."""
    return KDTree(experts.plane_outline(mask, Mask(beside, mask.grid))).query(point)[0]


@pytest.mark.parametrize("kind", MAKERS)
def test_the_wall_moves_to_the_images_borders(kind):
    wall = case(kind).fit()
    assert case(kind).dice(wall) > 0.9
    assert (wall.acquisition, wall.warnings) == (kind.partition("-")[0], ())


@pytest.mark.parametrize("kind", ["echo-3d", "cine", "tagged"])
def test_apex_and_base_do_in_3d(kind):
    assert case(kind).dice(case(kind).with_ends_alone().fit()) > 0.9


@pytest.mark.parametrize("kind", ["echo-3d", "echo-2d"])
def test_volume_and_mass_are_those_of_the_heart(kind):
    heart, wall = phantom(kind).heart, case(kind).fit()
    grid = Grid.around(heart.wall_points(500), 1.0, 5.0, np.eye(3))
    truth = walls.phantom_case(replace(phantom(kind), mask_grid=grid)).truth
    assert wall.cavity_ml == pytest.approx(truth.cavity.sum() / 1000, rel=0.1)
    assert wall.mass_g == pytest.approx(1.05 * truth.voxels.sum() / 1000, rel=0.2)


def test_thickness_varies_as_the_hearts_does():
    """The muscle is painted 14 mm thick on one side, and 6 mm on the other."""
    plane = case("echo-2d")
    grid, heart = plane.views[0].grid, Heart()
    places = grid.centres()
    on_right = heart.to_own(places)[..., 0] > 0
    thick, thin = (replace(heart, thickness_mm=mm).in_wall(places) for mm in (14, 6))
    muscle = np.where(on_right, thick, thin)
    image = np.select([muscle, heart.regions(places)[1]], [100, 400], 300)
    view = replace(plane.views[0], voxels=np.stack([image, image]), times_ms=None)
    wall = fit_wall(plane.clicks(0), views=view)
    assert wall.acquisition == "cine"
    equator = np.abs(heart.to_own(places)[..., 2]) < grid.spacing[1] / 2
    right, left = ((wall.voxels & equator & side).sum() * grid.spacing[0] for side in (on_right, ~on_right))
    assert right - left == pytest.approx(14 - 6, abs=1.5)
    assert replace(plane, truth=Mask(muscle, grid)).dice(wall) > 0.8


def test_clicks_bind_against_the_image():
    plane, heart = case("echo-2d"), Heart()
    inner, outer = heart.surface([-0.5, 1.5], 0.45, [0, 180])  # each 5 mm off its border
    free = fit_wall(plane.exact, views=plane.views)
    bound = fit_wall(with_points(plane.exact, P1=inner, epi_1=outer), views=plane.views)
    for wall, is_bound in ((free, False), (bound, True)):
        assert (distance_mm(wall, wall.cavity, inner) < 1.5) == is_bound
        assert (distance_mm(wall, ~(wall.voxels | wall.cavity), outer) < 1.5) == is_bound
    assert distance_mm(bound, ~bound.voxels, plane.exact.positions).max() < 1.5


def test_clicks_that_contradict_each_other_are_named():
    plane = case("echo-2d")
    inner, outer = Heart().surface([0, 1], [0.45, 0.45 * 78 / 85], 0)
    one, other = inner - 0.4 * (outer - inner), inner + 0.4 * (outer - inner)
    wall = fit_wall(with_points(plane.exact, P1=one, P2=other), views=plane.views)
    assert any("P1" in warning for warning in wall.warnings)


def test_the_annulus_may_come_in_either_order_and_the_image_in_any_pose(oblique):
    plane = case("echo-2d")
    (view,), clicks = plane.views, plane.clicks(0)
    turn = Rotation.from_euler("xyz", (70, -20, 130), degrees=True).as_matrix()
    grid = replace(view.grid, origin=oblique.origin, direction=turn * (-1, 1, 1))
    moved = Points(
        ("Apex", "annulus 2", "Annulus-1"), grid.index_to_lps(view.grid.lps_to_index(clicks.positions))
    )
    first, second = plane.fit().voxels, fit_wall(moved, views=replace(view, grid=grid)).voxels
    assert (first ^ second).sum() < 0.05 * first.sum()


def test_a_small_heart_is_fitted_like_a_large_one():
    plane = case("echo-2d")
    (view,), clicks = plane.views, plane.clicks(0)
    small = replace(
        view, grid=replace(view.grid, spacing=view.grid.spacing / 10, origin=view.grid.origin / 10)
    )
    wall = fit_wall(replace(clicks, positions=clicks.positions / 10), views=small)
    assert plane.dice(Mask(wall.voxels, view.grid)) > 0.9


def test_a_short_axis_slice_needs_three_points_round_its_cavity():
    stack, heart = phantom("cine").views[0], THICK
    level = round(stack.grid.lps_to_index(heart.surface(0, 0.3, 0))[2])
    view = stack.planes()[level]
    index = view.grid.lps_to_index(heart.surface(0, 0.3, [0, 120, 240])) * (1, 1, 0)
    wall = fit_wall(Points("abc", view.grid.index_to_lps(index)), views=view)
    truth = Mask(heart.in_wall(view.grid.centres()), view.grid)
    assert replace(case("cine"), truth=truth).dice(wall) > 0.9
    assert (wall.cavity_ml, wall.mass_g) == (None, None)


def test_three_unlabelled_clicks_in_a_long_axis_are_no_ring():
    plane = case("echo-2d")
    narrow = Points("abc", [plane.exact.positions[0], *Heart().surface(-0.5, 0, (0, 180))])
    with pytest.raises(InputError, match="labelled apex"):
        fit_wall(narrow, views=plane.views)


def test_a_slice_with_the_base_clicked_on_it_has_wall():
    stack, exact = phantom("cine").views[0], case("cine").exact
    index = stack.grid.lps_to_index(exact.positions[:2])
    index[1, 2] = level = np.ceil(index[1, 2])
    wall = fit_wall(Points(exact.labels[:2], stack.grid.index_to_lps(index)), views=stack)
    areas = wall.contains(stack.grid.centres()).sum(axis=(1, 2))
    assert areas[int(level)] > 0.8 * areas[int(level) + 1]
    assert not areas[: int(level)].any()


def test_the_clicks_are_the_landmarks_of_a_wall_that_tracks_like_the_true_one():
    plane, loop = case("echo-2d"), phantom("echo-2d")
    clicks = plane.clicks(0)
    motion = track_speckles(plane.views[0], mask=plane.fit())
    assert motion.findings["fit"] == "fits"
    true_pct = measure(track_speckles(plane.views[0], mask=loop.mask)).summary()["gls_pct"]
    assert measure(motion, landmarks=clicks).summary()["gls_pct"] == pytest.approx(true_pct, abs=1)


def test_clicks_of_another_frame_are_not_fitted_to_the_first():
    loop = phantom("echo-3d")
    exact = case("echo-3d").exact
    clicks = replace(exact, positions=loop.heart.carry(exact.positions, loop.phases[1]))
    late = replace(case("echo-3d"), frame=1, truth=loop.drawn_on(1).mask, exact=clicks)
    assert late.dice(late.fit()) > 0.9
    (warning,) = fit_wall(clicks, views=loop.views).warnings
    assert "`reference_frame`" in warning
    assert "points alone" in warning


@pytest.mark.parametrize("content", ["noise", "zeros", "nan"])
def test_images_without_a_border_give_no_wall_from_a_few_clicks(content):
    volume = case("echo-3d")
    noise = np.random.default_rng(0).rayleigh(50, volume.views[0].voxels.shape)
    view = replace(volume.views[0], voxels=noise * {"noise": 1, "zeros": 0, "nan": np.nan}[content])
    with pytest.raises(InputError, match="no border"):
        fit_wall(volume.with_ends_alone().exact, views=view)
    assert "points alone" in fit_wall(volume.exact, views=view).warnings[0]


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (("apex", "annulus_1", "P1"), {}, "annulus_2"),
        (("annulus_1", "apex", "annulus_2"), {}, "Check their labels"),
        (None, {"reference_frame": 10}, "frames 0 to 9"),
        (None, {"reference_frame": -1}, "frames 0 to 9"),
        (None, {"acquisition": "ct"}, "acquisition"),
        (None, {"acquisition": "cine"}, "taken for cine"),
        (None, {"views": ()}, "views=views"),
    ],
)
def test_wrong_input_is_named(labels, options, cause):
    plane = case("echo-2d")
    points = replace(plane.exact, labels=labels or plane.exact.labels)
    with pytest.raises(InputError, match=cause):
        fit_wall(points, **{"views": plane.views} | options)


def test_held_out_cine_stacks_against_their_experts(data):
    assert np.mean([each.dice(each.fit()) for each in walls.pair_cases(data, np.s_[1::2])]) >= 0.8


def test_real_echo_against_its_experts(data):
    cases = [walls.apical_case(data, name) for name in (*walls.ECHO_TUNED, *walls.ECHO_HELD_OUT)]
    assert np.mean([each.dice(each.fit()) for each in cases]) >= 0.8
