"""The other chambers from files to the terminal, the report and a cohort's table."""

import csv
import json

import numpy as np
import pytest

from CardiacMotionLib import read_result
from CardiacMotionLib.io.results.drawings import write_labels
from CardiacMotionLib.io.results.itk_files import write_image
from CardiacMotionLib.phantom import four_chamber_phantom


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A folder with the cine, its labels and the atrium's curve; and the phantom."""
    import SimpleITK as sitk

    folder, phantom = tmp_path_factory.mktemp("four"), four_chamber_phantom("cine", frames=20)
    write_image(folder / "frame.nrrd", phantom.view.voxels[0], phantom.view.grid)
    frames = [sitk.GetImageFromArray(each) for each in phantom.view.voxels]
    for frame in frames:
        frame.CopyInformation(sitk.ReadImage(folder / "frame.nrrd"))
    sitk.WriteImage(sitk.JoinSeries(frames, 0, 0.045), folder / "cine.nii.gz")
    write_labels(folder / "labels.nrrd", phantom.mask())
    points = [{"position": at} for at in phantom.curve("left_atrium").positions.tolist()]
    (folder / "la.mrk.json").write_text(json.dumps({"markups": [{"type": "Curve", "controlPoints": points}]}))
    return folder, phantom


def test_a_label_and_a_curve_reach_the_terminal_and_the_files(run, study, monkeypatch):
    folder, phantom = study
    monkeypatch.chdir(folder)
    options = "--mask labels.nrrd --label 2 --rv-label 3 --la-curve la.mrk.json --output result"
    assert run("register", "cine.nii.gz", *options.split()).exit_code == 0
    shown = run("strain", "result").stdout
    summary = json.loads((folder / "result/summary.json").read_text())
    assert [line.source for line in read_result("result").chambers] == ["label", "curve"]
    assert summary["la_reservoir_strain_pct"] == pytest.approx(phantom.strain_pct("left_atrium").max(), abs=4)
    (line,) = (line for line in shown.splitlines() if "TAPSE" in line)
    assert f"{summary['tapse_mm']:.1f} mm  +/- {summary['uncertainty']['tapse_mm']:.1f}" in line
    page = (folder / "result/report.html").read_text()
    assert all(words in page for words in ('id="la_conduit_strain_pct"', "Tricuspid annular excursion"))

    assert run("strain", "result", "--end-systole", 5).exit_code == 0
    with (folder / "result/chambers.csv").open() as file:
        curve = [
            float(row["strain_pct"]) for row in csv.DictReader(file) if row["chamber"] == "right_ventricle"
        ]
    np.testing.assert_allclose(curve, phantom.strain_pct("right_ventricle"), atol=2)
    assert json.loads((folder / "result/summary.json").read_text())["rv_free_wall_strain_pct"] == curve[5]


def test_a_manifest_gives_them_columns(run, study):
    folder, phantom = study
    (folder / "studies.csv").write_text(
        "study,method,images,mask,label,rv_label,la_curve\n"
        "both,register,cine.nii.gz,labels.nrrd,2,3,la.mrk.json\n"
        "neither,register,cine.nii.gz,labels.nrrd,2,,\n"
    )
    assert run("batch", folder / "studies.csv", "--output", folder / "cohort").exit_code == 0
    with (folder / "cohort/cohort.csv").open(encoding="utf-8-sig") as file:
        both, neither = csv.DictReader(file)
    assert float(both["la_reservoir_strain_pct"]) == pytest.approx(
        phantom.strain_pct("left_atrium").max(), abs=4
    )
    assert float(both["tapse_mm"]) > 0
    assert (neither["tapse_mm"], neither["gls_pct"]) == ("", both["gls_pct"])
