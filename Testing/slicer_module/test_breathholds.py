"""A result whose slices were moved back for breath-holds is shown, and corrected, on the slices so moved."""

from dataclasses import replace

import numpy as np
import pytest
from CardiacMotionSlicer.nodes.geometry import FLIP
from CardiacMotionSlicer.nodes.images import viewsOf
from CardiacMotionSlicer.nodes.masks import addMask
from CardiacMotionSlicer.nodes.points import pointsOf
from CardiacMotionSlicer.nodes.scene import nodesOf, removeNode
from CardiacMotionSlicer.nodes.sequences import proxyOf, sequenceOf
from CardiacMotionSlicer.viewing import backgroundOf
from slicer.util import arrayFromMarkupsControlPoints, arrayFromVolume

from CardiacMotionLib import Mask
from CardiacMotionLib.io.results import pack_result
from CardiacMotionLib.phantom import tagged_phantom
from Testing.harness.breathholds import PIXELS, held
from Testing.harness.scene import save_and_reload

SLICE, LAST = 5, 4


@pytest.fixture(scope="module")
def tagged():
    """With three planes across the stack, which tell a shift to a fraction of a pixel."""
    return tagged_phantom(frames=LAST + 1, beats=None)


@pytest.fixture
def result(logic, add, tagged, slices):
    views, mask, _, landmarks = add(held(tagged, SLICE))
    result = logic.registerViews(views, mask=mask)
    logic.measureStrain(result, landmarks=landmarks, endSystole=LAST)
    for node in (mask, landmarks):
        node.SetDisplayVisibility(False)
    logic.showResult(result)
    result.showFrame(LAST)
    return result


def shows_the_heart_in_place(volume, tagged):
    shown, true = arrayFromVolume(volume)[SLICE], tagged.views[0].voxels[LAST, SLICE]
    return np.corrcoef(shown[5:-5, 5:-5].ravel(), true[5:-5, 5:-5].ravel())[0, 1] > 0.9


def test_the_slice_is_shown_in_place_with_the_result_and_as_acquired_without(
    desktop, slices, logic, result, tagged
):
    red, acquired = slices[0].node, result.images[0]
    assert shows_the_heart_in_place(backgroundOf(red), tagged)
    np.testing.assert_array_equal(viewsOf(acquired)[0].load().voxels, held(tagged, SLICE).views[0].voxels)

    desktop.click("placePoints")
    desktop.settle()
    assert sequenceOf(backgroundOf(red)) is acquired
    assert not result.isVisible
    logic.showResult(result)
    result.showFrame(LAST)
    assert shows_the_heart_in_place(backgroundOf(red), tagged)
    logic.removeResult(result)
    assert sequenceOf(backgroundOf(red)) is acquired
    assert not [node for node in nodesOf("vtkMRMLNode") if "aligned" in (node.GetName() or "")]


def test_a_handle_goes_where_it_is_dropped_on_the_moved_slice(desktop, slices, result, tagged):
    red, grid = slices[0], tagged.views[0].grid
    red.node.JumpSliceByOffsetting(*FLIP * grid.index_to_lps((0, 0, SLICE)))
    desktop.click("correct")
    desktop.settle()
    places = arrayFromMarkupsControlPoints(desktop.widget.panel.correcting.handles.node)
    start = places[red.distance(places) < 0.01][0]
    end = start + 2 * FLIP * grid.direction[:, 0]
    red.drag(start, end)
    desktop.settle()
    assert np.linalg.norm(FLIP * pointsOf(result.movingPoints).positions[0] - end) < 0.5
    assert shows_the_heart_in_place(backgroundOf(red.node), tagged)


def test_an_outline_counts_as_drawn_on_the_views_shown_unless_told_otherwise(logic, result, tagged):
    grid, wall = tagged.views[0].planes()[SLICE].grid, tagged.drawn_on(LAST).mask
    true = Mask(wall.contains(grid.centres()), grid)
    acquired = Mask(wall.contains(grid.centres() - grid.index_to_lps_matrix @ PIXELS), grid)
    for drawing, options in ((true, {}), (acquired, {"aligned": False})):
        better = logic.correct(result, LAST, mask=addMask(drawing, "drawn"), **options)
        ((_, used),) = better.motion.annotations.masks
        assert np.linalg.norm(used.positions().mean(axis=0) - true.positions().mean(axis=0)) < 0.8


@pytest.mark.parametrize("saved", ["with the copy", "without the copy and the planes"])
def test_a_saved_scene_shows_it_in_place(desktop, slices, logic, result, tagged, tmp_path, saved):
    desktop.widget.exit()
    if saved != "with the copy":
        result.showAligned(False)
        for node in result.parts("motion.view."):
            removeNode(node)
        motion = result.motion
        old = replace(motion, findings={"slice_shifts": motion.findings["slice_shifts"]})
        result.store(old, pack_result(old, []))
        result.node.SetAttribute(result.FACTS, result.node.GetAttribute(result.FACTS).replace("aligned_", ""))
    for view in slices:
        view.close()
    save_and_reload(tmp_path / "scene.mrb")
    desktop.widget.enter()
    desktop.settle()
    (result,) = logic.results()
    result.showFrame(LAST)
    assert result.isAligned
    assert len(result.alignedViews) == 1
    assert shows_the_heart_in_place(proxyOf(result.views[0]), tagged)
    assert "view_planes" in result.motion.findings
