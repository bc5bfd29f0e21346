"""Apply, Cancel, and the job between them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import qt
from slicer.i18n import tr as _

from CardiacMotionLib.model.errors import InputError

from ..choices import CURVES, MASK, POINTS, WALL_POINTS, Choices
from ..logic import MotionLogic
from ..nodes.drawn import framesOf
from ..nodes.masks import isBlank
from ..nodes.placing import stopPlacing
from ..nodes.scene import inScene, nameOf
from ..nodes.sequences import browserOf
from .clicking import WallClicks
from .dialogs import busy, messageOf, showError
from .form import Form, Widget, row
from .frames import drawnFrame, followedNodes, isFrameMeant, isGuessRight
from .images import ImagesStep, showToolbar
from .job import Job, Workers

if TYPE_CHECKING:
    from ..run import Run
    from ..tasks import Outcome


class RunSection:
    def __init__(
        self,
        form: Form,
        layout: Widget,
        logic: MotionLogic,
        choices: Choices,
        images: ImagesStep,
        clicks: WallClicks,
        workers: Workers,
        changed: Callable[[], None],
    ) -> None:
        self._logic, self._choices, self._changed = logic, choices, changed
        self._images, self._clicks, self._workers = images, clicks, workers
        self._job: Job | None = None
        self._run: Run | None = None
        self._status, self._percent = "", 0
        apply = form.button(
            "apply",
            _("Apply"),
            _("Track and measure. Each run adds a new result."),
            self._apply,
            enabled=lambda: not self.busy and not self._obstacle(),
        )
        cancel = form.button(
            "cancel", _("Cancel"), _("Stop the run."), self._cancel, enabled=lambda: self.busy
        )
        layout.addLayout(row(apply, cancel))
        bar = qt.QProgressBar()
        bar.objectName = "progress"
        layout.addWidget(form.bind(bar, visible=lambda: self.busy, value=lambda: self._percent))
        layout.addWidget(form.note("status", lambda: self._status))
        layout.addWidget(form.note("obstacle", lambda: "" if self.busy else self._obstacle()))

    @property
    def busy(self) -> bool:
        return self._run is not None

    def stop(self, *event: Any, status: str = "") -> None:
        self._workers.cancel(self._job)
        self._job = self._run = None
        self._report(0, status)

    def stopIfInputIsGone(self, *event: Any) -> None:
        if self._run and (gone := [node for node in self._run.inputs if not inScene(node)]):
            self.stop(status=_("Stopped, because {name} was deleted.").format(name=nameOf(gone[0])))

    def _obstacle(self) -> str:
        """Why Apply is disabled."""
        choices = self._choices
        mask, followed = choices.chosen(MASK), followedNodes(choices)
        if not choices.views:
            return _("Load or choose the images.")
        if self._images.othersAreShown:
            return _("The views show another study. Choose the one to track under “Images”.")
        if problem := self._images.problem or self._clicks.problem:
            return problem
        needsWall = choices.method == "multiview" or any(map(choices.placedPoints, CURVES.values()))
        if needsWall and not (mask or choices.placedPoints(WALL_POINTS)):
            return _("Paint or click the wall, or choose a mask.")
        if not followed:
            return _("Paint or click the wall, choose a mask, or place points.")
        if mask and isBlank(mask):
            return _("{name} is empty. Paint the wall.").format(name=nameOf(mask))
        browser = browserOf(choices.views[0])
        unknown = choices["referenceFrame"] is None and drawnFrame(followed) is None
        if unknown and browser and browser.GetPlaybackActive():
            return _("Pause on the frame where you drew, or set the reference frame.")
        return ""

    def _apply(self) -> None:
        choices = self._choices
        stopPlacing()
        self._logic.ensurePackages()  # it may ask, which it should not do under a busy cursor
        if self._clicks.areTheWall and choices.placedPoints(WALL_POINTS):
            self._clicks.build()
        with busy():
            run = self._prepare()
        followed, frame = followedNodes(choices), run.referenceFrame
        if not isFrameMeant([*followed, *choices.landmarkLists], frame):
            return
        if choices["referenceFrame"] is None and not isGuessRight(followed, frame):
            return
        self._job = self._workers.start(run.task, Job(self._report, self._onSuccess, self._onFailure))
        self._run = run
        self._report(0, _("Starting"))

    def _prepare(self) -> "Run":
        choices = self._choices
        first, last, reference = choices["firstFrame"], choices["lastFrame"], choices["referenceFrame"]
        frames = range(first or 0, self._images.frameCount if last is None else last + 1)
        if reference is None and len(framesOf(followedNodes(choices))) > 1:
            reference = self._images.onScreen  # to be asked about
        return self._logic.prepare(
            choices.method,
            choices.views,
            mask=choices.chosen(MASK),
            points=choices.placedPoints(POINTS),
            segment=choices["segment"],
            rvSegment=choices["rvSegment"],
            laSegment=choices["laSegment"],
            rvCurve=choices.placedPoints(CURVES["rv"]),
            laCurve=choices.placedPoints(CURVES["la"]),
            referenceFrame=reference,
            frames=None if first is None and last is None else frames,
            acquisition=choices["acquisition"],
            trustMask=choices["trustMask"],
            view=choices["view"],
            mirrored=bool(choices["view"] and choices["mirrored"]),
            settings=choices.settings(choices.method),
            measuring={"landmarks": choices.landmarks},
        )

    def _cancel(self) -> None:
        self.stop(status=_("Cancelled."))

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
                if set(result.images).isdisjoint(self._choices.views):
                    self._setAside(result)
                else:
                    self._choices.hideDrawn()  # they stand still, and would cover what moves
                    self._logic.showResult(result)
                    showToolbar(result.browser)
        except Exception as error:
            self._onFailure(error)
            return
        if isinstance(outcome.strain, InputError):
            message = _("The motion was tracked, but not measured. {reason}")
            showError(InputError(message.format(reason=messageOf(outcome.strain))))

    def _setAside(self, result: Any) -> None:
        """Another study was chosen during the run, and these numbers must not appear as its own."""
        result.setVisible(False)
        self._report(
            0, _("{result}, of the earlier images, is done. Choose it in step 3.").format(result=result.name)
        )

    def _onFailure(self, error: Exception) -> None:
        self.stop(status=_("Failed. {reason}").format(reason=messageOf(error)))
        showError(error)
