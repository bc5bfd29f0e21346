import json
import re
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from CardiacMotionLib import measure
from CardiacMotionLib.io.results import read_previews
from CardiacMotionLib.report import write_measurements
from CardiacMotionLib.report.bullseye import bullseye
from CardiacMotionLib.report.planes import Plane, choose_planes
from CardiacMotionLib.report.player import player_data
from CardiacMotionLib.report.provenance import provenance_part
from CardiacMotionLib.report.style import number
from CardiacMotionLib.report.thumbnail import THUMBNAIL


@pytest.fixture(scope="module")
def page(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def test_the_page_stands_alone_and_names_no_patient(page, scarred):
    assert "default-src 'none'" in page
    assert "Müller" not in page
    assert "<script>alert" not in page
    assert "&lt;script&gt;alert" in page
    for text in ("research use only", "Lagrangian strain of the mid-wall", "rejected by the user"):
        assert text in page
    assert f"<b>{number(scarred[1].summary()['gls_pct'])}</b>" in page


def test_findings_are_written_in_words(scarred):
    shifts = [{"view": 1, "slice": 2, "shift_lps_mm": [3.0, -4.0, 0.0], "corrected": True}]
    motion = replace(scarred[1].motion, findings={"slice_shifts": shifts, "solve": {"steps": 3}})
    findings = provenance_part(replace(scarred[1], motion=motion))["findings"]
    found, caveat = findings
    assert found == "Slice 2 of view 1 lay 5.0 mm off the other views, and was moved back."
    assert "pictures and points are off by up to 5.0 mm" in caveat  # since it has no view_planes


def test_planes_are_named_by_the_walls_they_cross_and_one_that_misses_is_left_out(folder, scarred):
    phantom, measured = scarred
    plane = read_previews(folder)[0]

    def through(*places):
        """Each place is a level from the base and an angle from the RV insertion."""
        a, b, c = (phantom.heart.surface(0.5, level, degrees) for level, degrees in places)
        normal = np.cross(b - a, c - a)
        axes = np.column_stack([b - a, np.cross(normal, b - a), normal])
        return replace(
            plane, grid=replace(plane.grid, origin=a, direction=axes / np.linalg.norm(axes, axis=0))
        )

    rings = [through(*((level, degrees) for degrees in (0, 120, 240))) for level in (0.7, 0.25, 0.5)]
    missing = replace(
        rings[0], grid=replace(rings[0].grid, origin=rings[0].grid.origin + 200 * rings[0].grid.normal)
    )
    two_chamber = through((0.2, 330), (0.2, 150), (0.8, 330))
    chosen = choose_planes(measured, [two_chamber, missing, *rings])
    assert [(each.name, each.detail) for each in chosen] == [
        ("Short axis 1", "basal"),
        ("Short axis 2", "mid"),
        ("Short axis 3", "apical"),
        ("Long axis", "anterior–inferior"),
    ]


def test_a_long_beat_is_thinned_but_keeps_end_diastole_and_end_systole(scarred):
    phantom, measured = scarred
    rows = np.arange(130) // 13
    evidence = measured.motion.evidence
    by_frame = {name: getattr(evidence.quality, name)[rows] for name in ("match", "error_mm", "lost")}
    motion = replace(
        measured.motion,
        coefficients=measured.motion.coefficients[rows],
        frames=range(130),
        times_ms=None,
        evidence=replace(evidence, quality=replace(evidence.quality, **by_frame)),
    )
    view = phantom.views[1]
    plane = Plane(replace(view, voxels=np.zeros((130, *view.grid.shape), np.uint8), times_ms=None), "Plane")
    frames = player_data(measure(motion, end_diastole=1, end_systole=53), [plane], [])["frames"]
    assert len(frames) <= 62
    assert {each["number"]: each["mark"] for each in frames if each["mark"]} == {
        1: "end-diastole",
        53: "end-systole",
    }


def test_the_thumbnail_has_the_outline_with_what_is_left_out_in_red(folder):
    red, green, blue = np.moveaxis(np.array(Image.open(folder / THUMBNAIL), int), -1, 0)
    yellow = (red - blue > 80) & (green - blue > 60)
    assert yellow[:, :112].sum() > 100 < yellow[:, 112:].sum()
    assert 0 < (red - green > 80).sum() < yellow.sum()


def test_a_folder_keeps_its_name_until_another_is_given(scarred, tmp_path):
    def title(**given):
        write_measurements(tmp_path, scarred[1], [], **given)
        return re.search("<title>(.*)</title>", (tmp_path / "report.html").read_text("utf-8"))[1]

    titles = [title(name="s02"), title(), title(name="")]
    assert titles == ["s02 · CardiacMotion report"] * 2 + ["CardiacMotion report"]


def test_the_outline_lies_on_the_true_wall_in_every_plane(page, folder, scarred):
    phantom, _ = scarred
    player = json.loads(re.search(r'"player" type="application/json">(.*?)</script>', page)[1])
    for plane, chosen in zip(player["planes"], choose_planes(scarred[1], read_previews(folder)), strict=True):
        lines = np.frombuffer(b64decode(plane["lines"][4]), "<i2").reshape(-1, 10)
        index = np.column_stack([lines[:, :2] / player["subpixels"] - 0.5, np.zeros(len(lines))])
        at_rest = phantom.heart.carry_back(chosen.images.grid.index_to_lps(index), phantom.phases[4])
        around = phantom.heart.in_wall(at_rest + 1.5 * np.vstack([np.eye(3), -np.eye(3)])[:, None])
        assert np.mean(around.any(axis=0) & ~around.all(axis=0)) > 0.85
    assert sum(bool(plane["lines"][4]) for plane in player["planes"]) >= 3


def test_the_bullseye_has_anterior_on_top_and_the_septum_on_the_left(scarred):
    texts = bullseye(scarred[1], "circumferential").axes[0].texts
    places = np.array([text.get_position() for text in texts[:17]]) @ (1, 1j)
    degrees = np.degrees(np.angle(places[:16])).round() % 360
    assert degrees.tolist() == [90, 150, 210, 270, 330, 30] * 2 + [90, 180, 270, 0]
    assert abs(places[0]) > abs(places[6]) > abs(places[12]) > abs(places[16])
    values = [float(text.get_text().replace("−", "-").replace("–", "nan")) for text in texts[:17]]
    assert np.nanargmax(values) + 1 == 9
    assert np.isnan(values[4])
