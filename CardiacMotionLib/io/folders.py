"""The files in a folder, and which of them are DICOM."""

import os
from pathlib import Path

from ..model.errors import InputError
from .formats import reader_of
from .limits import MAX_FILES


def files_in(folder: Path) -> list[Path]:
    """At any depth, through links too. A folder that cannot be listed counts as a file, to be reported."""
    files: list[Path] = []
    visited = set()
    for parent, children, names in os.walk(
        folder, followlinks=True, onerror=lambda error: files.append(Path(error.filename))
    ):
        children.sort()
        if (real := os.path.realpath(parent)) in visited:
            children.clear()
            continue
        visited.add(real)
        files.extend(Path(parent, name) for name in names)
        if len(files) + len(visited) > MAX_FILES:
            raise InputError(
                f"{folder} has more files than the limit of {MAX_FILES:,}. Give one study's folder."
            )
    return sorted(files, key=str)


def is_dicom(path: Path) -> bool:
    """Whether it is, or was meant to be. Old files lack the preamble, and begin with group 2 or 8."""
    if reader_of(path) or path.name.startswith("._"):
        return False
    if path.suffix.lower() in (".dcm", ".ima"):
        return True
    try:
        if not path.is_file():
            return path.is_dir()
        with path.open("rb") as file:
            start = file.read(132)
    except OSError:
        return True
    return start[128:] == b"DICM" or start[:2] in (b"\2\0", b"\x08\0")
