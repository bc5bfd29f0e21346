"""Annotations through the logic."""

import numpy as np
import pytest
import slicer
from CardiacMotionSlicer import unpacking
from CardiacMotionSlicer.nodes.masks import addMask, maskOf
from CardiacMotionSlicer.nodes.points import addPoints
from CardiacMotionSlicer.result import history

from CardiacMotionLib import InputError, Mask, Points
from Testing.harness.scene import save_and_reload


def test_a_dragged_point_and_an_edited_wall_give_new_results_that_are_saved(logic, add, echo, tmp_path):
    views, mask, points, landmarks = add(echo)
    result = logic.trackSpeckles(views[0], points=points, mask=mask)
    before = logic.measureStrain(result, landmarks=landmarks, endDiastole=0, endSystole=5).summary()
    places = result.motion.carry_to(echo.points.positions, 5)
    with pytest.raises(InputError, match="nothing to correct"):
        logic.correct(result, frame=5, points=addPoints(Points(echo.points.labels, places), "unmoved"))

    places[0] += (2, 0, 0)
    dragged = logic.correct(result, frame=5, points=addPoints(Points(echo.points.labels, places), "moved"))
    logic.correct(dragged, frame=3, mask=addMask(echo.drawn_on(3).mask, "edited"))
    save_and_reload(tmp_path / "scene.mrb")

    first, _, last = logic.results()
    assert first.summary == before
    assert last.summary["end_systolic_frame"] == 5
    assert last.summary["gcs_pct"] != before["gcs_pct"]
    assert last.motion.drawn_frames == (0, 3, 5)
    assert last.motion.annotations.points[0][1].labels == ("P1",)
    last.browser.SetSelectedItemNumber(5)
    shown = slicer.util.arrayFromMarkupsControlPoints(last.movingPoints)[0] * (-1, -1, 1)
    np.testing.assert_allclose(shown, places[0], atol=0.3)


def test_undo_goes_back_through_the_latest_corrections_and_then_to_none(logic, add, echo, monkeypatch):
    monkeypatch.setattr(history, "_MOST_KEPT", 3)
    views, mask, points, landmarks = add(echo)
    result = logic.trackSpeckles(views[0], points=points, mask=mask)
    summaries = [logic.measureStrain(result, landmarks=landmarks, endDiastole=0, endSystole=5).summary()]
    for number, label in enumerate(echo.points.labels[:4]):
        place = result.motion.carry_to(echo.points.positions[[number]], 5) + np.array([1.5, 0, 0])
        logic.correct(result, 5, points=addPoints(Points((label,), place), "moved"), inPlace=True)
        summaries.append(result.summary)
    assert len({summary["gcs_pct"] for summary in summaries}) == 5
    for earlier in (3, 2, 0):
        unpacking._kept.clear()  # as in a new session
        logic.undoCorrection(result)
        assert result.summary == summaries[earlier]
    with pytest.raises(InputError, match="no correction to undo"):
        logic.undoCorrection(result)


def test_masks_on_other_frames_come_as_an_option_or_as_a_sequence(logic, scene, add, echo):
    views, mask, _, _ = add(echo)
    later = addMask(echo.drawn_on(5).mask, "end-systole")
    by_option = logic.trackSpeckles(views[0], mask=mask, maskAt={5: later}).motion
    sequence, blank = scene.AddNewNodeByClass("vtkMRMLSequenceNode"), slicer.vtkMRMLSegmentationNode()
    for frame, node in enumerate([mask, blank, blank, blank, blank, later]):
        sequence.SetDataNodeAtValue(node, str(frame))
    by_sequence = logic.trackSpeckles(views[0], mask=sequence).motion
    assert by_option.drawn_frames == by_sequence.drawn_frames == (0, 5)
    np.testing.assert_allclose(
        by_sequence.carry(echo.points.positions), by_option.carry(echo.points.positions), atol=0.05
    )


def test_named_chambers_are_kept_beside_the_wall(echo):
    node = addMask(echo.mask, "heart")
    blood = Mask(echo.heart.regions(echo.mask_grid.centres())[1], echo.mask_grid)
    other = addMask(blood, "blood").GetSegmentation()
    other.GetNthSegment(0).SetName("LV cavity")
    node.GetSegmentation().CopySegmentFromSegmentation(other, other.GetNthSegmentID(0))
    mask = maskOf(node)
    assert (mask.voxels.sum(), mask.cavity.sum()) == (echo.mask.voxels.sum(), blood.voxels.sum())
