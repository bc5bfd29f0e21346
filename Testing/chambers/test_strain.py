"""The right ventricle and the left atrium on a four-chamber phantom, and on real scans."""

import csv
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.spatial import KDTree

from CardiacMotionLib import (
    Grid,
    InputError,
    Mask,
    Points,
    correct,
    join_views,
    measure,
    read_mask,
    read_views,
    register_views,
)
from CardiacMotionLib.anatomy.anatomy import anatomy_of
from CardiacMotionLib.mechanics.chambers import CONDUIT, CONTRACTION, KEYS, RESERVOIR, RV_STRAIN, TAPSE
from CardiacMotionLib.model.chambers import LEFT_ATRIUM, RIGHT_VENTRICLE, line_length, points_along
from CardiacMotionLib.phantom import FourChambers, four_chamber_phantom
from CardiacMotionLib.tracking.chambers.border import chain_beliefs
from CardiacMotionLib.tracking.chambers.lines import NoLine, line_of_curve, line_of_label
from CardiacMotionLib.tracking.chambers.section import Section, in_patient, in_plane

ALL = [key for keys in KEYS.values() for key in keys]
BOUNDS = {RV_STRAIN: 2, TAPSE: 2, RESERVOIR: 4, CONDUIT: 4, CONTRACTION: 4}


def assert_true(summary, phantom):
    assert summary["verdict"] == "good"
    for key, value in phantom.true_values().items():
        assert abs(summary[key] - value) < min(BOUNDS[key], summary["uncertainty"][key]), key


def wall_alone(phantom, frame=0):
    return replace(phantom.mask(frame), right_ventricle=None, left_atrium=None)


def curves(phantom, frame=0):
    return {"rv_curve": phantom.curve(RIGHT_VENTRICLE, frame), "la_curve": phantom.curve(LEFT_ATRIUM, frame)}


def gaps_mm(points, line):
    return KDTree(points_along(line, np.linspace(0, 1, 500))).query(points)[0]


@pytest.fixture(scope="module")
def section(tracked):
    phantom, motion = tracked("cine")
    return Section.of(phantom.view.grid, anatomy_of(motion.mask).ventricle)


@pytest.mark.parametrize("kind", ["cine", "echo"])
def test_labels_give_the_true_values(tracked, kind):
    phantom, motion = tracked(kind)
    assert_true(measure(motion).summary(), phantom)


@pytest.mark.parametrize("kind", ["cine", "echo"])
def test_curves_on_another_frame_give_those_of_a_weak_heart(follow, kind):
    phantom = four_chamber_phantom(kind, FourChambers(12, 8, 3), frames=20, seed=7)
    motion = follow(phantom.view, wall_alone(phantom, 3), reference_frame=3, **curves(phantom, 3))
    assert_true(measure(motion, end_diastole=0).summary(), phantom)


def test_a_loop_of_several_beats_gives_them_too(follow):
    phantom = four_chamber_phantom("echo", frames=46, beats=2.3, seed=5)
    motion = follow(phantom.view, wall_alone(phantom), **curves(phantom))
    assert motion.coverage == "several"
    assert_true(measure(motion, beat=1).summary(), phantom)


def test_the_left_ventricle_is_the_same_without_them(tracked, follow):
    phantom, motion = tracked("cine")
    alone = follow(phantom.view, wall_alone(phantom))
    assert np.array_equal(alone.coefficients, motion.coefficients)
    with_them, without = measure(motion).summary(), measure(alone).summary()
    assert {key for key in without if with_them[key] != without[key]} == {*ALL, "chambers", "uncertainty"}
    assert without["uncertainty"].items() < with_them["uncertainty"].items()
    assert all(without[key] is None for key in ALL)


def test_other_instants_and_measures_need_no_tracking(tracked):
    phantom, motion = tracked("cine")
    early = measure(motion, end_systole=6).summary()
    assert early[RV_STRAIN] == pytest.approx(phantom.strain_pct(RIGHT_VENTRICLE)[6], abs=2)
    stretch = 1 + measure(motion).summary()[RESERVOIR] / 100
    green = measure(motion, measure="green-lagrange").summary()
    assert green[RESERVOIR] == pytest.approx(50 * (stretch**2 - 1), abs=0.01)
    assert green[RESERVOIR] + green[CONDUIT] + green[CONTRACTION] == pytest.approx(0, abs=0.01)


def test_systole_alone_gives_no_diastolic_phases(tracked, follow):
    phantom, _ = tracked("cine")
    motion = follow(phantom.view, phantom.mask(), frames=range(11))
    summary = measure(motion, end_diastole=0, end_systole=10).summary()
    assert summary[RESERVOIR] == pytest.approx(phantom.true_values()[RESERVOIR], abs=4)
    assert summary[CONDUIT] is summary[CONTRACTION] is None
    assert "whole beat" in summary["not_measured"][CONDUIT]
    assert measure(motion).summary()[RESERVOIR] is None  # the instants are in doubt


def test_an_atrium_that_empties_in_one_wave_has_no_contraction(tracked):
    _, motion = tracked("cine")
    line = motion.chambers[1]
    course = np.sin(np.pi * np.arange(25) / 25)[:, None, None] ** 2
    positions = line.positions[0] + course * (line.positions[10] - line.positions[0])
    summary = measure(replace(motion, chambers=(replace(line, positions=positions),))).summary()
    assert summary[RESERVOIR] > 20
    assert summary[CONTRACTION] is None
    assert "one wave" in summary["not_measured"][CONTRACTION]


@pytest.mark.parametrize("kind", ["cine", "echo"])
def test_an_atrium_that_runs_off_the_image_gives_no_value(tracked, follow, kind):
    phantom, _ = tracked(kind)
    view, mask = phantom.view, phantom.mask()
    rows = int(0.87 * view.grid.size[1])
    if kind == "cine":
        view, mask = view.cropped(np.s_[:, :rows, :]), mask.cropped(np.s_[:, :rows, :])
    else:  # the sector ends there, and the label with it
        shown = np.arange(view.grid.size[1])[:, None] < rows
        view = replace(view, voxels=view.voxels * shown)
        mask = replace(mask, left_atrium=mask.left_atrium & shown)
    summary = measure(follow(view, mask)).summary()
    assert summary[RESERVOIR] is None
    assert "runs off the image" in summary["not_measured"][RESERVOIR]
    assert summary[RV_STRAIN] == pytest.approx(phantom.true_values()[RV_STRAIN], abs=2)


def test_a_wall_that_drops_out_is_lost_and_a_drawing_brings_it_back(tracked, follow):
    phantom, whole = tracked("echo")
    voxels = phantom.view.voxels.copy()
    voxels[6:14, :, :, :85] = np.random.default_rng(0).normal(90, 20, voxels[6:14, :, :, :85].shape)
    motion = follow(replace(phantom.view, voxels=voxels), phantom.mask())
    summary = measure(motion).summary()
    assert (summary["verdict"], summary[RV_STRAIN], summary[TAPSE]) == ("doubtful", None, None)
    assert summary["doubts"] == [summary["not_measured"][TAPSE]]
    assert "right ventricle was lost" in summary["doubts"][0]
    assert summary["gls_pct"] == pytest.approx(measure(whole).summary()["gls_pct"], abs=0.5)

    drawn = measure(correct(motion, mask_at={10: phantom.mask(10)}), end_diastole=0, end_systole=10)
    assert drawn.summary()[RV_STRAIN] == pytest.approx(phantom.true_values()[RV_STRAIN], abs=2)
    assert np.flatnonzero(np.isfinite(drawn.chambers[0].strain_pct)).tolist() == [0, 10]


def test_an_annulus_that_nothing_marks_gives_no_value(follow):
    phantom = four_chamber_phantom("cine", FourChambers(leaflet_mm=0), frames=15)
    summary = measure(follow(phantom.view, phantom.mask())).summary()
    assert all(summary[key] is None for key in ALL)


def test_joined_views_have_the_mean_of_those_that_give_a_value(tracked):
    _, motion = tracked("cine")
    atrium = motion.chambers[1]
    weaker = replace(atrium, positions=(atrium.positions + atrium.positions[0]) / 2)
    cut = replace(atrium, outside=~atrium.outside)
    views = [
        measure(motion, view="a4c"),
        measure(replace(motion, chambers=(motion.chambers[0], weaker)), view="a2c"),
        measure(replace(motion, chambers=(cut,)), view="a3c"),
    ]
    joined, (four, two, three) = join_views(views).summary(), (each.summary() for each in views)
    assert two[RV_STRAIN] is three[RESERVOIR] is None
    assert joined[RESERVOIR] == pytest.approx((four[RESERVOIR] + two[RESERVOIR]) / 2, abs=0.001)
    assert joined[TAPSE] == four[TAPSE]


def test_the_atrial_line_crosses_a_vein(tracked, section):
    phantom, _ = tracked("cine")
    mask, true = phantom.mask(), phantom.line(LEFT_ATRIUM)
    outward = true[70] - true[[0, -1]].mean(axis=0)
    axis = true[70] + np.linspace(0, 20, 40)[:, None] * outward / np.linalg.norm(outward)
    vein = KDTree(axis).query(mask.grid.centres())[0] < 5
    line = line_of_label(LEFT_ATRIUM, replace(mask, left_atrium=mask.left_atrium | vein), section)
    assert line_length(line) == pytest.approx(line_length(true), rel=0.05)
    assert gaps_mm(in_patient(mask.grid, line), true).max() < 2.5


def test_a_curve_may_run_either_way_and_go_on_along_the_septum(tracked, section):
    phantom, _ = tracked("cine")
    clicks = phantom.curve(RIGHT_VENTRICLE).positions
    septum = np.linspace(clicks[-1], phantom.line(LEFT_ATRIUM)[-1], 8)[1:]
    for each in (clicks, clicks[::-1], np.vstack([clicks, septum])[::-1]):
        line = in_patient(section.grid, line_of_curve(RIGHT_VENTRICLE, each, section))
        np.testing.assert_allclose(line[[0, -1]], clicks[[0, -1]], atol=1)


def test_a_label_on_a_fine_grid_of_its_own_gives_the_same_line(tracked, section, oblique):
    mask = tracked("cine")[0].mask()
    volume = Grid.around(Mask(mask.left_atrium, mask.grid).probes, (1.0, 1.2, 1.5), 5, oblique.direction)
    wall, atrium = (
        Mask(each, mask.grid).contains(volume.centres()) for each in (mask.voxels, mask.left_atrium)
    )
    line = line_of_label(LEFT_ATRIUM, Mask(wall, volume, left_atrium=atrium), section)
    assert gaps_mm(line, line_of_label(LEFT_ATRIUM, mask, section)).max() < 1.5


def test_a_later_label_that_gives_no_line_is_named(tracked):
    phantom, motion = tracked("cine")
    later = phantom.mask(10)
    better = correct(motion, mask_at={10: replace(later, right_ventricle=later.left_atrium)})
    assert [line.drawn_frames for line in better.chambers] == [(), (10,)]
    assert "right ventricle's label on frame 10" in better.warnings[-1]


def test_a_label_on_thick_short_axis_slices_gives_no_line(tracked, section):
    phantom, _ = tracked("cine")
    mask = phantom.mask()
    stack = Grid.around(mask.grid.corners(), (1.4, 1.4, 8), (0, 3, 0), mask.grid.direction[:, [0, 2, 1]])
    wall, right = (
        Mask(each, mask.grid).contains(stack.centres()) for each in (mask.voxels, mask.right_ventricle)
    )
    with pytest.raises(NoLine, match="too thick"):
        line_of_label(RIGHT_VENTRICLE, Mask(wall, stack, right_ventricle=right), section)


def test_curves_that_cannot_be_right_are_refused_before_tracking(tracked, follow):
    phantom, _ = tracked("cine")
    right, atrium = curves(phantom).values()
    lifted = replace(right, positions=right.positions + 10 * phantom.view.grid.normal)
    for options, words in (
        ({"rv_curve": atrium}, "from base to apex"),
        ({"la_curve": right}, "mitral annulus"),
        ({"rv_curve": lifted}, "no long-axis plane"),
        ({"la_curve": [atrium, atrium]}, "has a curve already"),
        ({"rv_curve": Points("ab", right.positions[[0, -1]])}, "three points"),
        ({"rv_curve": right.positions}, "takes Points"),
    ):
        with pytest.raises(InputError, match=words):
            follow(phantom.view, phantom.mask(), **options)


def test_the_chain_gives_the_exact_probabilities():
    rng = np.random.default_rng(0)
    scores, expected, sigma = rng.normal(size=(3, 3, 3)), rng.normal(size=(2, 2)), 0.8
    exact = np.zeros_like(scores)
    for shifts in product(np.ndindex(3, 3), repeat=3):
        y, x = np.transpose(shifts)
        misses = np.diff([x, y]).T - expected
        exact[range(3), y, x] += np.exp(scores[range(3), y, x].sum() - (misses**2).sum() / 2 / sigma**2)
    np.testing.assert_allclose(chain_beliefs(scores, expected, sigma), exact / exact[0].sum())


@pytest.mark.parametrize("drawing", ["curve", "label"])
def test_the_real_free_wall_lies_within_2_mm_of_its_contour_at_end_systole(data, drawing):
    from matplotlib.path import Path

    with (data / "cine-multiview/rv-contours.csv").open() as file:
        rows = list(csv.reader(file))[1:]

    def contour(frame, *parts):
        return np.array([row[2:] for row in rows if row[0] == str(frame) and row[1] in parts], float)

    wall = read_mask(data / "cine-multiview/wall.nrrd")
    if drawing == "curve":
        clicks = contour(0, "rv_free_wall")[::3]
        views = read_views(data / "cine-multiview/dicom", mask=wall)
        motion = register_views(views, wall, rv_curve=Points(["P"] * len(clicks), clicks))
    else:
        (view,) = read_views(data / "cine-multiview/dicom/Se6")
        outline = in_plane(view.grid, contour(0, "rv_free_wall", "rv_septum", "tricuspid"))
        outline = outline[np.argsort(np.arctan2(*(outline - outline.mean(axis=0)).T))]
        centres = view.grid.centres()
        right = Path(outline).contains_points(in_plane(view.grid, centres).reshape(-1, 2))
        mask = Mask(wall.contains(centres), view.grid, right_ventricle=right.reshape(view.grid.shape))
        motion = register_views([view], mask)
    summary = measure(motion).summary()
    frame, (line,) = summary["end_systolic_frame"], motion.chambers
    assert gaps_mm(contour(frame, "rv_free_wall"), line.positions[frame]).mean() < 2
    assert gaps_mm(contour(frame, "rv_free_wall"), line.positions[0]).mean() > 4
    assert summary[RV_STRAIN] is not None, summary["not_measured"]


def test_the_real_atrium_that_the_sector_cuts_off_gives_no_value(data, follow):
    (view,) = read_views(data / "echo-labelled/loop-a2c.nii.gz", time_axis=2)
    labels = read_mask(data / "echo-labelled/loop-a2c-labels.nii.gz", 2, la_label=3, time_axis=2)
    summary = measure(follow(view, labels.by_frame[0]), end_diastole=0, end_systole=17).summary()
    assert summary[RESERVOIR] is None
    assert "runs off the image" in summary["not_measured"][RESERVOIR]
    assert summary["gls_pct"] is not None
