"""The commands with default settings on real scans, against the scans' own contours or their images."""

import csv

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from CardiacMotionLib import read_mask, read_views
from CardiacMotionLib.io.results import read_result
from CardiacMotionLib.model.sampling import sample


@pytest.fixture
def follow(run, data, tmp_path, monkeypatch):
    def follow(command, *paths):
        monkeypatch.chdir(data)
        assert run(*command.split(), *paths, "--output", tmp_path / "result").exit_code == 0
        motion = read_result(tmp_path / "result")
        tissue = motion.mask.probes[::4] if motion.mask else motion.points.positions
        assert np.linalg.det(motion.deformation_gradients(tissue)).min() > 0.3
        return motion

    return follow


def likeness(view, tracks, reference):
    seen = [
        sample(frame.astype(np.float32), view.grid, at) for frame, at in zip(view.voxels, tracks, strict=True)
    ]
    return np.delete(np.corrcoef(seen)[reference], reference)


@pytest.mark.parametrize("metric", ["correlation", "alpha-je"])
def test_the_carried_endocardium_is_twice_as_close_to_its_contours(follow, data, metric):
    motion = follow(f"register cine-multiview/dicom --mask cine-multiview/wall.nrrd --metric {metric}")
    with (data / "cine-multiview/contours.csv").open() as file:
        rows = [row for row in csv.reader(file) if row[1] == "endocardium"]
    start, end = (np.array([row[2:] for row in rows if row[0] == frame], float) for frame in ("0", "10"))
    gaps = [KDTree(end).query(each)[0].mean() for each in (start, motion.carry_to(start, 10))]
    assert gaps[1] <= gaps[0] / 2
    assert (motion.coverage, motion.tagged) == ("whole", False)


def test_the_carried_cavity_fits_the_experts_end_systole(follow, data):
    motion = follow(
        "register cine-contours/dicom --mask cine-contours/labels-ed.nrrd --label 2 --reference-frame 19"
    )
    start, end = (
        read_mask(data / "cine-contours/labels-ed.nrrd", 1),
        read_mask(data / "cine-contours/labels-es.nrrd"),
    )
    box = end.grid.box_around(start.probes, 8)
    places, wanted = end.grid.cropped(box).centres().reshape(-1, 3), end.voxels[box].ravel()
    carried = start.contains(motion.carry_back(places, 6))
    assert (carried != wanted).sum() < 0.55 * (start.contains(places) != wanted).sum()


def test_tag_crossings_stay_on_their_tags_in_every_frame(follow, data):
    motion = follow("register tagged-slice/tagged.nii.gz --mask tagged-slice/wall.nrrd")
    (view,), wall = read_views(data / "tagged-slice/tagged.nii.gz"), motion.mask
    assert motion.tagged
    assert likeness(view, motion.carry(wall.probes), 0).min() > 0.7
    # The pattern repeats, so matching is not enough: no square may skip to its neighbour, 7.8 mm on.
    blurred = ndimage.gaussian_filter(view.voxels[0].astype(float), 0.8)
    squares = view.grid.centres()[(blurred == ndimage.maximum_filter(blurred, 4)) & wall.voxels]
    tracks = motion.carry(squares)
    assert np.linalg.norm(np.diff(tracks, axis=0), axis=-1).max() < 7.8 / 2
    assert np.linalg.norm(tracks[-1] - tracks[0], axis=-1).max() < 7.8 / 2


def test_the_aortic_root_is_followed(follow, data):
    image = "echo-3d/aortic-root.nii.gz"
    motion = follow(f"track {image} --mask echo-3d/aortic-root-labels.nii.gz --label all --reference-frame 4")
    (view,), wall = read_views(data / image), motion.mask.probes
    assert likeness(view, motion.carry(wall), 4).min() > 0.68
    assert likeness(view, [wall] * 7, 4).mean() < 0.2


def test_points_follow_an_apical_loop_through_its_beats(follow, data):
    motion = follow("track echo-2d/apical.dcm --points echo-2d/apical-points.csv")
    (view,), points = read_views(data / "echo-2d/apical.dcm"), motion.points.positions
    around = (points[:, None] + np.random.default_rng(0).uniform(-4, 4, (200, 3)) * (1, 1, 0)).reshape(-1, 3)
    assert likeness(view, motion.carry(around), 0).mean() > likeness(view, [around] * 120, 0).mean() + 0.1
    assert motion.coverage == "several"
    np.testing.assert_allclose(np.diff(motion.repeats), 27, atol=2)
    # The base of the septum descends in every beat, and comes back.
    depth = motion.carry(points)[:, 0, 1]
    assert min(np.ptp(depth[start : start + 27]) for start in motion.repeats[:-1]) > 7
    assert np.ptp(depth[list(motion.repeats)]) < 5
