"""The demo, and the manual's examples on the files that it writes."""

import json
import re
import shlex
from pathlib import Path

import click
import pytest

from CardiacMotionLib.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S)
    assert found
    return found


@pytest.fixture(scope="module")
def demo(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    result = run("demo", "--output", folder)
    assert result.exit_code == 0
    return folder, result.stdout


def test_the_demo_follows_both_phantoms_and_ends_with_their_reports(demo):
    folder, printed = demo
    errors = re.findall(r"known motion: mean (\S+) mm", printed)
    assert [float(error) < 0.5 for error in errors] == [True, True]
    for name, (tracked, known) in zip(
        ("echo", "tagged"), re.findall(r"\(GLS\) +(\S+) +(\S+)", printed), strict=True
    ):
        assert json.loads((folder / name / "summary.json").read_bytes())["gls_pct"] == pytest.approx(
            float(tracked), abs=0.051
        )
        assert float(tracked) == pytest.approx(float(known), abs=2)
        assert (folder / name / "trajectories.csv").exists()
        assert (folder / name / "report.html").exists()
    assert printed.endswith("report.html\n")


def test_the_demo_keeps_an_earlier_one(demo, refused):
    assert "--overwrite" in refused("demo", "--output", demo[0])


@pytest.mark.parametrize("page", ["command-line.md", "cohorts.md", "how-to.md"])
def test_the_manuals_commands_run(demo, run, monkeypatch, page):
    monkeypatch.chdir(demo[0] / "input")
    for line in "".join(blocks(page, "console")).splitlines():
        result = run(*shlex.split(line.removeprefix("$ cardiacmotion ")))
        assert result.exit_code == 0, result.output


@pytest.mark.parametrize("page", ["python.md", "results.md"])
def test_the_manuals_python_runs_and_its_assertions_hold(demo, monkeypatch, page):
    monkeypatch.chdir(demo[0] / "input")
    exec("\n".join(blocks(page, "python")), {})


def test_the_manual_names_every_key_and_column_of_a_result(demo):
    page, folder = (ROOT / "docs" / "results.md").read_text("utf-8"), demo[0] / "echo"
    columns = (folder / "trajectories.csv").read_text("utf-8").split()[0].split(",")
    keys = json.loads((folder / "run.json").read_bytes())
    assert [name for name in (*columns, *keys) if f"`{name}`" not in page] == []


def test_every_link_within_the_manual_leads_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    ]
    assert {(page.parent / link).resolve() for page, link in links} >= set(PAGES[1:])
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_every_link_to_a_section_finds_its_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = [
        (page.name, target, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text("utf-8"))
        if anchor not in anchors(page.parent / target if target else page)
    ]
    assert broken == []


def test_the_commands_on_files_that_the_demo_lacks_have_real_options():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    lines = re.findall(r"^[$ ]*cardiacmotion (\w+) (.*)", text, re.M)
    assert lines
    for name, arguments in lines:
        command = main.get_command(click.Context(main), name)
        command.make_context(name, shlex.split(arguments, comments=True))
