"""The panel's third step: what it shows of a result, and what can be done with one."""

import json

import numpy as np
import pytest
import slicer
from CardiacMotionSlicer.choices import LANDMARKS, Choices
from CardiacMotionSlicer.nodes.geometry import FLIP
from CardiacMotionSlicer.nodes.placing import isPlacing
from CardiacMotionSlicer.nodes.points import pointsOf
from CardiacMotionSlicer.result.segment import locateSegment
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import Wedge
from PySide6.QtCore import QPoint
from slicer.util import arrayFromMarkupsControlPoints, arrayFromTableColumn, arrayFromVTKMatrix

from CardiacMotionLib.report.bullseye import bullseye, segment_at

# What a screen of 768 pixels leaves a module, between Slicer's toolbars and logo and its status bar.
LAPTOP_PANEL_PX = (420, 500)


def click_above_centre(desktop, name, share):
    """Straight up from the disc's centre, by a share of the picture's width."""
    desktop.fit_window(LAPTOP_PANEL_PX[0])
    label = desktop[name]
    desktop.click_on(name, label.width() // 2, round(label.height() / 2 - share * label.pixmap().width()))


def test_the_bullseye_changes_with_the_measurement(desktop, measured):
    before = desktop["bullseye"].pixmap().toImage()
    desktop.choose("component", "Radial")
    assert desktop["bullseye"].pixmap().toImage() != before
    desktop.choose("component", "Longitudinal")
    assert desktop["bullseye"].pixmap().toImage() == before


def test_the_verdict_the_values_and_the_bullseye_come_first_and_fit_a_laptop(desktop, measured):
    assert desktop["values"].text().count("±") > 5
    assert desktop.window.minimumSizeHint().width() <= LAPTOP_PANEL_PX[0]
    older = {key: value for key, value in measured.summary.items() if key not in ("verdict", "doubts")}
    measured.note(summary=older | {"uncertainty": None})
    assert not desktop["verdict"].isVisible()
    assert "±" not in desktop["values"].text()

    doubts = ["The wall may not fit its frame. Check `reference_frame`."]
    assessed = {"verdict": "doubtful", "doubts": doubts, "uncertainty": {"gcs_pct": 1.26, "ef_pct": None}}
    measured.note(summary=older | assessed)
    desktop.fit_window(LAPTOP_PANEL_PX[0])
    assert desktop["verdict"].text() == "Doubtful"
    assert desktop["doubts"].text() == "The wall may not fit its frame. Check “Reference frame”."
    rows = zip(desktop["names"].text().splitlines(), desktop["values"].text().splitlines(), strict=True)
    assert [name for name, value in rows if "± 1.3 %" in value] == ["GCS"]
    parts = [desktop[name] for name in ("verdict", "doubts", "values", "bullseye")]
    bottoms = [part.mapTo(desktop.window, QPoint(0, part.height())).y() for part in parts]
    assert bottoms == sorted(bottoms)
    assert desktop["values"].width() >= desktop["values"].sizeHint().width()
    assert bottoms[-1] <= LAPTOP_PANEL_PX[1]
    assert desktop.window.minimumSizeHint().width() <= LAPTOP_PANEL_PX[0]


def test_the_segment_under_a_pixel_is_the_one_drawn_there(logic, measured):
    figure = bullseye(logic.measureStrain(measured), "radial")
    FigureCanvasAgg(figure).draw()
    wedges = figure.axes[0].findobj(Wedge)
    found = set()
    for across, down in np.random.default_rng(0).random((500, 2)):
        pixel = figure.transFigure.transform((across, 1 - down))
        drawn = [number for number, wedge in enumerate(wedges, 1) if wedge.contains_point(pixel, radius=0)]
        assert [segment_at(across, down)] == (drawn or [None])
        found.update(drawn)
    assert len(found) == 17


def test_a_click_names_a_segment_plots_it_shows_it_and_offers_to_reject_it(
    desktop, logic, slices, layout, measured, tagged
):
    strain = logic.measureStrain(measured).strain("longitudinal", 7)
    measured.showFrame(3)
    click_above_centre(desktop, "bullseye", 0.25)
    assert desktop["chosenSegment"].text() == f"7 mid anterior: −{-strain[4]:.1f} %"
    selection = slicer.app.applicationLogic().GetSelectionNode()
    series = slicer.mrmlScene.GetNodeByID(selection.GetActivePlotChartID()).GetNthPlotSeriesNode(0)
    plotted = arrayFromTableColumn(series.GetTableNode(), series.GetYColumnName())
    np.testing.assert_allclose(plotted, strain, atol=1e-3)
    centre = FLIP * locateSegment(measured, 7, 3)[0]
    (marker,) = arrayFromMarkupsControlPoints(measured.part("strain.chosen.marker"), world=True)
    assert np.linalg.norm(marker - centre) < 2
    in_sight = arrayFromVTKMatrix(slices[0].node.GetSliceToRAS())[:3, 3]
    assert np.linalg.norm(in_sight - centre) < tagged.views[0].grid.spacing[2] / 2 + 1

    desktop.click("rejectSegment")
    assert measured.options["rejected"] == (7,)
    assert desktop["chosenSegment"].text() == "7 mid anterior: left out"
    desktop.click("enlarge")
    assert desktop["enlarged.bullseye"].pixmap().width() > 2 * desktop["bullseye"].pixmap().width()
    desktop.click("enlarged.rejectSegment")
    assert measured.options["rejected"] == ()
    click_above_centre(desktop, "enlarged.bullseye", 0.35)
    assert desktop["chosenSegment"].text().startswith("1 basal anterior")
    logic.removeResult(measured)
    assert not desktop["enlarged"].isVisible()


def test_a_segment_of_3d_echo_is_shown_in_its_short_axis_plane(desktop, logic, slices, layout, add, echo):
    (view,), mask, _, landmarks = add(echo)
    result = logic.trackSpeckles(view, mask=mask)
    logic.measureStrain(result, landmarks=landmarks, endDiastole=0, endSystole=5)
    logic.showResult(result)

    def tilt_deg():
        normal = arrayFromVTKMatrix(slices[0].node.GetSliceToRAS())[:3, 2]
        return np.degrees(np.arccos(abs(normal @ (FLIP * echo.heart.axes[:, 2]))))

    assert tilt_deg() > 4
    click_above_centre(desktop, "bullseye", 0.25)
    assert tilt_deg() < 2
    assert slices[0].distance(FLIP * locateSegment(result, 7, 0)[0]) < 1.6


def test_the_instants_step_from_their_automatic_frames_and_take_the_frame_on_screen(desktop, measured):
    desktop.click("end_systole.automatic")
    assert (desktop["end_diastole"].value(), desktop["end_systole"].value()) == (0, 4)
    assert not desktop["end_systole.automatic"].isEnabled()
    desktop["end_systole"].stepDown()
    desktop["end_diastole"].stepUp()
    desktop.settle()
    assert (measured.options["end_diastole"], measured.options["end_systole"]) == (1, 3)
    assert measured.frameOnScreen == 1
    measured.browser.SetSelectedItemNumber(2)
    desktop.click("end_systole.shown")
    assert measured.summary["end_systolic_frame"] == desktop["end_systole"].value() == 2
    desktop.click("end_systole.automatic")
    assert (measured.options["end_systole"], desktop["end_systole"].value()) == (None, 4)


def test_this_frame_counts_as_the_images_do_where_only_some_frames_were_tracked(desktop, logic, add, tagged):
    views, mask, *_ = add(tagged.drawn_on(1))
    result = logic.registerViews(views, mask=mask, referenceFrame=1, frames=range(1, 5))
    logic.measureStrain(result)
    result.browser.SetSelectedItemNumber(3)
    desktop.click("end_systole.shown")
    assert result.summary["end_systolic_frame"] == 3
    result.browser.SetSelectedItemNumber(0)
    desktop.click("end_diastole.shown")
    assert "was not tracked" in desktop.errors.pop()


def test_place_shows_the_landmarks_on_their_frame_and_a_dragged_one_is_measured_with(
    desktop, slices, measured, tagged
):
    slicer.mrmlScene.RemoveNode(slicer.mrmlScene.GetFirstNodeByName("landmarks"))  # the result still has them
    measured.showFrame(3)
    desktop.click("placeLandmarks")
    landmarks = Choices().chosen(LANDMARKS)
    landmarks.SetDisplayVisibility(False)
    desktop.click("placeLandmarks")
    assert Choices().chosen(LANDMARKS) is landmarks
    assert (landmarks.GetDisplayVisibility(), isPlacing(landmarks), measured.frameOnScreen) == (1, False, 0)
    np.testing.assert_allclose(pointsOf(landmarks).positions, tagged.landmarks.positions, atol=1e-3)

    start = FLIP * tagged.landmarks.positions[2]
    slices[0].node.JumpSliceByCentering(*start)
    slices[0].drag(start, start + 5 * arrayFromVTKMatrix(slices[0].node.GetSliceToRAS())[:3, 0])
    desktop.click("measure")
    moved = measured.options["landmarks"].positions - tagged.landmarks.positions
    assert np.linalg.norm(moved, axis=1) == pytest.approx([0, 0, 5], abs=1)
    assert not desktop.questions


def test_export_makes_a_subfolder_among_other_files_and_says_where(desktop, measured, tmp_path):
    desktop.path = tmp_path / "papers"
    (desktop.path / "CardiacMotion result 1").mkdir(parents=True)
    desktop.click("export")
    written = desktop.path / "CardiacMotion result 2"
    assert json.loads((written / "summary.json").read_text())["gcs_pct"] == measured.summary["gcs_pct"]
    assert desktop["exported"].text() == f"Exported to {written}"
    desktop.path = ""
    desktop.click("loadResult")
    assert desktop.dialog_folders == ["", str(written.parent)]
    desktop.choose("option.layer", "Endocardium")
    assert not desktop["exported"].isVisible()


def test_the_report_opens_without_an_export_and_leaves_no_file_behind(desktop, measured):
    desktop.click("report")
    (report,) = desktop.opened
    assert f"{-measured.summary['gcs_pct']:.1f}" in report.read_text(encoding="utf-8")
    desktop.widget.onReload()
    assert not report.exists()


def test_the_panel_asks_once_for_the_landmark_that_would_name_the_segments(desktop, logic, add, tagged):
    views, mask, *_ = add(tagged)
    result = logic.registerViews(views, mask=mask)
    logic.measureStrain(result, endSystole=4)
    logic.showResult(result)
    assert desktop["remarks"].text().count("rv_anterior") == 1
    assert not desktop["chosenSegment"].isVisible()
