"""Nodes as desktop Slicer's importers leave them."""

import numpy as np
import slicer
from CardiacMotionSlicer.nodes.geometry import FLIP, ijkToRas, imageOf, placeOn
from CardiacMotionSlicer.nodes.sequences import ensureBrowser
from scipy.spatial.transform import Rotation
from slicer.util import vtkMatrixFromArray

_TURN_RAS, _SHIFT_RAS = Rotation.from_rotvec([0.2, 0.4, -0.3]), np.array([12.0, -30.0, 7.0])


def add_multivolume(cine):
    """slicer-core has no vtkMRMLMultiVolumeNode; this is its base class with its voxels and attributes."""
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "multivolume")
    node.SetIJKToRASMatrix(ijkToRas(cine.grid))
    node.SetAndObserveImageData(imageOf(np.moveaxis(cine.voxels, 0, -1)))
    node.SetAttribute("MultiVolume.NumberOfFrames", str(cine.frame_count))
    node.SetAttribute("MultiVolume.FrameLabels", ",".join(map(str, cine.times_ms)))
    node.SetAttribute("MultiVolume.FrameIdentifyingDICOMTagName", "TriggerTime")
    node.SetAttribute("MultiVolume.FrameIdentifyingDICOMTagUnits", "ms")
    return node


def add_loose_slices(cines, seed=None):
    """One flat sequence by instance number, shuffled if there is a `seed`; and its (view, slice, frame)s."""
    order = [
        (view, z, frame)
        for view, cine in enumerate(cines)
        for z, frame in np.ndindex(cine.grid.size[2], cine.frame_count)
    ]
    if seed is not None:
        order = np.random.default_rng(seed).permutation(order).tolist()
    sequence = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSequenceNode", "cine")
    sequence.SetIndexName("instance number")
    sequence.SetIndexUnit("")
    for instance, (view, z, frame) in enumerate(order, 1):
        plane = cines[view].planes()[z]
        volume = placeOn(slicer.vtkMRMLScalarVolumeNode(), plane.grid)
        volume.SetAndObserveImageData(imageOf(plane.voxels[frame]))
        volume.SetAttribute("DICOM.triggerTime", str(plane.times_ms[frame]))
        sequence.SetDataNodeAtValue(volume, str(instance))
    ensureBrowser(sequence)
    return sequence, order


def add_parent(*nodes):
    """Puts the nodes under the rigid transform that `moved` applies."""
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([_TURN_RAS.as_matrix(), _SHIFT_RAS])
    parent = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    parent.SetMatrixTransformToParent(vtkMatrixFromArray(matrix))
    for node in nodes:
        node.SetAndObserveTransformNodeID(parent.GetID())


def moved(lps):
    return FLIP * (_TURN_RAS.apply(FLIP * lps) + _SHIFT_RAS)


def open_segment_editor(segmentation, volume):
    """The node in which the Segment Editor keeps what it edits."""
    editor = slicer.mrmlScene.GetSingletonNode("SegmentEditor", "vtkMRMLSegmentEditorNode")
    if not editor:
        editor = slicer.vtkMRMLSegmentEditorNode()
        editor.SetSingletonTag("SegmentEditor")
        editor = slicer.mrmlScene.AddNode(editor)
    editor.SetAndObserveSegmentationNode(segmentation)
    editor.SetAndObserveSourceVolumeNode(volume)
    return editor


def paint(segmentation, mask, replacing=False):
    """Adds to the first segment, or replaces it, by the call that ends each stroke of the Segment Editor."""
    stroke = imageOf(mask.voxels.view(np.uint8), slicer.vtkOrientedImageData)
    stroke.SetImageToWorldMatrix(ijkToRas(mask.grid))
    logic = slicer.vtkSlicerSegmentationsModuleLogic
    segment = segmentation.GetSegmentation().GetNthSegmentID(0)
    mode = logic.MODE_REPLACE if replacing else logic.MODE_MERGE_MAX
    assert logic.SetBinaryLabelmapToSegment(stroke, segmentation, segment, mode)
