"""The panel's second step: painting and clicking the wall."""

import csv

import numpy as np
import pytest
from CardiacMotionSlicer import viewing
from CardiacMotionSlicer.choices import LANDMARKS, MASK, WALL_POINTS, Choices
from CardiacMotionSlicer.nodes.geometry import FLIP
from CardiacMotionSlicer.nodes.masks import maskOf
from CardiacMotionSlicer.nodes.placing import interactionNode, startPlacing, stopPlacing
from CardiacMotionSlicer.nodes.points import addPoints, addTemplate, pointsOf
from CardiacMotionSlicer.nodes.scene import nodesOf
from CardiacMotionSlicer.nodes.sequences import browserOf, proxyOf
from CardiacMotionSlicer.result.segment import locateSegment
from CardiacMotionSlicer.studies import addStudy
from scipy.spatial import ConvexHull, KDTree
from slicer.util import arrayFromModelPoints

from CardiacMotionLib import read_points
from CardiacMotionLib.phantom import Heart, echo_phantom
from Testing.harness.nodes import add_loose_slices, paint

MOST_PANEL_CLICKS = 5


@pytest.fixture
def views(desktop, slices, logic, tagged):
    logic.useImages(views := addStudy(tagged.views, "study"))
    return views


def endocardium(phantom):
    return FLIP * phantom.heart.surface(0.0, np.repeat([0.1, 0.45, 0.8], 4), np.arange(12) * 100.0)


def preview(desktop):
    """Its vertices in RAS, once it has caught up with the clicks."""
    desktop.settle()
    desktop.wait_until(lambda: not desktop.widget.panel._clicks._timer.native.isActive())
    models = [node for node in nodesOf("vtkMRMLModelNode") if node.GetName().startswith("Wall preview")]
    assert len(models) <= 1
    return arrayFromModelPoints(models[0]).copy() if models else None


def test_paint_opens_the_segment_editor_on_a_new_wall_and_returns_to_its_frame(desktop, views, tagged):
    browserOf(views[0]).SetSelectedItemNumber(2)
    desktop.click("paintWall")
    (editor,), wall = nodesOf("vtkMRMLSegmentEditorNode"), Choices().chosen(MASK)
    assert desktop.selected_module == "SegmentEditor"
    assert (editor.GetSegmentationNode(), editor.GetSourceVolumeNode()) == (wall, proxyOf(views[0]))
    assert wall.GetSegmentation().GetSegment(editor.GetSelectedSegmentID()).GetName() == "Myocardium"
    assert desktop["referenceFrame"].text() == "As drawn (2)"
    assert not desktop["apply"].isEnabled()

    browserOf(views[0]).SetSelectedItemNumber(1)
    paint(wall, tagged.drawn_on(1).mask)
    assert desktop["referenceFrame"].text() == "As drawn (1)"
    assert desktop["apply"].isEnabled()
    browserOf(views[0]).SetSelectedItemNumber(4)
    desktop.click("paintWall")
    assert (Choices().chosen(MASK), browserOf(views[0]).GetSelectedItemNumber()) == (wall, 1)


def test_loose_slices_are_not_offered_for_painting(desktop, logic, tagged):
    logic.useImages([add_loose_slices(tagged.views[:1])[0]])
    desktop.click("paintWall")
    assert "loose slices" in desktop.errors.pop()


def test_the_wall_is_previewed_as_clicks_are_placed_dragged_and_undone(desktop, slices, views, tagged):
    red, inner = slices[0], endocardium(tagged)
    desktop.click("clickWall")
    red.click(inner[0])
    desktop.click("undoClick")
    assert "apex" in desktop["promptWall"].text()
    apex, base, insertion = FLIP * tagged.landmarks.positions
    red.click(apex)
    assert preview(desktop) is None
    assert "labelled apex" in desktop["obstacle"].text()
    red.click(base)
    assert preview(desktop) is not None
    red.click(insertion)
    for position in inner:
        red.click(position)
    wall = preview(desktop)
    assert KDTree(wall).query(inner)[0].max() < 2
    assert desktop["apply"].isEnabled()

    red.click(inner[5] + (inner[5] - inner.mean(axis=0)) * 0.2)
    assert not np.array_equal(preview(desktop), wall)
    desktop.click("undoClick")
    np.testing.assert_array_equal(preview(desktop), wall)

    desktop.click("clickWall")
    longer = apex + 8 * (apex - base) / np.linalg.norm(apex - base)
    slices[1].node.JumpSliceByOffsetting(*apex)
    slices[1].drag(apex, longer)
    assert KDTree(preview(desktop)).query(longer)[0] < 2 < KDTree(wall).query(longer)[0]

    desktop.click("paintWall")
    assert preview(desktop) is None
    assert maskOf(Choices().chosen(MASK)).contains(tagged.mask.probes).mean() > 0.7


def test_three_clicks_on_a_long_axis_plane_give_the_wall_of_the_frame_on_screen(desktop, slices, logic):
    heart = Heart(thickness_mm=13, apex_thickness_mm=9)
    loop = echo_phantom(heart, size=(130, 160, 1), spacing_mm=0.7, frames=8).drawn_on(1)
    logic.useImages(views := addStudy(loop.views, "loop"))
    browserOf(views[0]).SetSelectedItemNumber(1)
    apex, *hinges = FLIP * heart.carry(heart.surface([1, 0, 0], [1, 0, 0], [0, 0, 180]), loop.phases[1])
    desktop.click("clickWall")
    for word, position in zip(("apex", "one hinge", "other hinge"), (apex, *hinges), strict=True):
        assert word in desktop["promptWall"].text()
        slices[0].click_in_plane(position)
    desktop.click("undoClick")
    assert "other hinge" in desktop["promptWall"].text()
    slices[0].click_in_plane(hinges[1])
    assert preview(desktop) is not None
    assert "Cavity" in desktop["wallFindings"].text()
    assert Choices().landmarks.labels == ("base", "apex")
    desktop.apply()

    wall, truth = maskOf(Choices().chosen(MASK)).contains(loop.mask_grid.centres()), loop.mask.voxels
    assert 2 * (wall & truth).sum() / (wall.sum() + truth.sum()) > 0.9
    (result,) = logic.results()
    assert result.facts["reference_frame"] == 1
    assert result.summary["gls_pct"] < -10


def test_a_base_clicked_on_the_apex_gets_a_message(desktop, slices, views, tagged):
    desktop.click("clickWall")
    apex, _, insertion = FLIP * tagged.landmarks.positions
    for position in (apex, apex, insertion, *endocardium(tagged)):
        slices[0].click(position)
    assert preview(desktop) is None
    assert "apex and base" in desktop["obstacle"].text()


def test_landmarks_that_are_placed_already_are_not_clicked_again(desktop, slices, views, tagged):
    Choices().choose(LANDMARKS, addPoints(tagged.landmarks, "landmarks"))
    desktop.click("clickWall")
    for position in endocardium(tagged):
        assert "endocardium" in desktop["promptWall"].text()
        slices[0].click(position)
    assert len(pointsOf(Choices().chosen(WALL_POINTS))) == 12
    assert preview(desktop) is not None


@pytest.mark.parametrize("persistence", [0, 1])
def test_place_mode_persistence_is_left_as_it_was(slices, persistence):
    interactionNode().SetPlaceModePersistence(persistence)
    startPlacing(addTemplate("points"))
    stopPlacing()
    assert interactionNode().GetPlaceModePersistence() == persistence
    startPlacing(addTemplate("landmarks", ["apex"], fixed=True))
    slices[0].click((0, 0, 0))  # ends by itself
    assert interactionNode().GetCurrentInteractionMode() == interactionNode().ViewTransform
    assert interactionNode().GetPlaceModePersistence() == persistence


def test_from_a_real_dicom_folder_to_a_bullseye_in_five_clicks(desktop, slices, logic, data):
    folder = data / "cine-multiview"
    with (folder / "contours.csv").open() as file:
        rows = [row[2:] for row in csv.reader(file) if row[:2] == ["0", "endocardium"]]
    contour = FLIP * np.array(rows, float)
    marks = read_points(folder / "landmarks.mrk.json")
    apex, base, insertion = (
        FLIP * marks.positions[marks.labels.index(name)] for name in ("apex", "base", "rv_anterior")
    )
    red, green, _ = slices

    desktop.path = folder / "dicom"
    desktop.click("loadFolder")
    assert [node.GetName() for node in viewing.shownImages()] == [
        "Short axis, 6 slices",
        "Long axis 1",
        "Long axis 2",
    ]
    desktop.click("clickWall")
    green.click_in_plane(apex)
    green.click_in_plane(base)
    red.click(insertion)
    for view in slices:
        outline = contour[view.distance(contour) < 3]
        for position in spread(outline, 6):
            view.click_in_plane(position)
    assert preview(desktop) is not None
    desktop.apply()

    assert desktop.clicks <= MOST_PANEL_CLICKS
    assert not desktop.questions
    assert desktop["bullseye"].isVisible()
    assert desktop["rejected"].isVisible()
    (result,) = logic.results()
    assert len(result.images) > 3
    # The wall from clicks holds the cavity that the study's own contours outline.
    assert result.summary["edv_ml"] == pytest.approx(ConvexHull(contour).volume / 1000, rel=0.15)


def test_from_a_real_apical_loop_and_three_clicks_to_a_bullseye_in_five_clicks(desktop, slices, logic, data):
    desktop.path = data / "echo-2d" / "apical.dcm"
    desktop.click("loadFile")
    desktop.choose("view", "Four-chamber")
    desktop.click("clickWall")
    for position in ((174, 52, 0), (160, 135, 0), (202, 133, 0)):  # model-labelled: the apex and the hinges
        slices[0].click_in_plane(FLIP * position)
    desktop.apply()

    assert desktop.clicks <= MOST_PANEL_CLICKS
    assert not desktop.questions
    assert desktop["bullseye"].isVisible()
    (result,) = logic.results()
    assert (result.summary["segment_model"], desktop["rejected"].count()) == (18, 6)
    # The septum is on the left of these images.
    septal, lateral = (locateSegment(result, number, 0)[0][0] for number in (9, 12))
    assert septal < 174 < lateral


def spread(points, count):
    """Each as far as can be from those before it."""
    chosen = [points[0]]
    while len(chosen) < count:
        chosen.append(points[KDTree(chosen).query(points)[0].argmax()])
    return chosen
