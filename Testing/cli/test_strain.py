import json

import numpy as np
import pytest

from CardiacMotionLib import Mask, write_mask


@pytest.fixture
def tracked(run, examples, tmp_path):
    def track(*inputs):
        assert run("track", examples / "echo.seq.nrrd", *inputs, "--output", tmp_path / "r").exit_code == 0
        return tmp_path / "r"

    return track


def summary(folder):
    return json.loads((folder / "summary.json").read_bytes())


def test_measuring_again_replaces_only_its_own_files(run, refused, tracked, examples):
    folder = tracked("--mask", examples / "echo-wall.nrrd")
    (folder / "wall").mkdir()
    (folder / "wall" / "notes.txt").write_text("mine")
    printed = run("strain", folder, "--end-diastole", 0, "--end-systole", 6).stdout
    first = summary(folder)
    assert f"{first['gls_pct']:.1f} %" in printed
    assert "one long-axis slice" in printed
    assert (first["gcs_pct"], first["end_systolic_frame"]) == (None, 6)

    run("strain", folder, "--layer", "endo", "--end-systole", 5, "--measure", "green-lagrange")
    second = summary(folder)
    assert (second["layer"], second["end_systolic_frame"], second["measure"]) == ("endo", 5, "green-lagrange")
    assert (folder / "wall" / "notes.txt").read_text() == "mine"

    assert "frames 0 to 6" in refused("strain", folder, "--end-systole", 9)
    assert "labelled apex" in refused("strain", folder, "--landmarks", examples / "echo-points.csv")
    assert summary(folder) == second


def test_measuring_again_keeps_the_earlier_choices_unless_told_otherwise(run, examples, tmp_path):
    views = sorted(examples.glob("tagged-?.seq.nrrd"))
    run("register", *views, "--mask", examples / "tagged-wall.nrrd", "--output", tmp_path / "r")
    landmarks = examples / "tagged-landmarks.csv"
    run("strain", tmp_path / "r", "--landmarks", landmarks, "--end-systole", 3, "--reject", 2)
    first = summary(tmp_path / "r")["options"]
    run("strain", tmp_path / "r", "--end-diastole", 0)
    assert summary(tmp_path / "r")["options"] == first | {"end_diastole": 0}
    run("strain", tmp_path / "r", "--fresh")
    assert summary(tmp_path / "r")["options"] == first | {
        "landmarks": None,
        "end_systole": None,
        "rejected": [],
    }


def test_fiducials_alone_give_the_point_measures_and_the_reason(run, tracked, examples):
    folder = tracked("--points", examples / "echo-points.csv")
    result = run("strain", folder)
    assert result.exit_code == 0
    assert "Only points were tracked" in result.stderr
    assert "Only points were tracked" in (folder / "report.html").read_text(encoding="utf-8")
    assert len((folder / "pairs.csv").read_text().splitlines()) == 1 + 36 * 7
    assert len((folder / "segments.csv").read_text().splitlines()) == 1
    assert summary(folder)["gls_pct"] is None
    assert not (folder / "wall.pvd").exists()


def test_a_doubt_is_not_repeated_as_a_warning(run, tracked, small_phantoms, tmp_path):
    wall = small_phantoms["echo"].mask
    solid = np.zeros_like(wall.voxels)
    solid[:, 30:60, 15:35] = True
    write_mask(Mask(solid, wall.grid), tmp_path / "solid.nrrd")
    result = run("strain", tracked("--mask", tmp_path / "solid.nrrd", "--trust-mask"))
    assert "not the wall of a left ventricle" in result.stdout
    assert "not the wall of a left ventricle" not in result.stderr


def test_a_folder_without_a_result_is_refused(refused, tmp_path):
    assert str(tmp_path) in refused("strain", tmp_path)
    assert not list(tmp_path.iterdir())
