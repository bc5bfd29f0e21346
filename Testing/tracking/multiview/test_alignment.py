"""What is drawn on, and shown over, slices that tracking moved back for breath-holds."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from CardiacMotionLib import (
    Cine,
    InputError,
    Mask,
    Points,
    compare_masks,
    correct,
    read_result,
    register_views,
    write_result,
)
from CardiacMotionLib.io.results import make_previews
from CardiacMotionLib.io.results.comparison import compare_tracks
from CardiacMotionLib.model.grid import Grid
from CardiacMotionLib.model.sampling import sample
from CardiacMotionLib.phantom import tagged_phantom
from CardiacMotionLib.tracking.multiview.alignment import Alignment, placed
from Testing.harness.breathholds import PIXELS, held

LAST, SLICE = 4, 5
MOST_MISS_MM = 0.8  # as closely as a shift is found; this one is of 4.5 mm


@pytest.fixture(scope="module")
def still():
    return tagged_phantom(frames=LAST + 1, beats=None)


@pytest.fixture(scope="module")
def phantom(still):
    return held(still, SLICE)


@pytest.fixture(scope="module")
def shown_mm(phantom):
    """How far from where it is the slice shows the heart."""
    return phantom.views[0].grid.index_to_lps_matrix @ PIXELS


def in_slice(phantom, frame):
    """Tissue that is in the slice's plane on `frame`, as it lies on frame 0."""
    plane = phantom.views[0].planes()[SLICE].grid.centres().reshape(-1, 3)
    meridians = [phantom.heart.surface(0.5, np.linspace(0, 1, 60), angle) for angle in (0, 120, 240)]
    gaps = [np.linalg.norm(phantom.truth(each)[frame][:, None] - plane, axis=-1) for each in meridians]
    places = plane[np.min(gaps, axis=1).argmin(axis=1)]
    return phantom.heart.carry_back(places, phantom.phases[frame])


def outline(phantom, shown_mm, frame, slices=None):
    """The wall as the acquired stack shows it."""
    grid = phantom.views[0].grid
    places, z = grid.centres(), np.arange(grid.size[2])
    places[SLICE] -= shown_mm
    voxels = phantom.heart.in_wall(phantom.heart.carry_back(places, phantom.phases[frame]))
    return Mask(voxels & np.isin(z, z if slices is None else slices)[:, None, None], grid)


@pytest.fixture(scope="module")
def stored(phantom, tmp_path_factory):
    folder = tmp_path_factory.mktemp("held") / "result"
    points = Points("abc", in_slice(phantom, LAST))
    write_result(folder, register_views(phantom.views, phantom.mask, points=points))
    return read_result(folder)


def error_mm(phantom, motion):
    return phantom.errors_mm(motion, in_slice(phantom, LAST))[LAST].mean()


def test_an_outline_on_a_moved_slice_pulls_the_wall_to_where_it_is(phantom, shown_mm, stored):
    drawn = outline(phantom, shown_mm, LAST, [SLICE])
    later = correct(stored, mask_at={LAST: drawn})
    at_once = register_views(phantom.views, phantom.mask, mask_at={LAST: drawn})
    assert (
        max(error_mm(phantom, later), error_mm(phantom, at_once)) < error_mm(phantom, stored) + MOST_MISS_MM
    )
    ((_, kept),) = later.annotations.masks
    moved = kept.positions().mean(axis=0) - drawn.positions().mean(axis=0)
    assert np.linalg.norm(moved + shown_mm) < MOST_MISS_MM


def test_clicks_on_a_moved_slice_move_with_it_and_others_stay(phantom, shown_mm, stored):
    true = phantom.truth(stored.points.positions)[LAST]
    for given, aligned in ((true + shown_mm, False), (true, True)):
        better = correct(stored, points_at={LAST: Points("abc", given)}, aligned=aligned)
        assert (
            np.linalg.norm(better.carry_to(stored.points.positions, LAST) - true, axis=1).max() < MOST_MISS_MM
        )

    long_axis = phantom.views[1].grid.centres().reshape(-1, 3)
    anywhere = np.vstack([true[:1], phantom.points.positions])
    assert not Alignment(stored).of_clicks(long_axis).any()
    assert not Alignment(stored).of_clicks(anywhere).any()


def test_points_of_the_reference_frame_follow_the_tissue_that_was_clicked(phantom, shown_mm):
    true = in_slice(phantom, 0)
    motion = register_views(phantom.views, phantom.mask, points=Points("abc", true + shown_mm))
    assert np.linalg.norm(motion.points.positions - true, axis=1).max() < MOST_MISS_MM


def test_scores_are_those_of_slices_that_were_never_shifted(still, phantom, shown_mm, stored, tmp_path):
    plain = register_views(still.views, still.mask)
    ours, theirs = (
        compare_masks(motion, {LAST: outline(phantom, shift, LAST, [SLICE])})["masks"][0]
        for motion, shift in ((stored, shown_mm), (plain, 0))
    )
    assert ours["dice"] == pytest.approx(theirs["dice"], abs=0.03)

    clicks = phantom.truth(stored.points.positions)[LAST] + shown_mm
    rows = [f"{label},{LAST},{x},{y},{z}" for label, (x, y, z) in zip("abc", clicks, strict=True)]
    (tmp_path / "tracks.csv").write_text("\n".join(["label,frame,x_lps_mm,y_lps_mm,z_lps_mm", *rows]))
    scores = compare_tracks(stored, tmp_path / "tracks.csv")
    assert scores["mean_mm"] == pytest.approx(error_mm(phantom, stored), abs=MOST_MISS_MM)


def test_previews_show_the_slice_where_the_motion_has_it(still, phantom, stored):
    (preview,) = make_previews(stored, [phantom.views[0].planes()[SLICE]])
    true = sample(still.views[0].voxels[LAST].astype(np.float32), still.views[0].grid, preview.grid.centres())
    shown = preview.voxels[LAST] > 0
    assert np.corrcoef(preview.voxels[LAST][shown], true[shown])[0, 1] > 0.9


@pytest.mark.parametrize("reference", [0, 2])
def test_nothing_moves_if_the_mask_itself_lies_on_the_slices(phantom, shown_mm, reference):
    drawn = {frame: outline(phantom, shown_mm, frame) for frame in (reference, LAST)}
    sequence = replace(drawn[reference], by_frame=drawn, frame_count=LAST + 1)
    motion = register_views(phantom.views, sequence)
    assert [(each["slice"], each["corrected"]) for each in motion.findings["slice_shifts"]] == [
        (SLICE, False)
    ]
    assert motion.annotations.masks[0][1] is drawn[LAST]
    assert Alignment(motion).views(phantom.views) == phantom.views


def test_a_result_without_its_planes_refuses_outlines_and_warns_of_points(phantom, shown_mm, stored):
    old = replace(stored, findings={"slice_shifts": stored.findings["slice_shifts"]})
    for use in (correct, compare_masks):
        with pytest.raises(InputError, match="Track again"):
            use(old, mask_at={LAST: outline(phantom, shown_mm, LAST, [SLICE])})
    moved = Points("abc", phantom.truth(stored.points.positions)[LAST])
    assert "off by up to" in correct(old, points_at={LAST: moved}).warnings[-1]
    assert placed(old, phantom.views).findings["view_planes"] == stored.findings["view_planes"]
    assert placed(old, phantom.views[::-1]) is old


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_images_and_outlines_move_alike_on_an_oblique_grid_whichever_axis_is_across(stored, oblique, order):
    grid = replace(oblique, size=(40, 30, 3), spacing=(1.1, 1.7, 8.0))
    shift = grid.square_axes[:, :2] @ (2.6, -3.1)
    voxels = np.zeros(grid.shape, bool)
    voxels[:, 10:20, 12:25] = True
    view = Cine(voxels[None].astype(float), grid)
    found = {"view": 1, "slice": 1, "shift_lps_mm": shift.tolist(), "corrected": True}
    alignment = Alignment(placed(replace(stored, findings={"slice_shifts": [found]}), [view]))
    order = list(order)
    turned = Grid(
        tuple(np.take(grid.size, order)), grid.spacing[order], grid.origin, grid.direction[:, order]
    )
    drawing = Mask(voxels.transpose([2 - axis for axis in order[::-1]]), turned)

    places, (image,) = alignment.mask(drawing).positions(), alignment.views([view])[0].voxels
    for z, expected in enumerate((0, shift, 0)):
        middle = grid.index_to_lps((18, 14.5, z)) + expected
        own = places[np.rint(grid.lps_to_index(places)[:, 2]) == z]
        np.testing.assert_allclose(own.mean(axis=0), middle, atol=0.3)
        np.testing.assert_allclose(
            grid.index_to_lps((*ndimage.center_of_mass(image[z])[::-1], z)), middle, atol=0.01
        )
