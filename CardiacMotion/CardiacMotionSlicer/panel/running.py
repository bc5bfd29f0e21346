"""Apply, Cancel, and the job between them."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import qt

from CardiacMotionLib.model.errors import InputError

from ..choices import DRAWN, LANDMARKS, MASK, POINTS, RESULT, Choices
from ..logic import MotionLogic
from ..nodes.masks import segmentsOf
from ..nodes.points import placed, pointsOf, stopPlacing
from ..nodes.scene import Node, inScene, nameOf, notedFrame
from ..nodes.sequences import browserOf
from .form import Form, Widget, busy, confirm, row, showError
from .images import ImagesSection, showToolbar
from .job import Job

if TYPE_CHECKING:
    from ..run import Run
    from ..tasks import Outcome


def chosenPoints(choices: Choices, role: str) -> Node | None:
    """The list in that role, if any of its points is placed."""
    node = choices.chosen(role)
    return node if node and placed(node) else None


def isFrameMeant(nodes: Iterable[Node | None], frame: int) -> bool:
    """Asks if one of them was drawn on another: after playback, any frame may be on screen."""
    for node in filter(None, nodes):
        if (drawnOn := notedFrame(node)) not in (None, frame):
            return confirm(
                f"The reference frame is {frame}, but {nameOf(node)} was drawn on frame {drawnOn}.\n\n"
                "Use it all the same?"
            )
    return True


class RunSection:
    def __init__(
        self,
        form: Form,
        layout: Widget,
        logic: MotionLogic,
        choices: Choices,
        images: ImagesSection,
        changed: Callable[[], None],
    ) -> None:
        self._logic, self._choices, self._images, self._changed = logic, choices, images, changed
        self._job: Job | None = None
        self._run: Run | None = None
        self._status, self._percent = "", 0
        apply = form.button(
            "apply",
            "Apply",
            "Track and measure. Each run adds a new result.",
            self._apply,
            enabled=lambda: not self.busy and not self._obstacle(),
        )
        cancel = form.button("cancel", "Cancel", "Stop the run.", self._cancel, enabled=lambda: self.busy)
        layout.addLayout(row(apply, cancel))
        bar = qt.QProgressBar()
        bar.objectName = "progress"
        layout.addWidget(form.bind(bar, visible=lambda: self.busy, value=lambda: self._percent))
        layout.addWidget(form.note("status", lambda: self._status))
        layout.addWidget(form.note("obstacle", lambda: "" if self.busy else self._obstacle()))

    @property
    def busy(self) -> bool:
        return self._run is not None

    def stop(self, *_: Any, status: str = "") -> None:
        if self._job and self._job.running:
            self._job.cancel()
        # The job stays: its process must outlive the signal that may have led here.
        self._run = None
        self._report(0, status)

    def stopIfInputIsGone(self, *_: Any) -> None:
        if self._run and (gone := [node for node in self._run.inputs if not inScene(node)]):
            self.stop(status=f"Stopped, because {nameOf(gone[0])} was deleted.")

    def _obstacle(self) -> str:
        """Why Apply is disabled."""
        choices = self._choices
        mask = choices.chosen(MASK)
        if not choices.views:
            return "Load or choose the images." if choices.method == "speckle" else "Load or tick the views."
        if self._images.problem:
            return self._images.problem
        if not mask and choices.method == "multiview":
            return "Choose a mask of the wall."
        if not mask and not chosenPoints(choices, POINTS):
            return "Choose a mask, build a wall, or place points."
        if mask and mask.IsA("vtkMRMLSegmentationNode") and not segmentsOf(mask):
            return f"{nameOf(mask)} has no segment. Paint the wall in the Segment Editor."
        browser = browserOf(choices.views[0])
        if choices["referenceFrame"] is None and browser and browser.GetPlaybackActive():
            return "Pause on the frame where you drew, or set the reference frame."
        return ""

    def _apply(self) -> None:
        choices = self._choices
        stopPlacing()
        first, last, landmarks = choices["firstFrame"], choices["lastFrame"], chosenPoints(choices, LANDMARKS)
        frames = range(first or 0, self._images.frameCount if last is None else last + 1)
        self._logic.ensurePackages()  # it may ask, which it should not do under a busy cursor
        with busy():
            run = self._logic.prepare(
                choices.method,
                choices.views,
                mask=choices.chosen(MASK),
                points=chosenPoints(choices, POINTS),
                segment=choices["segment"],
                referenceFrame=choices["referenceFrame"],
                frames=None if first is None and last is None else frames,
                settings=choices.settings(choices.method),
                measuring={"landmarks": landmarks and pointsOf(landmarks)},
            )
        if not isFrameMeant([*run.inputs, landmarks], run.referenceFrame):
            return
        self._job = Job(run.task, self._report, self._onSuccess, self._onFailure)
        self._run = run
        self._report(0, "Starting")

    def _cancel(self) -> None:
        self.stop(status="Cancelled.")

    def _report(self, share: float, step: str) -> None:
        self._percent, self._status = round(100 * share), step
        self._changed()

    def _onSuccess(self, outcome: "Outcome") -> None:
        run = self._run
        assert run is not None
        self.stop()
        try:
            with busy():
                result = self._logic.finish(run, outcome)
                self._choices.choose(RESULT, result.node)
                # They stand still, and would cover what moves.
                for node in filter(None, map(self._choices.chosen, DRAWN)):
                    node.SetDisplayVisibility(False)
                self._logic.showResult(result)
                showToolbar(result.browser)
        except Exception as error:
            self._onFailure(error)
            return
        if isinstance(outcome.strain, InputError):
            showError(InputError(f"The motion was tracked, but not measured. {outcome.strain}"))

    def _onFailure(self, error: Exception) -> None:
        self.stop(status=f"Failed. {error}")
        showError(error)
