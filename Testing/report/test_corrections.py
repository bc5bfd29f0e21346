"""What the user drew on other frames, in the player."""

from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from CardiacMotionLib import Grid, Mask, Points
from CardiacMotionLib.io.results import read_previews
from CardiacMotionLib.model.annotations import Annotations
from CardiacMotionLib.report import write_measurements
from CardiacMotionLib.report.corrections import drawn_borders


def test_a_drawn_cavity_has_its_border_where_it_was_drawn(scarred):
    cavity = np.zeros((1, 8, 8), bool)
    cavity[0, 2:4, 1:6] = True
    drawn = Mask(np.zeros_like(cavity), Grid((8, 8, 1), (2, 2, 2)), cavity=cavity)
    motion = replace(scarred[1].motion, annotations=Annotations(masks=((3, drawn),)))
    plane = Grid((16, 16, 1), origin=(-0.5, -0.5, 0))
    corners = drawn_borders(motion, 3, plane).reshape(-1, 2)
    assert (corners.min(axis=0).tolist(), corners.max(axis=0).tolist()) == ([2, 4], [12, 8])
    assert len(drawn_borders(motion, 2, plane)) == 0


def test_the_player_goes_to_each_correction_and_shows_it_only_there(visit, scarred, folder, tmp_path):
    phantom, measured = scarred
    point = Points(["P9"], phantom.truth(phantom.points.positions)[1, 8])
    annotations = Annotations(masks=((3, phantom.drawn_on(3).mask),), points=((1, point),))
    corrected = replace(measured, motion=replace(measured.motion, annotations=annotations))
    write_measurements(tmp_path, corrected, read_previews(folder))
    page = visit(tmp_path / "report.html")
    expect(page.locator("#planes .drawn")).to_have_count(0)
    for frame in (1, 3):
        page.get_by_role("button", name="Next drawn frame").click()
        expect(page.locator("#instant")).to_contain_text(f"Frame {frame} ")
        expect(page.locator("#instant")).to_contain_text("drawn by the user")
        expect(page.locator("#planes .drawn")).to_have_count(page.locator("#planes .plane").count())
