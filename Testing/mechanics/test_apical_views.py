"""Named views of the phantom, tracked: their segments, and what they give when joined."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from CardiacMotionLib import Cine, Grid, InputError, Mask, Points, join_views, measure, track_speckles
from CardiacMotionLib.phantom import Heart, apical_phantom

# Frames and the beat's length in ms: 67, 92 and 55 a minute. In each, a frame falls on end-systole.
BEATS = {"a4c": (20, 900.0), "a2c": (15, 650.0), "a3c": (25, 1100.0)}
# Written out from the AHA's figure: the wall's middle in degrees, its view, and its mid segment.
WALLS = {
    "anterior": (330, "a2c", 7),
    "anteroseptal": (30, "a3c", 8),
    "inferoseptal": (90, "a4c", 9),
    "inferior": (150, "a2c", 10),
    "inferolateral": (210, "a3c", 11),
    "anterolateral": (270, "a4c", 12),
}


@cache
def loop(view, heart=Heart(), frames=None, beats=1.0):  # noqa: B008
    count, beat_ms = BEATS[view]
    image = {"size": (104, 128, 1), "spacing_mm": 0.85}
    return apical_phantom(view, heart, frames=frames or count, beat_ms=beat_ms, beats=beats, **image)


def exported(phantom, turned=lambda voxels: voxels):
    """The images and the mask as a scanner gives them, with no place in the patient."""
    (images,) = phantom.views
    voxels, wall = (np.ascontiguousarray(turned(each)) for each in (images.voxels, phantom.mask.voxels))
    grid = Grid(wall.shape[::-1], images.grid.spacing)
    return Cine(voxels, grid, images.times_ms), Mask(wall, grid)


def tracked(phantom, view, turned=lambda voxels: voxels, **options):
    images, wall = exported(phantom, turned)
    return track_speckles(images, mask=wall, view=view, **options)


def flipped(voxels):
    return voxels[..., ::-1]


@pytest.fixture(scope="module")
def views():
    return {view: measure(tracked(loop(view), view)) for view in BEATS}


def scar(wall):
    degrees, view, _ = WALLS[wall]
    return loop(view, Heart(scar_deg=degrees), frames=10)


def weakest(measured):
    values = {
        each.name: measured.peaks("longitudinal", each.number).end_systolic_pct for each in measured.segments
    }
    return max((name for name in values if np.isfinite(values[name])), key=values.get)


def test_three_views_at_different_heart_rates_give_the_hearts_strain_and_volumes(views, truth):
    summary = join_views(list(views.values())).summary()
    exact, phantom = truth(loop("a4c")), loop("a4c")
    assert (summary["verdict"], summary["reliable_segments"]) == ("good", 18)
    assert summary["gls_pct"] == pytest.approx(exact.strain("longitudinal"), abs=1)
    assert summary["gls_endo_pct"] == pytest.approx(truth(phantom, "endo").strain("longitudinal"), abs=3)
    assert summary["ef_pct"] == pytest.approx(exact.ejection_fraction(), abs=summary["uncertainty"]["ef_pct"])
    assert summary["edv_ml"] == pytest.approx(exact.volume(0.0), rel=0.05)
    assert summary["volume_views"] == ["a4c", "a2c"]
    heart_rates = [view["heart_rate_bpm"] for view in summary["views"].values()]
    assert heart_rates == pytest.approx([60_000 / beat_ms for _, beat_ms in BEATS.values()], abs=0.1)
    assert {"gls_pct", "gls_endo_pct", "ef_pct", "edv_ml", "lv_mass_g", "mapse_mm"} <= set(
        summary["uncertainty"]
    )
    assert summary["notes"] == []
    assert join_views(list(views.values())[::-1]).summary() == summary


def test_the_exact_motion_gives_the_hearts_endocardial_strain_and_ejection_fraction(truth):
    summary = join_views(
        [measure(replace(loop(view).exact_motion(6), view=view)) for view in ("a4c", "a2c")]
    ).summary()
    exact = truth(loop("a4c"), "endo")
    assert summary["gls_endo_pct"] == pytest.approx(exact.strain("longitudinal"), abs=0.3)
    assert summary["ef_pct"] == pytest.approx(exact.ejection_fraction(), abs=1)


def test_joined_curves_are_in_phase_and_keep_each_views_own_rates(views):
    joined = join_views(list(views.values()))
    assert joined.view == "a2c"
    heart, curve = Heart(), joined.strain("longitudinal")
    assert curve / curve.min() == pytest.approx(heart.contraction(loop("a2c").phases), abs=0.08)
    assert joined.dispersion_ms("longitudinal") < 650 / 15  # within a frame; unstretched it would be 75 ms
    rates = [each.peaks("longitudinal").systolic_rate_per_s for each in views.values()]
    assert joined.peaks("longitudinal").systolic_rate_per_s == pytest.approx(np.mean(rates))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("wall", WALLS)
def test_a_scar_is_found_in_its_own_one_of_the_18_segments(views, wall, mirrored):
    _, view, number = WALLS[wall]
    motion = tracked(scar(wall), view, flipped, mirrored=True) if mirrored else tracked(scar(wall), view)
    joined = join_views(list((views | {view: measure(motion)}).values()))
    assert weakest(joined) == joined.segments[number - 1].name == f"mid {wall}"


def test_a_turned_image_keeps_its_names_and_says_where_its_walls_are():
    on_its_side = measure(tracked(scar("inferior"), "a2c", lambda voxels: np.rot90(voxels, axes=(-2, -1))))
    assert weakest(on_its_side) == "mid inferior"
    assert (
        "apex is at the image's left, and the wall at its bottom is taken as the inferior"
        in on_its_side.notes[0]
    )


def test_the_sides_are_the_images_and_not_the_masks():
    images, wall = exported(scar("inferior"))
    backwards = replace(wall.grid, origin=wall.grid.corners()[4], direction=np.diag([-1, 1, 1]))
    motion = track_speckles(images, mask=Mask(flipped(wall.voxels), backwards), view="a2c")
    assert weakest(measure(motion)) == "mid inferior"


def test_a_right_ventricle_beside_the_lateral_wall_raises_a_doubt(views):
    motion = views["a4c"].motion
    blood = np.zeros_like(motion.mask.voxels)
    blood[:, 60:90, :6] = True
    motion = replace(motion, mask=replace(motion.mask, right_ventricle=blood))
    assert measure(motion).verdict == "good"
    assert "names are swapped" in measure(motion, mirrored=True).doubts[0].text


def test_a_foreshortened_view_is_named_and_the_longer_axis_counts(views):
    short = measure(tracked(loop("a2c", Heart(length_mm=66), frames=10), "a2c"))
    summary = join_views([views["a4c"], short]).summary()
    assert "shorter in a2c" in summary["notes"][0]
    assert "foreshortened" in summary["notes"][0]
    assert summary["edv_ml"] == pytest.approx(join_views(list(views.values())).summary()["edv_ml"], rel=0.03)


def test_a_view_of_systole_alone_joins_whole_beats_and_leaves_diastole_empty(views):
    half = measure(tracked(loop("a2c", frames=7, beats=None), "a2c"), end_diastole=0, end_systole=6)
    summary = join_views([views["a4c"], half]).summary()
    assert summary["gls_pct"] == pytest.approx(
        (views["a4c"].summary()["gls_pct"] + half.summary()["gls_pct"]) / 2, abs=1e-3
    )
    assert summary["peak_filling_rate_ml_per_s"] is summary["early_diastolic_rate_per_s"] is None
    assert summary["strain"]["longitudinal"]["post_systolic_pct"] is None


def test_what_one_view_withholds_the_whole_withholds(views):
    unsure = measure(tracked(loop("a2c", frames=7, beats=None), "a2c"))
    summary = join_views([views["a4c"], unsure]).summary()
    assert summary["verdict"] == "doubtful"
    assert summary["not_measured"]["longitudinal"] in summary["doubts"]
    assert summary["doubts"][0].startswith("a2c: ")
    assert [summary[key] for key in ("gls_pct", "gls_endo_pct", "ef_pct", "mapse_mm")] == [None] * 4

    backwards = measure(views["a3c"].motion, end_diastole=10, end_systole=0)
    failed = join_views([views["a4c"], views["a2c"], backwards])
    summary = failed.summary()
    assert (summary["verdict"], failed.curves, summary["uncertainty"]) == ("failed", {}, {})
    assert summary["ef_pct"] is summary["lv_mass_g"] is summary["wall_thickness_mm"] is None


def test_what_cannot_be_joined_or_named_is_refused(views):
    a4c, a2c = views["a4c"], views["a2c"]
    refusals = {
        "same view, a4c": lambda: join_views([a4c, a2c, a4c]),
        "no view. Track": lambda: join_views([a4c, measure(replace(a2c.motion, view=None))]),
        "echo and some MRI": lambda: join_views([a4c, measure(replace(a2c.motion, acquisition="cine"))]),
        "layer": lambda: join_views([a4c, measure(a2c.motion, layer="endo")]),
        "has the segments 3, 6, 9, 12, 15, 18": lambda: measure(a4c.motion, rejected=[1]),
        "is a horseshoe": lambda: tracked(loop("a4c"), "sax"),
        "no view 'a5c'": lambda: tracked(loop("a4c"), "a5c"),
        "Give `view` too": lambda: tracked(loop("a4c"), None, mirrored=True),
        "no mask": lambda: track_speckles(loop("a4c").views[0], points=loop("a4c").points, view="a4c"),
    }
    for words, call in refusals.items():
        with pytest.raises(InputError, match=words):
            call()


@pytest.mark.parametrize(
    ("options", "side"), [({}, 1), ({"view": "sax"}, 1), ({"view": "sax", "mirrored": True}, -1)]
)
def test_a_short_axis_loop_is_named_by_rv_anterior_alone(cup, moving, options, side):
    # With y down, the standard view has the anterior wall at the top and the septum on the left.
    ring = cup().on(Grid((90, 90, 1), (1, 1, 5), (-45, -45, 10)))
    insertion = Points(["rv_anterior"], [(-17 * side, -29.5, 10)])
    result = measure(moving(ring, [lambda p: p, lambda p: p * (0.9, 0.9, 1)]), landmarks=insertion, **options)
    centres = {
        each.name: result.mesh.positions[0, result.mesh.segment == each.number].mean(axis=0)[:2] @ (side, -1j)
        for each in result.segments
        if each.reliable
    }
    walls = ("anterior", "anteroseptal", "inferoseptal", "inferior", "inferolateral", "anterolateral")
    assert list(centres) == [f"mid {wall}" for wall in walls]
    assert np.degrees(np.angle(list(centres.values()))) % 360 == pytest.approx(
        [90, 150, 210, 270, 330, 30], abs=3
    )
    assert "taken as the mid level" in result.notes[0]


def test_an_apical_view_tells_a_globular_ventricle_from_a_ring(cup, moving):
    upright = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
    globe = cup((36, 36, 38), 8, base=-30)
    wall = globe.on(Grid((110, 110, 1), (1, 1, 5), (-55, 0, 55), upright))
    motion = moving(wall, [lambda p: p, lambda p: 0.96 * p])
    assert measure(motion).shape == "short-axis section"
    summary = measure(motion, view="a4c", end_diastole=0, end_systole=1).summary()
    assert summary["gls_pct"] == pytest.approx(-4, abs=0.1)
    assert summary["edv_ml"] == pytest.approx(globe.cavity_ml(), rel=0.03)


def test_one_beat_of_a_longer_loop_is_joined(views):
    several = measure(tracked(loop("a2c", frames=26, beats=2.6), "a2c"), beat=1)
    joined = join_views([views["a4c"], several])
    assert joined.summary()["gls_pct"] == pytest.approx(views["a4c"].summary()["gls_pct"], abs=1)
    assert np.flatnonzero(np.isfinite(joined.volume_ml)).tolist() == list(range(10, 21))
