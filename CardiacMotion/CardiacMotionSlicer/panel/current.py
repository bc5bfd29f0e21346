"""The result that the panel shows."""

from collections.abc import Callable
from typing import Any

from .. import viewing
from ..choices import RESULT, Choices
from ..logic import MotionLogic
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
        """Takes the result off the screen if the views have gone on to other images, and reads its facts."""
        if (result := self.result) and (shown := viewing.shownImages()):
            own = [*result.views, *(view for node in result.images for view in studyOf(node))]
            if set(shown).isdisjoint(own):
                self._logic.hideResults()
        self.facts = self.result.facts if self.result else {}

    @property
    def result(self) -> Any:
        """The chosen one, or else the latest that is on screen; None if there is none."""
        if chosen := self._choices.chosen(RESULT):
            return MotionResult(chosen)
        return next((each for each in reversed(self._logic.results()) if each.isVisible), None)

    @property
    def summary(self) -> dict[str, Any]:
        return self.facts.get("summary") or {}

    @property
    def hasWall(self) -> bool:
        return bool(self.summary.get("shape"))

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
        self.updates.add(Request(self.result, options={name: value}, then=then))

    def show(self, result: MotionResult) -> None:
        self._logic.showResult(result)
        showToolbar(result.browser)
