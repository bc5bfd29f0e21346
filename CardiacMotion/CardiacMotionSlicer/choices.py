"""The panel's choices, in the module's parameter node, so that they are saved with the scene."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import slicer

from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.points import Points
from CardiacMotionLib.model.settings import Settings
from CardiacMotionLib.tracking.multiview.settings import MultiviewSettings
from CardiacMotionLib.tracking.speckle.settings import SpeckleSettings

from .nodes.points import landmarksAmong, placed, pointsOf
from .nodes.scene import Node, references

_MODULE = "CardiacMotion"
_OF_ONE_STUDY = ("referenceFrame", "firstFrame", "lastFrame", "acquisition", "trustMask", "view", "mirrored")


@dataclass(frozen=True)
class Method:
    title: str
    phantom: str
    settings: type[Settings]


METHODS = {
    "speckle": Method("Speckle tracking", "Echo phantom", SpeckleSettings),
    "multiview": Method("Registration", "Tagged MRI phantom", MultiviewSettings),
}
"""By `Motion.method`."""

VIEWS, MASK, POINTS, WALL_POINTS, LANDMARKS, RESULT = (
    "Views",
    "Mask",
    "Points",
    "WallPoints",
    "Landmarks",
    "Result",
)
CURVES = {"rv": "RvCurve", "la": "LaCurve"}
"""The roles of the other chambers' curves. Their segments are the values "rvSegment" and "laSegment"."""
DRAWN = (MASK, POINTS, WALL_POINTS, LANDMARKS, *CURVES.values())


class Choices:
    """Values are JSON parameters, None until set, and nodes are references, by the roles above."""

    @property
    def node(self) -> Node:
        """The node that Slicer's `getParameterNode` gives too."""
        node = slicer.mrmlScene.GetSingletonNode(_MODULE, "vtkMRMLScriptedModuleNode")
        if not node:
            node = slicer.vtkMRMLScriptedModuleNode()
            node.SetSingletonTag(_MODULE)
            node.SetName(_MODULE)
            node.SetAttribute("ModuleName", _MODULE)
            node = slicer.mrmlScene.AddNode(node)
        return node

    def __getitem__(self, name: str) -> Any:
        return json.loads(self.node.GetParameter(name) or "null")

    def __setitem__(self, name: str, value: Any) -> None:
        self.node.SetParameter(name, json.dumps(value))

    def chosen(self, role: str) -> Node | None:
        return next(iter(self.allChosen(role)), None)

    def allChosen(self, role: str) -> list[Node]:
        return references(self.node, role)

    def choose(self, role: str, *nodes: Node | None) -> None:
        self.node.RemoveNodeReferenceIDs(role)
        for node in filter(None, nodes):
            self.node.AddNodeReferenceID(role, node.GetID())
        if role == MASK:
            self["segment"] = self["rvSegment"] = self["laSegment"] = None
        self.node.Modified()

    def useImages(self, views: Sequence[Node], method: str) -> None:
        """Chooses another study's images, to which the frames and what was drawn so far do not apply."""
        if self.allChosen(VIEWS):
            self.hideDrawn()
            for role in DRAWN:
                self.choose(role)
        for name in _OF_ONE_STUDY:
            self[name] = None
        self["method"] = method
        self.choose(VIEWS, *views)

    def hideDrawn(self) -> None:
        for node in filter(None, map(self.chosen, DRAWN)):
            node.SetDisplayVisibility(False)

    def placedPoints(self, role: str) -> Node | None:
        """The list in that role, if any of its points is placed."""
        node = self.chosen(role)
        return node if node and placed(node) else None

    @property
    def landmarkLists(self) -> list[Node]:
        """The wall's clicks hold the apex and the base too, so that those are clicked once."""
        return list(filter(None, map(self.placedPoints, (WALL_POINTS, LANDMARKS))))

    @property
    def landmarks(self) -> Points | None:
        clicks, own = self.placedPoints(WALL_POINTS), self.placedPoints(LANDMARKS)
        if not clicks:
            return own and pointsOf(own)  # as they are, so that wrong labels get their message
        return landmarksAmong(self.landmarkLists) or None

    @property
    def method(self) -> str:
        return self["method"] or "speckle"

    @property
    def views(self) -> list[Node]:
        """Speckle tracking takes one."""
        return self.allChosen(VIEWS)[: 1 if self.method == "speckle" else None]

    def preset(self, method: str) -> str:
        return self[f"{method}.preset"] or "default"

    def usePreset(self, method: str, name: str) -> None:
        self[f"{method}.preset"], self[f"{method}.changes"] = name, None

    def changeSetting(self, method: str, name: str, value: Any) -> None:
        self[f"{method}.changes"] = (self[f"{method}.changes"] or {}) | {name: value}

    def settings(self, method: str) -> Settings:
        """The preset with the user's changes, less any that another release saved and this one cannot use."""
        kind = METHODS[method].settings
        changes = self[f"{method}.changes"] or {}
        usable = {}
        for described in kind.describe():
            try:
                described.check(changes[described.name])
            except (KeyError, InputError):
                continue
            usable[described.name] = changes[described.name]
        return kind.preset(self.preset(method), **usable)
