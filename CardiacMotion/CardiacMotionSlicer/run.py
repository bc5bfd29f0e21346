"""One run: from the scene's nodes to a task, and from its outcome back into the scene."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from CardiacMotionLib.io.labels import Label
from CardiacMotionLib.io.results.tissue import tissue_samples
from CardiacMotionLib.model.cine import Cine
from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.mask import Mask
from CardiacMotionLib.model.motion import Motion
from CardiacMotionLib.model.settings import Settings
from CardiacMotionLib.model.timing import align_views

from .choices import METHODS
from .nodes import annotations
from .nodes.annotations import NodesAt, Segments
from .nodes.curves import curveNodes, curveOf
from .nodes.drawn import describeFrames, framesOf
from .nodes.images import frameOnScreen, imageNode, playsInTime, viewsOf
from .nodes.points import pointsOf
from .nodes.scene import Node, allOrNothing, nameOf
from .nodes.sequences import browserOf, goToFrame, sequenceOf
from .result.aligned import addAlignedViews
from .result.chambers import addChambers
from .result.motion import addMotion
from .result.playing import playCopies
from .result.result import MotionResult
from .tasks import Outcome, Task


class Run:
    """Reads its nodes at once and changes nothing in the scene until `publish`."""

    def __init__(
        self,
        method: str,
        images: Sequence[Node],
        *,
        mask: Node | None = None,
        points: Node | None = None,
        maskAt: NodesAt = None,
        pointsAt: NodesAt = None,
        segment: Label = None,
        rvSegment: Label = None,
        laSegment: Label = None,
        rvCurve: Node | Sequence[Node] | None = None,
        laCurve: Node | Sequence[Node] | None = None,
        referenceFrame: int | None = None,
        frames: range | None = None,
        acquisition: str | None = None,
        trustMask: bool | None = None,
        view: str | None = None,
        mirrored: bool = False,
        settings: Settings | None = None,
        measuring: dict[str, Any] | None = None,
    ) -> None:
        kind = METHODS[method].settings
        if not isinstance(settings, kind | None):
            raise InputError(f"{METHODS[method].title} takes {kind.__name__}, not {type(settings).__name__}.")
        if mask is None and (points is None or method == "multiview"):
            wanted = "a mask, points or both" if method == "speckle" else "a mask of the wall"
            raise InputError(f"There is nothing to track. Give {wanted}.")
        segments = Segments(segment, rvSegment, laSegment)
        wall = mask and segments.mask(mask)
        if wall and wall.by_frame and referenceFrame is None:
            referenceFrame = min(frame for frame, each in wall.by_frame.items() if each.voxels is wall.voxels)
        self._images = Images(images, wall)
        curves = {"rv_curve": curveNodes(rvCurve), "la_curve": curveNodes(laCurve)}
        self._drawn = [node for node in (mask, points, *curves["rv_curve"], *curves["la_curve"]) if node]
        self.inputs = [*self._images.nodes, *self._drawn]
        self.referenceFrame = self._drawnFrame() if referenceFrame is None else referenceFrame
        for node in self._drawn:
            if (
                not node.IsA("vtkMRMLSequenceNode")
                and sequenceOf(node) is not node
                and self.referenceFrame != self._images.frameOnScreen()
            ):
                raise InputError(
                    f"{nameOf(node)} changes with the frame. Go to frame {self.referenceFrame} first."
                )
        if method == "speckle" and len(self._images.views) > 1:
            raise InputError(f"{self._images.views[0].name} holds several views. For MRI, use registration.")
        tracking = {"mask": wall, "points": points and pointsOf(points), "frames": frames}
        tracking["reference_frame"] = self.referenceFrame
        tracking |= {"mask_at": segments.masksAt(maskAt), "points_at": annotations.pointsAt(pointsAt)}
        tracking |= {"acquisition": acquisition, "trust_mask": trustMask, "view": view, "mirrored": mirrored}
        tracking |= {keyword: list(map(curveOf, nodes)) for keyword, nodes in curves.items()}
        self.task = Task(self._images.views, settings or kind(), tracking, measuring)

    def publish(self, outcome: Outcome) -> MotionResult:
        return publish(outcome.motion, outcome.packed, self._images)

    def _drawnFrame(self) -> int:
        """The frame that is known to have been drawn on, or else the one on screen."""
        frames = framesOf(self._drawn)
        if len(frames) > 1:
            raise InputError(f"{describeFrames(self._drawn)} Say which counts, with `reference_frame`.")
        return frames.pop() if frames else self._images.frameOnScreen()


class Images:
    """The views in some nodes. The first that crosses the mask sets the frames, as it does in the methods."""

    def __init__(self, nodes: Sequence[Node], mask: Mask | None) -> None:
        self.nodes = list(dict.fromkeys(map(imageNode, nodes or [None])))
        found = [(node, view.load()) for node in self.nodes for view in viewsOf(node)]
        self.views = [view for _, view in found]
        self._used = [each for each in found if mask is None or mask.crosses(each[1].grid)] or found

    @property
    def first(self) -> Cine:
        return self._used[0][1]

    @property
    def usedNodes(self) -> list[Node]:
        return list(dict.fromkeys(node for node, _ in self._used))

    def frameOnScreen(self) -> int:
        node = self._used[0][0]
        frame = frameOnScreen(node)
        if frame and len({view.frame_count for owner, view in self._used if owner is node}) > 1:
            raise InputError(
                f"The slices of {self.first.name} differ in their frames. Set the reference frame."
            )
        return frame

    def sequences(self, result: MotionResult, referenceFrame: int) -> list[Node]:
        """Sequences that play in one browser. A view that cannot play there as it is gets a copy that can."""
        first = self._used[0][0]
        clock = first if playsInTime(first) else None
        browser = clock and browserOf(clock)
        own = [node is clock or bool(browser and browserOf(node) is browser) for node, _ in self._used]
        aligned = align_views([view for _, view in self._used])
        others = [replace(view, notes=()) for view, plays in zip(aligned, own, strict=True) if not plays]
        sequences = [node for (node, _), plays in zip(self._used, own, strict=True) if plays]
        sequences += playCopies(result, others, clock)
        if not browser:
            goToFrame(sequences[0], referenceFrame)
        return sequences


def republish(earlier: MotionResult, motion: Motion, packed: bytes) -> MotionResult:
    """A new result that plays with the images of an `earlier` one, or with its previews if it has none."""
    return publish(
        motion, packed, Images(earlier.images, motion.mask) if earlier.images else earlier.unpacked[1]
    )


def publish(motion: Motion, packed: bytes, images: Images | Sequence[Cine]) -> MotionResult:
    """A new result that plays with `images`, or with previews, which hold only the motion's frames."""
    title = METHODS[motion.method].title if motion.method in METHODS else "Motion"
    with allOrNothing():
        result = MotionResult.create(title, motion, packed)
        if isinstance(images, Images):
            views, firstItem = images.sequences(result, motion.reference_frame), motion.frames.start
        else:
            views, firstItem = playCopies(result, images, None), 0
            goToFrame(views[0], motion.row(motion.reference_frame))
        result.playWith(views, images.usedNodes if isinstance(images, Images) else [])
        addMotion(result, motion, views[0], firstItem)
        addChambers(result, motion, views[0], firstItem)
        addAlignedViews(result, motion)
        tissue = tissue_samples(motion, 500)
        result.note(bounds_lps_mm=[tissue.min(axis=0).tolist(), tissue.max(axis=0).tolist()])
    return result
