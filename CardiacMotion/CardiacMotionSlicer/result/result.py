"""One run's result. All of it lives in the scene, so it is the same after saving and reloading."""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import slicer

from CardiacMotionLib.anatomy.segments import APICAL_SECTORS, SECTORS, Sectors
from CardiacMotionLib.model.errors import InputError

from ..nodes.scene import Node, addNode, nodesOf, references, removeNode
from ..nodes.sequences import browserOf, goToFrame, proxyOf

if TYPE_CHECKING:
    from CardiacMotionLib.model.cine import Cine
    from CardiacMotionLib.model.motion import Motion

FORMAT_VERSION = 1
_FACTS = "CardiacMotion.Result"
_PART, _VIEW, _IMAGES = "part.", "view", "images"
# In the folder, so that they go with it, but not shown there. A text node's whole text would be its tooltip.
_UNLISTED = ("vtkMRMLTextNode", "vtkMRMLSequenceNode", "vtkMRMLPlotSeriesNode", "vtkMRMLColorNode")
_DISPLAYED = ("vtkMRMLModelNode", "vtkMRMLMarkupsNode", "vtkMRMLSegmentationNode")


class MotionResult:
    """Wraps the text node that holds the packed motion, and that refers to the result's other nodes by role.

    A role starts with its group, "motion.", "strain." or "correction.". A node that the user deleted is None.
    """

    def __init__(self, node: Node) -> None:
        self.node = node
        self._renewed: set[str] = set()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MotionResult) and self.node is other.node

    def __hash__(self) -> int:
        return hash(self.node)

    @classmethod
    def all(cls) -> list["MotionResult"]:
        return [cls(node) for node in nodesOf("vtkMRMLTextNode") if node.GetAttribute(_FACTS)]

    @classmethod
    def create(cls, title: str, motion: "Motion", packed: bytes) -> "MotionResult":
        taken = {result.name for result in cls.all()}
        name = next(name for n in range(1, len(taken) + 2) if (name := f"{title} {n}") not in taken)
        node = addNode("vtkMRMLTextNode", f"{name} data")
        frames = [motion.frames.start, motion.frames.stop]
        facts = {"frames": frames, "reference_frame": motion.reference_frame}
        node.SetAttribute(_FACTS, json.dumps({"format_version": FORMAT_VERSION, **facts}))
        hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
        _file(node, hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), name))
        result = cls(node)
        result.store(motion, packed)
        return result

    @property
    def folder(self) -> int:
        """Its subject hierarchy item."""
        hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
        item = hierarchy.GetItemByDataNode(self.node)
        return hierarchy.GetItemParent(item) if item else hierarchy.GetSceneItemID()

    @property
    def name(self) -> str:
        return slicer.mrmlScene.GetSubjectHierarchyNode().GetItemName(self.folder)

    @property
    def facts(self) -> dict[str, Any]:
        """What the panel shows without unpacking the motion."""
        return json.loads(self.node.GetAttribute(_FACTS))

    def note(self, **facts: Any) -> None:
        self.node.SetAttribute(_FACTS, json.dumps(self.facts | facts))

    @property
    def summary(self) -> dict[str, Any] | None:
        """As summary.json; None until it is measured."""
        return self.facts.get("summary")

    @property
    def segmentModel(self) -> Sectors:
        """The 17 segments, or the 18 of apical views. Segment n is at n - 1."""
        return APICAL_SECTORS if (self.summary or {}).get("segment_model") == len(APICAL_SECTORS) else SECTORS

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
        if self.facts["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.name} was saved by a later CardiacMotion. Update the extension.")
        return base64.b64decode(self.node.GetText())

    def store(self, motion: "Motion", packed: bytes) -> None:
        """Takes this as its motion. Its other nodes stay as they are."""
        self.node.SetText(base64.encodebytes(packed).decode())
        corrected = sorted(motion.annotations.frames)
        self.note(warnings=motion.warnings, acquisition=motion.acquisition, corrected_frames=corrected)

    @property
    def unpacked(self) -> "tuple[Motion, list[Cine]]":
        """The motion and its previews."""
        from ..tasks import unpacked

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
    def wall(self) -> Node | None:
        return self.shown("strain.wall")

    @property
    def bullseye(self) -> Node | None:
        return self.part("strain.bullseye")

    @property
    def tables(self) -> dict[str, Node]:
        return self.titled("motion.table.") | self.titled("strain.table.")

    @property
    def charts(self) -> dict[str, Node]:
        return self.titled("strain.chart.")

    @property
    def views(self) -> list[Node]:
        """The image sequences that it plays with."""
        return references(self.node, _VIEW)

    @property
    def images(self) -> list[Node]:
        """The user's own nodes that it was made from, of which `views` may be copies."""
        copies = self.parts("motion.view.")
        return references(self.node, _IMAGES) or [view for view in self.views if view not in copies]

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

    def part(self, role: str) -> Node | None:
        return self.node.GetNodeReference(_PART + role)

    def parts(self, prefix: str = "") -> list[Node]:
        return list(self.titled(prefix).values())

    def titled(self, prefix: str) -> dict[str, Node]:
        """The parts whose roles start with `prefix`, by the rest of their roles."""
        roles = map(self.node.GetNthNodeReferenceRole, range(self.node.GetNumberOfNodeReferenceRoles()))
        found = {role: self.node.GetNodeReference(role) for role in roles if role.startswith(_PART + prefix)}
        return {role.removeprefix(_PART + prefix): node for role, node in found.items() if node}

    def shown(self, role: str) -> Node | None:
        """The proxy node of the sequence in that role."""
        return (sequence := self.part(role)) and proxyOf(sequence)

    def own(self, role: str, node: Node) -> Node:
        self._renewed.add(role)
        if self.part(role) is not node:
            self.node.SetNodeReferenceID(_PART + role, node.GetID())
            _file(node, self.folder)
        return node

    def ensure(self, role: str, className: str, title: str) -> Node:
        """The part in that role, which is made if there is none."""
        return self.own(role, self.part(role) or addNode(className, f"{self.name} {title}"))

    @contextmanager
    def renewing(self, prefix: str, kept: tuple[str, ...] = ()) -> Iterator[None]:
        """Parts stay, with the user's display settings, if the block owns them again; the others go.

        Those stay too whose roles go on with one of `kept`.
        """
        self._renewed.clear()
        yield
        for role, node in self.titled(prefix).items():
            if prefix + role not in self._renewed and not role.startswith(kept):
                removeNode(node)

    def remove(self) -> None:
        hierarchy, folder = slicer.mrmlScene.GetSubjectHierarchyNode(), self.folder
        parts = self.parts()
        # Sequences go first: a browser would make a missing proxy anew.
        for node in sorted(parts, key=lambda node: not node.IsA("vtkMRMLSequenceNode")):
            removeNode(node)
        removeNode(self.node)
        if folder != hierarchy.GetSceneItemID() and not hierarchy.GetNumberOfItemChildren(folder):
            hierarchy.RemoveItem(folder)

    def _displayed(self) -> list[Node]:
        return [each for each in self.parts() if any(map(each.IsA, _DISPLAYED))]


def _file(node: Node, folder: int) -> None:
    if any(map(node.IsA, _UNLISTED)):
        node.SetAttribute(
            slicer.vtkMRMLSubjectHierarchyConstants.GetSubjectHierarchyExcludeFromTreeAttributeName(), "1"
        )
    slicer.mrmlScene.GetSubjectHierarchyNode().CreateItem(folder, node)
