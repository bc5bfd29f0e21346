"""The right ventricle and the left atrium through the logic."""

import numpy as np
import pytest
import slicer
from CardiacMotionSlicer.nodes.masks import addMask
from CardiacMotionSlicer.nodes.points import fill
from CardiacMotionSlicer.nodes.sequences import addViews
from scipy.spatial import KDTree

from CardiacMotionLib import InputError, Mask
from CardiacMotionLib.phantom import four_chamber_phantom
from Testing.harness.scene import save_and_reload


def test_a_named_segment_and_a_curve_are_followed_and_saved(logic, scene, tmp_path):
    phantom = four_chamber_phantom("cine", frames=15)
    labels, views = phantom.mask(), addViews([phantom.view], ["four chambers"])
    mask = addMask(labels, "heart")
    mask.GetSegmentation().GetNthSegment(0).SetName("Myocardium")
    other = addMask(Mask(labels.right_ventricle, labels.grid), "blood").GetSegmentation()
    other.GetNthSegment(0).SetName("Right ventricle")
    mask.GetSegmentation().CopySegmentFromSegmentation(other, other.GetNthSegmentID(0))
    curve, closed = (
        fill(scene.AddNewNodeByClass(f"vtkMRMLMarkups{kind}Node"), phantom.curve("left_atrium"))
        for kind in ("Curve", "ClosedCurve")
    )
    with pytest.raises(InputError, match="closed curve"):
        logic.registerViews(views, mask=mask, laCurve=closed)
    logic.measureStrain(logic.registerViews(views, mask=mask, laCurve=curve))
    save_and_reload(tmp_path / "scene.mrb")

    (result,) = logic.results()
    true = {chamber: phantom.strain_pct(chamber) for chamber in ("right_ventricle", "left_atrium")}
    assert result.summary["la_reservoir_strain_pct"] == pytest.approx(true["left_atrium"].max(), abs=4)
    assert {"Left atrial strain", "RV free-wall strain"} <= result.charts.keys()
    logic.measureStrain(result, endSystole=4)
    assert result.summary["rv_free_wall_strain_pct"] == pytest.approx(true["right_ventricle"][4], abs=2)
    result.showFrame(6)
    for model, chamber in zip(result.chambers, true, strict=True):
        shown = slicer.util.arrayFromModelPoints(model) * (-1, -1, 1)
        assert np.mean(KDTree(phantom.line(chamber, 6)).query(shown)[0]) < 2


def test_the_panel_takes_a_segment_and_a_clicked_curve_and_keeps_them_through_a_correction(
    desktop, slices, logic
):
    phantom = four_chamber_phantom("cine", frames=15)
    labels = phantom.mask()
    logic.useImages(addViews([phantom.view], ["four chambers"]))
    mask = addMask(labels, "heart")
    other = addMask(Mask(labels.right_ventricle, labels.grid), "blood").GetSegmentation()
    other.GetNthSegment(0).SetName("Segment_2")
    mask.GetSegmentation().CopySegmentFromSegmentation(other, other.GetNthSegmentID(0))
    desktop.choose("mask", "heart")
    desktop.choose("rv", "Segment_2")
    desktop.click("la.draw")
    assert "hinge" in desktop["la.prompt"].text()
    for position in phantom.curve("left_atrium").positions:
        slices[0].click_in_plane(position * (-1, -1, 1))
    assert desktop["referenceFrame"].text() == "As drawn (0)"
    desktop.apply()

    (result,) = logic.results()
    reservoir = result.summary["la_reservoir_strain_pct"]
    assert reservoir == pytest.approx(phantom.strain_pct("left_atrium").max(), abs=4)
    assert {"RV wall", "TAPSE", "LA res."} <= set(desktop["names"].text().splitlines())
    desktop.click("correct")
    start = slicer.util.arrayFromMarkupsControlPoints(desktop.widget.panel.correcting.handles.node)[0]
    slices[0].drag(start, start + (-2, -2, 2) * phantom.view.grid.direction[:, 0])
    assert desktop["undoCorrection"].isEnabled()
    assert len(result.chambers) == 2
