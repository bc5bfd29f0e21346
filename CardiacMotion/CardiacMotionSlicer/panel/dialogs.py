"""Messages, questions and file dialogs."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import qt
import slicer
from slicer.i18n import tr as _

from CardiacMotionLib.model.errors import InputError, respell


def inPanelWords(message: str) -> str:
    """A message of the library, with each option named by its control."""
    controls = {
        "acquisition": _("Acquisition"),
        "cycle": _("Cycle"),
        "end_diastole": _("End-diastole"),
        "end_systole": _("End-systole"),
        "frame_time_ms": _("Frame time"),
        "frames": _("Frames"),
        "la_curve": _("Left atrium"),
        "la_label": _("Left atrium"),
        "label": _("Segment"),
        "landmarks": _("Landmarks"),
        "mask_at": _("Edit the wall"),
        "mirrored": _("Mirrored"),
        "points_at": _("Correct"),
        "reference_frame": _("Reference frame"),
        "rv_curve": _("Right ventricle"),
        "rv_label": _("Right ventricle"),
        "spacing": _("Spacing"),
        "time_axis": _("Time axis"),
        "trust_mask": _("Trust the mask"),
        "view": _("View"),
    }
    return respell(message, lambda keyword: f"“{controls.get(keyword, keyword.replace('_', ' '))}”")


def messageOf(error: Exception) -> str:
    return inPanelWords(error.args[0]) if isinstance(error, InputError) else str(error)


def showError(error: Exception) -> None:
    details = (
        {} if isinstance(error, InputError) else {"detailedText": "".join(traceback.format_exception(error))}
    )
    slicer.util.errorDisplay(
        messageOf(error), windowTitle=_("Cardiac Motion"), textFormat=qt.Qt.PlainText, **details
    )


def confirm(question: str) -> bool:
    return slicer.util.confirmOkCancelDisplay(
        question, windowTitle=_("Cardiac Motion"), textFormat=qt.Qt.PlainText
    )


@contextmanager
def busy() -> Iterator[None]:
    slicer.app.setOverrideCursor(qt.Qt.WaitCursor)
    try:
        yield
    finally:
        slicer.app.restoreOverrideCursor()


def askPath(title: str, memory: str, *, folder: bool) -> Path | None:
    """A folder or a file. The dialog opens where the last one with the same `memory` ended."""
    settings, key = slicer.app.userSettings(), f"CardiacMotion/{memory}"
    dialog = qt.QFileDialog.getExistingDirectory if folder else qt.QFileDialog.getOpenFileName
    answer = dialog(slicer.util.mainWindow(), title, settings.value(key, ""))
    if not answer:
        return None
    path = Path(answer)
    settings.setValue(key, str(path if folder else path.parent))
    return path
