from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from CardiacMotionLib import Cancelled, Grid, InputError, Mask, Points, SpeckleSettings, track_speckles
from CardiacMotionLib.phantom import PAPER_ECHO, Heart, echo_phantom

PLANE = {"size": (150, 165, 1), "spacing_mm": 0.7}


@pytest.fixture(scope="module")
def paper():
    return echo_phantom(**PAPER_ECHO)


@pytest.fixture(scope="module")
def volume():
    return echo_phantom()


@pytest.fixture(scope="module")
def plane():
    return echo_phantom(**PLANE, frames=24)


def errors(phantom, *, dense=True, **settings):
    drawn = {"mask": phantom.mask} if dense else {"points": phantom.points}
    chosen = SpeckleSettings.preset(settings.pop("preset", "default"), **settings)
    motion = track_speckles(
        phantom.views[0], reference_frame=phantom.reference_frame, settings=chosen, **drawn
    )
    return phantom.errors_mm(motion, None if dense else phantom.points.positions), motion


@pytest.mark.parametrize("dense", [True, False], ids=["mask", "fiducials"])
def test_the_papers_echo_is_tracked_within_its_figure(paper, dense):
    voxel = PAPER_ECHO["spacing_mm"]
    error, motion = errors(paper, dense=dense)
    assert error[1:].mean() < 0.32 * voxel
    assert (motion.findings["grey_levels"], motion.coverage) == ("envelope", "whole")


def test_coherence_can_be_switched_off_alone_and_a_mask_is_then_tracked_less_well(paper):
    error, motion = errors(paper, coherence=False)
    assert motion.findings["solve"]["rounds"] > 0
    assert error.mean() > errors(paper)[0].mean()


def test_the_paper_preset_follows_fiducials_within_a_voxel(paper):
    error, motion = errors(paper, dense=False, preset="paper")
    assert error.mean() < PAPER_ECHO["spacing_mm"]
    assert motion.findings["drift_removed_mm"] is None


def test_fiducials_do_not_pass_for_a_dense_field(paper):
    _, motion = errors(paper, dense=False)
    assert motion.evidence.near(paper.points.positions).seen.all()
    assert not motion.evidence.near(paper.landmarks.positions[1:2]).seen.any()


@pytest.mark.parametrize("reference", [0, 6, 15])
def test_log_compressed_echo_is_tracked_from_any_frame(volume, reference):
    error, motion = errors(volume.drawn_on(reference))
    assert error.mean() < 0.25
    assert np.percentile(error, 99) < 1
    assert error[reference].max() < 1e-6
    assert motion.findings["grey_levels"] == "log"
    assert np.nanmean(motion.evidence.quality.lost) < 0.01


def test_the_dynamic_model_can_be_switched_off(plane):
    assert errors(plane)[0].mean() < errors(plane, dynamics=False)[0].mean() < 0.3


def test_a_plane_sees_and_moves_only_in_itself(plane):
    _, motion = errors(plane)
    normal, points = plane.mask_grid.normal, plane.points.positions
    np.testing.assert_allclose((motion.carry(points) - points) @ normal, 0, atol=1e-4)
    np.testing.assert_allclose(motion.evidence.near(points).directions @ normal, 0, atol=1e-6)


def test_systole_alone_is_not_closed():
    error, motion = errors(echo_phantom(**PLANE, frames=12, beats=None))
    assert (motion.coverage, motion.findings["drift_removed_mm"]) == ("partial", None)
    assert error[-1].mean() < 0.6


def test_several_beats_do_not_drift():
    error, motion = errors(echo_phantom(**PLANE, frames=66, beats=3.3, start_phase=0.8).drawn_on(24))
    assert motion.repeats == (4, 24, 44, 64)
    assert error[list(motion.repeats)].mean() < 0.1
    assert error.mean() < 0.25


def test_stationary_clutter_in_a_dropout_is_flagged_and_not_followed():
    phantom = echo_phantom(dropout_deg=240, clutter=0.45, noise=0.2)
    _, motion = errors(phantom)
    dark, lit = (phantom.heart.surface(0.5, np.linspace(0.1, 0.4, 5), angle) for angle in (240, 60))
    assert motion.evidence.near(dark).lost.mean() > 0.8
    assert motion.evidence.near(lit).lost.mean() < 0.1
    assert np.linalg.norm(motion.carry(dark) - dark, axis=-1).max(axis=0).mean() > 3


def test_a_heart_that_hardly_moves_is_not_taken_for_clutter():
    weak = Heart(
        ejection=0.05, extra_shortening=0, base_rotation_deg=0, apex_rotation_deg=0, sway_mm=(0, 0, 0)
    )
    error, motion = errors(echo_phantom(weak, frames=8))
    assert motion.findings["clutter_share"] == 0
    assert error.mean() < 0.1


def test_small_motion_on_a_coarse_envelope_has_half_the_best_peers_error():
    """Much of it is the pull towards whole voxels. On the benchmark's echo-faint, elastix has 0.118."""
    faint = Heart(ejection=0.2, base_rotation_deg=-1, apex_rotation_deg=3)
    error, _ = errors(echo_phantom(faint, compressed=False, frames=10))
    assert error[1:].mean() < 0.118 / 2


def test_tissue_that_shrinks_by_a_third_is_followed_against_the_hold_on_its_volume(volume):
    view, centre = volume.views[0], np.array(volume.mask_grid.shape) / 2 - 0.5
    scales = np.linspace(1, 0.87, 6)
    frames = [
        ndimage.affine_transform(view.voxels[0], np.eye(3) / scale, centre * (1 - 1 / scale), order=1)
        for scale in scales
    ]
    motion = track_speckles(replace(view, voxels=np.array(frames), times_ms=None), mask=volume.mask)
    points, middle = volume.heart.wall_points(500), view.grid.index_to_lps(centre[::-1])
    missed = motion.carry_to(points, 5) - (middle + scales[5] * (points - middle))
    assert np.linalg.norm(missed, axis=1).mean() < 0.1


def test_a_mask_that_includes_the_cavity_is_not_held_to_its_volume(volume):
    wall, blood = volume.heart.regions(volume.mask_grid.centres(), 0)
    motion = track_speckles(volume.views[0], mask=Mask(wall | blood, volume.mask_grid))
    assert volume.errors_mm(motion)[volume.end_systole].mean() < 1


@pytest.mark.parametrize("frames", [2, 8])
def test_still_images_give_no_motion(plane, frames):
    view = replace(plane.views[0], voxels=plane.views[0].voxels[[0] * frames], times_ms=None)
    points = plane.points.positions
    np.testing.assert_allclose(track_speckles(view, mask=plane.mask).carry(points) - points, 0, atol=1e-3)


def test_burned_in_text_does_not_hold_the_wall_back(plane):
    voxels = plane.views[0].voxels.copy()
    voxels[:, :, 90:130:8] = 255
    marked = replace(plane, views=[replace(plane.views[0], voxels=voxels)])
    assert errors(marked)[0].mean() < 1.5 * errors(plane)[0].mean()


def test_a_blank_frame_is_bridged_and_marked(plane):
    voxels = plane.views[0].voxels.astype(np.float32)
    voxels[5] = np.nan
    error, motion = errors(replace(plane, views=[replace(plane.views[0], voxels=voxels)]))
    assert error.mean() < 0.3
    assert motion.evidence.quality.lost[5].all()


@pytest.mark.parametrize("dense", [True, False], ids=["mask", "fiducials"])
def test_moving_the_patient_or_scaling_the_intensities_changes_nothing(volume, dense):
    turn, shift, view = (
        Rotation.from_rotvec((0.4, -1.1, 2)).as_matrix(),
        np.array([80, -33, 7]),
        volume.views[0],
    )
    grid = replace(view.grid, origin=turn @ view.grid.origin + shift, direction=turn @ view.grid.direction)
    points = replace(volume.points, positions=volume.points.positions @ turn.T + shift)
    drawn = {"mask": Mask(volume.mask.voxels, grid)} if dense else {"points": points}
    moved = track_speckles(replace(view, voxels=view.voxels * 16.0 - 1024, grid=grid), **drawn)
    expected = errors(volume, dense=dense)[1].carry(volume.points.positions) @ turn.T + shift
    np.testing.assert_allclose(moved.carry(points.positions), expected, rtol=0, atol=0.02)


def test_a_point_outside_the_mask_is_followed_too(volume):
    far = Points(["far"], volume.heart.surface(0.5, 0.3, 180))
    near_side = volume.heart.to_own(volume.mask_grid.centres())[..., 0] > 10
    motion = track_speckles(
        volume.views[0], mask=Mask(volume.mask.voxels & near_side, volume.mask_grid), points=far
    )
    assert volume.errors_mm(motion, far.positions).mean() < 0.4


def test_an_outline_one_voxel_thick_is_enough(plane):
    skeleton = ndimage.distance_transform_edt(plane.mask.voxels[0])[None]
    outline = Mask((skeleton > 3.5) & (skeleton < 4.5), plane.mask_grid)
    assert plane.errors_mm(track_speckles(plane.views[0], mask=outline)).mean() < 0.4


def test_a_mouse_heart_or_a_wrong_unit_is_refused(plane):
    tiny = Grid(plane.mask_grid.size, plane.mask_grid.spacing / 10)
    with pytest.raises(InputError, match="human size"):
        track_speckles(replace(plane.views[0], grid=tiny), mask=Mask(plane.mask.voxels, tiny))


def test_progress_rises_to_the_end_and_can_cancel(plane):
    shares = []
    track_speckles(plane.views[0], mask=plane.mask, progress=lambda share, _: shares.append(share))
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)

    def cancel(share, _):
        if share > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        track_speckles(plane.views[0], mask=plane.mask, progress=cancel)
