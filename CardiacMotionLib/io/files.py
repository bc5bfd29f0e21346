"""What all readers do with files: report damage as a message, and read text."""

import logging
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path

from ..model.errors import InputError
from .limits import MAX_TEXT_BYTES, check_limit

AnyPath = str | PathLike[str]

_is_quiet = ContextVar("is_quiet", default=False)
# pydicom also logs what it warns of, and Slicer shows its log. Other code's use of pydicom is left alone.
for _logger in ("pydicom", "pydicom.pixels.utils", "pydicom.pixels.decoders.base"):
    logging.getLogger(_logger).addFilter(lambda _: not _is_quiet.get())


@contextmanager
def quietly() -> Iterator[None]:
    """Drops a parser's warnings and log lines. They quote invalid values, which may identify the patient."""
    token = _is_quiet.set(True)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        _is_quiet.reset(token)


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turns a parser's failure, which may be of any type, into a message, and drops its warnings."""
    try:
        if not path.is_file():
            cause = "is a folder" if path.is_dir() else "does not exist"
            raise InputError(f"{path} {cause}. Give the path of {kind}.")
        if not path.stat().st_size:
            raise InputError(f"{path} is empty. Copy or export it again.")
        with quietly():
            yield
    except InputError:
        raise
    except ImportError as error:
        raise InputError(f"{path} needs a package that is missing ({error}). Install it with pip.") from error
    except FileNotFoundError as error:
        raise InputError(f"{path} needs {error.filename}, which is missing. Copy that too.") from error
    except PermissionError as error:
        raise InputError(f"{path} cannot be opened: permission denied. Get read access to it.") from error
    except MemoryError as error:
        raise InputError(f"{path} does not fit in memory. Crop it, or close other programs.") from error
    except Exception as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else str(error).strip().split("\n")[-1]
        raise InputError(
            f"{path} cannot be read as {kind}: it is damaged, truncated or of another format"
            f" ({detail[-200:]}). Copy or export it again."
        ) from error


def first_few(names: Sequence[object]) -> str:
    """For a message."""
    return ", ".join(map(str, names[:5])) + f" and {len(names) - 5} more" * (len(names) > 5)


def folded(text: str) -> str:
    """The same for spellings that differ only in case, Unicode form or spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_text(path: Path, kind: str) -> str:
    with reading(path, kind):
        check_limit(path, path.stat().st_size, MAX_TEXT_BYTES, "bytes", f"Check that it is {kind}.")
        try:
            return path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError(
                f"{path} is not UTF-8 text, so it cannot be read as {kind}. Save it with the encoding UTF-8"
                " (in a spreadsheet, as 'CSV UTF-8')."
            ) from error
