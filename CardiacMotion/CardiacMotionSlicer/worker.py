"""The background process, `python -m CardiacMotionSlicer.worker FOLDER`. It imports neither Slicer nor Qt.

It runs the task that it finds in the private temporary FOLDER, and leaves the outcome, or the `InputError`,
there. Progress goes to stdout, a line a step.
"""

import json
import os
import pickle
import shutil
import sys
import threading
import time
from pathlib import Path
from typing import Any

from CardiacMotionLib.model.errors import InputError

TASK, OUTCOME, WANTED = "task", "outcome", "wanted"
STEP = b"step "
_WATCH_S = 0.05


def save(path: Path, value: Any) -> None:
    with path.open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def main(folder: Path) -> None:
    threading.Thread(target=_stopWhenUnwanted, args=(folder,), daemon=True).start()
    try:
        outcome = load(folder / TASK).run(_report)
    except InputError as error:
        outcome = error
    save(folder / OUTCOME, outcome)


def _report(share: float, step: str) -> None:
    os.write(sys.stdout.fileno(), STEP + json.dumps([float(share), step]).encode() + b"\n")


def _stopWhenUnwanted(folder: Path) -> None:
    while (folder / WANTED).exists():
        time.sleep(_WATCH_S)
    shutil.rmtree(folder, ignore_errors=True)  # Windows keeps Slicer from deleting what is open here
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # the interpreter's clean-up would only keep the user waiting
