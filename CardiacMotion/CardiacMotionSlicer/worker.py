"""The background process, `python -m CardiacMotionSlicer.worker FOLDER`. It imports neither Slicer nor Qt.

For each line on stdin, it runs the task that it finds in the private temporary FOLDER, and leaves the
outcome, or the `InputError`, there. Progress goes to stdout, a line a step. It ends with stdin, and
so with Slicer.
"""

import gc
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
STEP, DONE = b"step ", b"done"
_WATCH_S = 0.05


def save(path: Path, value: Any) -> None:
    with path.open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def load(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def runTask(folder: Path) -> None:
    try:
        outcome = load(folder / TASK).run(_report)
    except InputError as error:
        outcome = error
    save(folder / OUTCOME, outcome)


def serve(folder: Path) -> None:
    threading.Thread(target=_stopWhenUnwanted, args=(folder,), daemon=True).start()
    for _ in sys.stdin.buffer:
        runTask(folder)
        _say(DONE)
        gc.collect()  # now, while nobody waits
    _stop(folder)


def _report(share: float, step: str) -> None:
    _say(STEP + json.dumps([float(share), step]).encode())


def _say(line: bytes) -> None:
    os.write(sys.stdout.fileno(), b"\n" + line + b"\n")  # a library may have left a line unfinished


def _stopWhenUnwanted(folder: Path) -> None:
    while (folder / WANTED).exists():
        time.sleep(_WATCH_S)
    _stop(folder)


def _stop(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # Windows keeps Slicer from deleting what is open here
    os._exit(0)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
