import json
import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest

from CardiacMotionLib.io.results import read_previews
from CardiacMotionLib.report.bullseye import bullseye
from CardiacMotionLib.report.page import render_page
from CardiacMotionLib.report.style import number


@pytest.fixture(scope="module")
def page(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def test_the_page_stands_alone_and_names_no_patient(page, scarred):
    assert all(address.startswith("data:") for address in re.findall(r'(?:src|href)="([^"]*)', page))
    assert "Müller" not in page
    assert "<script>alert" not in page
    assert "&lt;script&gt;alert" in page
    for text in ("research use only", "Lagrangian strain of the mid-wall", "rejected by the user"):
        assert text in page
    assert f"<b>{number(scarred[1].summary()['gls_pct'])}<i>%" in page


def test_findings_are_written_in_words(scarred):
    findings = {"shifts": [{"slice": 2, "shift_mm": [0.5, -1.0], "corrected": True}] * 2, "others": []}
    measured = scarred[1]
    page = render_page(replace(measured, motion=replace(measured.motion, findings=findings)), [])
    assert "<dd>slice 2, shift mm 0.5 -1.0, corrected yes; slice 2," in page
    assert "<dt>others</dt><dd>none</dd>" in page


def test_the_outline_lies_on_the_true_wall_in_every_plane(page, folder, scarred):
    phantom, _ = scarred
    player = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])
    for plane, preview in zip(player["planes"], read_previews(folder), strict=True):
        lines = np.frombuffer(b64decode(plane["lines"][2]), "<i2").reshape(-1, 8)
        index = np.column_stack([lines[:, :2] / player["subpixels"] - 0.5, np.zeros(len(lines))])
        at_rest = phantom.heart.carry_back(preview.grid.index_to_lps(index), phantom.phases[2])
        around = phantom.heart.in_wall(at_rest + 1.5 * np.vstack([np.eye(3), -np.eye(3)])[:, None])
        assert not len(lines) or np.mean(around.any(axis=0) & ~around.all(axis=0)) > 0.85
    assert sum(bool(plane["lines"][2]) for plane in player["planes"]) >= 3


def test_the_bullseye_has_anterior_on_top_and_the_septum_on_the_left(scarred):
    texts = bullseye(scarred[1], "circumferential").axes[0].texts
    places = np.array([text.get_position() for text in texts[:17]]) @ (1, 1j)
    degrees = np.degrees(np.angle(places[:16])).round() % 360
    assert degrees.tolist() == [90, 150, 210, 270, 330, 30] * 2 + [90, 180, 270, 0]
    assert abs(places[0]) > abs(places[6]) > abs(places[12]) > abs(places[16])
    values = [float(text.get_text().replace("−", "-").replace("–", "nan")) for text in texts[:17]]
    assert np.nanargmax(values) + 1 == 9
    assert np.isnan(values[4])
