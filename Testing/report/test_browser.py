"""The report in Chromium, from file://, as a reader uses it."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from CardiacMotionLib import Points, measure
from CardiacMotionLib.io.results import read_previews
from CardiacMotionLib.report import write_measurements
from CardiacMotionLib.report.heading import Heading
from CardiacMotionLib.report.page import render_page
from CardiacMotionLib.report.planes import choose_planes
from CardiacMotionLib.report.style import number

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def doubtful(scarred, folder, tmp_path_factory):
    """A report with as much on its first screen as a study can have."""
    measured = scarred[1]
    summary = measured.summary()
    beats = [
        {"beat": beat, "end_diastolic_frame": 0, "end_systolic_frame": 2}
        | {"gls_pct": -15.0 - 2 * beat, "gcs_pct": -14.0, "grs_pct": 40.0, "ef_pct": None}
        for beat in (0, 1)
    ]
    summary |= {
        "verdict": "doubtful",
        "doubts": [f"Doubt {n} <about> the {'long ' * 25}way. Give `reference_frame`." for n in range(4)],
        "uncertainty": {"gls_pct": 1.26},
        "esv_ml": None,
        "not_measured": {"volume": "It was withheld. Check `end_systole`."},
        "beats": {"each": beats, "mean": {"gls_pct": -16.0}, "sd": {"gls_pct": 1.41}},
    }
    path = tmp_path_factory.mktemp("doubtful") / "report.html"
    planes = choose_planes(measured, read_previews(folder))
    path.write_text(render_page(measured, summary, planes, Heading("s02", True)), encoding="utf-8")
    return path


@pytest.fixture
def page(visit, folder):
    return visit(folder / "report.html")


def figure(page, title):
    return page.locator(f'svg[aria-label="{title}"]')


def test_the_first_screen_says_whether_to_trust_the_values(visit, doubtful, scarred, screen):
    page = visit(doubtful, screen)
    for part in ("h1", "#verdict", "#headlines"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    expect(page.locator("#verdict")).to_contain_text("Verdict: doubtful")
    expect(page.locator("#verdict li").last).to_contain_text(re.compile("3 <about>.*Give --reference-frame."))
    gls = number(scarred[1].summary()["gls_pct"])
    expect(page.locator("#gls_pct")).to_contain_text(f"{gls} ± 1.3 % from 16 of 17 segments")
    expect(page.locator("#headlines")).to_contain_text("rejected by the user: segment 5.")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_withheld_value_has_its_reason_and_no_curve_and_beats_have_a_table(visit, doubtful):
    page = visit(doubtful)
    expect(page.locator("#esv_ml")).to_contain_text("It was withheld. Check --end-systole.")
    expect(figure(page, "Cavity volume")).to_have_count(0)
    rows = [row.split("\t") for row in page.locator("#beats tbody tr").all_inner_texts()]
    assert rows[1] == ["Beat 1", "0", "2", "−17.0", "−14.0", "40.0", "–"]
    assert [row[:2] for row in rows[2:]] == [["Mean", "−16.0"], ["Standard deviation", "1.4"]]


def test_the_name_stays_text(page, study_name):
    assert page.title().startswith(study_name)
    expect(page.locator("h1")).to_have_text(study_name)


def test_pointing_at_a_segment_lifts_it_everywhere(visit, folder, scarred, screen):
    page = visit(folder / "report.html", screen)
    figure(page, "Radial strain").locator('[data-item="region-9"] text').hover()
    peaks = scarred[1].peaks("longitudinal", 9)
    peak = f"peak {number(peaks.peak_pct)}% after {peaks.time_to_peak_ms:.0f} ms"
    expect(page.locator("#readout")).to_contain_text("9 mid inferoseptal")
    expect(page.locator("#readout")).to_contain_text(peak)
    expect(page.locator("#readout")).to_be_in_viewport(ratio=1)
    plot = figure(page, "Longitudinal strain over time")
    expect(plot.locator("text.copy")).to_have_text(f"9 mid inferoseptal: {peak}")
    own = plot.locator('[data-item="region-9"] path').first.get_attribute("d")
    expect(plot.locator("g.copy path").first).to_have_attribute("d", own)
    expect(page.locator("tr.lifted th")).to_have_text(["9 mid inferoseptal"] * 3)
    assert any(path.get_attribute("d") for path in page.locator("#planes .lifted").all())
    page.locator("h1").hover()
    expect(page.locator(".copy")).to_have_count(0)


def test_the_keyboard_reaches_every_segment(page):
    page.keyboard.press("Tab")
    for segment in [*range(1, 18), 1]:
        expect(page.locator("#readout span").first).to_have_text(re.compile(f"^{segment} "))
        assert ("rejected by the user" in page.locator("#readout").inner_text()) == (segment == 5)
        page.keyboard.press("ArrowRight")
    page.keyboard.press("Escape")
    expect(page.locator("#readout")).to_be_empty()


def test_the_bullseye_has_each_value_in_its_own_wedge_with_the_septum_on_the_left(page, scarred):
    disc = figure(page, "Circumferential strain")
    disc.scroll_into_view_if_needed()
    places = {}
    for segment in range(1, 18):
        text = disc.locator(f'[data-item="region-{segment}"] text')
        assert text.text_content() == number(scarred[1].peaks("circumferential", segment).end_systolic_pct, 0)
        assert text.evaluate(
            "t => t.previousSibling.isPointInFill(new DOMPoint(t.getAttribute('x'), t.getAttribute('y')))"
        )
        places[segment] = float(text.get_attribute("x")) - 1j * (float(text.get_attribute("y")) - 4)
    degrees = np.angle([places[segment] for segment in (1, 2, 3, 4, 13, 14)], deg=True).round() % 360
    assert degrees.tolist() == [90, 150, 210, 270, 90, 180]


def test_the_player_fits_the_screen_steps_and_jumps(visit, folder, screen):
    page = visit(folder / "report.html", screen, motion="no-preference")
    page.locator("#tracking").scroll_into_view_if_needed()
    expect(page.locator("#tracking")).to_be_in_viewport(ratio=0.999)
    expect(page.locator("#planes .plane").first).to_have_text("Short axis 1")
    instant = page.locator("#instant")
    page.wait_for_function("() => byId('frame').value === '7'")
    for button, text in [
        ("End-diastole", "Frame 0 .* end-diastole"),
        ("Previous frame", "Frame 9 "),
        ("End-systole", "Frame 4 .* end-systole"),
        ("Next frame", "Frame 5 "),
    ]:
        page.get_by_role("button", name=button).click()
        expect(instant).to_have_text(re.compile(text))
    expect(page.locator("#play")).to_have_text("Play")
    page.select_option("#component", "radial")
    expect(page.locator("#key")).to_contain_text(re.compile(r"Radial strain, %\s+−80\s+80"))


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    assert download.value.suggested_filename.endswith(".svg")
    return ElementTree.parse(download.value.path()).getroot()


def test_every_figure_is_saved_with_its_title_and_its_study(page, study_name):
    figures = page.locator("figure").all()
    assert len(figures) == 4 + 4 + 1 + 4 + 2 + 3
    for each in figures:
        svg = saved(page, each.get_by_role("button"))
        assert svg.find(f"{SVG}title").text == each.locator("> svg").get_attribute("aria-label")
        assert study_name in "".join(svg.itertext())
        page.wait_for_timeout(110)  # Chromium drops downloads beyond ten a second


def test_a_saved_plot_read_by_its_own_axes_gives_the_measured_curve(page, scarred):
    measured = scarred[1]
    svg = saved(page, page.get_by_label("Save as SVG: Longitudinal strain over time"))
    assert {"Longitudinal strain over time", "Time, ms", "Strain, %"} <= set(svg.itertext())
    path = svg.find(f".//{SVG}g[@aria-label='global']/{SVG}path").get("d")
    drawn = np.array(re.findall(r"[ML]([\d.]+) ([\d.]+)", path), float).T
    wanted = (measured.motion.times_ms, measured.strain("longitudinal"))
    for axis, places, values in zip("xy", drawn, wanted, strict=True):
        ticks = [
            (tick.get(axis), tick.text.replace("−", "-"))
            for tick in svg.findall(f"{SVG}text[@class='{axis}']")
        ]
        read = np.polyval(np.polyfit(*np.array(ticks, float).T, 1), places)
        np.testing.assert_allclose(read, values, atol=0.002 * np.ptp(values))


def test_print_shows_end_systole_in_legible_type_and_cuts_nothing_off(visit, doubtful, printed, screen):
    page = visit(doubtful, screen)
    page.get_by_role("button", name="End-diastole").click()
    cells = page.locator("td, th").all_inner_texts()
    paper = printed(page)
    text = " ".join(paper.sheets)
    assert re.search(r"Frame 4 · \d+ ms · end-systole", text)
    assert paper.smallest_pt >= 7
    assert paper.beyond == []
    assert all("s02" in sheet and "Verdict: doubtful" in sheet for sheet in paper.sheets)
    assert {value for cell in cells for value in re.findall(r"\d+\.\d+", cell)} <= set(
        re.findall(r"\d+\.\d+", text)
    )


def test_each_of_many_points_is_named_and_a_lost_one_looks_lost(visit, scarred, folder, tmp_path):
    phantom, measured = scarred
    points = Points([f"mark {n}" for n in range(80)], phantom.heart.wall_points(80))
    evidence = measured.motion.evidence
    lost = np.zeros_like(evidence.quality.lost)
    lost[2:, np.linalg.norm(evidence.positions - points.positions[70], axis=1) < 12] = 1
    evidence = replace(evidence, quality=replace(evidence.quality, lost=lost))
    motion = replace(measured.motion, mask=None, points=points, evidence=evidence)
    write_measurements(tmp_path, measure(motion, end_systole=2), read_previews(folder))
    page = visit(tmp_path / "report.html")
    plot = figure(page, "Displacement")
    curves = plot.locator("[data-item]").evaluate_all("curves => curves.map(curve => curve.ariaLabel)")
    assert curves == list(points.labels)

    row = page.locator('tr[data-item="point-70"]')
    row.hover()
    expect(plot.locator("text.copy")).to_have_text("mark 70")
    expect(plot).to_be_in_viewport(ratio=0.99)
    expect(row).to_contain_text("2 of 10, lost in 8")
    shift = np.linalg.norm(np.diff(phantom.truth(points.positions[70:71])[:2], axis=0))
    assert float(row.locator("td").first.inner_text()) == pytest.approx(shift, abs=0.15)
    expect(plot.locator('[data-item="point-70"] .lost')).to_have_count(1)
    assert page.locator('#planes .lost[data-item="point-70"]').count() > 0

    pair = page.locator("#pairs tbody tr:not(.left-out)").first
    ends = [points.labels.index(label) for label in pair.locator("th").inner_text().split(" to ")]
    distances = np.linalg.norm(np.diff(phantom.truth(points.positions[ends]), axis=1)[:, 0], axis=-1)
    shown = [float(text.replace("−", "-")) for text in pair.locator("td").all_inner_texts()[:2]]
    assert shown == pytest.approx([distances[0], 100 * (distances[2] / distances[0] - 1)], abs=0.3)
    expect(page.locator('tr[data-item="pair-70"] td').nth(1)).to_have_text("–")
