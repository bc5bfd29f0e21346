"""Apical views in the scene: named, rejected, joined, saved and exported."""

import json

import pytest
from CardiacMotionSlicer.nodes.masks import addMask
from CardiacMotionSlicer.nodes.sequences import addViews
from CardiacMotionSlicer.result.segment import endSystolicStrain, locateSegment

from CardiacMotionLib import InputError
from CardiacMotionLib.phantom import Heart, apical_phantom
from CardiacMotionLib.report.style import number
from Testing.harness.scene import close_scene


@pytest.fixture(scope="module")
def loops():
    small = {"frames": 10, "size": (92, 112, 1), "spacing_mm": 1.0}
    heart = Heart(scar_deg=150)
    return {
        "a4c": apical_phantom("a4c", heart, **small),
        "a2c": apical_phantom("a2c", heart, mirrored=True, **small),
    }


@pytest.fixture
def tracked(logic, loops):
    results = []
    for view, loop in loops.items():
        (images,) = addViews(loop.views, [view])
        wall = addMask(loop.mask, f"{view} wall")
        results.append(logic.trackSpeckles(images, mask=wall, view=view, mirrored=view == "a2c"))
    return results


def test_a_view_names_its_segments_and_can_be_changed_without_tracking(logic, tracked):
    result = tracked[1]
    logic.measureStrain(result)
    scar = endSystolicStrain(result, 10)
    assert result.segmentModel[17].name == "apical anterolateral"
    assert scar > -8 > endSystolicStrain(result, 7)
    assert locateSegment(result, 16, 0) is not None
    logic.measureStrain(result, mirrored=False)
    assert endSystolicStrain(result, 7) == pytest.approx(scar, abs=0.01)


def test_joined_views_outlast_their_results_and_the_session(logic, tracked, scene, tmp_path):
    logic.measureStrain(tracked[0], rejected=[3], endSystole=5)
    joined = logic.joinResults(tracked, layer="endo", rejected=[13])
    summary = joined.summary
    assert (summary["reliable_segments"], summary["volume_method"]) == (10, "biplane discs")
    assert summary["views"]["a4c"]["end_systolic_frame"] == 5
    assert endSystolicStrain(joined, 10) > -10
    assert joined.bullseye is not None
    assert joined.tables["segments"].GetNumberOfRows() == 18
    assert logic.results() == tracked

    with pytest.raises(InputError, match=r"same view, a4c.*view="):
        logic.joinResults([tracked[0], tracked[0]])
    for result in tracked:
        logic.removeResult(result)
    assert scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    close_scene()
    assert scene.ReadFromMRB(str(tmp_path / "scene.mrb"), False)
    (reopened,) = logic.joinedResults()
    logic.exportResult(reopened, tmp_path / "joined")
    assert json.loads((tmp_path / "joined/summary.json").read_text()) == summary
    logic.removeResult(reopened)
    assert logic.joinedResults() == []


def test_the_panel_names_views_joins_them_and_says_when_one_has_changed(
    desktop, slices, layout, logic, loops, echo_file, tmp_path
):
    for view, title in (("a4c", "Four-chamber"), ("a2c", "Three-chamber")):
        logic.useImages(addViews(loops[view].views, [view]))
        addMask(loops[view].mask, f"{view} wall")
        assert desktop["view"].currentText() == "Not named"
        desktop.choose("view", title)
        desktop.choose("mask", f"{view} wall")
        desktop.apply()
    four, two = logic.results()
    desktop.tick("rejected", 0)
    desktop.choose("option.view", "Two-chamber")
    desktop.click("option.mirrored")
    assert (two.summary["view"], two.summary["mirrored"], two.options["rejected"]) == ("a2c", True, ())
    listed = [desktop["rejected"].item(row).text() for row in range(desktop["rejected"].count())]
    assert (len(listed), listed[-1]) == (6, "16 apical inferior")

    assert not desktop["join"].isEnabled()
    desktop.tick("joinWith", 0)
    desktop.click("join")
    (joined,) = logic.joinedResults()
    assert (desktop["result"].currentText(), joined.summary["view"]) == (joined.name, "a4c+a2c")
    assert f"{-joined.summary['gls_pct']:.1f}" in desktop["values"].text().splitlines()[0]
    assert desktop["resultImages"].text() == "Joined views 1, of a2c; a4c"
    assert not desktop["correct"].isVisible()
    desktop.fit_window(420)
    picture = desktop["bullseye"]
    desktop.click_on("bullseye", picture.width() // 2, picture.height() // 2 + 48)
    assert desktop["chosenSegment"].text() == f"10 mid inferior: {number(endSystolicStrain(joined, 10))} %"
    desktop.path = tmp_path / "joined"
    desktop.click("export")
    assert json.loads((desktop.path / "summary.json").read_text()) == joined.summary

    logic.measureStrain(four, endSystole=3)
    desktop.choose("result", four.name)
    desktop.choose("result", joined.name)
    assert "Join them again" in desktop["resultImages"].text()
    logic.loadImages(echo_file)
    assert not desktop["values"].isVisible()
