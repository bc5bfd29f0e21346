"""Changes to results, done one after the other in the background."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from ..logic import MotionLogic
from ..nodes.scene import inScene
from ..result.result import MotionResult
from .dialogs import showError
from .job import Job, Workers

if TYPE_CHECKING:
    from ..corrections import Correction
    from ..revision import Revision


@dataclass
class Request:
    """The arguments of `MotionLogic.revise`, and what to do once the result has changed."""

    result: MotionResult
    correction: "Correction | None" = None
    undo: bool = False
    options: dict[str, Any] = field(default_factory=dict)
    then: Callable[[], None] = lambda: None

    @property
    def onlyMeasures(self) -> bool:
        return not (self.correction or self.undo)


class Updates:
    """Each request starts from the result that the one before it left."""

    def __init__(self, logic: MotionLogic, workers: Workers, changed: Callable[[], None]) -> None:
        self._logic, self._workers, self._changed = logic, workers, changed
        self._requests: list[Request] = []
        self._job: Job | None = None
        self.ended = 0
        """How many have ended, well or not."""

    @property
    def busy(self) -> bool:
        return bool(self._requests)

    def pending(self, result: MotionResult | None) -> list[Request]:
        return [each for each in self._requests if each.result == result]

    def add(self, request: Request) -> None:
        self._logic.ensurePackages()
        last = self._requests[-1] if self._requests[1:] else None  # the first is under way
        if last and last.result == request.result and last.onlyMeasures and request.onlyMeasures:
            request.options = self._requests.pop().options | request.options
        self._requests.append(request)
        if len(self._requests) == 1:
            self._startNext()
        self._changed()

    def stop(self, *event: Any) -> None:
        self._workers.cancel(self._job)
        self._requests.clear()

    def _startNext(self) -> None:
        self._requests = [each for each in self._requests if inScene(each.result.node)]
        if not self._requests:
            return
        request = self._requests[0]
        try:
            revision = self._logic.revise(
                request.result, request.correction, undo=request.undo, **request.options
            )
            job = Job(lambda *step: None, partial(self._onSuccess, revision), self._end)
            self._job = self._workers.start(revision.task, job)
        except Exception as error:
            self._end(error)

    def _onSuccess(self, revision: "Revision", outcome: Any) -> None:
        if not inScene(revision.result.node) or revision.isOutdated:
            self._startNext()
            self._changed()
            return
        try:
            revision.apply(outcome)
            self._requests[0].then()
        except Exception as error:
            self._end(error)
        else:
            self._end()

    def _end(self, error: Exception | None = None) -> None:
        del self._requests[0]
        self.ended += 1
        self._startNext()
        self._changed()
        if error:
            showError(error)  # last, since events go on while it is open
