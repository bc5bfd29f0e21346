import numpy as np
import pytest
import slicer
from CardiacMotionSlicer.nodes.geometry import ijkToRas, imageOf
from CardiacMotionSlicer.nodes.masks import addMask, maskOf, segmentsOf
from CardiacMotionSlicer.nodes.points import addPoints, addTemplate, pointsOf
from scipy.spatial.transform import Rotation
from vtkmodules.vtkFiltersSources import vtkSphereSource

from CardiacMotionLib import Grid, InputError, Mask, Points, read_mask, read_points
from Testing.harness.nodes import add_parent, moved
from Testing.harness.scene import save_and_reload

GRID = Grid((9, 8, 6), (0.7, 1.1, 3.0), (31, -12, 55), Rotation.from_rotvec([0.3, -0.5, 0.8]).as_matrix())
LABELS = np.zeros(GRID.shape, np.uint8)
LABELS[2:4, 1:3, 3:8], LABELS[1:3, 5:7, 2:4] = 1, 2
WALL = Mask(LABELS == 2, GRID)


def assert_same(mask, positions):
    np.testing.assert_allclose(np.sort(mask.positions(), axis=0), np.sort(positions, axis=0), atol=1e-4)


def add_label_map(scene, voxels=LABELS):
    node = scene.AddNewNodeByClass("vtkMRMLLabelMapVolumeNode", "labels")
    node.SetIJKToRASMatrix(ijkToRas(GRID))
    node.SetAndObserveImageData(imageOf(voxels))
    node.CreateDefaultDisplayNodes()
    return node


def add_segmentation(scene, *names):
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "heart")
    slicer.vtkSlicerSegmentationsModuleLogic.ImportLabelmapToSegmentationNode(add_label_map(scene), node)
    for number, name in enumerate(names):
        node.GetSegmentation().GetNthSegment(number).SetName(name)
    return node


def test_a_mask_keeps_its_voxels_and_its_whole_grid_through_a_saved_scene(scene, tmp_path):
    addMask(WALL, "wall")
    save_and_reload(tmp_path / "scene.mrb")
    mask = maskOf(scene.GetFirstNodeByClass("vtkMRMLSegmentationNode"))
    np.testing.assert_array_equal(mask.voxels, WALL.voxels)
    np.testing.assert_allclose(mask.grid.corners(), GRID.corners(), atol=1e-4)


def test_the_myocardium_is_chosen_by_default_and_any_segment_by_name_or_id(scene):
    node = add_segmentation(scene, "cavity", "LV myocardium")
    assert_same(maskOf(node), WALL.positions())
    for cavity in ("Cavity", next(iter(segmentsOf(node))), 1):
        assert_same(maskOf(node, cavity), Mask(LABELS == 1, GRID).positions())
    assert maskOf(node, "all").voxels.sum() == (LABELS > 0).sum()


def test_several_unnamed_labels_need_a_choice(scene):
    with pytest.raises(InputError, match=r"1 \(a\), 2 \(b\).*`label`"):
        maskOf(add_segmentation(scene, "a", "b"))
    labels = add_label_map(scene)
    with pytest.raises(InputError, match="several labels: 1, 2"):
        maskOf(labels)
    assert_same(maskOf(labels, 2), WALL.positions())


def test_an_empty_segment_is_passed_over_unless_it_is_all_there_is(scene):
    node = addMask(WALL, "wall")
    node.GetSegmentation().GetNthSegment(0).SetName("painted")
    empty = node.GetSegmentation().AddEmptySegment()
    assert_same(maskOf(node), WALL.positions())
    with pytest.raises(InputError, match='"wall" is empty'):
        maskOf(node, empty)
    with pytest.raises(InputError, match='"labels" is empty'):
        maskOf(add_label_map(scene, 0 * LABELS))


def test_a_segmentation_of_surfaces_is_converted_and_left_as_it_is(scene):
    ball, node = (
        vtkSphereSource(radius=10, center=(20, 30, 40)),
        scene.AddNewNodeByClass("vtkMRMLSegmentationNode"),
    )
    ball.Update()
    node.SetSourceRepresentationToClosedSurface()
    node.GetSegmentation().SetConversionParameter(
        "Reference image geometry", "1;0;0;0;0;1;0;0;0;0;1;0;0;0;0;1;0;60;0;60;0;60;"
    )
    node.AddSegmentFromClosedSurfaceRepresentation(ball.GetOutput(), "ball")
    assert maskOf(node).positions().mean(axis=0) == pytest.approx([-20, -30, 40], abs=0.2)
    assert not node.GetSegmentation().ContainsRepresentation("Binary labelmap")


def test_linear_parent_transforms_are_applied(scene):
    segmentation, labels = addMask(WALL, "wall"), add_label_map(scene)
    points = addPoints(Points(("a",), [[1, 2, 3]]), "points")
    add_parent(segmentation, labels, points)
    assert_same(maskOf(segmentation), moved(WALL.positions()))
    assert_same(maskOf(labels, 2), moved(WALL.positions()))
    np.testing.assert_allclose(pointsOf(points).positions, moved(np.array([[1, 2, 3]])))


def test_slicer_and_the_file_reader_agree_on_real_segmentations(scene, data):
    path = data / "slicer-files" / "SegmentationOverlapping.seg.nrrd"
    node, storage = map(
        scene.AddNewNodeByClass, ("vtkMRMLSegmentationNode", "vtkMRMLSegmentationStorageNode")
    )
    storage.SetFileName(str(path))
    assert storage.ReadData(node)
    for segment in list(segmentsOf(node).values())[-2:]:
        assert_same(maskOf(node, segment.name), read_mask(path, segment.name).positions())


def test_slicer_and_the_file_reader_agree_on_points(scene, tmp_path):
    node = addTemplate("points", ["unplaced"])
    for position in ((1, 2, 3), (4, 5, 6)):
        node.AddControlPoint(position, "Ä")
    storage = scene.AddNewNodeByClass("vtkMRMLMarkupsJsonStorageNode")
    storage.SetFileName(str(tmp_path / "points.mrk.json"))
    assert storage.WriteData(node)
    for points in (pointsOf(node), read_points(tmp_path / "points.mrk.json")):
        assert points.labels == ("Ä", "Ä (2)")
        assert points.positions.tolist() == [[-1, -2, 3], [-4, -5, 6]]
