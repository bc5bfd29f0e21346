"""Cohorts on a real scheduler and worker processes, all on loopback."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from urllib.parse import unquote

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

from CardiacMotionLib import Mask, read_result, read_views, write_mask
from CardiacMotionLib.batch import worker
from CardiacMotionLib.batch.overview import with_columns
from CardiacMotionLib.cli.examples import write_manifest


@pytest.fixture(scope="module")
def client():
    """A cluster that the user has started."""
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def cohort(examples, tmp_path):
    """Writes a manifest, and returns the command for it. By default, a study is nine points in 2D echo."""
    scans = shutil.copytree(examples, tmp_path / examples.name)

    def command(studies):
        echo = {"method": "track", "images": "echo.seq.nrrd", "mask": "", "points": "echo-points.csv"}
        write_manifest(
            scans / "manifest.csv", [{"study": name, **echo, **cells} for name, cells in studies.items()]
        )
        return "batch", scans / "manifest.csv", "--output", tmp_path / "cohort"

    return command


@pytest.fixture
def output(tmp_path):
    return tmp_path / "cohort"


def table(output):
    with (output / "cohort.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["study"]: row for row in csv.DictReader(file)}


def finished(output):
    """When each finished study was written."""
    return {path.parent.name: path.stat().st_mtime_ns for path in output.glob("[!.]*/batch.json")}


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(*arguments):
    command = [sys.executable, "-m", "CardiacMotionLib", *map(str, arguments)]
    return psutil.Popen(command, stdout=subprocess.PIPE, text=True, stderr=subprocess.DEVNULL)


def test_a_cohort_has_the_numbers_of_single_runs_and_a_bad_study_fails_alone(
    run, client, cohort, output, examples
):
    views, mask, marks = (
        ["tagged-1.seq.nrrd", "tagged-2.seq.nrrd"],
        "tagged-wall.nrrd",
        "tagged-landmarks.csv",
    )
    mri = {"method": "register", "images": "|".join(views), "mask": mask, "points": "", "landmarks": marks}
    studies = {
        "mri": mri | {"stiffness": "2", "layer": "endo", "end_systole": "4"},
        "=echo #1 & co": {},
        "lost": {"images": "Müller.dcm"},
        "elsewhere": {"mask": "blob.nrrd"},
    }
    command = cohort(studies)
    (echo,) = read_views(examples / "echo.seq.nrrd")
    write_mask(
        Mask(np.pad(np.ones((1, 20, 20)), [(0, 0), (40, 40), (10, 50)]), echo.grid),
        command[1].parent / "blob.nrrd",
    )
    result = run(*command, "--scheduler", client.scheduler.address)
    assert result.exit_code == 1
    assert re.search(r"Study lost failed: .*Müller\.dcm does not exist", result.stderr)
    assert "4/4" in result.stderr

    single = output.parent / "single"
    run(
        "register",
        *(examples / view for view in views),
        "--mask",
        examples / mask,
        "--stiffness",
        2,
        "--output",
        single,
    )
    run("strain", single, "--landmarks", examples / marks, "--layer", "endo", "--end-systole", 4)
    for name in ("trajectories.csv", "summary.json", "segments.csv", "strain.csv"):
        assert (output / "mri" / name).read_bytes() == (single / name).read_bytes()

    rows, summary = table(output), json.loads((single / "summary.json").read_bytes())
    statuses = [(name, row["status"]) for name, row in rows.items()]
    assert statuses == [
        ("mri", "done"),
        ("'=echo #1 & co", "done"),
        ("lost", "failed"),
        ("elsewhere", "done"),
    ]
    for name in ("gls_pct", "gcs_pct", "twist_deg", "ef_pct", "reliable_segments"):
        assert float(rows["mri"][name]) == summary[name]
    assert rows["lost"]["error"].startswith("The file in the column images does not exist")
    assert (
        rows["lost"]["gls_pct"] == rows["elsewhere"]["gls_pct"] == rows["elsewhere"]["failed_segments"] == ""
    )
    elsewhere = json.loads((output / "elsewhere" / "summary.json").read_bytes())
    assert [rows[name]["verdict"] for name in ("mri", "elsewhere", "lost")] == [
        summary["verdict"],
        elsewhere["verdict"],
        "",
    ]
    assert elsewhere["verdict"] != "good"
    assert rows["elsewhere"]["doubts"] == with_columns(" ".join(elsewhere["doubts"])) != ""
    assert "Only points were tracked" in rows["'=echo #1 & co"]["not_measured"]
    assert "and 1 without a result, of 4." in result.stdout
    assert not (output / "lost").exists()
    assert not [path for path in output.rglob("*.*") if "Müller".encode() in path.read_bytes()]

    page = (output / "index.html").read_text(encoding="utf-8")
    assert page.index(">lost<") < page.index(">elsewhere<") < page.index(">=echo #1 &amp; co<")
    links = re.findall(r'(?:href|src)="(.*?)"', page)
    assert len(links) == 1 + 2 * 3
    assert all((output / unquote(link)).is_file() and "#" not in link for link in links)

    # Measured again by hand, a study keeps its name and its way back.
    run("strain", output / "mri")
    report = (output / "mri" / "report.html").read_text(encoding="utf-8")
    assert "<title>mri · " in report
    assert 'href="../index.html"' in report
    assert "index.html" not in (single / "report.html").read_text(encoding="utf-8")


def test_a_rerun_redoes_only_what_changed(run, client, cohort, output):
    studies = {"same": {}, "setting": {}, "file": {"points": "own.csv"}, "damaged": {}}
    command = (*cohort(studies), "--scheduler", client.scheduler.address)
    own = shutil.copy(command[1].parent / "echo-points.csv", command[1].parent / "own.csv")
    assert run(*command).exit_code == 0
    before = finished(output)
    own.write_text(own.read_text().replace("P1", "Q1"))
    (output / "damaged" / "report.html").unlink()
    (output / "file" / "notes.txt").write_text("mine")
    cohort(studies | {"setting": {"coherence": "false"}})
    assert "3 done, 1 unchanged, 0 failed" in run(*command).stdout
    assert [name for name, time in finished(output).items() if time == before[name]] == ["same"]
    assert read_result(output / "setting").settings["coherence"] is False
    assert read_result(output / "file").points.labels[0] == "Q1"
    assert (output / "file" / "notes.txt").exists()

    # Without its record, a result is the user's own.
    (output / "same" / "batch.json").unlink()
    cohort({"same": {}})
    assert "--overwrite" in run(*command).stderr
    assert run(*command, "--overwrite").exit_code == 0


def test_a_worker_of_another_release_fails_its_study(run, client, cohort, output, monkeypatch):
    monkeypatch.setattr(worker, "__version__", "99.0")
    result = run(*cohort({"a": {}}), "--scheduler", client.scheduler.address)
    assert result.exit_code == 1
    assert table(output)["a"]["status"] == "failed"
    assert "Install 99.0 on every worker" in table(output)["a"]["error"]
    assert not (output / "a").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs between processes")
def test_a_worker_whose_output_cannot_be_seen_fails_its_study(run, client, cohort, output, monkeypatch):
    own, theirs = output / "own", output / "theirs"
    own.mkdir(parents=True)
    theirs.mkdir()
    command = cohort({"a": {}})[:2]
    client.run(os.chdir, theirs)
    monkeypatch.chdir(own)
    result = run(*command, "--output", "/proc/self/cwd/cohort", "--scheduler", client.scheduler.address)
    assert (theirs / "cohort" / "a" / "summary.json").exists()
    assert result.exit_code == 1
    row = table(own / "cohort")["a"]
    assert (row["status"], row["verdict"]) == ("failed", "")
    assert "cannot be seen from here" in row["error"]


def test_killing_a_worker_loses_nothing(client, cohort, output):
    command = start(*cohort({f"s{n}": {} for n in range(8)}), "--scheduler", client.scheduler.address)
    wait_for(lambda: finished(output))
    before = finished(output)
    busy = max(client.processing().items(), key=lambda item: len(item[1]))
    assert busy[1]
    psutil.Process(client.run(os.getpid, workers=[busy[0]])[busy[0]]).kill()
    assert command.communicate(timeout=180)[0].startswith("8 done, 0 unchanged, 0 failed")
    assert command.returncode == 0
    assert before.items() < finished(output).items()
    assert [row["status"] for row in table(output).values()] == ["done"] * 8
    assert not list(output.glob(".*"))


def test_killing_the_command_loses_nothing_and_its_own_cluster_stays_on_loopback(run, client, cohort, output):
    arguments = cohort({f"s{n}": {} for n in range(8)})
    command = start(*arguments, "--jobs", 2)
    try:
        wait_for(lambda: finished(output))
        children = command.children(recursive=True)
        sockets = [each for process in (command, *children) for each in process.net_connections()]
        workers = [child for child in children if "--multiprocessing-fork" in child.cmdline()]
        threads = [each.environ()["OMP_NUM_THREADS"] for each in workers]
    finally:
        command.kill()
        command.wait()
        command.stdout.close()
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert threads == ["1", "1"]
    wait_for(lambda: not any(map(alive, children)))
    before = finished(output)
    assert 0 < len(before) < 8

    result = run(*arguments, "--scheduler", client.scheduler.address)
    assert f"{8 - len(before)} done, {len(before)} unchanged, 0 failed" in result.stdout
    assert before.items() < finished(output).items()
    assert not list(output.glob(".*"))


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_mendable_input_stops_the_run_before_any_work(refused, cohort, output):
    assert "row 3: method is 'follow'" in refused(*cohort({"a": {}, "b": {"method": "follow"}}))
    command = cohort({"a": {}})
    assert "not both" in refused(*command, "--jobs", 2, "--scheduler", "unused")
    assert "No Dask scheduler answers" in refused(*command, "--scheduler", "nonsense://")
    assert not output.exists()
    output.mkdir()
    (output / "cohort.csv").write_text("mine")
    assert "cohort.csv was not written by CardiacMotion" in refused(*command)
    assert [path.name for path in output.iterdir()] == ["cohort.csv"]
