"""`cardiacmotion info`."""

import json
import subprocess
import sys

import pytest

from CardiacMotionLib.cli.terminal import warn
from Testing.io import builders as build


@pytest.fixture
def study(small_phantoms, tmp_path):
    views = [build.stored(view, "u2", 4000) for view in small_phantoms["tagged"].views]
    series = build.mr_slices(views)
    build.save_series([*series, build.copies(series[1], 99)], tmp_path)
    (tmp_path / "notes.txt").write_text("seen")
    return views


def test_json_is_only_a_list_of_views(run, study, tmp_path):
    result = run("info", tmp_path, "--json")
    for record, view in zip(json.loads(result.stdout), study, strict=True):
        assert (record["size"], record["frames"]) == (list(view.grid.size), view.frame_count)
        assert record["spacing_mm"] == pytest.approx(view.grid.spacing)
        assert record["times_ms"] == pytest.approx(view.times_ms, abs=0.01)
    assert "notes.txt" in result.stderr


def test_the_text_says_what_was_understood_and_left_out(run, study, tmp_path):
    result = run("info", tmp_path)
    assert result.exit_code == 0
    size = " × ".join(map(str, study[0].grid.size))
    for words in [size, "1.75 × 1.75 × 12 mm", "orientation", "5, from 0.0", "acquired twice", "notes.txt"]:
        assert words in result.stdout
    assert not any(value in result.output for value in build.IDENTITY.values())


def test_a_fault_is_reported_after_the_views(run, refused, study, tmp_path):
    (tmp_path / "series 0" / "2.dcm").unlink()
    result = run("info", tmp_path)
    assert (result.exit_code, "View 1" in result.stdout, "missing a phase" in result.stderr) == (
        2,
        True,
        True,
    )
    assert "missing a phase" in refused("info", tmp_path, "--json")


def test_unknown_times_are_null_and_a_truncated_file_is_refused(run, refused, study, tmp_path):
    path = build.save_4d(study[1], tmp_path / "a.nii.gz")
    assert json.loads(run("info", path, "--json").stdout)[0]["times_ms"] is None
    assert json.loads(run("info", path, "--json", "--frame-time", 20).stdout)[0]["times_ms"][2] == 40
    path.write_bytes(path.read_bytes()[:-900])
    assert "truncated" in refused("info", path)


def test_only_dicom_loads_pydicom(study, tmp_path):
    path = build.save_4d(study[1], tmp_path / "a.nrrd")
    code = "import sys, CardiacMotionLib as c; c.read_views(sys.argv[1]); sys.exit('pydicom' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, path], check=False).returncode == 0


def test_options_are_spelt_as_flags_in_text_errors_and_warnings(run, refused, study, tmp_path, capsys):
    path = build.save_4d(study[1], tmp_path / "a.nrrd")
    assert "(give --frame-time)" in run("info", path).stdout
    assert "--time-axis is 4" in refused("info", path, "--time-axis", 4)
    warn("Give `frame_time_ms` or `reference_frame`.")
    assert capsys.readouterr().err == "Warning: Give --frame-time or --reference-frame.\n"
