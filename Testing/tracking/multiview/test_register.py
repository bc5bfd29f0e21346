from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from CardiacMotionLib import Grid, InputError, Mask, MultiviewSettings, register_views
from CardiacMotionLib.phantom import PAPER_TAGS, Heart, tagged_phantom
from CardiacMotionLib.tracking.prior import COHERENT, Prior, lattice_over
from CardiacMotionLib.tracking.rebase import carried_mask


@pytest.fixture(scope="module")
def paper():
    return tagged_phantom(**PAPER_TAGS)


@pytest.fixture(scope="module")
def planes():
    return tagged_phantom()


def errors(phantom, preset="default", **settings):
    chosen = MultiviewSettings.preset(preset, **settings)
    motion = register_views(
        phantom.views, phantom.mask, reference_frame=phantom.reference_frame, settings=chosen
    )
    return phantom.errors_mm(motion), motion


@pytest.mark.parametrize("metric", ["alpha-je", "alpha-mi", "correlation"])
def test_the_papers_geometry_is_registered_within_half_its_figure(paper, metric):
    error, motion = errors(paper, metric=metric)
    assert error[paper.end_systole].mean() < 0.4
    assert np.percentile(error, 99) < 1.2
    assert (motion.tagged, motion.coverage, motion.findings["slice_shifts"]) == (True, "partial", [])


def test_the_paper_preset_is_within_the_papers_figure(paper):
    error, motion = errors(paper, "paper")
    assert error[paper.end_systole].mean() < 1.6
    assert motion.findings["solve"] == {"terms": [], "rounds": 0}
    assert [name for name, value in motion.settings.items() if value is True] == [
        "incompressible",
        "joint_features",
    ]


def test_joint_entropy_recovers_motion_where_correlation_fails():
    phantom = tagged_phantom(Heart(ejection=0.4), frames=7, beats=None, noise=0.02, fading_ms=1e5)

    def folded(view):
        """After the first frame, the grey scale is folded, and in each frame at another grey."""
        voxels = view.voxels.astype(np.float32)
        folds = np.array([260, 130, 300, 160, 280, 200])[:, None, None, None]
        voxels[1:] = 2 * np.abs(voxels[1:] - folds)
        return replace(view, voxels=voxels)

    phantom = replace(phantom, views=[folded(view) for view in phantom.views])
    correlation = errors(phantom, metric="correlation")[0]
    for warm_start in (True, False):
        error, motion = errors(phantom, metric="alpha-je", warm_start=warm_start)
        assert error[-1].mean() < 0.6
        assert error.mean() < correlation.mean() / 2
        assert "alpha-je" in motion.findings["solve"]["terms"]


@pytest.mark.parametrize("reference", [0, 6, 13])
def test_single_long_axis_planes_do_from_any_frame(planes, reference):
    phantom = planes.drawn_on(reference)
    error, motion = errors(phantom)
    assert error.mean() < 0.2
    assert error[reference].max() < 1e-6
    assert (motion.coverage, motion.reference_frame, motion.mask) == ("whole", reference, phantom.mask)


def test_the_order_of_views_and_slices_hardly_matters(planes):
    stack = planes.views[0]
    last = stack.grid.index_to_lps((0, 0, stack.grid.size[2] - 1))
    grid = replace(stack.grid, origin=last, direction=stack.grid.direction * (1, 1, -1))
    views = [*planes.views[:0:-1], replace(stack, voxels=stack.voxels[:, ::-1], grid=grid)]
    points = planes.mask.probes[::50]
    apart = errors(replace(planes, views=views))[1].carry(points) - errors(planes)[1].carry(points)
    assert np.linalg.norm(apart, axis=-1).mean() < 0.1


def test_short_axes_alone_claim_nothing_along_the_long_axis(planes):
    motion = register_views(planes.views[:1], planes.mask)
    normal, points = planes.views[0].grid.normal, planes.points.positions
    np.testing.assert_allclose(motion.evidence.near(points).directions @ normal, 0, atol=1e-6)
    np.testing.assert_allclose((motion.carry(points) - points) @ normal, 0, atol=0.01)


def test_a_tagged_volume_of_thin_slices_sees_all_directions(planes):
    heart, mask = planes.heart, planes.mask
    grid = Grid.around(mask.probes, 1.5, 8, heart.axes)
    at_rest = [heart.carry_back(grid.centres(), phase) for phase in planes.phases[:7]]
    voxels = np.array([heart.regions(each)[0] * (3 + np.cos(each * 0.7).sum(axis=-1)) for each in at_rest])
    motion = register_views([replace(planes.views[0], voxels=voxels, grid=grid, times_ms=None)], mask)
    assert planes.errors_mm(motion)[-1].mean() < 0.4
    np.testing.assert_allclose(
        motion.evidence.near(planes.points.positions).directions, [np.eye(3)] * 9, atol=1e-6
    )


def test_plain_cine_carries_the_borders():
    phantom = tagged_phantom(tag_mm=None, frames=9, beats=None, gap_mm=8)
    _, motion = errors(phantom)
    heart = phantom.heart
    start = heart.surface(0, np.linspace(0.2, 0.8, 7)[:, None], np.arange(0, 360, 20)).reshape(-1, 3)
    surface = heart.carry(
        heart.surface(0, np.linspace(0, 1, 200)[:, None], np.arange(360)).reshape(-1, 3), 0.4
    )
    gaps = [
        np.linalg.norm(each[:, None] - surface, axis=-1).min(axis=1).mean()
        for each in (start, motion.carry(start)[-1])
    ]
    assert not motion.tagged
    assert gaps[1] < gaps[0] / 8


@pytest.fixture(scope="module")
def shifted(planes):
    """The sixth slice shows the heart 3 pixels along its x and 2 against its y from where it is."""
    voxels = planes.views[0].voxels.copy()
    voxels[:, 5] = ndimage.shift(voxels[:, 5], (0, -2, 3), mode="nearest")
    return replace(planes, views=[replace(planes.views[0], voxels=voxels), *planes.views[1:]])


def test_a_breath_hold_shift_is_found_undone_and_reported(shifted):
    error, motion = errors(shifted)
    (found,) = motion.findings["slice_shifts"]
    assert (found["view"], found["slice"], found["corrected"]) == (1, 5, True)
    np.testing.assert_allclose(
        found["shift_lps_mm"], shifted.views[0].grid.index_to_lps_matrix @ (-3, 2, 0), atol=0.8
    )
    assert any("breath-hold" in warning for warning in motion.warnings)
    assert error.mean() < 0.9 * errors(shifted, align_slices=False)[0].mean()


def test_slices_stay_with_a_mask_that_was_drawn_on_them(shifted):
    grid = shifted.views[0].grid
    motion = register_views(shifted.views, Mask(shifted.mask.contains(grid.centres()), grid), frames=range(8))
    assert [(each["slice"], each["corrected"]) for each in motion.findings["slice_shifts"]] == [(5, False)]


def test_a_speck_of_mask_is_refused(planes):
    speck = Mask(np.ones((1, 1, 1)), Grid((1, 1, 1), origin=planes.points.positions[0]), "speck.nrrd")
    with pytest.raises(InputError, match=r"speck\.nrrd covers too little"):
        register_views(planes.views, speck)


def test_a_fine_mask_is_carried_to_the_first_frame_without_holes(planes):
    grid = Grid.around(planes.mask.probes, 0.4, 1, np.eye(3))
    fine = Mask(
        np.array(
            [
                planes.heart.in_wall(each.centres()[0])
                for each in (grid.cropped(np.s_[z : z + 1, :, :]) for z in range(grid.size[2]))
            ]
        ),
        grid,
    )
    prior = Prior.over(fine.probes, lattice_over(fine.probes, grid, 7.0, planar=False), COHERENT, 12.0)
    carried = carried_mask(fine, prior, np.zeros((prior.rank, 3)))
    np.testing.assert_array_equal(carried.voxels, fine.contains(carried.grid.centres()))
