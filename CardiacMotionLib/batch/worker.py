"""What a worker does with one study."""

import gc
import json
import os
import secrets
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from .. import __version__
from ..io.results import is_whole, replace_folder
from ..model.errors import InputError
from ..report import join_folders, measure_folder
from .inputs import Inputs, JoinInputs
from .joins import Join
from .manifest import Entry
from .overview import study_values, with_columns

ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
        "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
        "VTK_SMP_MAX_THREADS",
    ),
    "1",
)
"""The environment of a worker. Studies run side by side, so each keeps to one core."""

_RECORD = "batch.json"
_NOT_SHARED = (
    "Its worker wrote a result that cannot be seen from here. Choose an output folder that the workers"
    " and this command reach under the same path."
)
# HDF5 and Matplotlib are not safe in threads, and a cluster's workers may have several.
_ONE_STUDY_A_PROCESS = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    values: dict[str, Any]
    """The study's cells in the cohort's table."""
    skipped: bool = False
    error: str = ""
    """The cause of a failure in full, for the terminal only: it may name the patient's files."""
    record: dict[str, Any] | None = None
    """What the worker left in the study's folder to say that it is finished."""
    release: str = ""
    """Of CardiacMotion, where the outcome was made."""

    @classmethod
    def failure(cls, error: str, for_table: str) -> "Outcome":
        return cls({"status": "failed", "error": for_table}, error=error, release=__version__)


@dataclass(frozen=True)
class Batch:
    """One run of a cohort."""

    output: Path
    overwrite: bool = False
    token: str = field(default_factory=secrets.token_hex)
    """Marks this run's results: when a worker dies, Dask may ask again for a study that it had finished."""
    release: str = field(default_factory=lambda: __version__)
    """Of the command that started the run."""

    def process(self, entry: Entry | Join) -> Outcome:
        """Bring the study's folder up to date. Whatever goes wrong fails this study alone."""
        if self.release != __version__:
            return self._other_release()
        os.environ.update(ONE_THREAD)  # a cluster that we did not start may not have it
        folder = self.output / entry.name
        inputs = JoinInputs(entry, self.output) if isinstance(entry, Join) else Inputs(entry, self.output)
        with _ONE_STUDY_A_PROCESS, threadpool_limits(1):
            try:
                fingerprint, earlier = inputs.fingerprint(), _finished_record(folder)
                from_this_run = earlier.get("run") == self.token
                skipped = (
                    not from_this_run and not self.overwrite and earlier.get("fingerprint") == fingerprint
                )
                if not (from_this_run or skipped):
                    self._write(entry, folder, fingerprint)
                return Outcome(study_values(folder), skipped, record=_record(folder), release=__version__)
            except Exception as error:
                message = str(error) if isinstance(error, InputError) else f"Unexpected {error!r}"
                message = with_columns(message)
                cause = inputs.without_names(message.replace(str(folder), entry.name))
                return Outcome.failure(message, " ".join(cause.split()))
            finally:
                gc.collect()  # arrays that are held in cycles would pile up over many studies

    def confirmed(self, entry: Entry | Join, outcome: Outcome) -> Outcome:
        """For the command: `outcome`, unless it is of another release, or its folder is not here."""
        if outcome.release != self.release:
            return self._other_release()
        if not outcome.error and _record(self.output / entry.name) != outcome.record:
            return Outcome.failure(_NOT_SHARED, _NOT_SHARED)
        return outcome

    def _other_release(self) -> Outcome:
        cause = f"Its worker runs another release of CardiacMotion. Install {self.release} on every worker."
        return Outcome.failure(cause, cause)

    def _write(self, entry: Entry | Join, folder: Path, fingerprint: str) -> None:
        # A result that batch did not write is the user's to overwrite.
        ours = (folder / _RECORD).exists() or not folder.exists()
        with replace_folder(folder, overwrite=self.overwrite or ours) as draft:
            if isinstance(entry, Join):
                views = [self.output / study for study in entry.studies]
                join_folders(views, draft, name=entry.name, in_cohort=True, **entry.measuring)
            else:
                landmarks = entry.study.read_landmarks(entry.landmarks)
                entry.study.run(draft)
                measure_folder(draft, name=entry.name, in_cohort=True, landmarks=landmarks, **entry.measuring)
            record = {"format_version": 1, "fingerprint": fingerprint, "run": self.token}
            (draft / _RECORD).write_text(json.dumps(record), encoding="utf-8")


def _finished_record(folder: Path) -> dict[str, Any]:
    return _record(folder) if is_whole(folder) else {}


def _record(folder: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads((folder / _RECORD).read_bytes())
    return {}
