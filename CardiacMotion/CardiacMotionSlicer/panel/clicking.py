"""The wall from clicks: placing them, taking them back, and the preview that follows them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import qt
from slicer.i18n import tr as _

from CardiacMotionLib.anatomy.settings import WallSettings
from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.points import Points

from ..choices import LANDMARKS, MASK, WALL_POINTS, Choices
from ..logic import MotionLogic
from ..nodes.placing import answered, isPlacing, nextLabel, skipNext, startPlacing, stopPlacing, undoLast
from ..nodes.points import addTemplate
from ..nodes.scene import Node, removeNode
from ..walls import FittedWall, addPreview, clickedFrame, clicksOf, fitWall
from .dialogs import busy, inPanelWords, messageOf
from .form import Form, Rows, Widget, row
from .frames import goToDrawnFrame
from .images import ImagesStep

PROMPTS = {
    "apex": _("Click the apex: the outer tip of the left ventricle."),
    "base": _("Click the base: the centre of the mitral annulus."),
    "rv_anterior": _("In a short-axis slice, click where the right ventricle joins the anterior wall."),
}
_HINGE_PROMPTS = {
    "annulus_1": _("Click one hinge of the mitral valve, where the endocardium ends."),
    "annulus_2": _("Click the other hinge of the mitral valve."),
}
_CLICK_PROMPTS = PROMPTS | _HINGE_PROMPTS
_OPTIONAL = "rv_anterior"
_PAUSE_MS = 100  # of the mouse, before the wall is fitted again: a fit would stall a drag


def missingLandmarks(choices: Choices) -> list[str]:
    """Those that neither the wall's clicks nor the landmarks hold."""
    known = choices.landmarks.labels if choices.landmarks else ()
    return [label for label in PROMPTS if label not in known]


class WallClicks:
    """While there are clicks and no mask, they are the wall."""

    def __init__(
        self,
        form: Form,
        logic: MotionLogic,
        choices: Choices,
        images: ImagesStep,
        changed: Callable[[], None],
    ) -> None:
        self._form, self._logic, self._choices, self._images = form, logic, choices, images
        self._changed = changed
        self._preview: Node | None = None
        self._fitted: Any = None
        self.problem = ""
        self._findings = ""
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self._fit)

    @property
    def areTheWall(self) -> bool:
        choices = self._choices
        return bool(choices.views and choices.chosen(WALL_POINTS) and not choices.chosen(MASK))

    def button(self) -> Widget:
        button = self._form.button(
            "clickWall",
            "",
            _("Fit a wall to the images from the apex and the base or, in a long-axis plane, three clicks."),
            self._toggle,
            enabled=lambda: bool(self._choices.views),
        )
        return self._form.bind(
            button, text=lambda: _("Done") if isPlacing(self._node) else _("Click the wall")
        )

    def addControls(self, parent: Rows) -> None:
        form, choices = self._form, self._choices
        rows = form.group(parent, visible=lambda: self.areTheWall)
        rows.add(form.note("promptWall", self._prompt))
        rows.add(form.note("wallFindings", lambda: self._findings))
        undo = form.button(
            "undoClick",
            _("Undo last click"),
            _("Take back the last point."),
            self._undo,
            enabled=lambda: bool(self._node and answered(self._node)),
        )
        skip = form.button(
            "skipClick",
            _("Skip"),
            _("Go on without this landmark. The segments then have no names."),
            lambda: skipNext(self._node),
            visible=lambda: isPlacing(self._node) and nextLabel(self._node) == _OPTIONAL,
        )
        rows.add(row(undo, skip, even=True))
        (described,) = WallSettings.describe()
        thickness = form.number(
            "thickness",
            _("Hold the wall at this thickness. It thins to 70% of this at the apex."),
            partial(choices.__getitem__, "thickness"),
            partial(choices.__setitem__, "thickness"),
            lambda: described.limits or (),
            unit=described.unit,
            decimals=1,
            unset=_("From the images"),
        )
        rows.add(thickness, _("Thickness"))

    def look(self) -> None:
        """Has the preview fitted again if what it depends on has changed."""
        try:
            clicks = self._clicks()
        except InputError as error:
            self._withdraw(messageOf(error))
            return
        if not clicks:
            self._withdraw()
            return
        views = [node.GetID() for node in self._choices.views]
        inputs = (clicks.labels, clicks.positions.tolist(), views, self._options())
        if self._fitted != inputs:
            self._fitted = inputs
            self._timer.start(_PAUSE_MS)

    def build(self) -> None:
        """Makes the clicked wall the mask."""
        choices = self._choices
        stopPlacing()
        with busy():
            wall = self._logic.buildWall(
                choices.views,
                self._node,
                landmarks=choices.placedPoints(LANDMARKS),
                thicknessMm=choices["thickness"],
                referenceFrame=choices["referenceFrame"],
                acquisition=choices["acquisition"],
            )
        self._node.SetDisplayVisibility(False)
        choices.choose(MASK, wall)

    def close(self) -> None:
        self._withdraw()

    @property
    def _node(self) -> Node:
        return self._choices.chosen(WALL_POINTS)

    def _clicks(self) -> Points | None:
        if not self.areTheWall or not self._choices.placedPoints(WALL_POINTS):
            return None
        return clicksOf(self._node, self._choices.placedPoints(LANDMARKS))

    def _options(self) -> tuple[int, float | None, str | None]:
        """The frame, the thickness and the kind of images."""
        choices = self._choices
        frame = choices["referenceFrame"]
        if frame is None:
            frame = clickedFrame(choices.views[0], [self._node])
        return frame, choices["thickness"], choices["acquisition"]

    @property
    def _isRing(self) -> bool:
        return self._images.isPlane and self._choices["view"] == "sax"

    def _labels(self) -> list[str]:
        """Those of the first clicks."""
        missing = missingLandmarks(self._choices)
        if self._isRing:
            return []
        if not self._images.isPlane:
            return missing
        return ["apex", *_HINGE_PROMPTS] if "apex" in missing else list(_HINGE_PROMPTS)

    def _prompt(self) -> str:
        if not isPlacing(self._node):
            return _("Drag the points to adjust the wall.")
        if self._isRing:
            return _("Click three or more points round the endocardium.")
        more = _("Where the wall misses the endocardium, click on it. Otherwise you are done.")
        return _CLICK_PROMPTS.get(nextLabel(self._node) or "", more)

    def _toggle(self) -> None:
        choices = self._choices
        if isPlacing(self._node):
            stopPlacing()
            return
        if mask := choices.chosen(MASK):
            mask.SetDisplayVisibility(False)
            choices.choose(MASK)
        if not self._node:
            choices.choose(WALL_POINTS, addTemplate("Wall points", self._labels()))
        goToDrawnFrame(choices)
        startPlacing(self._node)

    def _undo(self) -> None:
        stopPlacing()
        undoLast(self._node, _CLICK_PROMPTS)
        startPlacing(self._node)

    def _fit(self) -> None:
        self._removePreview()
        self.problem = ""
        try:
            if clicks := self._clicks():
                wall = fitWall(self._choices.views, clicks, *self._options(), coarse=True)
                self._preview, self._findings = addPreview(wall), _described(wall)
        except InputError as error:
            self.problem = messageOf(error)
        self._changed()

    def _withdraw(self, problem: str = "") -> None:
        self._timer.stop()
        self._removePreview()
        self._fitted, self.problem = None, problem

    def _removePreview(self) -> None:
        self._findings = ""
        if self._preview:
            removeNode(self._preview)
            self._preview = None


def _described(wall: FittedWall) -> str:
    size = _("Cavity {volume:.3g} ml, wall {mass:.3g} g.")
    sizes = [] if wall.cavity_ml is None else [size.format(volume=wall.cavity_ml, mass=wall.mass_g)]
    return " ".join([*sizes, *map(inPanelWords, wall.warnings)])
