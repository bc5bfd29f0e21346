"""What a worker does with one study."""

import json
import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ..io.points import read_points
from ..io.results import is_whole, replace_folder
from ..model.errors import InputError
from .inputs import Inputs
from .manifest import Entry
from .overview import study_values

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
# HDF5 and Matplotlib are not safe in threads, and a cluster's workers may have several.
_ONE_STUDY_A_PROCESS = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    values: dict[str, Any]
    """The study's cells in the cohort's table."""
    skipped: bool = False
    error: str = ""
    """The cause of a failure in full, for the terminal only: it may name the patient's files."""

    @classmethod
    def failure(cls, error: str, for_table: str) -> "Outcome":
        return cls({"status": "failed", "error": for_table}, error=error)


def process(entry: Entry, output: Path, overwrite: bool) -> Outcome:
    """Bring the study's folder up to date. Whatever goes wrong fails this study alone."""
    os.environ.update(ONE_THREAD)  # a cluster that we did not start may not have it
    folder, inputs = output / entry.name, Inputs(entry, output)
    with _ONE_STUDY_A_PROCESS, threadpool_limits(1):
        try:
            record = json.dumps({"format_version": 1, "fingerprint": inputs.fingerprint()})
            skipped = not overwrite and _is_finished(folder, record)
            if not skipped:
                _run(entry, folder, record, overwrite)
            return Outcome(study_values(folder), skipped)
        except Exception as error:
            message = str(error) if isinstance(error, InputError) else f"Unexpected {error!r}"
            cause = inputs.without_names(message.replace(str(folder), entry.name))
            return Outcome.failure(message, " ".join(cause.split()))


def _is_finished(folder: Path, record: str) -> bool:
    path = folder / _RECORD
    return is_whole(folder) and path.exists() and path.read_text(encoding="utf-8") == record


def _run(entry: Entry, folder: Path, record: str, overwrite: bool) -> None:
    from ..report import measure_folder

    landmarks = entry.landmarks and read_points(entry.landmarks)
    # A result that batch did not write is the user's to overwrite.
    ours = (folder / _RECORD).exists() or not folder.exists()
    with replace_folder(folder, overwrite=overwrite or ours) as draft:
        entry.study.run(draft)
        measure_folder(draft, landmarks=landmarks, **entry.measuring)
        (draft / _RECORD).write_text(record, encoding="utf-8")
