"""`MotionLogic` on a bare scene: nothing of desktop Slicer is stood in here."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
import slicer
from CardiacMotionSlicer.nodes.geometry import FLIP
from CardiacMotionSlicer.nodes.masks import addMask, maskOf
from CardiacMotionSlicer.nodes.points import addPoints, pointsOf
from CardiacMotionSlicer.nodes.scene import nodesOf
from CardiacMotionSlicer.nodes.sequences import addView, browserOf, itemsOf, proxyOf
from slicer.util import (
    arrayFromMarkupsControlPoints,
    arrayFromModelPoints,
    arrayFromTableColumn,
    arrayFromVolume,
)

from CardiacMotionLib import (
    Cancelled,
    InputError,
    MultiviewSettings,
    Points,
    read_mask,
    read_points,
    read_views,
    register_views,
    track_speckles,
)
from CardiacMotionLib.io.results import write_result
from CardiacMotionLib.report import measure_folder
from Testing.harness.nodes import add_loose_slices, add_multivolume, add_parent, moved
from Testing.harness.scene import save_and_reload


def under_transform(result, lps, item):
    """Where Slicer puts points that are under the result's transform."""
    node = addPoints(Points(("",) * len(lps), lps), "carried")
    node.SetAndObserveTransformNodeID(result.transform.GetID())
    result.browser.SetSelectedItemNumber(item)
    return FLIP * arrayFromMarkupsControlPoints(node, world=True)


def data_nodes():
    return {node for node in nodesOf("vtkMRMLNode") if not node.GetSingletonTag()} - set(
        nodesOf("vtkMRMLSubjectHierarchyNode")
    )


def test_a_point_moves_the_same_in_the_table_in_itk_and_in_a_reloaded_scene(logic, add, echo, tmp_path):
    (view,), mask, points, _ = add(echo)
    logic.exportResult(logic.trackSpeckles(view, points=points, mask=mask), tmp_path / "result")
    for name in ("first.mrb", "second.mrb"):
        save_and_reload(tmp_path / name)
    (result,), start = logic.results(), echo.points.positions
    with (tmp_path / "result" / "trajectories.csv").open() as file:
        rows = list(csv.DictReader(file))
    table = np.array([[row[f"{axis}_lps_mm"] for axis in "xyz"] for row in rows], float).reshape(9, 6, 3)
    assert np.linalg.norm(table[:, -1] - start, axis=1).mean() > 4
    for frame in range(6):
        itk = sitk.ReadTransform(tmp_path / "result" / "transforms" / f"frame_{frame:03d}.h5")
        np.testing.assert_allclose([itk.TransformPoint(point) for point in start], table[:, frame], atol=1e-3)
        np.testing.assert_allclose(under_transform(result, start, frame), table[:, frame], atol=0.02)
        np.testing.assert_allclose(pointsOf(result.movingPoints).positions, table[:, frame], atol=1e-3)
    np.testing.assert_allclose([pointsOf(curve).positions for curve in result.curves], table, atol=1e-3)


def test_export_writes_the_command_lines_folder_and_that_loads(logic, add, echo, tmp_path):
    (view,), mask, points, landmarks = add(echo)
    result = logic.trackSpeckles(proxyOf(view), points=points, mask=mask)
    logic.measureStrain(result, landmarks=landmarks, layer="endo", endDiastole=0, endSystole=5)
    ours, theirs = tmp_path / "slicer", tmp_path / "library"
    logic.exportResult(result, ours)
    write_result(theirs, track_speckles(echo.views[0], points=echo.points, mask=echo.mask), echo.views)
    summary = measure_folder(theirs, landmarks=echo.landmarks, layer="endo", end_diastole=0, end_systole=5)
    assert {path.relative_to(ours) for path in ours.rglob("*")} == {
        path.relative_to(theirs) for path in theirs.rglob("*")
    }
    exported = json.loads((ours / "summary.json").read_text())
    for name in ("gls_pct", "gcs_pct", "twist_deg", "ef_pct"):
        assert exported[name] is not None
        assert exported[name] == pytest.approx(summary[name], abs=0.02)
    with pytest.raises(InputError, match="already holds a result"):
        logic.exportResult(result, ours)

    for images, views in ((None, 3), ([view], 1)):
        loaded = logic.loadResult(theirs, images)
        assert loaded.summary["gls_pct"] == pytest.approx(summary["gls_pct"], abs=1e-3)
        assert len(loaded.views) == views
        assert (loaded.browser is browserOf(view)) == bool(images)
        expected = result.motion.carry_to(echo.points.positions, 5)
        np.testing.assert_allclose(under_transform(loaded, echo.points.positions, 5), expected, atol=0.03)


def test_a_reloaded_result_plays_and_is_measured_again_in_place(logic, add, tagged, tmp_path):
    views, mask, _, landmarks = add(tagged)
    tracked = logic.registerViews(views, mask=mask)
    first = logic.measureStrain(tracked, landmarks=landmarks, endSystole=4).summary()
    save_and_reload(tmp_path / "scene.mrb")
    (result,) = logic.results()
    assert result.summary == first
    nodes = data_nodes()
    measured = logic.measureStrain(result, component="circumferential", endSystole=3, rejected=[2])
    assert [node.GetName() for node in data_nodes() ^ nodes] == ["17 apex"]  # a curve less
    assert result.summary["end_systolic_frame"] == 3
    assert first["gcs_pct"] < result.summary["gcs_pct"] < -10

    result.browser.SetSelectedItemNumber(3)
    np.testing.assert_allclose(
        FLIP * arrayFromModelPoints(result.wall), measured.mesh.positions[3], atol=1e-4
    )
    segments = result.tables["segments"].GetTable().GetColumnByName("circumferential_pct")
    assert segments.GetValue(1) == ""
    assert float(segments.GetValue(0)) == pytest.approx(measured.strain("circumferential", 1)[3], abs=1e-3)
    series = result.charts["global strain"].GetNthPlotSeriesNode(1)
    plotted = arrayFromTableColumn(series.GetTableNode(), series.GetYColumnName())
    np.testing.assert_allclose(plotted, measured.strain("circumferential"), atol=1e-3)
    assert logic.measureStrain(result, landmarks=None, rejected=()).segments == ()
    assert "segments" not in result.tables


def test_what_was_not_measured_stays_unknown_in_a_saved_plot(logic, add, echo, tmp_path):
    voxels = echo.views[0].voxels.copy()
    voxels[2] = 0
    _, _, points, _ = add(echo)
    result = logic.trackSpeckles(addView(replace(echo.views[0], voxels=voxels), "gap"), points=points)
    known = logic.measureStrain(result).pairs().reliable[:, 0]
    assert known[:3].tolist() == [True, True, False]
    save_and_reload(tmp_path / "scene.mrb")
    strain = arrayFromTableColumn(logic.results()[0].tables["curves"], "Pair P1 to P2")
    np.testing.assert_array_equal(np.isfinite(strain), known)


def test_each_run_has_its_own_folder_and_removing_it_leaves_the_scene_as_it_was(logic, scene, add, echo):
    (view,), mask, points, landmarks = add(echo)
    before, hierarchy = data_nodes(), scene.GetSubjectHierarchyNode()
    first, second = logic.trackSpeckles(view, points=points), logic.trackSpeckles(view, mask=mask)
    logic.measureStrain(first)
    logic.measureStrain(second, landmarks=landmarks)
    assert [result.name for result in logic.results()] == ["Speckle tracking 1", "Speckle tracking 2"]
    assert first.wall is None
    assert list(first.charts) == ["pair strain"]
    for node in data_nodes() - before:
        if not node.IsA("vtkMRMLDisplayNode") and not node.IsA("vtkMRMLStorageNode"):
            assert hierarchy.GetItemParent(hierarchy.GetItemByDataNode(node)) in (first.folder, second.folder)
    logic.removeResult(first)
    logic.removeResult(second)
    assert data_nodes() == before
    assert browserOf(view).GetNumberOfSynchronizedSequenceNodes(True) == 1


def test_deleting_the_folder_deletes_the_result(logic, scene, add, echo):
    _, mask, points, _ = add(echo)
    multivolume, before = add_multivolume(echo.views[0]), set(nodesOf("vtkMRMLStorableNode"))
    result = logic.trackSpeckles(multivolume, points=points, mask=mask, frames=range(3))
    logic.measureStrain(result)
    scene.GetSubjectHierarchyNode().RemoveItem(result.folder)
    assert set(nodesOf("vtkMRMLStorableNode")) == before
    assert len(nodesOf("vtkMRMLSequenceBrowserNode")) == 1


def test_a_mask_that_is_no_ventricle_moves_under_the_transform(logic, add, echo):
    (view,), *_ = add(echo)
    lump = np.linalg.norm(echo.mask.grid.centres() - echo.points.positions[0], axis=-1) < 6
    mask = replace(echo.mask, voxels=lump)
    result = logic.trackSpeckles(view, mask=addMask(mask, "lump"))
    assert logic.measureStrain(result).shape is None
    model = result.part("strain.mask")
    assert model.GetParentTransformNode() is result.transform
    assert FLIP * arrayFromModelPoints(model).mean(axis=0) == pytest.approx(
        mask.positions().mean(axis=0), abs=0.3
    )


def test_the_frame_on_screen_is_the_reference_and_untracked_frames_show_nothing(logic, add, echo):
    phantom = echo.drawn_on(3)
    (view,), _, points, _ = add(phantom)
    browserOf(view).SetSelectedItemNumber(3)
    result = logic.trackSpeckles(view, points=points, frames=range(1, 5))
    assert (result.motion.reference_frame, browserOf(view).GetSelectedItemNumber()) == (3, 3)
    start = phantom.points.positions
    assert np.linalg.norm(under_transform(result, start, 1) - phantom.truth(start)[1], axis=1).mean() < 1
    np.testing.assert_allclose(under_transform(result, start, 5), start)
    assert result.movingPoints.GetNumberOfControlPoints() == 0
    assert logic.trackSpeckles(view, points=points, referenceFrame=2).motion.reference_frame == 2


def test_a_sequence_with_no_browser_gets_one(logic, scene, add, echo):
    (view,), _, points, _ = add(echo)
    scene.RemoveNode(browserOf(view))
    result = logic.trackSpeckles(view, points=points, referenceFrame=1, frames=range(3))
    assert result.browser.GetMasterSequenceNode() is view
    assert result.browser.GetSelectedItemNumber() == 1


def test_a_multivolume_under_a_transform_is_tracked_in_world_space(logic, echo):
    cine, start = echo.views[0], moved(echo.points.positions)
    expected = moved(track_speckles(cine, points=echo.points).carry_to(echo.points.positions, 5))
    multivolume, points = add_multivolume(cine), addPoints(echo.points, "points")
    add_parent(multivolume, points)
    result = logic.trackSpeckles(multivolume, points=points)
    np.testing.assert_allclose(under_transform(result, start, 5), expected, atol=0.05)
    np.testing.assert_array_equal(arrayFromVolume(proxyOf(result.views[0])), echo.views[0].voxels[5])


def test_cine_mri_as_slicer_loads_it_gives_the_same_motion_and_plays_in_3d(logic, tagged):
    phantom = tagged.drawn_on(2)
    stack, order = add_loose_slices(phantom.views[:1], seed=0)
    browserOf(stack).SetSelectedItemNumber(order.index([0, 1, 2]))
    planes = [addView(view, "long axis") for view in phantom.views[1:]]
    result = logic.registerViews([stack, *planes], mask=addMask(phantom.mask, "wall"))
    assert result.browser.GetSelectedItemNumber() == 2
    assert {browserOf(view) for view in result.views} == {result.browser}
    assert len(itemsOf(result.transformSequence)) == 5
    start = phantom.points.positions
    expected = register_views(phantom.views, phantom.mask, reference_frame=2).carry_to(start, 4)
    np.testing.assert_allclose(under_transform(result, start, 4), expected, atol=0.05)


def test_a_real_study_moves_as_on_the_command_line(logic, data):
    folder = data / "cine-multiview"
    wall, views = read_mask(folder / "wall.nrrd"), logic.loadImages(folder / "dicom")
    result = logic.registerViews(views, mask=addMask(wall, "wall"), frames=range(10))
    expected = register_views(read_views(folder / "dicom", mask=wall), wall, frames=range(10))
    start = wall.probes[::200]
    np.testing.assert_allclose(under_transform(result, start, 9), expected.carry_to(start, 9), atol=0.05)


def test_a_real_2d_loop_moves_as_on_the_command_line(logic, data):
    path, points = data / "echo-2d" / "apical.dcm", read_points(data / "echo-2d" / "apical-points.csv")
    result = logic.trackSpeckles(
        *logic.loadImages(path), points=addPoints(points, "points"), frames=range(12)
    )
    expected = track_speckles(*read_views(path), points=points, frames=range(12)).carry_to(
        points.positions, 11
    )
    np.testing.assert_allclose(under_transform(result, points.positions, 11), expected, atol=0.02)


def test_points_that_change_with_the_frame_are_taken_only_from_the_reference_frame(logic, add, echo):
    (view,), _, points, _ = add(echo)
    result = logic.trackSpeckles(view, points=points)
    result.browser.SetSelectedItemNumber(4)
    with pytest.raises(InputError, match="changes with the frame"):
        logic.trackSpeckles(view, points=result.movingPoints, referenceFrame=0)
    points.SetAndObserveTransformNodeID(result.transform.GetID())
    with pytest.raises(InputError, match="warping transform"):
        logic.trackSpeckles(view, points=points)


def test_a_wall_is_built_from_clicks(logic, add, echo):
    (view,), *_ = add(echo)
    inner = echo.heart.surface(0.0, np.repeat([0.1, 0.45, 0.8], 4), np.arange(12) * 100.0)
    clicks = Points(("apex", "base", *"abcdefghijkl"), [*echo.landmarks.positions[:2], *inner])
    wall, truth = maskOf(logic.buildWall(view, points=addPoints(clicks, "clicks"))).voxels, echo.mask.voxels
    assert 2 * (wall & truth).sum() / (wall.sum() + truth.sum()) > 0.85


def test_a_wall_built_on_thick_slices_has_no_steps(logic, add, tagged):
    (stack, *_), *_ = add(tagged)
    inner = tagged.heart.surface(0.0, np.repeat([0.1, 0.45, 0.8], 4), np.arange(12) * 100.0)
    clicks = Points(("apex", "base", *"abcdefghijkl"), [*tagged.landmarks.positions[:2], *inner])
    wall = maskOf(logic.buildWall(stack, points=addPoints(clicks, "clicks")))
    assert wall.grid.spacing == pytest.approx([1, 1, 1])
    assert tagged.mask.contains(wall.probes).mean() > 0.85
    assert wall.contains(tagged.mask.probes).mean() > 0.8


def test_bad_input_and_a_cancel_leave_the_scene_untouched(logic, add, echo):
    def cancel(share, step):
        raise Cancelled

    (view,), mask, points, _ = add(echo)
    far = addPoints(Points(("far",), [[900, 0, 0]]), "far")
    before = data_nodes()
    for message, call in {
        "nothing to track": lambda: logic.trackSpeckles(view),
        "a mask of the wall": lambda: logic.registerViews([view], None, points),
        "No images": lambda: logic.registerViews([], mask),
        "far lies outside": lambda: logic.trackSpeckles(view, points=far),
        "neither a segmentation": lambda: logic.trackSpeckles(view, mask=points),
        "not a point list": lambda: logic.trackSpeckles(view, points=mask),
        "takes SpeckleSettings": lambda: logic.trackSpeckles(view, points, settings=MultiviewSettings()),
        "missing": lambda: logic.loadResult("missing"),
    }.items():
        with pytest.raises(InputError, match=message):
            call()
    with pytest.raises(Cancelled):
        logic.trackSpeckles(view, points=points, progress=cancel)
    assert data_nodes() == before
    assert not hasattr(slicer, "app")
