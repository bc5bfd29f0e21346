"""Correct, Edit the wall and Undo."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from slicer.i18n import tr as _

from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.mask import Mask

from .. import viewing
from ..corrections import Correction
from ..handles import Handles
from ..nodes.drawn import describeFrames, notedFrames, noteFrames
from ..nodes.geometry import gridOfVolume, toWorld
from ..nodes.images import shownVolumes
from ..nodes.masks import addMask, maskOf
from ..nodes.placing import stopPlacing
from ..nodes.scene import Node, inScene, removeNode
from ..result import history
from ..result.aligned import addAlignedViews
from ..result.result import MotionResult
from .current import CurrentResult
from .dialogs import confirm, showError
from .editor import openSegmentEditor
from .form import Form, Rows, row
from .job import Job, Workers
from .updating import Request

_EDITED = "correction.wall"


class Correcting:
    def __init__(
        self, form: Form, current: CurrentResult, workers: Workers, changed: Callable[[], None]
    ) -> None:
        self._form, self._current, self._workers, self._changed = form, current, workers, changed
        self.handles = Handles(self._onDropped)
        self._owner: MotionResult | None = None
        """The result whose handles are wanted."""
        self._laidOut: Any = None
        self._carrying: Job | None = None

    @property
    def busy(self) -> bool:
        return self._carrying is not None

    @property
    def isOn(self) -> bool:
        return self._owner is not None

    def addControls(self, rows: Rows) -> None:
        form, current = self._form, self._current
        tip = _("Drag the tracked points and the outline to where they belong, on any frame.")
        correct = form.button("correct", "", tip, self._toggle, enabled=lambda: not self._edited)
        form.bind(correct, text=lambda: _("Done") if self._owner else _("Correct"))
        edit = form.button(
            "editWall",
            _("Edit the wall"),
            _("Open the Segment Editor on the wall as it was tracked to the frame on screen."),
            self._edit,
            visible=lambda: current.hasWall,
            enabled=lambda: not self.busy and not current.isUpdating,
        )
        undo = form.button(
            "undoCorrection",
            _("Undo"),
            _("Take back the last correction."),
            lambda: current.updates.add(Request(current.result, undo=True)),
            enabled=self._canUndo,
        )
        rows.add(row(correct, edit, undo, even=True))
        rows.add(form.note("promptCorrect", self._prompt))
        tip = _("Pull the motion onto the slices that you edited.")
        use = form.button("useEdit", _("Use the edited wall"), tip, self._useEdit)
        discard = form.button("discardEdit", _("Discard"), _("Keep the result as it is."), self._discard)
        editing = form.group(rows, visible=lambda: bool(self._edited) and not current.isUpdating)
        editing.add(row(use, discard, even=True))

    def look(self) -> None:
        """Lays the handles out again if the frame, the slices or the result have changed."""
        result = self._current.result
        if self._owner != result:
            self.finish()
        if not self._owner or self.handles.isDragged:
            return
        if self._obstacle():
            self._removeHandles()
            return
        views = self._sliceViews()
        where = result.frameOnScreen, [(view, viewing.planeOf(view)) for view in views]
        # While an update is under way, a dropped handle stays where it was put.
        if self._current.isUpdating and self._laidOut and self._laidOut[0] == where:
            return
        if self._laidOut != (state := (where, result.node.GetMTime(), self._current.updates.ended)):
            self._laidOut = state
            self.handles.layOut(result, where[0], views)

    def finish(self, *event: Any) -> None:
        self._owner = None
        self._removeHandles()

    def stop(self, *event: Any) -> None:
        self._workers.cancel(self._carrying)
        self._carrying = None
        self.finish()

    @property
    def _edited(self) -> Node | None:
        result = self._current.result
        return result and result.part(_EDITED)

    def _removeHandles(self) -> None:
        self._laidOut = None
        self.handles.remove()

    def _sliceViews(self) -> list[Node]:
        """Those that play with the result: any other may be on another frame."""
        return viewing.sliceNodesShowing(shownVolumes(self._current.result.views))

    def _obstacle(self) -> str:
        """Why nothing can be corrected on what is on screen."""
        result = self._current.result
        if result.browser and result.browser.GetPlaybackActive():
            return _("Pause on the frame to correct.")
        if result.frameOnScreen is None:
            return _("The frame on screen was not tracked. Go to one that was.")
        if result.frameOnScreen == result.facts["reference_frame"]:
            return _("This is the frame that you drew on. Go to the frame to correct.")
        if not self._sliceViews():
            return _("No slice view shows this result's images. Choose it again in the list below.")
        return ""

    def _prompt(self) -> str:
        if self.busy:
            return _("Carrying the wall to this frame…")
        if self._edited:
            text = _("Paint or erase the wall of frame {frame}, then come back and use it.")
            return text.format(frame=self._current.facts["edited_frame"])
        if self._owner:
            return self._obstacle() or _("Drag a yellow point or a blue handle to where it belongs.")
        frames = ", ".join(map(str, self._current.facts.get("corrected_frames", ())))
        return frames and _("Corrected frames: {frames}").format(frames=frames)

    def _canUndo(self) -> bool:
        current = self._current
        idle = not (self._edited or self.busy or current.isUpdating)
        return bool(current.result and idle and history.canUndo(current.result))

    def _toggle(self) -> None:
        result = self._current.result
        if self._owner:
            self.finish()
            return
        self._current.ensurePackages()
        stopPlacing()
        addAlignedViews(result)
        self._current.hideDrawn()
        self._owner = result
        self._leaveReferenceFrame()

    def _leaveReferenceFrame(self) -> None:
        """Pauses. From the frame that was drawn on, it goes to end-systole, or else to end-diastole."""
        result, summary = self._current.result, self._current.summary
        frames = result.frameOnScreen, summary.get("end_systolic_frame"), summary.get("end_diastolic_frame")
        others = [frame for frame in frames if frame not in (None, result.facts["reference_frame"])]
        if others:
            result.showFrame(others[0])

    def _onDropped(self, result: MotionResult, correction: Correction) -> None:
        correction = replace(correction, aligned=result.isAligned)
        self._form.attempt(lambda: self._current.updates.add(Request(result, correction)))

    def _edit(self) -> None:
        result = self._current.result
        self._current.ensurePackages()
        from ..tasks import CarryWall

        addAlignedViews(result)
        if self._edited:
            result.showFrame(result.facts["edited_frame"])
        else:
            self._leaveReferenceFrame()
        if obstacle := self._obstacle():
            raise InputError(obstacle)
        self.finish()
        volume = viewing.backgroundOf(self._sliceViews()[0])
        if self._edited:
            openSegmentEditor(self._edited, volume)
            return
        task = CarryWall(result.packed, result.frameOnScreen, gridOfVolume(volume, toWorld(volume)))
        job = Job(lambda *step: None, partial(self._onCarried, result, task.frame, volume), self._onFailure)
        self._carrying = self._workers.start(task, job)

    def _onCarried(self, result: MotionResult, frame: int, volume: Node, wall: Mask) -> None:
        self._carrying = None
        self._changed()
        if result != self._current.result or not inScene(volume):
            return
        if not wall.voxels.any():
            showError(InputError(_("These images do not show the wall. Show others in the red view.")))
            return
        node = result.own(_EDITED, addMask(wall, f"{result.name} wall of frame {frame}"))
        noteFrames(node, [frame])
        result.note(edited_frame=frame)
        result.showFrame(frame)
        self._form.attempt(lambda: openSegmentEditor(node, volume))

    def _onFailure(self, error: Exception) -> None:
        self._carrying = None
        self._changed()
        showError(error)

    def _useEdit(self) -> None:
        result, node = self._current.result, self._edited
        frame = result.facts["edited_frame"]
        question = _("{drawn}\n\nUse all of it on frame {frame}?")
        if notedFrames(node) - {frame} and not confirm(
            question.format(drawn=describeFrames([node]), frame=frame)
        ):
            return
        correction = Correction(frame, editedWall=maskOf(node), aligned=result.isAligned)
        self._current.updates.add(Request(result, correction, then=partial(removeNode, node)))

    def _discard(self) -> None:
        if confirm(_("Discard your edits of the wall?")):
            removeNode(self._edited)
