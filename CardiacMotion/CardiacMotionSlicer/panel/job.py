"""Runs the worker in another process: a Python thread would starve under Slicer's event loop."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

import CardiacMotionLib
from CardiacMotionLib.model.progress import Progress

from .. import worker

_KILL_WAIT_MS = 500
_TRACEBACK = "Traceback (most recent call last)"


@dataclass
class Job:
    """Unless cancelled, it ends in one call: `succeeded(outcome)` or `failed(exception)`."""

    progress: Progress
    succeeded: Callable[[Any], None]
    failed: Callable[[Exception], None]


class Workers:
    """A process stays for the next job: starting one takes longer than a correction does."""

    def __init__(self) -> None:
        self._workers: list[_Worker] = []

    def start(self, task: Any, job: Job) -> Job:
        idle = [each for each in self._workers if each.alive and not each.job]
        for spare in idle[1:]:
            spare.stop()
        if not idle:
            self._workers.append(_Worker())
        (idle or self._workers[-1:])[0].run(task, job)
        return job

    def cancel(self, job: Job | None) -> None:
        for each in self._workers:
            if job and each.job is job:
                each.stop()

    def close(self, *event: Any) -> None:
        for each in self._workers:
            each.stop()


class _Worker:
    """A stopped one is kept too: its process must outlive the signal that may have stopped it."""

    def __init__(self) -> None:
        self.job: Job | None = None
        self.alive = True
        self._unread = b""
        self._process = qt.QProcess()
        self._process.connect("readyReadStandardOutput()", self._onOutput)
        self._process.connect("finished(int,QProcess::ExitStatus)", self._onFinished)
        self._folder = Path(tempfile.mkdtemp(prefix="CardiacMotion-"))
        try:
            (self._folder / worker.WANTED).touch()
            self._start()
        except BaseException:
            self.stop()
            raise

    def run(self, task: Any, job: Job) -> None:
        try:
            worker.save(self._folder / worker.TASK, task)
        except BaseException:
            self.stop()
            raise
        self.job = job
        self._process.write(qt.QByteArray(b"\n"))

    def stop(self) -> None:
        if not self.alive:
            return
        self.alive, self.job = False, None
        # PythonSlicer is a launcher, whose child outlives it; the worker stops when this file is gone.
        (self._folder / worker.WANTED).unlink(missing_ok=True)
        self._process.kill()
        self._process.waitForFinished(_KILL_WAIT_MS)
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
        lines = [line.strip() for line in lines]
        steps = [line.removeprefix(worker.STEP) for line in lines if line.startswith(worker.STEP)]
        if self.job and worker.DONE in lines:
            self._finish(self.job)
        elif self.job and steps:
            self.job.progress(*json.loads(steps[-1]))

    def _finish(self, job: Job) -> None:
        self.job = None
        try:
            outcome = worker.load(self._folder / worker.OUTCOME)
            for name in (worker.TASK, worker.OUTCOME):  # they hold the patient's images
                (self._folder / name).unlink()
        except Exception as error:
            outcome = error
        (job.failed if isinstance(outcome, Exception) else job.succeeded)(outcome)

    def _onFinished(self) -> None:
        if not self.alive:
            return
        job, printed = self.job, self._process.readAllStandardError().data().decode(errors="replace").strip()
        self.stop()
        # A killed worker leaves no traceback, only earlier warnings and the launcher's own line.
        reason = printed.rpartition("\n")[2] if _TRACEBACK in printed else _("it may have run out of memory.")
        error = RuntimeError(_("The tracking process stopped: {reason}").format(reason=reason))
        error.add_note(printed)
        if job:
            job.failed(error)
