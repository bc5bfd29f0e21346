"""Runs the worker in another process: a Python thread would starve under Slicer's event loop."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

import CardiacMotionLib
from CardiacMotionLib.model.progress import Progress

from .. import worker

_KILL_WAIT_MS = 500
_TRACEBACK = "Traceback (most recent call last)"


class Job:
    """Starts at once. Unless cancelled, it ends in one call: `succeeded(outcome)` or `failed(exception)`."""

    def __init__(
        self,
        task: Any,
        progress: Progress,
        succeeded: Callable[[Any], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self._progress, self._succeeded, self._failed = progress, succeeded, failed
        self._unread = b""
        self._process = qt.QProcess()
        self._process.connect("readyReadStandardOutput()", self._onOutput)
        self._process.connect("finished(int,QProcess::ExitStatus)", self._onFinished)
        self._folder = Path(tempfile.mkdtemp(prefix="CardiacMotion-"))
        self.running = True
        try:
            (self._folder / worker.WANTED).touch()
            worker.save(self._folder / worker.TASK, task)
            self._start()
        except BaseException:
            self.cancel()
            raise

    def cancel(self) -> None:
        self.running = False
        # PythonSlicer is a launcher, whose child outlives it; the worker stops when this file is gone.
        (self._folder / worker.WANTED).unlink(missing_ok=True)
        self._process.kill()
        self._process.waitForFinished(_KILL_WAIT_MS)
        self._tidy()

    def _tidy(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._process.deleteLater()

    def _start(self) -> None:
        roots = (Path(worker.__file__).parents[1], Path(CardiacMotionLib.__file__).parents[1])
        environment = qt.QProcessEnvironment.systemEnvironment()
        paths = [*map(str, roots), environment.value("PYTHONPATH")]
        environment.insert("PYTHONPATH", os.pathsep.join(filter(None, paths)))
        self._process.setProcessEnvironment(environment)
        # -P keeps Slicer's working directory, and any stray module in it, off the worker's path.
        arguments = ["-P", "-m", worker.__name__, str(self._folder)]
        self._process.start(shutil.which("PythonSlicer") or "PythonSlicer", arguments)
        if not self._process.waitForStarted():
            raise RuntimeError(_("Slicer's own Python, PythonSlicer, could not be started."))

    def _onOutput(self) -> None:
        *lines, self._unread = (self._unread + self._process.readAllStandardOutput().data()).split(b"\n")
        steps = [line.removeprefix(worker.STEP) for line in lines if line.startswith(worker.STEP)]
        if steps and self.running:
            self._progress(*json.loads(steps[-1]))

    def _onFinished(self, status: int) -> None:
        if not self.running:
            return
        self.running = False
        try:
            outcome = self._outcome(status)
        except Exception as error:
            outcome = error
        self._tidy()
        (self._failed if isinstance(outcome, Exception) else self._succeeded)(outcome)

    def _outcome(self, status: int) -> Any:
        if status == 0 and (self._folder / worker.OUTCOME).exists():
            return worker.load(self._folder / worker.OUTCOME)
        printed = self._process.readAllStandardError().data().decode(errors="replace").strip()
        # A killed worker leaves no traceback, only earlier warnings and the launcher's own line.
        reason = printed.rpartition("\n")[2] if _TRACEBACK in printed else _("it may have run out of memory.")
        error = RuntimeError(_("The tracking process stopped: {reason}").format(reason=reason))
        error.add_note(printed)
        raise error
