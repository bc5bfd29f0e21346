"""A drawing is tracked from the frame that it was made on, and that frame is never guessed in silence."""

import numpy as np
import pytest
from CardiacMotionSlicer.choices import MASK, POINTS, Choices
from CardiacMotionSlicer.nodes.geometry import FLIP
from CardiacMotionSlicer.nodes.masks import addMask
from CardiacMotionSlicer.nodes.sequences import addView, browserOf, proxyOf

from CardiacMotionLib import InputError
from Testing.harness.nodes import open_segment_editor, paint
from Testing.harness.scene import save_and_reload
from Testing.harness.views import SliceView


@pytest.fixture
def loop(desktop, echo):
    sequence = addView(echo.views[0], "loop")
    desktop.widget.logic.useImages([sequence])
    return sequence


@pytest.fixture
def painted(scene, loop, echo):
    """A wall painted in the Segment Editor on frame 1."""
    wall = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "painted")
    wall.CreateDefaultDisplayNodes()
    wall.GetSegmentation().AddEmptySegment()
    open_segment_editor(wall, proxyOf(loop))
    browserOf(loop).SetSelectedItemNumber(1)
    paint(wall, echo.drawn_on(1).mask)
    Choices().choose(MASK, wall)
    return wall


def frame_used(desktop):
    """The reference frame of the run that Apply starts; None if it starts none."""
    desktop.click("apply")
    run = desktop.widget.panel.running._run
    desktop.widget.panel.running.stop()
    return run and run.referenceFrame


def test_a_painted_wall_is_tracked_from_its_frame_whichever_is_on_screen(
    desktop, logic, loop, painted, tmp_path
):
    browserOf(loop).SetSelectedItemNumber(5)
    assert frame_used(desktop) == 1
    assert logic.prepare("speckle", [loop], mask=painted).referenceFrame == 1
    save_and_reload(tmp_path / "scene.mrb")
    assert frame_used(desktop) == 1
    assert not desktop.questions


def test_a_wall_painted_on_two_frames_is_asked_about(desktop, logic, loop, painted, echo):
    browserOf(loop).SetSelectedItemNumber(4)
    paint(painted, echo.drawn_on(4).mask)
    desktop.answer = False
    assert frame_used(desktop) is None
    assert '"painted" was drawn on frames 1, 4' in desktop.questions.pop()
    with pytest.raises(InputError, match="drawn on frames 1, 4"):
        logic.trackSpeckles(loop, mask=painted)


def test_another_reference_frame_than_the_one_drawn_on_is_asked_about(desktop, painted):
    desktop.enter("referenceFrame", 3)
    assert frame_used(desktop) == 3
    assert '"painted" was drawn on frame 1' in desktop.questions.pop()


def test_a_mask_of_unknown_frame_is_asked_about_and_a_run_does_not_settle_it(desktop, logic, loop, echo):
    mask = addMask(echo.mask, "from a file")
    Choices().choose(MASK, mask)
    browserOf(loop).SetSelectedItemNumber(2)
    open_segment_editor(mask, proxyOf(loop))
    paint(mask, echo.mask)  # as smoothing does, on whichever frame
    logic.trackSpeckles(loop, mask=mask, frames=range(1, 3))
    desktop.enter("referenceFrame", 0)
    assert frame_used(desktop) == 0
    assert not desktop.questions

    Choices()["referenceFrame"] = None
    assert frame_used(desktop) == 2
    assert 'not known on which frame "from a file" was drawn' in desktop.questions.pop()


def test_each_point_keeps_the_frame_on_which_it_was_placed_or_dragged(desktop, loop, echo):
    view, position = SliceView("Red", "Axial"), FLIP * echo.points.positions[0]
    browserOf(loop).SetSelectedItemNumber(2)
    desktop.click("placePoints")
    view.click(position)
    desktop.click("placePoints")
    browserOf(loop).SetSelectedItemNumber(4)
    view.click(position)
    assert frame_used(desktop) == 2
    view.drag(position, np.add(position, (3, 0, 0)))
    assert Choices().chosen(POINTS).GetNthControlPointPosition(0)[0] == pytest.approx(position[0] + 3, abs=1)
    assert frame_used(desktop) == 4
    assert not desktop.questions
    view.close()
