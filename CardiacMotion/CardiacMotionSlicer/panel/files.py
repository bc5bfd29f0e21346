"""A result's report, and exporting and loading result folders."""

import itertools
import tempfile
from pathlib import Path

import qt
from slicer.i18n import tr as _

from CardiacMotionLib.io.results.replacement import CONTENTS
from CardiacMotionLib.model.errors import InputError

from ..logic import MotionLogic
from .current import CurrentResult
from .dialogs import askPath, busy, confirm
from .form import Form, Rows, row

_SUBFOLDER = "CardiacMotion result"
_MEMORY = "ResultFolder"


class ResultFiles:
    def __init__(self, form: Form, rows: Rows, logic: MotionLogic, current: CurrentResult) -> None:
        self._logic, self._current = logic, current
        self._reports: list[tempfile.TemporaryDirectory] = []
        self._exported = ""
        report = form.button(
            "report",
            _("Open report"),
            _("Show this result's report in the web browser."),
            self._openReport,
            enabled=lambda: bool(current.summary) and not current.isUpdating,
        )
        export = form.button(
            "export",
            _("Export…"),
            _("Write a result folder, with its report."),
            self._export,
            enabled=lambda: not current.isUpdating,
        )
        rows.add(row(report, export, even=True))
        # What was exported is no longer what is shown.
        form.follow(lambda: (current.shown, current.facts), lambda changed: setattr(self, "_exported", ""))
        rows.add(form.note("exported", lambda: self._exported))

    def close(self) -> None:
        for folder in self._reports:
            folder.cleanup()

    def load(self) -> None:
        if folder := askPath(_("Load a result folder"), _MEMORY, folder=True):
            self._logic.ensurePackages()
            with busy():
                self._current.show(self._logic.loadResult(folder))

    def _export(self) -> None:
        folder = askPath(_("Export into a folder"), _MEMORY, folder=True)
        if not folder:
            return
        replacing = (folder / CONTENTS).exists()
        question = _("{folder} already holds a result. Replace it?").format(folder=folder.name)
        if replacing and not confirm(question):
            return
        if not replacing and any(folder.glob("*")):
            names = (folder / f"{_SUBFOLDER} {count}" for count in itertools.count(1))
            folder = next(name for name in names if not name.exists())
        self._write(folder, overwrite=replacing)
        self._exported = _("Exported to {folder}").format(folder=folder)

    def _openReport(self) -> None:
        self._reports.append(tempfile.TemporaryDirectory(prefix="CardiacMotion-", ignore_cleanup_errors=True))
        folder = Path(self._reports[-1].name)
        self._write(folder, overwrite=False)
        if not qt.QDesktopServices.openUrl(qt.QUrl((folder / "report.html").as_uri())):
            raise InputError(_("No web browser could be started. Export the result, and open report.html."))

    def _write(self, folder: Path, *, overwrite: bool) -> None:
        self._logic.ensurePackages()
        with busy():
            self._logic.exportResult(self._current.shown, folder, overwrite=overwrite)
