import shutil
from dataclasses import replace

import pytest

from CardiacMotionLib import SpeckleSettings
from CardiacMotionLib.batch.inputs import Inputs
from CardiacMotionLib.batch.manifest import Entry
from CardiacMotionLib.study import Study

FILES = {
    "dicom/series 1/Jane Doe 1.dcm": "pixels",
    "wall.nhdr": "NRRD0004\ndata file: voxels.raw\n",
    "voxels.raw": "voxels",
    "marks.csv": "apex",
}


@pytest.fixture
def scans(tmp_path):
    folder = tmp_path / "Jane Doe"
    (folder / "dicom" / "series 1").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def inputs(scans, measuring=None, **changes):
    study = replace(Study((scans / "dicom",), SpeckleSettings(), scans / "wall.nhdr"), **changes)
    return Inputs(Entry("a", "track", study, scans / "marks.csv", measuring or {}), scans / "dicom" / "out")


@pytest.mark.parametrize("name", FILES)
def test_a_change_in_any_file_changes_the_fingerprint(scans, name):
    before = inputs(scans).fingerprint()
    (scans / name).write_text(FILES[name].swapcase())
    assert inputs(scans).fingerprint() != before


def test_a_change_in_any_option_changes_the_fingerprint(scans):
    changes = [{}, {"label": "2"}, {"settings": SpeckleSettings(coherence=False)}, {"measuring": {"beat": 1}}]
    assert len({inputs(scans, **change).fingerprint() for change in changes}) == len(changes)


def test_copying_the_files_or_writing_results_among_them_keeps_the_fingerprint(scans, tmp_path):
    copy = shutil.copytree(scans, tmp_path / "copy", copy_function=shutil.copyfile)
    (copy / "dicom" / "out").mkdir()
    (copy / "dicom" / "out" / "cohort.csv").write_text("study")
    (copy / "dicom" / ".DS_Store").write_text("icons")
    assert inputs(copy).fingerprint() == inputs(scans).fingerprint()


def test_a_cause_of_failure_loses_its_paths(scans):
    series = scans / "dicom" / "series 1"
    message = (
        f"{series / 'Jane Doe 1.dcm'} and {series} miss {scans / 'wall.nhdr'} (no ne Doe/x.raw). Mend it."
    )
    assert inputs(scans).without_names(message) == (
        "A file that belongs to the folder in the column images and a folder within the folder in the column"
        " images miss the file in the column mask. Mend it."
    )


def test_a_missing_file_is_told_by_its_place_in_its_column(scans):
    images = (scans / "dicom", scans / "Doe.dcm", scans / "Doe.dcm.gz")
    cause = inputs(scans, images=images).without_names(f"{images[2]} does not exist.")
    assert cause == "File 3 of 3 in the column images does not exist."
