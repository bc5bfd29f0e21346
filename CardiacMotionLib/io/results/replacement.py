"""Replacing a folder's files all together or not at all, and only those that we wrote.

New files are written in a hidden draft folder. One rename makes the draft binding, and its files are
then moved into place. A run that dies before that rename has changed nothing; if it dies after, whoever
next opens the folder finishes the moves. The user's own files are never moved or opened.
"""

import glob
import json
import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...model.errors import InputError

CONTENTS = "contents.json"
_DRAFT = ".draft-"
_BINDING = ".replacement"
_DESKTOP_LITTER = (".DS_Store", "desktop.ini", "Thumbs.db")

Contents = dict[str, list[str]]
"""The files that we wrote, by part, as relative paths with forward slashes."""


def check_files(folder: Path, names: Collection[str]) -> None:
    """Refuse a folder in which these files cannot be written, or would take the place of the user's."""
    with _writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"{nearest} is not a folder that can be written to. Choose another output.")
        finish_replacement(folder)
        ours = _names(_contents(folder))
        for name in names:
            if name not in ours and os.path.lexists(folder / name):
                raise InputError(
                    f"{folder / name} was not written by CardiacMotion, and is in the way. Move it."
                )
            # Windows cannot replace a file that a spreadsheet has open.
            with suppress(FileNotFoundError):
                (folder / name).open("r+b").close()


def check_output(folder: str | Path, *, overwrite: bool = False) -> None:
    """Refuse, before any work is done, a folder that `replace_folder` would refuse."""
    folder = Path(folder)
    check_files(folder, ())
    if ours := _names(_contents(folder)):
        if not overwrite:
            raise InputError(
                f"{folder} already holds a result. Choose another folder, or replace it with `overwrite`."
            )
        check_files(folder, ours)
    elif any(not path.name.startswith((_DRAFT, *_DESKTOP_LITTER)) for path in folder.glob("*")):
        raise InputError(
            f"{folder} holds files but no result, and not even `overwrite` touches those."
            " Choose a new or empty folder."
        )


@contextmanager
def replace_folder(folder: str | Path, *, overwrite: bool = False) -> Iterator[Path]:
    """An empty folder to write in. On leaving, its files replace all that we wrote in `folder`."""
    folder = Path(folder)
    check_output(folder, overwrite=overwrite)
    with _writing(folder):
        beside = f".{folder.name}{_DRAFT}"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _draft(folder, _DRAFT) if folder.exists() else _draft(folder.parent, beside) as draft:
            yield draft
            parts = _contents(draft)
            if unlisted := sorted(set(_files(draft)) - _names(parts)):
                parts["motion"] = parts.get("motion", []) + unlisted
            _write_contents(draft, parts)
            check_output(folder, overwrite=overwrite)
            if folder.exists():
                _bind(draft, folder)
            else:
                draft.rename(folder)


@contextmanager
def replace_files(folder: str | Path, part: str) -> Iterator[Path]:
    """An empty folder to write in. On leaving, its files replace those of `part` in `folder`."""
    folder = Path(folder)
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        finish_replacement(folder)
        with _draft(folder, _DRAFT) as draft:
            yield draft
            _write_contents(draft, _contents(folder) | {part: _files(draft)})
            _bind(draft, folder)


def is_whole(folder: Path) -> bool:
    """Whether we wrote files in `folder`, and they are all still there."""
    finish_replacement(folder)
    names = _names(_contents(folder))
    return bool(names) and all((folder / name).is_file() for name in names)


def finish_replacement(folder: Path) -> None:
    """Carry out a binding replacement, if there is one. Each step can be repeated."""
    binding = folder / _BINDING
    if not binding.exists():
        return
    with _writing(folder):
        if (binding / CONTENTS).exists():
            for name in _names(_contents(folder)) - _names(_contents(binding)):
                (folder / name).unlink(missing_ok=True)
                with suppress(OSError):
                    (folder / name).parent.rmdir()
            # The list goes last: until then, the old and the new one say what is left to do.
            for name in [*_files(binding), CONTENTS]:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (binding / name).replace(folder / name)
        shutil.rmtree(binding)


def _bind(draft: Path, folder: Path) -> None:
    obsolete = _names(_contents(folder)) - _names(_contents(draft))
    check_files(folder, sorted(obsolete.union(_files(draft))))
    draft.rename(folder / _BINDING)
    finish_replacement(folder)


@contextmanager
def _draft(parent: Path, prefix: str) -> Iterator[Path]:
    """A new folder that is gone afterwards, as are those that killed runs left."""
    draft = parent / f"{prefix}{secrets.token_hex(4)}"
    for stale in list(parent.glob(glob.escape(prefix) + "*")):
        # Renamed first, so that a run that is still writing there fails and binds no half of it.
        with suppress(OSError):
            shutil.rmtree(stale.rename(draft))
    draft.mkdir()
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {folder}: {error}. Check that the disk has room, that you may write there, and"
            " that no other program has these files open."
        ) from error


def _files(folder: Path) -> list[str]:
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(name for name in names if name != CONTENTS)


def _names(contents: Contents) -> set[str]:
    return set().union(*contents.values())


def _contents(folder: Path) -> Contents:
    path = folder / CONTENTS
    try:
        contents = json.loads(path.read_bytes())["cardiacmotion"]
        # Result folders are passed around, and this list says what may be deleted.
        inside = folder.resolve()
        for parent in {(folder / name).parent for name in _names(contents)}:
            parent.resolve().relative_to(inside)
    except FileNotFoundError:
        return {}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a list of this result's files. Choose another folder.") from error
    return contents


def _write_contents(folder: Path, contents: Contents) -> None:
    (folder / CONTENTS).write_text(json.dumps({"cardiacmotion": contents}, indent=1), encoding="utf-8")
