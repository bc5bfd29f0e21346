"""Correcting in the panel, with the mouse in Slicer's real slice views."""

import json
from dataclasses import replace

import numpy as np
import psutil
import pytest
from CardiacMotionSlicer.nodes.geometry import FLIP
from CardiacMotionSlicer.nodes.masks import maskOf
from CardiacMotionSlicer.nodes.points import pointsOf
from CardiacMotionSlicer.nodes.scene import nodesOf
from CardiacMotionSlicer.nodes.sequences import addView, proxyOf
from CardiacMotionSlicer.viewing import showVolumes
from scipy import ndimage
from scipy.spatial import KDTree
from slicer.util import arrayFromMarkupsControlPoints, arrayFromModelPoints, arrayFromVTKMatrix

from CardiacMotionLib import Mask, read_result
from CardiacMotionLib.anatomy.cavity import cavity_of
from Testing.harness.nodes import paint
from Testing.harness.scene import close_scene, save_and_reload

END_SYSTOLE = 5
MOST_MISS_MM = 0.5  # a pixel of the view, and the correction's own tolerance


@pytest.fixture
def result(desktop, slices, logic, add, echo):
    (view,), mask, points, landmarks = add(echo)
    result = logic.trackSpeckles(view, points=points, mask=mask)
    logic.measureStrain(result, landmarks=landmarks, endDiastole=0, endSystole=END_SYSTOLE)
    for node in (mask, points, landmarks):
        node.SetDisplayVisibility(False)
    logic.showResult(result)
    return result


def handles(desktop):
    """In RAS; None if there are none."""
    desktop.settle()
    node = desktop.widget.panel.correcting.handles.node
    return node and arrayFromMarkupsControlPoints(node)


def sideways(view, mm):
    return mm * arrayFromVTKMatrix(view.node.GetSliceToRAS())[:3, 0]


def drag_point(desktop, view, number, mm=3.0, **keywords):
    """Returns where it was dropped, in LPS."""
    start = handles(desktop)[number]
    view.node.JumpSliceByCentering(*start)
    desktop.settle()
    view.drag(start, start + sideways(view, mm), **keywords)
    return FLIP * (start + sideways(view, mm))


def on_screen(desktop, result):
    wall = arrayFromModelPoints(result.wall).tolist()
    return result.summary, desktop["values"].text(), desktop["bullseye"].pixmap().toImage(), wall


def test_a_dragged_point_changes_wall_numbers_and_bullseye_and_undo_restores_them_after_a_reload(
    desktop, slices, logic, result, tmp_path
):
    assert not desktop["undoCorrection"].isEnabled()
    desktop.click("correct")
    assert result.frameOnScreen == END_SYSTOLE
    before, nodes = on_screen(desktop, result), len(nodesOf("vtkMRMLNode"))
    dropped = drag_point(desktop, slices[0], 1)
    desktop.settle()
    after = on_screen(desktop, result)
    assert all(old != new for old, new in zip(before, after, strict=True))
    assert np.linalg.norm(pointsOf(result.movingPoints).positions[1] - dropped) < MOST_MISS_MM
    assert np.linalg.norm(pointsOf(result.curves[1]).positions[END_SYSTOLE] - dropped) < MOST_MISS_MM
    assert logic.results() == [result]
    assert len(nodesOf("vtkMRMLNode")) <= nodes + 2  # the earlier motion, and its storage

    desktop.path = tmp_path / "export"
    desktop.click("export")
    ((frame, moved),) = read_result(desktop.path).annotations.points
    assert (frame, moved.labels) == (END_SYSTOLE, ("P2",))
    assert json.loads((desktop.path / "summary.json").read_text()) == after[0]

    for view in slices:
        view.close()  # without a layout manager, their nodes would load with no orientations
    save_and_reload(tmp_path / "scene.mrb")
    (result,) = logic.results()
    assert not [node for node in nodesOf("vtkMRMLMarkupsNode") if "Handles" in node.GetName()]
    assert desktop["promptCorrect"].text() == f"Corrected frames: {END_SYSTOLE}"
    assert result.summary == after[0]
    desktop.click("undoCorrection")
    assert on_screen(desktop, result) == before
    assert not desktop["undoCorrection"].isEnabled()
    assert not desktop["promptCorrect"].isVisible()


def test_a_handle_pulls_the_outline_of_a_result_without_points(desktop, slices, logic, measured, tagged):
    red = slices[0]
    desktop.click("correct")
    before, places = measured.summary, handles(desktop)
    places = places[red.distance(places) < 0.01]
    assert len(places) > 20
    middle = places.mean(axis=0)
    start = places[np.linalg.norm(places - middle, axis=1).argmin()]
    end = start + 3 * (middle - start) / np.linalg.norm(middle - start)
    red.drag(start, end)
    desktop.settle()
    assert np.linalg.norm(FLIP * pointsOf(measured.movingPoints).positions[0] - end) < MOST_MISS_MM
    outline = handles(desktop)[1:]
    assert KDTree(arrayFromModelPoints(measured.wall)).query(end)[0] < 2.5
    assert np.linalg.norm(outline - middle, axis=1).min() < np.linalg.norm(start - middle) - 1
    assert measured.summary["esv_ml"] < before["esv_ml"]
    desktop.click("undoCorrection")
    assert measured.summary == before
    assert (measured.movingPoints, measured.curves) == (None, [])


def test_slicer_stays_usable_and_drags_and_options_wait_their_turn_in_one_process(desktop, slices, result):
    desktop.click("correct")
    desktop.waits_for_updates = False
    before = result.summary
    first = drag_point(desktop, slices[0], 1)
    assert desktop["verdict"].text() == "Updating…"
    assert result.summary == before
    assert not desktop["export"].isEnabled()
    desktop.choose("option.layer", "Endocardium")
    assert desktop["option.layer"].currentText() == "Endocardium"
    desktop["end_systole"].stepDown()
    assert desktop["end_systole"].value() == END_SYSTOLE - 1
    # The updates end in the middle of this drag.
    second = drag_point(
        desktop, slices[0], 7, meanwhile=lambda: desktop.wait_until(lambda: not desktop.is_updating)
    )
    desktop.wait_until(lambda: not desktop.is_updating)
    points = result.motion.carry(result.motion.points.positions)
    assert np.linalg.norm(points[END_SYSTOLE, 1] - first) < MOST_MISS_MM
    assert np.linalg.norm(points[END_SYSTOLE - 1, 7] - second) < MOST_MISS_MM
    assert (result.summary["layer"], result.summary["end_systolic_frame"]) == ("endo", END_SYSTOLE - 1)
    workers = [each for each in psutil.Process().children() if str(desktop.scratch) in each.cmdline()[-1]]
    assert len(workers) == 1

    drag_point(desktop, slices[0], 4)
    close_scene()
    assert not desktop.is_updating
    assert not list(desktop.scratch.glob("CardiacMotion-*"))


def test_a_drag_that_cannot_be_met_gets_a_message_and_changes_nothing(desktop, slices, result):
    desktop.click("correct")
    before, red = result.summary, slices[0]
    drag_point(desktop, red, 1, mm=1.0)
    places = handles(desktop)
    assert result.summary != before
    corrected = result.summary
    outline = places[9:][red.distance(places[9:]) < 0.01]
    start = outline[np.linalg.norm(outline - places[1], axis=1).argmin()]
    red.drag(start, places[1] + 25 * (places[1] - start) / np.linalg.norm(places[1] - start))
    desktop.settle()
    assert "contradict" in desktop.errors.pop()
    assert result.summary == corrected
    np.testing.assert_array_equal(handles(desktop), places)


def test_there_are_handles_only_where_a_drag_has_a_meaning(desktop, slices, result, echo):
    desktop.click("correct")
    assert handles(desktop) is not None
    result.showFrame(0)
    assert handles(desktop) is None
    assert "the frame that you drew on" in desktop["promptCorrect"].text()
    result.showFrame(2)
    np.testing.assert_allclose(
        FLIP * handles(desktop)[:9], pointsOf(result.movingPoints).positions, atol=1e-3
    )
    result.browser.SetPlaybackActive(True)
    assert handles(desktop) is None
    result.browser.SetPlaybackActive(False)
    assert handles(desktop) is not None
    showVolumes([proxyOf(addView(echo.views[0], "another patient"))])
    assert handles(desktop) is None


def cavity_in_slice(wall, z):
    return cavity_of(Mask(wall.voxels[z : z + 1], wall.grid.cropped(np.s_[z : z + 1, :, :])))[0]


@pytest.mark.parametrize("kind", ["result", "measured"])
def test_an_edit_in_one_slice_of_the_carried_wall_is_followed(desktop, slices, request, kind):
    result = request.getfixturevalue(kind)
    phantom = request.getfixturevalue("echo" if kind == "result" else "tagged")
    before, frame = result.summary, result.summary["end_systolic_frame"]
    desktop.click("editWall")
    (editor,) = nodesOf("vtkMRMLSegmentEditorNode")
    node = editor.GetSegmentationNode()
    assert (desktop.selected_module, result.frameOnScreen) == ("SegmentEditor", frame)
    wall, truth = maskOf(node), phantom.drawn_on(frame).mask
    assert truth.contains(wall.probes).mean() > 0.85
    desktop.click("useEdit")
    assert "as it was tracked" in desktop.errors.pop()

    z = round(np.nonzero(wall.voxels)[0].mean())
    cavity, voxels = cavity_in_slice(wall, z), wall.voxels.copy()
    smaller = ndimage.binary_erosion(cavity, iterations=2)  # about 3 mm, as the drags
    voxels[z] |= cavity & ~smaller
    paint(node, replace(wall, voxels=voxels))
    desktop.click("useEdit")
    assert not desktop["useEdit"].isVisible()
    assert result.summary["esv_ml"] < before["esv_ml"]
    ((_, drawing),) = result.motion.annotations.masks
    assert np.flatnonzero(drawing.voxels.any(axis=(1, 2))).tolist() == [z]

    desktop.click("editWall")
    followed = cavity_in_slice(maskOf(editor.GetSegmentationNode()), z).sum()
    assert abs(followed - smaller.sum()) < abs(followed - cavity.sum())
    desktop.click("discardEdit")
    desktop.click("undoCorrection")
    assert result.summary == before
