"""Apical views from the command line and in a manifest."""

import csv
import json

import pytest

from CardiacMotionLib.cli.examples import write_manifest, write_phantom
from CardiacMotionLib.phantom import apical_phantom

BEAT_MS = {"a4c": 900, "a2c": 700}


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return json.load(file) if path.suffix == ".json" else list(csv.DictReader(file))


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("apical")
    for view, beat_ms in BEAT_MS.items():
        image = {"frames": 10, "size": (92, 112, 1), "spacing_mm": 1.0}
        write_phantom(folder, view, apical_phantom(view, beat_ms=beat_ms, mirrored=view == "a2c", **image))
    return folder


@pytest.fixture(scope="module")
def views(scans, run):
    for view, flags in (("a4c", ()), ("a2c", ("--mirrored",))):
        inputs = scans / f"{view}.seq.nrrd", "--mask", scans / f"{view}-wall.nrrd"
        assert run("track", *inputs, "--view", view, *flags, "--output", scans / view).exit_code == 0
    return scans / "a4c", scans / "a2c"


def test_joined_views_keep_their_own_instants_and_rejections(views, run, tmp_path):
    run("strain", views[1], "--end-systole", 5, "--reject", 16)
    before = read(views[1] / "summary.json")
    printed = run("strain", *views, "--output", tmp_path, "--reject", 18, "--name", "h1").stdout
    summary = read(tmp_path / "summary.json")
    assert [view["end_systolic_frame"] for view in summary["views"].values()] == [4, 5]
    assert summary["views"]["a2c"]["mirrored"]
    segments = read(tmp_path / "segments.csv")
    assert [int(row["segment"]) for row in segments if row["longitudinal_pct"]] == [
        1,
        3,
        4,
        6,
        7,
        9,
        10,
        12,
        13,
        15,
    ]
    assert (segments[15]["name"], segments[15]["reason"]) == ("apical inferior", "rejected by the user")
    assert float(segments[0]["thickness_ed_mm"]) == pytest.approx(10, abs=0.5)
    for words in ("Endocardial GLS", f"{summary['ef_pct']:.1f} %", "by biplane discs", "LV mass", "MAPSE"):
        assert words in printed
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(words in page for words in ("<h1>h1", 'data-item="region-18"', "inferior at the right"))
    assert read(views[1] / "summary.json") == before

    assert run("strain", *views, "--output", tmp_path, "--fresh").exit_code == 0
    assert read(tmp_path / "summary.json")["reliable_segments"] == 12


def test_a_bad_join_is_refused_and_loses_nothing(views, refused, scans, tmp_path):
    assert "same view, a4c" in refused("strain", views[0], views[0], "--output", tmp_path / "out")
    assert "--output" in refused("strain", *views)
    assert "--end-systole belongs to one view" in refused(
        "strain", *views, "--output", tmp_path / "out", "--end-systole", 3
    )
    assert "segment 2" in refused("strain", *views, "--output", tmp_path / "out", "--reject", 2)
    assert not (tmp_path / "out").exists()
    for taken in (views[0], scans):
        assert "new or empty folder" in refused("strain", *views, "--output", taken)
    assert (views[0] / "run.json").exists()


def rows(**changes):
    return [
        {"study": view, "method": "track", "images": f"{view}.seq.nrrd", "mask": f"{view}-wall.nrrd"}
        | {"view": view, "mirrored": str(view == "a2c"), "join": "heart"}
        | changes.get(view, {})
        for view in BEAT_MS
    ]


def test_a_manifest_joins_the_rows_of_one_heart(scans, views, run, tmp_path):
    write_manifest(
        scans / "manifest.csv",
        [*rows(), rows()[0] | {"study": "lone", "images": "none.nrrd", "join": "other"}],
    )
    command = "batch", scans / "manifest.csv", "--output", tmp_path / "cohort", "--jobs", 1
    assert "3 done, 0 unchanged, 2 failed" in run(*command).stdout
    table = {row["study"]: row for row in read(tmp_path / "cohort/cohort.csv")}
    assert "lone has no result" in table["other"]["error"]
    assert [table["heart"][key] for key in ("method", "view", "verdict")] == ["join", "a4c+a2c", "good"]
    run("strain", *views, "--output", tmp_path / "alone", "--fresh")
    alone = read(tmp_path / "alone/summary.json")
    for key in ("gls_pct", "gls_endo_pct", "ef_pct", "lv_mass_g", "mapse_mm", "peak_ejection_rate_ml_per_s"):
        assert float(table["heart"][key]) == pytest.approx(alone[key], abs=0.01)
    assert "0 done, 3 unchanged" in run(*command).stdout


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"view": "a4c"}, "another view"),
        ({"layer": "endo"}, "differ in layer"),
        ({"join": "A4C"}, "has that name"),
        ({"join": "../x"}, "cannot name a folder"),
    ],
)
def test_a_manifest_that_cannot_be_joined_is_refused_before_any_work(scans, refused, tmp_path, change, words):
    write_manifest(scans / "bad.csv", rows(a2c=change))
    assert words in refused("batch", scans / "bad.csv", "--output", tmp_path / "cohort")
