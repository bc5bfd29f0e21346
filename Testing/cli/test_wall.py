import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from CardiacMotionLib import Cine, InputError, read_mask, read_points
from CardiacMotionLib.anatomy.landmarks import Landmarks
from CardiacMotionLib.batch.inputs import Inputs
from CardiacMotionLib.batch.manifest import read_manifest
from CardiacMotionLib.io.points import write_points
from CardiacMotionLib.io.tables import write_table


def test_clicks_become_a_mask_that_replaces_nothing_silently(
    run, refused, small_phantoms, examples, tmp_path
):
    phantom = small_phantoms["echo"]
    lining = phantom.heart.surface(0, np.array([0.1, 0.45, 0.8])[:, None], (0, 180)).reshape(-1, 3)
    labels = ("apex", "base", *"abcdef")
    positions = np.vstack([phantom.landmarks.positions[:2], lining])
    points, output, image = tmp_path / "clicks.csv", tmp_path / "wall.nrrd", examples / "echo.seq.nrrd"
    write_table(points, ("label", "x_lps_mm", "y_lps_mm", "z_lps_mm"), zip(labels, *positions.T, strict=True))
    command = ("wall", image, "--points", points, "--output")

    assert run(*command, output, "--thickness", 10).exit_code == 0
    fitted, true = read_mask(output).voxels, phantom.mask.voxels
    assert (fitted & true).sum() / (fitted | true).sum() > 0.93
    assert "--overwrite" in refused(*command, output)
    assert "the image itself" in refused(*command, image, "--overwrite")
    assert run(*command, output, "--overwrite", "--thickness", 5).exit_code == 0
    assert 0.4 < read_mask(output).voxels.sum() / fitted.sum() < 0.5


@pytest.fixture
def pixels(small_phantoms, tmp_path):
    """Writes the three clicks of the 2D echo as pixel indices, with these cells changed in each row."""
    phantom = small_phantoms["echo"]
    index = phantom.mask_grid.lps_to_index(phantom.heart.surface([1, 0, 0], [1, 0, 0], [0, 0, 180]))

    def write(**changes):
        rows = [
            {"label": label, "column": column, "row": row} | changes
            for label, (column, row, _) in zip(("apex", "annulus_1", "annulus_2"), index, strict=True)
        ]
        write_table(tmp_path / "pixels.csv", list(rows[0]), [row.values() for row in rows])
        return tmp_path / "pixels.csv"

    return write


def test_three_pixels_give_a_mask_a_picture_and_landmarks(
    run, refused, small_phantoms, examples, pixels, tmp_path
):
    image, output = examples / "echo.seq.nrrd", tmp_path / "wall.nii.gz"
    result = run("wall", image, "--points", pixels(view="echo"), "--output", output)
    assert result.exit_code == 0
    assert re.search(r"Cavity volume: [\d.]+ ml .*discs.*\nWall mass: [\d.]+ g", result.stdout)
    fitted, true = read_mask(output).voxels, small_phantoms["echo"].mask.voxels
    assert 2 * (fitted & true).sum() / (fitted.sum() + true.sum()) > 0.9
    with Image.open(tmp_path / "wall.png") as picture:
        assert (np.asarray(picture) == (0xFF, 0xD2, 0x3F)).all(axis=-1).sum() > 1000
    assert b"Jane" not in (tmp_path / "wall.png").read_bytes()
    marks = Landmarks.among(read_points(tmp_path / "wall-landmarks.csv"))
    np.testing.assert_allclose(
        [marks.apex, marks.base], small_phantoms["echo"].landmarks.positions[:2], atol=0.01
    )
    with pytest.raises(InputError, match="-landmarks"):
        read_points(pixels())


def test_pixels_count_from_the_centre_of_the_named_views_first_voxel(oblique, tmp_path):
    grids = {"scan/a.nii.gz": replace(oblique, origin=np.zeros(3)), "scan/4ch (series 7)": oblique}
    views = [Cine(np.zeros((2, *grid.shape)), grid, name=name) for name, grid in grids.items()]
    (tmp_path / "p.csv").write_text("label,view,column,row,slice\nA,2,1,2.5,3\nB,4ch,0,0,0\nC,a,0,0,0\n")
    steps = oblique.direction @ (0.8 * 1, 1.3 * 2.5, 2.9 * 3)
    expected = [oblique.origin + steps, oblique.origin, np.zeros(3)]
    np.testing.assert_allclose(read_points(tmp_path / "p.csv", views).positions, expected)


@pytest.mark.parametrize(
    ("second", "changes", "cause"),
    [
        (True, {}, "does not name one of the 2 views"),
        (True, {"view": 3}, "names none of"),
        (False, {"column": 400}, "columns 0 to 79"),
        (False, {"slice": 1}, "slices 0 to 0"),
        (True, {"view": 2}, "column slice"),
    ],
)
def test_pixels_that_name_no_place_are_refused(refused, examples, pixels, tmp_path, second, changes, cause):
    images = [examples / "echo.seq.nrrd", *sorted(examples.glob("tagged*.seq.nrrd"))[:second]]
    assert cause in refused("wall", *images, "--points", pixels(**changes), "--output", tmp_path / "w.nrrd")
    assert not list(tmp_path.glob("w*"))


def test_several_paths_give_one_wall(run, small_phantoms, examples, tmp_path):
    phantom, output = small_phantoms["tagged"], tmp_path / "wall.nrrd"
    write_points(phantom.landmarks, tmp_path / "clicks.csv")
    images = sorted(examples.glob("tagged*.seq.nrrd"))
    assert len(images) == 2
    assert "tagged" in run("wall", *images, "--points", tmp_path / "clicks.csv", "--output", output).stdout
    assert read_mask(output).contains(phantom.mask.probes).mean() > 0.85


def test_only_our_own_pictures_are_replaced(run, refused, examples, pixels, tmp_path):
    image, picture = examples / "echo.seq.nrrd", tmp_path / "wall.png"
    Image.new("L", (4, 4)).save(picture)
    assert "not a picture of ours" in refused(
        "wall", image, "--points", pixels(), "--output", tmp_path / "wall.nrrd"
    )
    assert "not a picture of ours" in run("info", image, "--picture", picture).stderr
    picture.unlink()
    assert [run("info", image, "--picture", picture).exit_code for _ in range(2)] == [0, 0]


def test_a_manifest_takes_clicks_in_place_of_a_mask(examples, pixels, tmp_path):
    row = {"study": "s", "method": "track", "images": examples / "echo.seq.nrrd", "clicks": pixels(view=1)}
    write_table(tmp_path / "manifest.csv", list(row), [row.values()])
    (entry,), _ = read_manifest(tmp_path / "manifest.csv")
    assert entry.study.run(tmp_path / "s").findings["fit"] == "fits"
    assert entry.study.read_landmarks(entry.landmarks).labels == ("apex", "annulus_1", "annulus_2")
    before = Inputs(entry, tmp_path / "out").fingerprint()
    pixels(view="echo")
    assert Inputs(entry, tmp_path / "out").fingerprint() != before


def test_the_manual_leads_from_a_dicom_folder_to_a_report(run, data, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "walls.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(data / "cine-long-axis", "study")
    for name, table in zip(("2ch", "4ch"), re.findall(r"```csv\n(.*?)```", page, re.S), strict=True):
        Path(f"{name}.csv").write_text(table)
    for line in re.findall(r"^\$ cardiacmotion (.*)", page, re.M):
        result = run(*line.split())
        assert result.exit_code == 0, result.output
    summary = json.loads(Path("heart/summary.json").read_bytes())
    assert summary["verdict"] == "good"
    assert None not in (summary["gls_pct"], summary["ef_pct"])
    assert Path("heart/report.html").exists()
