"""What every kind of result keeps in the scene: its facts, and its nodes by role."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import slicer

from CardiacMotionLib.anatomy.segments import APICAL_SECTORS, SECTORS, Sectors
from CardiacMotionLib.model.errors import InputError

from ..nodes.scene import Node, addNode, nodesOf, removeNode
from ..nodes.sequences import proxyOf

FORMAT_VERSION = 1
_PART = "part."
# In the folder, so that they go with it, but not shown there. A text node's whole text would be its tooltip.
_UNLISTED = ("vtkMRMLTextNode", "vtkMRMLSequenceNode", "vtkMRMLPlotSeriesNode", "vtkMRMLColorNode")


class Result:
    """Wraps a text node that holds the result's data, and that refers to its other nodes by role."""

    FACTS: ClassVar[str]
    """The node's attribute that marks this kind of result."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self._renewed: set[str] = set()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.node is other.node

    def __hash__(self) -> int:
        return hash(self.node)

    @classmethod
    def all(cls) -> list[Self]:
        return [cls(node) for node in nodesOf("vtkMRMLTextNode") if node.GetAttribute(cls.FACTS)]

    @classmethod
    def added(cls, title: str, text: str, facts: dict[str, Any]) -> Self:
        """A new one, in a folder of its own that has the `title` and a number."""
        taken = {result.name for result in cls.all()}
        name = next(name for n in range(1, len(taken) + 2) if (name := f"{title} {n}") not in taken)
        node = addNode("vtkMRMLTextNode", f"{name} data")
        node.SetText(text)
        node.SetAttribute(cls.FACTS, json.dumps({"format_version": FORMAT_VERSION, **facts}))
        hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
        _file(node, hierarchy.CreateFolderItem(hierarchy.GetSceneItemID(), name))
        return cls(node)

    @property
    def text(self) -> str:
        if self.facts["format_version"] > FORMAT_VERSION:
            raise InputError(f"{self.name} was saved by a later CardiacMotion. Update the extension.")
        return self.node.GetText()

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
        return json.loads(self.node.GetAttribute(self.FACTS))

    def note(self, **facts: Any) -> None:
        self.node.SetAttribute(self.FACTS, json.dumps(self.facts | facts))

    @property
    def summary(self) -> dict[str, Any] | None:
        """As summary.json; None until it is measured."""
        return self.facts.get("summary")

    @property
    def segmentModel(self) -> Sectors:
        """The 17 segments, or the 18 of apical views. Segment n is at n - 1."""
        return APICAL_SECTORS if (self.summary or {}).get("segment_model") == len(APICAL_SECTORS) else SECTORS

    @property
    def bullseye(self) -> Node | None:
        return self.part("strain.bullseye")

    @property
    def tables(self) -> dict[str, Node]:
        return self.titled("motion.table.") | self.titled("strain.table.")

    @property
    def charts(self) -> dict[str, Node]:
        return self.titled("strain.chart.")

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


def _file(node: Node, folder: int) -> None:
    if any(map(node.IsA, _UNLISTED)):
        node.SetAttribute(
            slicer.vtkMRMLSubjectHierarchyConstants.GetSubjectHierarchyExcludeFromTreeAttributeName(), "1"
        )
    slicer.mrmlScene.GetSubjectHierarchyNode().CreateItem(folder, node)
