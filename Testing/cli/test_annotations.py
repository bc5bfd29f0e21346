"""Label sequences, chambers and corrections, through files."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from CardiacMotionLib import Grid, Mask, measure, read_mask, read_result
from CardiacMotionLib.io.itk import to_image
from CardiacMotionLib.phantom import Heart, tagged_phantom


def labels_of(phantom, frame, grid):
    """1 cavity, 2 wall, 3 right ventricle: a crescent on the septum, from the anterior insertion on."""
    heart = phantom.heart
    at_rest = heart.carry_back(grid.centres(), phantom.phases[frame])
    wall, blood = heart.regions(at_rest, 0)
    own = heart.to_own(at_rest)
    angle = np.degrees(np.arctan2(own[..., 1], own[..., 0]))
    beside = ~wall & ~blood & (angle > 0) & (angle < 120) & (np.hypot(own[..., 0], own[..., 1]) < 44)
    return ((blood + 2 * wall + 3 * (beside & (own[..., 2] < 45))) * (own[..., 2] >= heart.base_z)).astype(
        np.uint8
    )


def saved(path, frames, grid):
    images = [to_image(each, grid) for each in frames]
    sitk.WriteImage(sitk.JoinSeries(images) if len(images) > 1 else images[0], path)
    return path


@pytest.fixture(scope="module")
def segmented(small_phantoms):
    phantom = small_phantoms["tagged"]
    return [labels_of(phantom, frame, phantom.mask_grid) for frame in range(5)], phantom.mask_grid


def test_a_label_sequence_is_followed_and_its_right_ventricle_names_the_segments(
    run, examples, small_phantoms, segmented, tmp_path
):
    frames, grid = segmented
    blank = np.zeros_like(frames[0])
    labels = saved(tmp_path / "labels.nii.gz", [frames[0], blank, blank, blank, frames[4]], grid)
    views = sorted(examples.glob("tagged-?.seq.nrrd"))
    assert (
        run(
            "register", *views, "--mask", labels, "--label", 2, "--rv-label", 3, "--output", tmp_path / "r"
        ).exit_code
        == 0
    )
    described = json.loads((tmp_path / "r/run.json").read_bytes())
    assert (described["drawn_frames"], described["tracked_frames"]) == ([0, 4], [1, 2, 3])
    motion = read_result(tmp_path / "r")
    np.testing.assert_array_equal(motion.mask.cavity, frames[0] == 1)
    by_label, by_click = (
        measure(motion, end_systole=4),
        measure(motion, landmarks=small_phantoms["tagged"].landmarks, end_systole=4),
    )
    assert len(by_label.segments) == 17
    centres = [
        [each.mesh.positions[0, each.mesh.segment == n].mean(axis=0) for n in range(1, 17)]
        for each in (by_label, by_click)
    ]
    assert np.linalg.norm(np.subtract(*centres), axis=1).max() < 4  # an eighth of a segment's width


def test_slices_that_have_lost_their_orientation_name_no_segments():
    phantom = tagged_phantom(
        Heart(tilt_deg=(0, 0, 0)), frames=3, beats=None, pixel_mm=4, slice_mm=30, long_axis=1
    )
    grid = Grid.around(phantom.mask.probes, (1.5, 1.5, 8), (15, 15, 0), np.eye(3))
    labels = labels_of(phantom, 0, grid)
    motion = replace(phantom.exact_motion(9.0), mask=Mask(labels == 2, grid, right_ventricle=labels == 3))
    measured = measure(motion, end_systole=2)
    assert not measured.segments
    assert "orientation was lost" in measured.missing["segments"]


def test_a_sequence_of_another_length_is_refused(refused, examples, segmented, tmp_path):
    labels = saved(tmp_path / "labels.nii.gz", segmented[0][:2], segmented[1])
    message = refused(
        "register", examples / "tagged-1.seq.nrrd", "--mask", labels, "--label", 2, "--output", tmp_path / "r"
    )
    assert "has 2 frames, and the images have 5" in message
    assert "--mask-at" in message


def test_labels_that_resampling_left_near_whole_numbers_are_rounded(segmented, tmp_path):
    frames, grid = segmented
    mask = read_mask(saved(tmp_path / "labels.nii.gz", [frames[0] * np.float32(1.00002)], grid), 2)
    np.testing.assert_array_equal(mask.voxels, frames[0] == 2)
    np.testing.assert_array_equal(mask.cavity, frames[0] == 1)


def test_the_manifest_and_the_command_line_correct_alike(run, examples, small_phantoms, tmp_path):
    phantom = small_phantoms["echo"]
    place = phantom.truth(phantom.points.positions)[6, 0] + phantom.mask_grid.direction[:, 0]
    place = phantom.mask_grid.index_to_lps(phantom.mask_grid.lps_to_index(place) * (1, 1, 0))
    with (tmp_path / "moved.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["label", "x_lps_mm", "y_lps_mm", "z_lps_mm"], ["P1", *place]])
    cavity = labels_of(phantom, 3, phantom.mask_grid) == 1
    saved(tmp_path / "cavity.nrrd", [cavity.astype(np.uint8)], phantom.mask_grid)
    image, mask, points = (examples / name for name in ("echo.seq.nrrd", "echo-wall.nrrd", "echo-points.csv"))
    with (tmp_path / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        header = ["study", "method", "images", "mask", "points", "points_at", "mask_at"]
        csv.writer(file).writerows(
            [header, ["s", "track", image, mask, points, "6 moved.csv", "3 cavity.nrrd"]]
        )

    annotations = ("--points-at", 6, tmp_path / "moved.csv", "--mask-at", 3, tmp_path / "cavity.nrrd")
    assert (
        run(
            "track", image, "--mask", mask, "--points", points, *annotations, "--output", tmp_path / "r"
        ).exit_code
        == 0
    )
    assert (
        run("batch", tmp_path / "manifest.csv", "--output", tmp_path / "cohort", "--jobs", 1).exit_code == 0
    )
    for folder in ("r", "cohort/s"):
        motion = read_result(tmp_path / folder)
        assert motion.drawn_frames == (0, 3, 6)
        np.testing.assert_allclose(motion.carry_to(motion.points.positions, 6)[0], place, atol=0.2)
