"""A cohort's index in Chromium, from file://."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from CardiacMotionLib.batch.overview import study_values, write_overview
from CardiacMotionLib.io.results import read_previews
from CardiacMotionLib.report import write_measurements
from CardiacMotionLib.report.thumbnail import THUMBNAIL

COUNT = 1000
GLS_PCT = np.random.default_rng(0).permutation(np.linspace(-25, -5, COUNT)).round(4).tolist()


def cohort(output, folder, count):
    """Copies of one study, each with its own GLS. Every tenth is doubtful, and the first four differ more."""
    template = study_values(folder) | {"verdict": "good", "doubts": ""}
    values = {f"s{n}": template | {"gls_pct": GLS_PCT[n]} for n in range(count)}
    for n in range(9, count, 10):
        values[f"s{n}"] |= {"verdict": "doubtful", "doubts": "The <wall> was lost. " * 10}
    measured = [key for key in template if key.endswith(("_pct", "_ml", "_deg", "_cm", "_ms", "_g", "_mm"))]
    values["s1"] |= dict.fromkeys([*measured, "layer"]) | {"not_measured": "Only points were tracked."}
    values["s2"] = {"status": "failed", "error": "The file in the column mask does not exist."}
    values["s3"] |= {"layer": "endo"}
    for name in values:
        (output / name).mkdir()
        shutil.copy(folder / THUMBNAIL, output / name)
    write_overview(output, [SimpleNamespace(name=name, method="register") for name in values], values)
    return output / "index.html"


@pytest.fixture(scope="module")
def index(folder, tmp_path_factory):
    return cohort(tmp_path_factory.mktemp("cohort"), folder, COUNT)


def shown(page):
    return page.locator("tbody:not([hidden]) th").all_text_contents()


def test_the_index_of_a_thousand_studies_stays_under_10_mb_with_its_pictures(index):
    files = [index, *index.parent.glob(f"*/{THUMBNAIL}")]
    assert len(files) == 1 + COUNT
    assert sum(file.stat().st_size for file in files) < 10e6


def test_the_worst_come_first_and_counts_have_their_denominators(visit, index, screen):
    page = visit(index, screen)
    assert [text.strip() for text in page.locator(".choices label").all_inner_texts()] == [
        "no result: 1 of 1000",
        "doubtful: 100 of 1000",
        "good, no values: 1 of 1000",
        "good: 898 of 1000",
    ]
    names = shown(page)
    assert (names[:2], names[101]) == (["s2", "s9"], "s1")
    expect(page.locator("tbody").nth(101)).to_contain_text("No values: Only points were tracked.")
    expect(page.locator("tbody").nth(1)).to_contain_text("16 of 17")
    expect(page.locator("tbody").nth(1)).to_contain_text("The <wall> was lost.")
    page.wait_for_function("() => document.images[0].naturalWidth > 0")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_sorting_by_a_value_puts_what_was_not_measured_last(visit, index):
    page = visit(index)
    order = [f"s{n}" for n in np.argsort(GLS_PCT) if n not in (1, 2)]
    for wanted in (order, order[::-1]):
        page.locator("thead button", has_text="GLS").click()
        assert shown(page) == [*wanted, "s2", "s1"]


def test_filters_combine_and_the_distributions_follow(visit, index):
    page = visit(index)
    expect(page.locator("#gls_pct .count")).to_contain_text("998 of 1000")
    expect(page.locator("#mixed")).to_be_visible()
    page.locator('[value="good"]').uncheck()
    page.locator("#gls_pct input").first.fill("-10")
    wanted = [n for n in range(9, COUNT, 10) if GLS_PCT[n] >= -10]
    assert shown(page) == [f"s{n}" for n in wanted]
    expect(page.locator("#shown")).to_have_text(f"{len(wanted)} of 1000 shown.")
    expect(page.locator("#mixed")).to_be_hidden()
    median = np.median(np.take(GLS_PCT, wanted))
    expect(page.locator("#gls_pct .count")).to_contain_text(f"median −{-median:.1f}")
    bars = [int(title.split()[0]) for title in page.locator("#gls_pct title").all_text_contents()]
    assert (sum(bars[:14]), sum(bars)) == (0, len(wanted))
    page.locator("[type=reset]").click()
    expect(page.locator("#shown")).to_have_text("1000 of 1000 shown.")
    page.locator("#search").fill("COLUMN MASK")
    assert shown(page) == ["s2"]


def test_a_report_and_the_index_lead_to_each_other(visit, folder, scarred, tmp_path):
    index = cohort(tmp_path, folder, 4)
    (tmp_path / "s0" / THUMBNAIL).unlink()
    write_measurements(tmp_path / "s0", scarred[1], read_previews(folder), name="s0", in_cohort=True)
    page = visit(index)
    page.get_by_role("link", name="s0").click()
    expect(page.locator("h1")).to_have_text("s0")
    page.get_by_role("link", name="Back to the cohort").click()
    expect(page.locator("h1")).to_have_text("Cohort of 4 studies")


def test_print_is_legible_and_cuts_nothing_off(visit, folder, printed, tmp_path, screen):
    paper = printed(visit(cohort(tmp_path, folder, 12), screen))
    assert paper.smallest_pt >= 7
    assert paper.beyond == []
    assert all("Verdict" in sheet for sheet in paper.sheets if " of 17" in sheet)
    assert {f"s{n}" for n in range(12)} <= set(" ".join(paper.sheets).split())
