import json
import shutil
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
from click.testing import CliRunner
from threadpoolctl import threadpool_limits

from CardiacMotionLib import MultiviewSettings, SpeckleSettings, read_result, read_views, write_mask
from CardiacMotionLib.cli import main
from CardiacMotionLib.cli.examples import write_phantom

ECHO = ("track", "echo.seq.nrrd", "--mask", "echo-wall.nrrd")
TAGGED = ("register", "tagged-1.seq.nrrd", "tagged-2.seq.nrrd", "--mask", "tagged-wall.nrrd")


@pytest.fixture(autouse=True)
def _among_the_examples(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "Jane Müller"))


@pytest.fixture
def output(tmp_path):
    return tmp_path / "results" / "résultat 1"


def test_the_example_files_hold_the_phantom(small_phantoms):
    view, (read,) = small_phantoms["tagged"].views[0], read_views("tagged-1.seq.nrrd")
    np.testing.assert_allclose(read.voxels, view.voxels, rtol=1e-6)
    np.testing.assert_allclose(read.grid.corners(), view.grid.corners())
    np.testing.assert_allclose(read.times_ms, view.times_ms)


@pytest.mark.parametrize(("name", "command"), [("echo", ECHO), ("tagged", TAGGED)])
def test_files_become_a_result_that_follows_the_wall(run, small_phantoms, output, name, command):
    paths = [output.parents[1] / "Jane Müller" / word if "." in word else word for word in command]
    result = run(*paths, "--points", f"{name}-points.csv", "--output", output)
    assert result.exit_code == 0
    assert str(output) in result.stdout
    assert "%" in result.stderr
    motion, phantom = read_result(output), small_phantoms[name]
    still = replace(motion, coefficients=0 * motion.coefficients)
    assert phantom.errors_mm(motion).mean() < phantom.errors_mm(still).mean() / 3
    assert motion.points.labels == phantom.points.labels
    for path in output.rglob("*.*"):
        assert b"Jane" not in path.read_bytes()
        assert b".seq.nrrd" not in path.read_bytes()


def test_options_override_the_preset_and_reach_the_result(run, output):
    options = "--preset paper --no-coherence --patch-mm 12 --frames 1: --reference-frame 2 --frame-time 25"
    assert run(*ECHO, *options.split(), "--output", output).exit_code == 0
    saved = json.loads((output / "run.json").read_bytes())
    assert saved["settings"] == asdict(SpeckleSettings.preset("paper", coherence=False, patch_mm=12))
    assert (saved["frames"], saved["reference_frame"]) == ([1, 2, 3, 4, 5, 6], 2)
    assert saved["times_ms"] == [25, 50, 75, 100, 125, 150]
    assert min(path.name for path in (output / "transforms").iterdir()) == "frame_001.h5"


@pytest.mark.parametrize(("command", "kind"), [("track", SpeckleSettings), ("register", MultiviewSettings)])
def test_the_help_shows_every_setting(run, command, kind):
    shown = "".join(run(command, "--help").stdout.split())
    for setting in kind.describe():
        assert "--" + setting.name.replace("_", "-") in shown
        assert "".join(setting.help.split()) in shown


def test_text_that_the_terminal_cannot_show_is_no_error():
    result = CliRunner(charset="cp1252").invoke(main, ["register", "--help"], catch_exceptions=False)
    assert "The order \\u03b1 of" in result.stdout


def test_help_loads_no_heavy_package():
    command = [sys.executable, "-X", "importtime", "-m", "CardiacMotionLib", "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"\n  {name} " in shown.stdout for name in ("demo", "track", "register", "strain", "batch"))
    loaded = {line.split("|")[-1].strip() for line in shown.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "SimpleITK", "pydicom", "matplotlib", "distributed", "tqdm"}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("track absent.nrrd --mask echo-wall.nrrd", "absent.nrrd does not exist"),
        ("track echo-points.csv --mask echo-wall.nrrd", "echo-points.csv is not an image"),
        ("track echo.seq.nrrd --mask absent.nrrd", "absent.nrrd does not exist"),
        ("track echo.seq.nrrd --mask empty.nrrd", "empty.nrrd is empty"),
        ("track echo.seq.nrrd --mask far.nrrd", "far.nrrd lies outside"),
        ("track echo.seq.nrrd --points far.csv", "outside"),
        ("track single.seq.nrrd --mask echo-wall.nrrd", "one frame"),
        ("register single.seq.nrrd --mask echo-wall.nrrd", "one frame"),
        ("register tagged-1.seq.nrrd --mask far.nrrd", "far.nrrd lies outside"),
        ("register tagged-1.seq.nrrd", "--mask"),
        ("track echo.seq.nrrd", "nothing to track"),
        ("track echo.seq.nrrd --points echo-points.csv --label 2", "no mask is given"),
        ("track echo.seq.nrrd --mask echo-wall.nrrd --frames 3", "is not A:B"),
        ("track echo.seq.nrrd --mask echo-wall.nrrd --frames 3:30", "3:30"),
        ("track echo.seq.nrrd --mask echo-wall.nrrd --reference-frame 7", "reference frame 7"),
        ("track echo.seq.nrrd --mask echo-wall.nrrd --spacing fine", "not a spacing"),
        ("track echo.seq.nrrd --mask echo-wall.nrrd --spacing 0", "positive"),
        ("track echo.seq.nrrd --mask echo-wall.nrrd --spacing 1,5", "Write 1.5 or 1x5"),
        ("track echo.seq.nrrd --mask echo-wall.nrrd --patch-mm nan", "patch_mm is nan"),
        ("register tagged-1.seq.nrrd --mask tagged-wall.nrrd --metric best", "alpha-je"),
    ],
)
def test_mendable_input_gets_one_message_and_no_result(refused, small_phantoms, tmp_path, command, cause):
    echo, here = small_phantoms["echo"], tmp_path / "Jane Müller"
    write_mask(replace(echo.mask, voxels=0 * echo.mask.voxels), "empty.nrrd")
    write_mask(replace(echo.mask, grid=replace(echo.mask.grid, origin=(900, 900, 900))), "far.nrrd")
    (here / "far.csv").write_text("label,x_lps_mm,y_lps_mm,z_lps_mm\nfar,900,900,900\n")
    write_phantom(here, "single", replace(echo, views=[echo.views[0].during(range(1))]))
    message = refused(*command.split(), "--output", tmp_path / "results" / "a")
    assert cause in message
    assert message.count("\n") == 1
    assert list(tmp_path.iterdir()) == [here]


def test_an_earlier_result_is_refused_before_the_input_is_read(run, refused, output):
    assert run(*ECHO, "--output", output).exit_code == 0
    (output / "notes.txt").write_text("mine")
    assert "--overwrite" in refused("track", "absent.nrrd", *ECHO[2:], "--output", output)
    assert "absent.nrrd" in refused("track", "absent.nrrd", *ECHO[2:], "--output", output, "--overwrite")
    assert len(read_result(output).frames) == 7
    assert run(*ECHO, "--frames", ":3", "--output", output, "--overwrite").exit_code == 0
    assert len(list((output / "transforms").iterdir())) == 3
    assert (output / "notes.txt").read_text() == "mine"


def test_the_numbers_do_not_depend_on_the_number_of_threads(run, data, tmp_path, monkeypatch):
    """Or a cohort's, whose workers have one thread, would differ from a single run's."""
    scan = data / "echo-3d"
    options = "--mask", scan / "aortic-root-labels.nii.gz", "--label", "all", "--reference-frame", 4
    for threads in (1, 2):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        with threadpool_limits(threads):
            run("track", scan / "aortic-root.nii.gz", *options, "--output", tmp_path / str(threads))
    np.testing.assert_array_equal(*(read_result(tmp_path / name).coefficients for name in "12"))
