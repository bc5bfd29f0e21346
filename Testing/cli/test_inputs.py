"""Troublesome inputs from file to result folder: the same motion, a flag, or one message."""

import csv
import gzip
import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib import Grid, Mask, write_mask
from CardiacMotionLib.io.results import read_result
from CardiacMotionLib.io.tables import write_table
from Testing.io import builders as build

RAS = np.diag([-1.0, -1.0, 1.0])


@pytest.fixture(scope="module")
def echo(small_phantoms):
    return small_phantoms["echo"]


@pytest.fixture(scope="module")
def tagged(small_phantoms):
    return small_phantoms["tagged"]


@pytest.fixture
def arguments(tmp_path):
    """Saves a view with a mask or points, and returns the arguments that track them."""

    def saved(view, mask=None, points=None):
        words = ["track", build.save_4d(view, tmp_path / "écho 1.nii"), "--output", tmp_path / "out"]
        if mask is not None:
            write_mask(mask, tmp_path / "wall.nrrd")
            words += ["--mask", tmp_path / "wall.nrrd"]
        if points is not None:
            rows = [[label, *place] for label, place in zip(points.labels, points.positions, strict=True)]
            write_table(tmp_path / "points.csv", ["label", "x_lps_mm", "y_lps_mm", "z_lps_mm"], rows)
            words += ["--points", tmp_path / "points.csv"]
        return words

    return saved


@pytest.fixture
def tracked(run, tmp_path):
    def motion(*words):
        result = run(*words, "--overwrite")
        assert result.exit_code == 0, result.output
        return read_result(tmp_path / "out")

    return motion


def error_mm(motion, phantom):
    points = phantom.points.positions
    return np.linalg.norm(motion.carry(points) - phantom.truth(points), axis=-1).mean(axis=1)


def moved(grid, matrix=None, shift=0.0):
    matrix = np.eye(3) if matrix is None else matrix
    return replace(grid, origin=matrix @ grid.origin + shift, direction=matrix @ grid.direction)


@pytest.mark.parametrize("form", ["left-handed", "faint floats", "signed", "finer mask"])
def test_other_grids_types_and_scales_give_the_same_motion(echo, arguments, tracked, form):
    view, mask, points = echo.views[0], echo.mask, echo.points.positions
    clean = tracked(*arguments(view, mask)).carry(points)
    if form == "left-handed":
        view = view.cropped(np.s_[:, :, ::-1])
        grid = view.grid
        view = replace(
            view, grid=replace(grid, spacing=abs(grid.spacing), direction=grid.direction * (-1, 1, 1))
        )
    elif form == "finer mask":
        grid = Grid.around(
            mask.positions(), mask.grid.spacing * (0.5, 0.5, 1), (3, 3, 0), mask.grid.direction
        )
        mask = Mask(mask.contains(grid.centres()), grid)
    else:
        voxels = view.voxels * np.float32(1e-4) if form == "faint floats" else view.voxels * 40.0 - 3000
        view = replace(view, voxels=voxels.astype(np.int16) if form == "signed" else voxels)
    apart = np.linalg.norm(tracked(*arguments(view, mask)).carry(points) - clean, axis=-1)
    assert apart.mean() < 0.1 * np.linalg.norm(clean - points, axis=-1).mean()


@pytest.mark.parametrize(
    ("fault", "flag"), [("nan", "NaN"), ("blank", "Blank frames"), ("repeated", "repeat")]
)
def test_bad_voxels_and_frames_are_tracked_through_and_flagged(
    echo, arguments, tracked, tmp_path, fault, flag
):
    clean = error_mm(tracked(*arguments(echo.views[0], echo.mask)), echo)[-1]
    voxels = echo.views[0].voxels.astype(np.float32)
    if fault == "nan":
        voxels[np.random.default_rng(0).random(voxels.shape) < 0.002] = np.nan
    else:
        voxels[3] = 0 if fault == "blank" else voxels[2]
    motion = tracked(*arguments(replace(echo.views[0], voxels=voxels), echo.mask, echo.points))
    assert flag in " ".join(motion.warnings)
    assert error_mm(motion, echo)[-1] < clean + 0.5 * echo.views[0].grid.spacing[0]
    with (tmp_path / "out/trajectories.csv").open(encoding="utf-8") as file:
        assert np.isfinite([float(row["x_lps_mm"]) for row in csv.DictReader(file)]).all()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("empty mask", "wall.nrrd is empty"),
        ("distant mask", "wall.nrrd lies outside"),
        ("mask in RAS", "LPS"),
        ("distant points", "outside"),
        ("points in RAS", "RAS"),
        ("one frame", "one frame"),
    ],
)
def test_what_cannot_be_tracked_is_refused_with_nothing_written(
    echo, arguments, refused, tmp_path, fault, cause
):
    shift = np.array([200.0, 200.0, 0])
    view = replace(echo.views[0], grid=moved(echo.views[0].grid, shift=shift))
    mask = replace(echo.mask, grid=moved(echo.mask.grid, shift=shift))
    points = replace(echo.points, positions=(echo.points.positions + shift) @ RAS)
    inputs = {
        "empty mask": (view, replace(mask, voxels=np.zeros_like(mask.voxels))),
        "distant mask": (view, echo.mask),
        "mask in RAS": (view, replace(mask, grid=moved(mask.grid, RAS))),
        "distant points": (view, None, echo.points),
        "points in RAS": (view, None, points),
        "one frame": (view.during(range(1)), mask),
    }
    message = refused(*arguments(*inputs[fault]))
    assert cause in message
    assert ("RAS" in message) == ("RAS" in fault)
    assert not (tmp_path / "out").exists()


def contents(path):
    content = path.read_bytes()
    with suppress(OSError, ValueError):
        content += gzip.decompress(content[content.index(b"\x1f\x8b") :])
    return content


def test_a_dicom_study_is_registered_and_its_identity_left_behind(tagged, run, tracked, tmp_path):
    series = build.mr_slices([build.stored(view, "u2", 4000) for view in tagged.views])
    series.append(build.copies(series[2], 99, SeriesDescription="Quixote again"))
    folder = build.save_series(series, tmp_path / "Quixote ZX81QL")
    write_mask(tagged.mask, folder / "Quixote.nrrd")
    motion = tracked("register", folder, "--mask", folder / "Quixote.nrrd", "--output", tmp_path / "out")
    points = tagged.points.positions
    assert error_mm(motion, tagged)[-1] < np.linalg.norm(tagged.truth(points)[-1] - points, axis=1).mean() / 3
    assert run("strain", tmp_path / "out").exit_code == 0
    assert "acquired twice" in json.dumps(json.loads((tmp_path / "out/run.json").read_bytes())["warnings"])
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert {"report.html", "mask.nrrd"} <= {path.name for path in files}
    everything = b"".join(contents(path) + str(path.relative_to(tmp_path)).encode() for path in files)
    for secret in ["Quixote", "Alonso", *build.IDENTITY.values(), build.STUDY_DATE, "2019-03-17"]:
        assert secret.encode() not in everything


def test_beside_a_view_of_more_phases_the_stack_keeps_its_frame_numbers(tagged, tracked, tmp_path):
    drawn, (stack, plane) = tagged.drawn_on(4), tagged.views
    write_mask(drawn.mask, tmp_path / "wall.nrrd")
    options = ["--mask", tmp_path / "wall.nrrd", "--reference-frame", 4, "--output", tmp_path / "out"]
    twice = replace(
        plane, voxels=plane.voxels.repeat(2, axis=0)[:-1], times_ms=np.arange(9) * plane.times_ms[1] / 2
    )
    motions = []
    for number, views in enumerate([(plane, stack), (twice, stack)]):
        series = build.mr_slices([build.stored(view, "u2", 4000) for view in views])
        motions.append(tracked("register", build.save_series(series, tmp_path / str(number)), *options))
    assert (motions[1].frames, motions[1].reference_frame) == (range(5), 4)
    np.testing.assert_allclose(motions[1].coefficients, motions[0].coefficients, atol=1e-3)
