"""The section that says what to follow: a mask, points, a wall from clicks, and landmarks."""

from functools import partial
from typing import Any

from CardiacMotionLib.io.labels import Segment
from CardiacMotionLib.mechanics.settings import WallSettings

from ..choices import LANDMARKS, MASK, POINTS, WALL_POINTS, Choices
from ..logic import MotionLogic
from ..nodes.images import frameOnScreen
from ..nodes.masks import maskNodes, segmentsOf
from ..nodes.points import POINT_LIST, addTemplate, isPlacing, nextLabel, startPlacing, stopPlacing
from ..nodes.scene import Node, nodesOf, noteFrame
from .form import Form, Options, Rows, Widget, busy, row
from .images import named
from .running import chosenPoints
from .settings import settingControl

_PROMPTS = {
    "apex": "Click the apex: the outer tip of the left ventricle.",
    "base": "Click the base: the centre of the mitral annulus.",
    "rv_anterior": "In a short-axis slice, click where the right ventricle joins the anterior wall.",
}
_TEMPLATES = {
    POINTS: ("Points", (), "Click on the wall, at each point to follow."),
    WALL_POINTS: (
        "Wall points",
        ("apex", "base"),
        "Click about a dozen endocardial points, in several planes.",
    ),
    LANDMARKS: ("Landmarks", tuple(_PROMPTS), ""),
}
"""By role: a new list's name, its first labels, and the prompt for the clicks after those."""


class TissueSection:
    def __init__(self, form: Form, layout: Widget, logic: MotionLogic, choices: Choices) -> None:
        self._form, self._logic, self._choices = form, logic, choices
        self._segments: dict[str, Segment] = {}
        self._listed: object = None
        rows = form.section(layout, "What to follow")
        mask = form.choice(
            "mask",
            "A segmentation or label map of the wall, drawn on the reference frame. Strain needs one.",
            lambda: [("None", None), *named(maskNodes())],
            partial(choices.chosen, MASK),
            partial(choices.choose, MASK),
        )
        rows.add(mask, "Mask")
        segment = form.choice(
            "segment",
            "The part of the mask that is the left ventricle's wall.",
            self._segmentOptions,
            lambda: choices["segment"],
            partial(choices.__setitem__, "segment"),
        )
        rows.add(form.bind(segment, enabled=lambda: bool(self._segments)), "Segment")
        self._addPointList(rows, POINTS, "Points", "Points of the reference frame that get trajectories.")
        self._addPointList(
            rows, LANDMARKS, "Landmarks", "Apex, base and anterior RV insertion. They name the 17 segments."
        )
        self._addWall(form.section(rows, "Build a wall from clicks", collapsed=True))

    def look(self) -> None:
        mask = self._choices.chosen(MASK)
        # Listing a label map's values reads all its voxels.
        image = mask and mask.IsA("vtkMRMLVolumeNode") and mask.GetImageData()
        state = image and (image, image.GetMTime())
        if not state or state != self._listed:
            self._segments, self._listed = segmentsOf(mask) if mask else {}, state

    def onPlaced(self, node: Node, _: Any) -> None:
        if isPlacing(node) and self._choices.views:
            noteFrame(node, frameOnScreen(self._choices.views[0]))

    def _segmentOptions(self) -> Options:
        own = [(each.name or key, key) for key, each in self._segments.items()]
        return [("The only one, or the myocardium", None), *own, *[("All together", "all")] * (len(own) > 1)]

    def _pointLists(self) -> list[Node]:
        moving = {result.movingPoints for result in self._logic.results()}
        return [node for node in nodesOf(POINT_LIST) if node not in moving and not node.GetHideFromEditors()]

    def _addPointList(self, rows: Rows, role: str, label: str, tip: str) -> None:
        form, chosen = self._form, partial(self._choices.chosen, role)
        lists = form.choice(
            role,
            tip,
            lambda: [("None", None), *named(self._pointLists())],
            chosen,
            partial(self._choices.choose, role),
        )
        place = form.button(
            f"place{role}",
            "Place",
            "Click in the views to place points. With no list chosen, a new one is made.",
            partial(self._togglePlacing, role),
        )
        rows.add(row(lists, form.bind(place, text=lambda: "Done" if isPlacing(chosen()) else "Place")), label)
        rows.add(form.note(f"prompt{role}", partial(self._prompt, role)))

    def _prompt(self, role: str) -> str:
        node = self._choices.chosen(role)
        return _PROMPTS.get(nextLabel(node) or "", _TEMPLATES[role][2]) if isPlacing(node) else ""

    def _togglePlacing(self, role: str) -> None:
        node = self._choices.chosen(role)
        if isPlacing(node):
            stopPlacing()
            return
        name, labels, more = _TEMPLATES[role]
        if node is None or (not more and nextLabel(node) is None):  # a full set of landmarks stays as it is
            node = addTemplate(name, labels, fixed=not more)
            self._choices.choose(role, node)
        startPlacing(node)

    def _addWall(self, rows: Rows) -> None:
        form, choices = self._form, self._choices
        self._addPointList(rows, WALL_POINTS, "Clicks", "The apex, the base, and points on the endocardium.")
        (described,) = WallSettings.describe()
        thickness = settingControl(
            form,
            "thickness",
            described,
            lambda: choices["thickness"] or described.default,
            partial(choices.__setitem__, "thickness"),
        )
        rows.add(thickness, "Thickness")
        rows.add(
            form.button(
                "buildWall",
                "Build wall",
                "Fit a new segmentation to the clicks, and choose it as the mask.",
                self._buildWall,
                enabled=lambda: bool(choices.views and chosenPoints(choices, WALL_POINTS)),
            )
        )

    def _buildWall(self) -> None:
        choices = self._choices
        stopPlacing()
        with busy():
            wall = self._logic.buildWall(
                choices.views[0], choices.chosen(WALL_POINTS), thicknessMm=choices["thickness"]
            )
        if earlier := choices.chosen(MASK):
            earlier.SetDisplayVisibility(False)
        choices.choose(MASK, wall)
