"""The result that the panel shows."""

from typing import Any

from .. import viewing
from ..choices import RESULT, Choices
from ..logic import MotionLogic
from ..result.result import MotionResult
from ..studies import studyOf
from .dialogs import busy
from .images import showToolbar


class CurrentResult:
    def __init__(self, logic: MotionLogic, choices: Choices) -> None:
        self._logic, self._choices = logic, choices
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

    def option(self, name: str) -> Any:
        return self.summary.get("options", {}).get(name)

    def measure(self, name: str, value: Any) -> None:
        self._logic.ensurePackages()  # it may ask, which it should not do under a busy cursor
        with busy():
            self._logic.measureStrain(self.result, **{name: value})

    def show(self, result: MotionResult) -> None:
        self._logic.showResult(result)
        showToolbar(result.browser)
