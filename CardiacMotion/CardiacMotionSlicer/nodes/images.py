"""The views that a sequence, its proxy volume or a MultiVolume holds."""

import json
from collections.abc import Iterable
from functools import partial

import numpy as np

from CardiacMotionLib.io.formats.image import to_grey
from CardiacMotionLib.io.limits import check_size
from CardiacMotionLib.io.slices import Frame, acquisitions
from CardiacMotionLib.io.source import Source
from CardiacMotionLib.io.stacks import group_frames
from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.grid import Grid
from CardiacMotionLib.model.timing import frame_times_ms

from .geometry import gridOfVolume, toWorld, voxelsOf
from .scene import Node, nameOf, nodesOf
from .sequences import DETAILS, browserOf, ensureBrowser, goToFrame, itemsOf, proxyOf, sequenceOf

_TRIGGER = "DICOM.triggerTime"
_SAME_PLACE_MM = 0.05


def imageNodes() -> list[Node]:
    """The scene's volume sequences and MultiVolumes."""
    return [
        *filter(_isVolumeSequence, nodesOf("vtkMRMLSequenceNode")),
        *filter(_isMultiVolume, nodesOf("vtkMRMLVolumeNode")),
    ]


def imageNode(node: Node) -> Node:
    """The sequence or MultiVolume that `node` is, or is the proxy of."""
    if node is None:
        raise InputError("No images are given. Choose a sequence of volumes.")
    if _isMultiVolume(node):
        return node
    sequence = sequenceOf(node)
    if not _isVolumeSequence(sequence):
        raise InputError(
            f"{nameOf(node)} is not a sequence of frames. Choose a volume sequence, its proxy volume or a"
            " MultiVolume; or load the files with this module's reader."
        )
    return sequence


def imagesBehind(volumes: Iterable[Node | None]) -> list[Node]:
    """The sequences and MultiVolumes that these volumes show. A still volume shows none."""
    nodes = map(sequenceOf, filter(None, volumes))
    return [node for node in nodes if _isVolumeSequence(node) or _isMultiVolume(node)]


def viewsOf(node: Node) -> list[Source]:
    """The views of an `imageNode`, in world coordinates. No voxel is copied until one is loaded."""
    if _isMultiVolume(node):
        return [_multiVolumeView(node)]
    world, volumes = toWorld(proxyOf(node)), itemsOf(node)
    if not all(volume.GetImageData() for volume in volumes):
        raise InputError(f"{nameOf(node)} has a frame with no image. Remove it in the Sequences module.")
    if not isLooseSlices(node):
        return [_sequenceView(node, [gridOfVolume(volume, world) for volume in volumes])]
    found = group_frames(_frames(node, world))
    if not found.views:
        raise InputError(f"{nameOf(node)} holds no cine: {found.left_out[0].reason}.")
    return found.views


def shownVolumes(nodes: Iterable[Node]) -> list[Node]:
    """The volumes that show these images. A sequence with no browser has none."""
    volumes = (proxyOf(node) if node.IsA("vtkMRMLSequenceNode") else node for node in nodes)
    return list(filter(None, volumes))


def playsInTime(node: Node) -> bool:
    """Whether it is a sequence whose items are its view's frames, so that results can play beside it."""
    if _isMultiVolume(node):
        return False
    if not isLooseSlices(node):
        return True
    frames = _frames(node, np.eye(4))
    return all(_samePlace(frame.grid, frames[0].grid) for frame in frames) and [
        each.frames for each in acquisitions(frames)
    ] == [frames]


def frameOnScreen(node: Node) -> int:
    if _isMultiVolume(node):
        display = node.GetDisplayNode()
        return display.GetFrameComponent() if display and display.IsA("vtkMRMLMultiVolumeDisplayNode") else 0
    browser = browserOf(node)
    if not browser or browser.GetSelectedItemNumber() < 0:
        return 0
    shown = browser.GetMasterSequenceNode().GetNthIndexValue(browser.GetSelectedItemNumber())
    item = max(node.GetItemNumberFromIndexValue(shown, False), 0)
    if not isLooseSlices(node):
        return item
    frames = _frames(node, np.eye(4))
    beside = [frame for frame in frames if _samePlace(frame.grid, frames[item].grid)]
    return next(
        each.frames.index(frames[item]) for each in acquisitions(beside) if frames[item] in each.frames
    )


def showFrame(node: Node, frame: int) -> None:
    """Stops playback at that frame, if the node is a sequence whose items are its frames."""
    if playsInTime(node) and frame < node.GetNumberOfDataNodes():
        ensureBrowser(node).SetPlaybackActive(False)
        goToFrame(node, frame)


def _isVolumeSequence(node: Node) -> bool:
    first = (
        node.GetNthDataNode(0) if node.IsA("vtkMRMLSequenceNode") and node.GetNumberOfDataNodes() else None
    )
    return bool(first and first.IsA("vtkMRMLScalarVolumeNode") and not first.IsA("vtkMRMLLabelMapVolumeNode"))


def _isMultiVolume(node: Node) -> bool:
    marked = node.IsA("vtkMRMLVolumeNode") and node.GetAttribute("MultiVolume.NumberOfFrames")
    image = node.GetImageData() if marked or node.IsA("vtkMRMLMultiVolumeNode") else None
    return bool(image and image.GetNumberOfScalarComponents() > 1)


def isLooseSlices(sequence: Node) -> bool:
    """Slicer's DICOM module loads all slices and phases of cine MRI as one sequence, by instance number."""
    if _isMultiVolume(sequence):
        return False
    first = sequence.GetNthDataNode(0)
    flat = first.GetImageData() and first.GetImageData().GetDimensions()[2] == 1
    return bool(flat and (sequence.GetIndexName() == "instance number" or first.GetAttribute(_TRIGGER)))


def _samePlace(first: Grid, second: Grid) -> bool:
    apart = (first.origin - second.origin, first.index_to_lps(first.size) - second.index_to_lps(second.size))
    return first.size == second.size and bool(np.abs(apart).max() < _SAME_PLACE_MM)


def _grey(volume: Node) -> np.ndarray:
    voxels = voxelsOf(volume.GetImageData())
    return to_grey(voxels) if voxels.shape[-1] >= 3 else voxels[..., 0]


def _frames(sequence: Node, world: np.ndarray) -> list[Frame]:
    def pixels(volume: Node) -> np.ndarray:
        return _grey(volume)[0]

    numbered = sequence.GetIndexName() == "instance number"
    return [
        Frame(
            gridOfVolume(volume, world),
            partial(pixels, volume),
            trigger_ms=float(trigger) if (trigger := volume.GetAttribute(_TRIGGER)) else None,
            instance=float(sequence.GetNthIndexValue(item)) if numbered else item,
            series_name=nameOf(sequence),
        )
        for item, volume in enumerate(itemsOf(sequence))
    ]


def _sequenceView(sequence: Node, grids: list[Grid]) -> Source:
    name, volumes, grid = nameOf(sequence), itemsOf(sequence), grids[0]
    check_size(name, grid.size, len(volumes))
    if not all(_samePlace(each, grid) for each in grids):
        raise InputError(f"The frames of {name} differ in size or position. Resample them onto one grid.")
    # Slicer's DICOM module gives an echo loop whose calibration it cannot read pixels of 1 mm.
    if grid.is_plane and volumes[0].GetAttribute("DICOM.instanceUIDs") and (grid.spacing == 1).all():
        raise InputError(f"{name} was loaded with no pixel size. Load its file with this module's reader.")
    details = json.loads(sequence.GetAttribute(DETAILS) or "{}")
    times = details.get("times_ms")
    return Source(
        name,
        grid,
        len(volumes),
        lambda: np.stack([_grey(volume) for volume in volumes]),
        np.array(times) if times and len(times) == len(volumes) else _times(sequence, len(volumes)),
        slice_thickness_mm=details.get("slice_thickness_mm"),
        cycle_ms=details.get("cycle_ms"),
        notes=tuple(details.get("notes", ())),
    )


def _multiVolumeView(volume: Node) -> Source:
    voxels, grid = voxelsOf(volume.GetImageData()), gridOfVolume(volume, toWorld(volume))
    count = voxels.shape[-1]
    check_size(nameOf(volume), grid.size, count)
    return Source(
        nameOf(volume), grid, count, lambda: np.moveaxis(voxels, -1, 0).copy(), _times(volume, count)
    )


def _times(node: Node, count: int) -> np.ndarray | None:
    """From a MultiVolume's labels, which a sequence made by its importer keeps too, or from the index."""
    if labels := node.GetAttribute("MultiVolume.FrameLabels"):
        values, unit = labels.split(","), node.GetAttribute("MultiVolume.FrameIdentifyingDICOMTagUnits")
        # Its other labels in ms are not the heart's: "Time" only counts repetition times.
        timed = node.GetAttribute("MultiVolume.FrameIdentifyingDICOMTagName") == "TriggerTime"
    elif node.IsA("vtkMRMLSequenceNode"):
        values, unit = [node.GetNthIndexValue(item) for item in range(count)], node.GetIndexUnit()
        timed = node.GetIndexType() == node.NumericIndex and (
            unit in ("s", "ms") or node.GetIndexName() == "time"
        )
    else:
        return None
    return frame_times_ms(np.array(values, float), unit or "") if timed and len(values) == count else None
