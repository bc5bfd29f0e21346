"""One run's result. All of it lives in the scene, so it is the same after saving and reloading."""

import base64
import zlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .. import viewing
from ..nodes.scene import Node, references
from ..nodes.sequences import browserOf, goToFrame
from .parts import Result

if TYPE_CHECKING:
    from CardiacMotionLib.model.cine import Cine
    from CardiacMotionLib.model.motion import Motion

ALIGNED = "motion.view.aligned."
_VIEW, _IMAGES, _ACQUIRED = "view", "images", "acquired"
_LINE = 1000  # characters; one endless line would stall a text editor, and short ones are slow to make
_DISPLAYED = ("vtkMRMLModelNode", "vtkMRMLMarkupsNode", "vtkMRMLSegmentationNode")


class MotionResult(Result):
    """Wraps the text node that holds the packed motion, and that refers to the result's other nodes by role.

    A role starts with its group, "motion.", "strain." or "correction.". A node that the user deleted is None.
    """

    FACTS = "CardiacMotion.Result"

    @classmethod
    def create(cls, title: str, motion: "Motion", packed: bytes) -> "MotionResult":
        frames = [motion.frames.start, motion.frames.stop]
        facts = {"frames": frames, "reference_frame": motion.reference_frame}
        result = cls.added(title, "", facts)
        result.store(motion, packed)
        return result

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of `measure` that it was last measured with."""
        from CardiacMotionLib.mechanics.measurements import Options

        if not (summary := self.summary):
            return {}
        exact = self.facts.get("exact_options", {})  # the summary rounds the landmarks
        return dict(vars(Options.of_summary({"options": summary["options"] | exact})))

    @property
    def packed(self) -> bytes:
        return base64.b64decode(self.text)

    def store(self, motion: "Motion", packed: bytes) -> None:
        """Takes this as its motion. Its other nodes stay as they are."""
        text = base64.b64encode(packed).decode()
        self.node.SetText("\n".join(text[start : start + _LINE] for start in range(0, len(text), _LINE)))
        corrected = sorted(motion.annotations.frames)
        self.note(warnings=motion.warnings, acquisition=motion.acquisition, corrected_frames=corrected)
        self.note(checksum=zlib.crc32(packed))

    @property
    def unpacked(self) -> "tuple[Motion, list[Cine]]":
        """The motion and its previews."""
        from ..unpacking import unpacked

        return unpacked(self.packed)

    @property
    def motion(self) -> "Motion":
        """The library's exact motion, in LPS."""
        return self.unpacked[0]

    @property
    def transformSequence(self) -> Node | None:
        """Each item's ToParent carries points of the reference frame to its frame."""
        return self.part("motion.transform")

    @property
    def transform(self) -> Node | None:
        """The transform of the frame on screen."""
        return self.shown("motion.transform")

    @property
    def browser(self) -> Node | None:
        return self.transformSequence and browserOf(self.transformSequence)

    @property
    def movingPoints(self) -> Node | None:
        return self.shown("motion.points")

    @property
    def curves(self) -> list[Node]:
        return self.parts("motion.curve.")

    @property
    def chambers(self) -> list[Node]:
        """The models of the right ventricle's and left atrium's lines, in the frame on screen."""
        return [node for node in self.parts("motion.chamber.") if node.IsA("vtkMRMLModelNode")]

    @property
    def wall(self) -> Node | None:
        return self.shown("strain.wall")

    @property
    def views(self) -> list[Node]:
        """The image sequences that it plays with, and that it fits."""
        aligned = self.alignedViews
        return [aligned.get(view, view) for view in self.acquiredViews]

    @property
    def acquiredViews(self) -> list[Node]:
        return references(self.node, _VIEW)

    @property
    def alignedViews(self) -> dict[Node, Node]:
        """For each sequence whose slices were moved back for breath-holds, the copy that shows them so."""
        pairs = ((copy.GetNodeReference(_ACQUIRED), copy) for copy in self.parts(ALIGNED))
        return {acquired: copy for acquired, copy in pairs if acquired}

    def standIn(self, copy: Node, acquired: Node) -> None:
        copy.SetNodeReferenceID(_ACQUIRED, acquired.GetID())

    def showAligned(self, aligned: bool) -> None:
        """Those slice views that show one of such a pair then show the copy, or else the acquired one."""
        for pair in self.alignedViews.items():
            viewing.swapImages(*(pair if aligned else pair[::-1]))

    @property
    def isAligned(self) -> bool:
        """Whether all of `views` show their slices where the motion has them."""
        return self.facts.get("aligned_views") == len(self.alignedViews)

    @property
    def images(self) -> list[Node]:
        """The user's own nodes that it was made from, of which `views` may be copies."""
        copies = self.parts("motion.view.")
        return references(self.node, _IMAGES) or [view for view in self.acquiredViews if view not in copies]

    def playWith(self, views: Iterable[Node], images: Iterable[Node]) -> None:
        for role, nodes in ((_VIEW, views), (_IMAGES, images)):
            for node in nodes:
                self.node.AddNodeReferenceID(role, node.GetID())

    @property
    def frameOnScreen(self) -> int | None:
        """None while a frame that was not tracked is on screen."""
        browser, transforms = self.browser, self.transformSequence
        if not browser or not transforms:
            return None
        shown = browser.GetMasterSequenceNode().GetNthIndexValue(browser.GetSelectedItemNumber())
        item = transforms.GetItemNumberFromIndexValue(shown, True)
        return self.facts["frames"][0] + item if item >= 0 else None

    def showFrame(self, frame: int) -> None:
        if browser := self.browser:
            browser.SetPlaybackActive(False)
            goToFrame(self.transformSequence, frame - self.facts["frames"][0])

    @property
    def isVisible(self) -> bool:
        return any(part.GetDisplayVisibility() for part in self._displayed())

    def setVisible(self, visible: bool) -> None:
        for part in self._displayed():
            part.SetDisplayVisibility(visible)
        self.showAligned(visible)

    def remove(self) -> None:
        self.showAligned(False)
        super().remove()

    def _displayed(self) -> list[Node]:
        return [each for each in self.parts() if any(map(each.IsA, _DISPLAYED))]
