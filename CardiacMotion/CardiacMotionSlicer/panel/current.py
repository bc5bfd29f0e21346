"""The result that the panel shows."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from CardiacMotionLib.model.errors import InputError

from .. import viewing
from ..choices import RESULT, Choices
from ..logic import MotionLogic
from ..result.aligned import addAlignedViews
from ..result.joined import JoinedResult
from ..result.result import MotionResult
from ..studies import studyOf
from .images import showToolbar
from .updating import Request, Updates


class CurrentResult:
    def __init__(self, logic: MotionLogic, choices: Choices, updates: Updates) -> None:
        self._logic, self._choices, self.updates = logic, choices, updates
        self.ensurePackages, self.hideDrawn = logic.ensurePackages, choices.hideDrawn
        self.facts: dict[str, Any] = {}

    def look(self) -> None:
        """Takes the result off the screen if the views have gone on to other images, and reads its facts.

        Slices that lie as they were acquired, and not as it moved them, are other images too.
        """
        if (result := self.result) and "aligned_views" not in result.facts:
            result.note(aligned_views=None)
            with suppress(InputError):  # what cannot be read says so when it is used
                addAlignedViews(result)
        if (result := self.shown) and (images := viewing.shownImages()):
            unaligned = self.result.alignedViews if self.result else ()
            own = [*result.views, *(view for node in result.images for view in studyOf(node))]
            if set(images).isdisjoint(own) or not set(images).isdisjoint(unaligned):
                self._logic.hideResults()
        self.facts = self.shown.facts if self.shown else {}

    @property
    def shown(self) -> Any:
        """The chosen result, be it of joined views, or else the latest that is on screen, or None."""
        if chosen := self._choices.chosen(RESULT):
            return (JoinedResult if chosen.GetAttribute(JoinedResult.FACTS) else MotionResult)(chosen)
        return next((each for each in reversed(self._logic.results()) if each.isVisible), None)

    @property
    def result(self) -> Any:
        """`shown`, if that has a motion of its own."""
        shown = self.shown
        return shown if isinstance(shown, MotionResult) else None

    @property
    def summary(self) -> dict[str, Any]:
        return self.facts.get("summary") or {}

    @property
    def hasWall(self) -> bool:
        return bool(self.summary.get("shape"))

    @property
    def isSection(self) -> bool:
        return (self.summary.get("shape") or "").endswith("section")

    @property
    def hasSegments(self) -> bool:
        return self.hasWall and "segments" not in self.summary["not_measured"]

    @property
    def isUpdating(self) -> bool:
        return bool(self.updates.pending(self.result))

    @property
    def wanted(self) -> dict[str, Any]:
        """The options that were changed, and are yet to be measured with."""
        return {
            name: value for each in self.updates.pending(self.result) for name, value in each.options.items()
        }

    def option(self, name: str) -> Any:
        used = self.summary.get("options", {}) | {"component": self.facts.get("component")}
        return (used | self.wanted).get(name)

    def measure(self, name: str, value: Any, then: Callable[[], None] = lambda: None) -> None:
        # Another view gives the segments other numbers.
        options = {name: value} | ({"rejected": ()} if name in ("view", "mirrored") else {})
        self.updates.add(Request(self.result, options=options, then=then))

    def show(self, result: MotionResult | JoinedResult) -> None:
        self._logic.showResult(result)
        if isinstance(result, MotionResult):
            showToolbar(result.browser)
