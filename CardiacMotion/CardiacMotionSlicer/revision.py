"""A change to a result that is in the scene: a correction, its undoing, or other options of measuring."""

from typing import Any

from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.motion import Motion
from CardiacMotionLib.model.points import Points

from .corrections import Correction
from .nodes.points import pointsOf
from .result import history
from .result.chambers import addChambers
from .result.motion import addMotion
from .result.result import MotionResult
from .result.strain import setStrain
from .tasks import Outcome, Strain, Update
from .unpacking import keep

_OPTIONS = {"endDiastole": "end_diastole", "endSystole": "end_systole"}


class Revision:
    """Reads the result at once, and changes nothing until `apply`."""

    def __init__(
        self, result: MotionResult, correction: Correction | None, undo: bool, options: dict[str, Any]
    ) -> None:
        self.result, self._undo = result, undo
        self._before = result.facts
        packed = history.latest(result) if undo else result.packed
        if packed is None:
            raise InputError(f"{result.name} has no correction to undo.")
        changes = {_OPTIONS.get(name, name): value for name, value in options.items()}
        if not isinstance(changes.get("landmarks"), Points | None):
            changes["landmarks"] = pointsOf(changes["landmarks"])
        changes["component"] = changes.get("component") or result.facts.get("component")
        measures = result.summary or not (correction or undo)
        self.task = Update(packed, result.options | changes if measures else None, correction)

    @property
    def isOutdated(self) -> bool:
        """Whether something else, such as the console, has changed the result since."""
        return self.result.facts != self._before

    def apply(self, outcome: Outcome) -> None:
        result, wasVisible = self.result, self.result.isVisible
        if self._undo or self.task.correction:
            _replaceMotion(result, outcome.motion)
            (history.forgetLatest if self._undo else history.remember)(result)
            keep(outcome.packed, (outcome.motion, result.unpacked[1]))
            result.store(outcome.motion, outcome.packed)
        if isinstance(outcome.strain, Strain):
            setStrain(result, outcome.strain)
        if not wasVisible:  # new parts must not appear over another study
            result.setVisible(False)


def _replaceMotion(result: MotionResult, motion: Motion) -> None:
    """Another motion of the same frames, in the nodes that are there."""
    clock = result.transformSequence
    if clock is None:
        raise InputError(f"The transforms of {result.name} were deleted. Export it, and load it again.")
    with result.renewing("motion.", kept=("view.", "browser")):
        addMotion(result, motion, clock, 0)
        addChambers(result, motion, clock, 0)
