"""Segmentations and label maps as masks, and back."""

from typing import Any

import numpy as np
import slicer
from slicer.util import arrayFromVTKMatrix
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

from CardiacMotionLib.io.labels import Choice, Label, Segment, is_myocardium
from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.grid import Grid
from CardiacMotionLib.model.mask import Mask

from .geometry import FLIP, gridOf, gridOfVolume, ijkToRas, imageOf, toWorld, voxelsOf
from .scene import Node, addNode, nameOf, nodesOf

_LABELMAP = "Binary labelmap"
WALL_COLOUR = (0.85, 0.45, 0.4)


def maskNodes() -> list[Node]:
    nodes = [*nodesOf("vtkMRMLSegmentationNode"), *nodesOf("vtkMRMLLabelMapVolumeNode")]
    return [node for node in nodes if not node.GetHideFromEditors()]


def segmentsOf(node: Node) -> dict[str, Segment]:
    """By segment ID; for a label map, by value."""
    if node.IsA("vtkMRMLSegmentationNode"):
        segmentation = node.GetSegmentation()
        segments = {each: segmentation.GetSegment(each) for each in segmentation.GetSegmentIDs()}
        return {
            each: Segment(segment.GetName() or "", segment.GetLabelValue(), layer)
            for layer, (each, segment) in enumerate(segments.items())
        }
    if not node.IsA("vtkMRMLLabelMapVolumeNode"):
        raise InputError(f"{nameOf(node)} is neither a segmentation nor a label map. Choose one as the mask.")
    voxels = voxelsOf(node.GetImageData()) if node.GetImageData() else np.zeros(1)
    return {str(value): Segment("", value) for value in np.unique(voxels[voxels != 0]).astype(int).tolist()}


def maskOf(node: Node, segment: Label = None, rvSegment: Label = None, laSegment: Label = None) -> Mask:
    """The wall with the chambers beside it, by the library's rules for labels."""
    segments, world = _candidates(node, segment), toWorld(node)
    if node.IsA("vtkMRMLLabelMapVolumeNode") and segments:
        grid, labels = gridOfVolume(node, world), voxelsOf(node.GetImageData())[..., 0]
        voxels = {each: labels == each.value for each in segments.values()}
    else:
        grid, byKey = _rasterised(node, list(segments), world)
        voxels = {segments[key]: each for key, each in byKey.items()}
    choice = Choice(*(_byId(segments, each) for each in (segment, rvSegment, laSegment)))
    mask = choice.mask(list(segments.values()), voxels.__getitem__, grid, nameOf(node))
    if not mask.voxels.any() and mask.cavity is None:
        raise _empty(node)
    return mask


def _candidates(node: Node, segment: Label) -> dict[str, Segment]:
    """Without a choice, a segment that is empty does not count, unless it is named as the wall."""
    segments = segmentsOf(node)
    if segment is None and len(segments) > 1 and node.IsA("vtkMRMLSegmentationNode"):
        return {
            key: each for key, each in segments.items() if is_myocardium(each.name) or _isDrawn(node, key)
        }
    return segments


def _byId(segments: dict[str, Segment], label: Label) -> Label:
    return segments[label] if isinstance(label, str) and label in segments else label


def _rasterised(node: Node, keys: list[str], world: np.ndarray) -> tuple[Grid, dict[str, np.ndarray]]:
    """Each segment on one grid. They are merged one by one, since they may overlap."""
    if not keys:
        raise _empty(node)
    segmentation = _withLabelmaps(node)
    extent = slicer.vtkSegmentation.EXTENT_UNION_OF_EFFECTIVE_SEGMENTS_AND_REFERENCE_GEOMETRY
    common = slicer.vtkOrientedImageData()
    segmentation.GenerateMergedLabelmapForAllSegments(common, extent, None, _strings(keys))
    if common.IsEmpty() or not voxelsOf(common).any():
        raise _empty(node)
    voxels = {}
    for key in keys:
        own = common if len(keys) == 1 else slicer.vtkOrientedImageData()
        if own is not common:
            segmentation.GenerateMergedLabelmapForAllSegments(own, extent, common, _strings([key]))
        voxels[key] = voxelsOf(own)[..., 0] != 0
    matrix = vtkMatrix4x4()
    common.GetImageToWorldMatrix(matrix)
    return gridOf(common, world @ arrayFromVTKMatrix(matrix)), voxels


def _strings(texts: list[str]) -> Any:
    array = vtkStringArray()
    for text in texts:
        array.InsertNextValue(text)
    return array


def _empty(node: Node) -> InputError:
    return InputError(f"{nameOf(node)} is empty. Paint the wall on the reference frame.")


def addMask(mask: Mask, name: str) -> Node:
    """A segmentation with the one segment "Myocardium"."""
    image = imageOf(mask.voxels.view(np.uint8), slicer.vtkOrientedImageData)
    image.SetImageToWorldMatrix(ijkToRas(mask.grid))
    node = _addSegmentation(name)
    converter = slicer.vtkSegmentationConverter
    node.GetSegmentation().SetConversionParameter(
        converter.GetReferenceImageGeometryParameterName(), converter.SerializeImageGeometry(image)
    )
    node.AddSegmentFromBinaryLabelmapRepresentation(image, "Myocardium", WALL_COLOUR)
    return node


def addBlankMask(volume: Node, name: str) -> Node:
    """A segmentation on the volume's voxels, with the one empty segment "Myocardium"."""
    node = _addSegmentation(name)
    node.SetReferenceImageGeometryParameterFromVolumeNode(volume)
    node.GetSegmentation().AddEmptySegment("", "Myocardium", WALL_COLOUR)
    return node


def segmentToPaint(node: Node, chosen: str | None) -> str:
    """The ID of the chosen segment of a segmentation, or else of its myocardium or its first."""
    if not segmentsOf(node):
        node.GetSegmentation().AddEmptySegment("", "Myocardium", WALL_COLOUR)
    segments = segmentsOf(node)
    walls = [key for key, each in segments.items() if is_myocardium(each.name)]
    return next(key for key in (chosen, *walls, *segments) if key and key in segments)


def isBlank(node: Node) -> bool:
    """Whether it is a segmentation in which nothing has been drawn. No voxel is read."""
    if not node.IsA("vtkMRMLSegmentationNode"):
        return False
    segmentation = node.GetSegmentation()
    if not segmentation:
        return True
    segments = map(segmentation.GetSegment, segmentation.GetSegmentIDs())
    shapes = [each.GetRepresentation(segmentation.GetSourceRepresentationName()) for each in segments]
    return not any(shape and shape.GetNumberOfPoints() for shape in shapes)


def surfaceOf(mask: Mask) -> Any:
    """Its boundary as polydata, in RAS."""
    box = mask.grid.box_around(mask.positions())
    grid, contour = mask.grid.cropped(box), vtkFlyingEdges3D()
    contour.SetInputData(imageOf(np.pad(mask.voxels[box], 1).astype(np.float32)))
    contour.SetValue(0, 0.5)
    contour.ComputeNormalsOff()
    contour.ComputeScalarsOff()
    contour.Update()
    points = vtk_to_numpy(contour.GetOutput().GetPoints().GetData())
    points[:] = FLIP * grid.index_to_lps(points - 1)
    return contour.GetOutput()


def _addSegmentation(name: str) -> Node:
    node = addNode("vtkMRMLSegmentationNode", name)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetOpacity2DFill(0.2)
    return node


def _withLabelmaps(node: Node) -> Node:
    """The node; or, if it has only surfaces, a converted copy, so that the user's stays as it is."""
    if node.GetSegmentation().ContainsRepresentation(_LABELMAP):
        return node
    copy = slicer.vtkMRMLSegmentationNode()
    copy.CopyContent(node)
    copy.GetSegmentation().CreateRepresentation(_LABELMAP)
    return copy


def _isDrawn(node: Node, key: str) -> bool:
    segment = node.GetSegmentation().GetSegment(key)
    image = segment.GetRepresentation(_LABELMAP)
    return not image or (not image.IsEmpty() and bool((voxelsOf(image) == segment.GetLabelValue()).any()))
