"""A study's input files: whether they have changed, and keeping their names out of results."""

import hashlib
import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from .. import __version__
from ..io.limits import MAX_FILES
from .joins import Join
from .manifest import Entry

_VOXEL_FILE = re.compile(r"^(?:data ?file *:|ElementDataFile *=) *(.+?) *$", re.MULTILINE | re.IGNORECASE)


class Inputs:
    def __init__(self, entry: Entry, output: Path) -> None:
        study = entry.study
        self._entry = entry
        self._output = output
        others = {
            "mask": study.mask,
            "clicks": study.clicks,
            "points": study.points,
            "landmarks": entry.landmarks,
        }
        self._given = [("images", path) for path in study.images]
        self._given += [(role, path) for role, path in others.items() if path]
        self._given += [(role, path) for role in ("rv_curve", "la_curve") for path in getattr(study, role)]
        self._at_frames = {"mask_at": study.mask_at, "points_at": study.points_at}
        self._given += [(role, path) for role, files in self._at_frames.items() for _, path in files]

    def fingerprint(self) -> str:
        """Of the release, the options and the files' contents. Moving or touching the files keeps it."""
        options = vars(self._entry.study) | dict.fromkeys(
            ("images", "mask", "clicks", "points", "rv_curve", "la_curve")
        )
        options |= {role: [frame for frame, _ in files] for role, files in self._at_frames.items()}
        digest = hashlib.sha256(repr((__version__, options, self._entry.measuring)).encode())
        for role, path in self._given:
            digest.update(role.encode())
            for file in self._files(path):
                # Within a folder, names can give the frames' order.
                digest.update(bytes(file.relative_to(path)) if path in file.parents else b"")
                with suppress(OSError), file.open("rb") as content:
                    digest.update(hashlib.file_digest(content, "sha256").digest())
        return digest.hexdigest()

    def without_names(self, message: str) -> str:
        """`message` with each input's path, which may name the patient, replaced by its place in the row."""
        words: dict[str, str] = {}
        for index, (column, path) in enumerate(self._given):
            place = self._place(index, column)
            for file in self._files(path):
                words[str(file)] = f"a file that belongs to {place}"
                if file.parent != path.parent:
                    words[str(file.parent)] = f"a folder within {place}"
            words[str(path)] = place
        for name in sorted(words, key=len, reverse=True):
            message = message.replace(name, words[name])
        message = re.sub(r"(^|\. )(a file|a folder|the file|the folder|file|folder)\b", _capitalised, message)
        # Libraries' own words, which stand in brackets, may spell a path otherwise.
        return re.sub(r"(?s) \(.*[/\\].*\)", "", message)

    def _place(self, index: int, column: str) -> str:
        columns = [each for each, _ in self._given]
        ordinal, count = columns[: index + 1].count(column), columns.count(column)
        path = self._given[index][1]
        kind = "folder" if os.path.isdir(path) else "file"  # noqa: PTH112 (Path.is_dir can raise)
        which = f"the {kind}" if count == 1 else f"{kind} {ordinal} of {count}"
        return f"{which} in the column {column}"

    def _files(self, path: Path) -> list[Path]:
        with suppress(OSError, ValueError):  # the readers word such faults
            if path.is_dir():
                found = (file for file in islice(path.rglob("[!.]*"), 2 * MAX_FILES) if file.is_file())
                return sorted(file for file in found if self._output not in file.parents)
            if path.suffix.lower() in (".nhdr", ".mhd"):
                return [path, *(path.parent / name for name in _VOXEL_FILE.findall(path.read_text("utf-8")))]
        return [path]


class JoinInputs:
    """The result folders that a join is made from."""

    def __init__(self, join: Join, output: Path) -> None:
        self._join = join
        self._output = output

    def fingerprint(self) -> str:
        """It changes when a view is tracked again, or measured with other instants or rejections."""
        digest = hashlib.sha256(repr((__version__, self._join)).encode())
        for study in self._join.studies:
            for file in ("batch.json", "summary.json"):
                digest.update((self._output / study / file).read_bytes())
        return digest.hexdigest()

    def without_names(self, message: str) -> str:
        return message.replace(f"{self._output}{os.sep}", "")


def _capitalised(found: re.Match[str]) -> str:
    return found[1] + found[2].capitalize()
