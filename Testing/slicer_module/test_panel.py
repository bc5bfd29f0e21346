"""The real module and its panel, clicked through behind the strict adapter."""

import json
import sys

import numpy as np
import psutil
import pytest
import slicer
from CardiacMotionSlicer.choices import MASK, POINTS, Choices
from CardiacMotionSlicer.nodes.geometry import FLIP
from CardiacMotionSlicer.nodes.placing import isPlacing
from CardiacMotionSlicer.nodes.points import addPoints, pointsOf
from CardiacMotionSlicer.nodes.scene import nodesOf
from CardiacMotionSlicer.nodes.sequences import browserOf
from vtkmodules.vtkCommonCore import vtkCommand

from CardiacMotionLib import Points, SpeckleSettings
from Testing.harness.nodes import paint
from Testing.harness.scene import close_scene, save_and_reload
from Testing.harness.views import SliceView


def start_run(desktop, add, echo):
    """Returns the view, and the processes once they report progress."""
    (view,), *_ = add(echo)
    desktop.choose("images", "view 0")
    desktop.choose("mask", "wall")
    desktop.click("apply")
    desktop.wait_until(lambda: desktop["status"].text() != "Starting")
    assert desktop["progress"].isVisible()
    assert not desktop["apply"].isEnabled()
    processes = [
        each for each in psutil.Process().children(True) if str(desktop.scratch) in each.cmdline()[-1]
    ]
    assert len(processes) == 2
    return view, processes


def assert_stopped(desktop, processes, logic):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    desktop.wait_until(lambda: not any(map(alive, processes)))
    assert not list(desktop.scratch.glob("CardiacMotion-*"))
    assert not logic.results()


def headline(desktop, label):
    rows = zip(desktop["names"].text().splitlines(), desktop["values"].text().splitlines(), strict=True)
    return next(float(value.split()[0].replace("−", "-")) for name, value in rows if label in name)


def state_instants(desktop, end_systole):
    """As the doubts ask of a half loop."""
    assert "“End-systole”" in desktop["doubts"].text()
    (result,) = desktop.widget.logic.results()
    for name, frame in (("end_diastole", 0), ("end_systole", end_systole)):
        result.showFrame(frame)
        desktop.click(f"{name}.shown")


def test_apply_says_what_is_missing(desktop, add, echo, scene):
    def obstacle():
        assert desktop["apply"].isEnabled() == (not desktop["obstacle"].text())
        return desktop["obstacle"].text()

    assert "choose the images" in obstacle()
    (view,), *_ = add(echo)
    desktop.choose("images", "view 0")
    assert "place points" in obstacle()
    assert "56 × 54 × 70 voxels of 1.6 × 1.6 × 1.6 mm; 6 frames" in desktop["description"].text()
    desktop.click("placePoints")
    assert "place points" in obstacle()
    Choices().chosen(POINTS).AddControlPoint(FLIP * echo.points.positions[0])
    assert not obstacle()
    browserOf(view).SetPlaybackActive(True)
    assert not obstacle()
    desktop.choose("Points", "points")  # of unknown frame
    assert "Pause" in obstacle()
    desktop.enter("referenceFrame", 2)
    assert not obstacle()
    desktop.choose("method", "MRI: registration")
    assert "choose a mask" in obstacle()
    empty = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "empty")
    desktop.choose("mask", "empty")
    empty.GetSegmentation().AddEmptySegment()
    assert '"empty" is empty' in obstacle()
    paint(empty, echo.mask)
    assert not obstacle()
    scene.RemoveNode(view)
    assert "choose the images" in obstacle()


def test_echo_from_a_file_and_clicks_to_an_exported_result(desktop, logic, echo, scene, add, tmp_path):
    storage = scene.AddNewNodeByClass("vtkMRMLVolumeSequenceStorageNode")
    desktop.path = tmp_path / "loop.seq.nrrd"
    storage.SetFileName(str(desktop.path))
    assert storage.WriteData(add(echo)[0][0])
    close_scene()
    desktop.click("loadFile")
    assert desktop["images"].currentText() == f"{tmp_path.name}/loop.seq.nrrd"

    view = SliceView("Red", "Axial")
    desktop.click("clickWall")
    inner = echo.heart.surface(0.0, np.repeat([0.1, 0.45, 0.8], 4), np.arange(12) * 100.0)
    for prompt, position in zip(
        ["apex", "base", *["endocardium"] * 12], [*echo.landmarks.positions[:2], *inner], strict=True
    ):
        if "right ventricle" in desktop["promptWall"].text():
            desktop.click("skipClick")
        assert prompt in desktop["promptWall"].text()
        view.click(FLIP * position)
    desktop.enter("thickness", 10.0)
    desktop.click("placePoints")
    for position in echo.points.positions[:3]:
        view.click(FLIP * position)
    desktop.click("placePoints")
    assert not isPlacing(Choices().chosen(POINTS))
    view.close()

    desktop.apply()
    (result,) = logic.results()
    assert desktop["mask"].currentText() == "Wall"
    assert result.motion.points.labels == ("P1", "P2", "P3")
    assert np.linalg.norm(result.motion.points.positions - echo.points.positions[:3], axis=1).max() < 1
    state_instants(desktop, 5)
    assert -25 < headline(desktop, "GLS") < -12
    assert not desktop["bullseye"].pixmap().isNull()
    assert not desktop["rejected"].isVisible()
    assert desktop.toolbar is result.browser
    assert "scikit-learn>=1.5" in desktop.installs[0]

    desktop.path = tmp_path / "exported"
    desktop.click("export")
    desktop.answer = False
    desktop.choose("option.layer", "Endocardium")
    desktop.click("export")
    assert "already holds a result" in desktop.questions.pop()
    assert json.loads((desktop.path / "summary.json").read_text())["layer"] == "mid"
    desktop.click("loadResult")
    assert desktop["result"].currentText() == "Speckle tracking 2"
    assert desktop["option.layer"].currentText() == "Mid-wall"
    assert not result.wall.GetDisplayVisibility()
    desktop.answer = True
    desktop.click("remove")
    assert not desktop["values"].isVisible()
    desktop.choose("result", result.name)
    assert logic.results() == [result]
    assert result.wall.GetDisplayVisibility()


def test_mri_with_guided_landmarks_is_measured_again_after_a_reload(
    desktop, logic, add, tagged, request, tmp_path
):
    add(tagged)
    desktop.choose("images", "view 0")
    for row in (1, 2):
        desktop.tick("views", row)
    desktop.choose("mask", "wall")
    desktop.choose("segment", "Myocardium")
    desktop.choose("multiview.cycle", "partial")
    view = SliceView("Red", "Axial")
    desktop.click("placeLandmarks")
    for prompt, position in zip(("apex", "base", "right ventricle"), tagged.landmarks.positions, strict=True):
        assert prompt in desktop["promptLandmarks"].text()
        view.click(FLIP * position)
    assert desktop["placeLandmarks"].text() == "Place"
    view.close()
    desktop.apply()
    state_instants(desktop, 4)
    gcs = headline(desktop, "GCS")
    assert -28 < gcs < -14
    assert logic.results()[0].motion.settings["cycle"] == "partial"

    save_and_reload(tmp_path / "scene.mrb")
    assert len(Choices().views) == 3
    assert [desktop[name].currentText() for name in ("mask", "segment", "multiview.cycle", "result")] == [
        *("wall", "Myocardium", "partial", "Registration 1")
    ]
    assert headline(desktop, "GCS") == gcs
    assert desktop["end_systole"].text() == "4"
    assert not desktop["bullseye"].pixmap().isNull()
    desktop.enter("end_systole", 2)
    assert gcs < headline(desktop, "GCS") < -5
    desktop.tick("rejected", 6)
    desktop.choose("component", "Radial")
    (result,) = logic.results()
    assert (result.options["end_systole"], result.options["rejected"]) == (2, (7,))
    assert result.charts["segment strain"].GetYAxisTitle() == "Radial strain (%)"

    layout = request.getfixturevalue("layout")
    selection = slicer.app.applicationLogic().GetSelectionNode()
    desktop.choose("show", "Plot: twist")
    assert selection.GetActivePlotChartID() == result.charts["twist"].GetID()
    assert layout.GetViewArrangement() == layout.SlicerLayoutConventionalPlotView
    desktop.choose("show", "Table: segments")
    assert selection.GetActiveTableID() == result.tables["segments"].GetID()


def test_settings_come_from_their_descriptions(desktop):
    for described in SpeckleSettings.describe()[2:]:  # the first two have controls in the steps
        assert desktop[f"speckle.{described.name}"].toolTip() == described.help
    assert Choices().settings("speckle") == SpeckleSettings()
    desktop.choose("speckle.preset", "paper")
    desktop.click("speckle.coherence")
    assert Choices().settings("speckle") == SpeckleSettings.preset("paper", coherence=False)
    desktop.click("speckle.reset")
    assert desktop["speckle.coherence"].isChecked()
    Choices()["speckle.changes"] = {"of_a_later_release": 1, "cycle": "of a later release", "dynamics": False}
    assert Choices().settings("speckle") == SpeckleSettings.preset("paper", dynamics=False)


def test_cancel_stops_the_worker_and_leaves_the_scene_untouched(desktop, logic, add, echo):
    _, processes = start_run(desktop, add, echo)
    nodes = {node: node.GetMTime() for node in nodesOf("vtkMRMLStorableNode")}
    desktop.click("cancel")
    assert desktop["status"].text() == "Cancelled."
    assert desktop["apply"].isEnabled()
    assert_stopped(desktop, processes, logic)
    assert {node: node.GetMTime() for node in nodesOf("vtkMRMLStorableNode")} == nodes


def test_deleting_an_input_stops_the_run(desktop, logic, add, echo, scene):
    _, processes = start_run(desktop, add, echo)
    scene.RemoveNode(Choices().chosen(MASK))
    assert desktop["status"].text() == 'Stopped, because "wall" was deleted.'
    assert_stopped(desktop, processes, logic)


def test_closing_the_scene_stops_the_run_and_empties_the_panel(desktop, logic, add, echo):
    view, processes = start_run(desktop, add, echo)
    browser = browserOf(view)
    desktop.widget.exit()
    close_scene()
    assert_stopped(desktop, processes, logic)
    assert desktop["images"].count() == 1
    assert not view.HasObserver(vtkCommand.ModifiedEvent)
    assert not browser.HasObserver(vtkCommand.ModifiedEvent)
    desktop.widget.enter()
    add(echo)
    assert desktop["images"].count() == 2


def test_reload_stops_the_run_and_renews_the_code_and_the_panel(desktop, logic, add, echo):
    _, processes = start_run(desktop, add, echo)
    old, library = desktop.widget.panel, sys.modules["CardiacMotionLib.model.grid"]
    desktop.widget.onReload()
    assert_stopped(desktop, processes, logic)
    assert not old._observed
    assert sys.modules["CardiacMotionLib.model.grid"] is not library
    assert desktop["mask"].currentText() == "wall"
    assert desktop["apply"].isEnabled()


def test_failures_are_readable_messages(desktop, logic, add, echo):
    _, processes = start_run(desktop, add, echo)
    processes[1].kill()
    desktop.wait_until(lambda: desktop.errors)
    assert desktop.errors.pop().startswith("The tracking process stopped: it may have run out of memory.")
    assert_stopped(desktop, processes, logic)

    addPoints(Points(("far",), [[900, 0, 0]]), "stray")
    desktop.choose("Points", "stray")
    desktop.apply()
    assert desktop.errors.pop().startswith('"stray": far lies outside "view 0"')
    assert desktop["status"].text().startswith("Failed.")

    desktop.path = desktop.scratch
    desktop.click("loadFolder")
    assert desktop.errors.pop().startswith(str(desktop.scratch))

    desktop.missing_packages, desktop.answer = True, False
    desktop.click("apply")
    assert desktop.errors.pop().endswith("allow their installation.")
    assert not desktop["cancel"].isEnabled()
    assert not logic.results()


def test_bad_landmarks_do_not_cost_the_tracking(desktop, logic, add, echo):
    add(echo)
    for name, text in (("images", "view 0"), ("mask", "wall"), ("Landmarks", "points")):
        desktop.choose(name, text)
    desktop.apply()
    assert desktop.errors.pop().startswith("The motion was tracked, but not measured.")
    desktop.choose("Landmarks", "landmarks")
    desktop.click("measure")
    state_instants(desktop, 5)
    assert desktop["rejected"].isVisible()
    assert logic.results()[0].summary["gls_pct"] == pytest.approx(headline(desktop, "GLS"), abs=0.06)


def test_a_mask_that_does_not_fit_is_refused_until_it_is_trusted_for_this_study(desktop, logic, add, tagged):
    add(tagged)
    desktop.choose("images", "view 0")
    desktop.choose("acquisition", "Tagged MRI")
    assert desktop["method"].currentText() == "MRI: registration"
    desktop.choose("mask", "wall")
    desktop.enter("referenceFrame", 4)
    desktop.apply()
    assert "“Trust the mask”" in desktop.errors.pop()
    desktop.click("trustMask")
    desktop.choose("acquisition", "Cine MRI")
    desktop.apply()
    assert desktop["verdict"].text() != "Good"
    assert "used on your word" in desktop["doubts"].text()
    assert desktop["resultImages"].text().endswith("Taken as: Cine MRI")
    logic.useImages(add(tagged)[0])
    assert not desktop["trustMask"].isChecked()
    assert desktop["acquisition"].currentText() == "From the images"


def test_a_phantom_is_one_click_from_apply_in_the_panel_and_in_sample_data(desktop):
    assert list(desktop.samples) == ["Echo phantom", "Tagged MRI phantom"]
    desktop.click("phantom.speckle")
    assert desktop["apply"].isEnabled()
    assert len(pointsOf(Choices().chosen(POINTS))) == 9
    close_scene()
    sample = desktop.samples["Tagged MRI phantom"]
    sample.load(sample)
    assert desktop["apply"].isEnabled()
    assert desktop["views"].isVisible()
