"""Every way in which Slicer holds a loop gives the same view."""

from dataclasses import replace

import numpy as np
import pytest
import slicer
from CardiacMotionSlicer.nodes.geometry import imageOf, placeOn
from CardiacMotionSlicer.nodes.images import frameOnScreen, imageNode, imageNodes, playsInTime, viewsOf
from CardiacMotionSlicer.nodes.sequences import addView, addViews, browserOf, ensureBrowser, proxyOf
from scipy.spatial.transform import Rotation

from CardiacMotionLib import Cine, Grid, InputError, read_views
from Testing.harness.nodes import add_loose_slices, add_multivolume, add_parent, moved
from Testing.harness.scene import save_and_reload

TURN = Rotation.from_rotvec([0.3, -0.5, 0.8]).as_matrix()
GRID = Grid((7, 6, 3), (0.7, 1.1, 8.0), (31, -12, 55), TURN)
CINE = Cine(np.random.default_rng(0).integers(0, 255, (5, 3, 6, 7), np.int16), GRID, np.arange(5) * 40.0)


def only_view(node):
    (view,) = viewsOf(imageNode(node))
    return view.load()


def assert_same(view, cine=CINE):
    np.testing.assert_array_equal(view.voxels, cine.voxels)
    np.testing.assert_allclose(view.grid.corners(), cine.grid.corners(), atol=1e-5)
    np.testing.assert_allclose(view.times_ms, cine.times_ms)


def add_sequence(scene, volumes, values, name="time", unit="s"):
    sequence = scene.AddNewNodeByClass("vtkMRMLSequenceNode", "loop")
    sequence.SetIndexName(name)
    sequence.SetIndexUnit(unit)
    for volume, value in zip(volumes, values, strict=False):
        sequence.SetDataNodeAtValue(volume, str(value))
    return sequence


def volumes(cine=CINE):
    for voxels in cine.voxels:
        volume = placeOn(slicer.vtkMRMLScalarVolumeNode(), cine.grid)
        volume.SetAndObserveImageData(imageOf(voxels))
        yield volume


@pytest.mark.parametrize("hand", [1, -1])
def test_slicer_and_the_file_reader_agree_on_an_oblique_sequence(scene, tmp_path, hand):
    cine = replace(CINE, grid=replace(GRID, direction=TURN * (1, 1, hand)))
    sequence = addView(cine, "loop")
    assert_same(only_view(sequence), cine)
    assert_same(only_view(proxyOf(sequence)), cine)
    storage = scene.AddNewNodeByClass("vtkMRMLVolumeSequenceStorageNode")
    storage.SetFileName(str(tmp_path / "loop.seq.nrrd"))
    assert storage.WriteData(sequence)
    assert_same(read_views(tmp_path / "loop.seq.nrrd")[0], cine)


@pytest.mark.parametrize(
    ("name", "unit", "step", "step_ms"),
    [
        ("time", "s", 0.04, 40),
        ("time", "ms", 40, 40),
        ("time", "s", 1, None),
        ("frame", "", 1, None),
        ("instance number", "", 20, None),
        ("phase", "%", 10, None),
    ],
)
def test_the_index_is_time_only_where_it_can_be(scene, name, unit, step, step_ms):
    times = only_view(add_sequence(scene, volumes(), np.arange(5) * step, name, unit)).times_ms
    assert times is None if step_ms is None else times == pytest.approx(np.arange(5) * step_ms)


def test_a_multivolume_gives_its_components_as_frames():
    node = add_multivolume(CINE)
    assert imageNodes() == [node]
    assert_same(only_view(node))
    node.SetAttribute("MultiVolume.FrameIdentifyingDICOMTagName", "ContentTime")
    assert only_view(node).times_ms is None


def test_multiples_of_the_repetition_time_are_no_frame_times():
    node = add_multivolume(replace(CINE, times_ms=np.arange(5) * 3.3))
    node.SetAttribute("MultiVolume.FrameIdentifyingDICOMTagName", "Time")
    assert only_view(node).times_ms is None


def test_a_multivolume_loaded_as_a_sequence_keeps_its_trigger_times(scene):
    sequence, labelled = add_sequence(scene, volumes(), range(5), "", ""), add_multivolume(CINE)
    for name in labelled.GetAttributeNames():
        sequence.SetAttribute(name, labelled.GetAttribute(name))
    assert_same(only_view(sequence))


@pytest.mark.parametrize("seed", [None, 1])
def test_loose_slices_are_sorted_by_place_and_trigger_time(seed):
    sequence, order = add_loose_slices([CINE], seed)
    assert_same(only_view(sequence))
    assert not playsInTime(sequence)
    for item, (_, _, frame) in enumerate(order):
        browserOf(sequence).SetSelectedItemNumber(item)
        assert frameOnScreen(sequence) == frame


def test_one_slice_in_the_order_of_time_plays_as_it_is():
    assert playsInTime(add_loose_slices(CINE.planes()[:1])[0])
    assert not playsInTime(add_loose_slices(CINE.planes()[:1], seed=1)[0])


@pytest.mark.parametrize("kind", ["sequence", "multivolume", "loose"])
def test_linear_parent_transforms_are_applied(kind):
    node = {
        "sequence": lambda: proxyOf(addView(CINE, "loop")),
        "multivolume": lambda: add_multivolume(CINE),
        "loose": lambda: proxyOf(add_loose_slices([CINE])[0]),
    }[kind]()
    add_parent(node)
    np.testing.assert_allclose(only_view(node).grid.corners(), moved(GRID.corners()), atol=1e-5)


def test_colour_frames_become_grey(scene):
    grey = replace(CINE, voxels=CINE.voxels.astype(np.uint8))
    coloured = [slicer.vtkMRMLVectorVolumeNode() for _ in grey.voxels]
    for volume, voxels in zip(coloured, grey.voxels, strict=True):
        volume.SetAndObserveImageData(imageOf(np.stack([voxels] * 3, axis=-1)))
    np.testing.assert_array_equal(only_view(add_sequence(scene, coloured, range(5))).voxels, grey.voxels)


def test_views_that_share_a_browser_keep_their_own_timing_in_a_saved_scene(scene, tmp_path):
    later = replace(
        CINE, times_ms=CINE.times_ms + 3, slice_thickness_mm=6.0, cycle_ms=800.0, notes=("Twice.",)
    )
    first, second, shorter = addViews([CINE, later, CINE.during(range(3))], ["a", "b", "c"])
    assert browserOf(first) is browserOf(second) is not browserOf(shorter)
    save_and_reload(tmp_path / "scene.mrb")
    view = only_view(imageNodes()[1])
    assert_same(view, later)
    assert (view.slice_thickness_mm, view.cycle_ms, view.notes) == (6.0, 800.0, ("Twice.",))


def test_real_dicom_is_the_same_through_the_scene(logic, data):
    folder = data / "cine-multiview" / "dicom"
    for sequence, cine in zip(logic.loadImages(folder), read_views(folder), strict=True):
        assert_same(only_view(sequence), cine)


def test_what_is_no_loop_is_refused(scene):
    with pytest.raises(InputError, match='"still" is not a sequence'):
        imageNode(scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "still"))
    drifting = list(volumes())
    drifting[2].SetOrigin(0, 0, 0)
    with pytest.raises(InputError, match="differ in size or position"):
        only_view(add_sequence(scene, drifting, range(5)))


def test_a_dicom_loop_that_slicer_left_uncalibrated_is_refused(scene):
    frames = list(volumes(Cine(CINE.voxels[:, :1], Grid((7, 6, 1)))))
    frames[0].SetAttribute("DICOM.instanceUIDs", "1.2.3")
    with pytest.raises(InputError, match="no pixel size"):
        only_view(add_sequence(scene, frames, range(5)))


def test_a_warping_parent_transform_is_refused(scene):
    sequence, warp = add_sequence(scene, volumes(), range(5)), slicer.vtkOrientedGridTransform()
    warp.SetDisplacementGridData(imageOf(np.zeros((2, 2, 2, 3))))
    parent = scene.AddNewNodeByClass("vtkMRMLTransformNode", "warp")
    parent.SetAndObserveTransformToParent(warp)
    ensureBrowser(sequence).GetProxyNode(sequence).SetAndObserveTransformNodeID(parent.GetID())
    with pytest.raises(InputError, match='warping transform "warp"'):
        only_view(sequence)
