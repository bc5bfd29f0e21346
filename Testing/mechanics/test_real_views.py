"""Volumes, mass and the sides of views on real scans, against their data sets' values."""

import csv

import numpy as np
import pytest
from scipy.spatial import KDTree

from benchmarks.experts import plane_outline
from CardiacMotionLib import (
    Mask,
    join_views,
    measure,
    read_mask,
    read_points,
    read_views,
    register_views,
    track_speckles,
)
from CardiacMotionLib.anatomy.axis import Axis


@pytest.mark.parametrize(
    ("patient", "edv", "esv", "ef"), [("pair2", 119, 60, 49.4), ("pair3", 106, 47, 55.4)]
)
def test_biplane_volumes_are_the_data_sets(data, patient, edv, esv, ef):
    views = []
    for view in ("a2c", "a4c"):
        (loop,) = read_views(data / f"echo-labelled/{patient}-{view}.nii.gz")
        labels = read_mask(data / f"echo-labelled/{patient}-{view}-labels.nii.gz", 2)
        views.append(measure(track_speckles(loop, mask=labels, view=view), end_diastole=0, end_systole=1))
    summary = join_views(views).summary()
    assert summary["ef_pct"] == pytest.approx(ef, abs=3)
    assert (summary["edv_ml"], summary["esv_ml"]) == pytest.approx((edv, esv), rel=0.1)


def volume_and_length(labels):
    """Twenty discs from the cavity's pixels, and the length of the line where it meets the wall."""
    cavity = Mask(labels.cavity, labels.grid)
    rim, lining, pixels = plane_outline(cavity), plane_outline(cavity, labels), cavity.positions()
    valve = rim[KDTree(lining).query(rim)[0] > 0.1]
    apart = np.linalg.norm(valve[:, None] - valve, axis=-1)
    base = valve[list(np.unravel_index(apart.argmax(), apart.shape))].mean(axis=0)
    axis = max(pixels - base, key=np.linalg.norm)
    long_mm = np.linalg.norm(axis)
    counts = np.histogram((pixels - base) @ axis / long_mm, 20, (0, long_mm))[0]
    widths = counts * cavity.grid.spacing[:2].prod() / (long_mm / 20)
    # In order about the cavity's centre, and averaged over ten pixels, so that their steps add no length.
    turn = np.angle((lining - pixels.mean(axis=0))[:, :2] @ (1, 1j) / (axis[:2] @ (1, 1j)))
    line = lining[np.argsort(turn)]
    middles = [part.mean(axis=0) for part in np.array_split(line, len(line) // 10)]
    steps = np.diff([line[0], *middles, line[-1]], axis=0)
    return np.pi / 4 * np.mean(widths**2) * long_mm, np.linalg.norm(steps, axis=1).sum()


def test_a_loop_from_its_first_mask_alone_comes_near_its_labels(data):
    (loop,) = read_views(data / "echo-labelled/loop-a2c.nii.gz", time_axis=2)
    labels = read_mask(data / "echo-labelled/loop-a2c-labels.nii.gz", 2, time_axis=2).by_frame
    motion = track_speckles(loop, mask=labels[0], view="a2c")
    summary = measure(motion, end_diastole=0, end_systole=17).summary()
    volume_pct, length_pct = 100 * (
        np.divide(volume_and_length(labels[17]), volume_and_length(labels[0])) - 1
    )
    assert summary["ef_pct"] == pytest.approx(-volume_pct, abs=4)
    assert summary["gls_endo_pct"] == pytest.approx(length_pct, abs=3)


def test_mass_is_the_data_sets(data, moving):
    with (data / "cine-pairs/subjects.csv").open() as file:
        subjects = list(csv.DictReader(file))[1::5]
    errors = []
    for subject in subjects:
        wall = read_mask(next((data / "cine-pairs" / subject["subject"]).glob("labels-ed.*")), 2)
        motion = moving(wall, [lambda p: p, lambda p: 0.96 * p])
        errors.append(measure(motion, end_diastole=0, end_systole=1).mass_g / float(subject["mass_g"]) - 1)
    assert np.abs(errors).mean() < 0.05


def test_mri_planes_get_their_sides_from_the_patient_and_give_a_biplane_volume(data):
    wall = read_mask(data / "cine-multiview/wall.nrrd")
    marks = read_points(data / "cine-multiview/landmarks.mrk.json")
    apex, base, insertion = (
        marks.positions[marks.labels.index(name)] for name in ("apex", "base", "rv_anterior")
    )
    axis = Axis.along(base, apex - base, insertion - base)
    views = []
    for series, view, number, degrees in (("Se6", "a4c", 9, 90), ("Se8", "a2c", 10, 150)):
        (plane,) = read_views(data / "cine-multiview/dicom" / series)
        views.append(
            measure(register_views([plane], Mask(wall.contains(plane.grid.centres()), plane.grid), view=view))
        )
        mesh = views[-1].mesh
        centre = mesh.positions[0, mesh.segment == number].mean(axis=0)
        assert np.degrees(axis.azimuth(centre)) == pytest.approx(degrees, abs=30)
    assert [each.mirrored for each in views] == [True, False]
    summary = join_views(views).summary()
    assert summary["volume_method"] == "biplane discs"
    assert summary["edv_ml"] == pytest.approx(183, rel=0.1)  # the hull of the data set's own contours
