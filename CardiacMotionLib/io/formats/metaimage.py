"""MetaImage and pictures, through SimpleITK."""

import os
import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ...model.errors import InputError
from ..itk import grid_of
from .image import COLOUR_CHANNELS, ImageFile

_HEADER_BYTES = 1 << 16  # room for a DICOM header, which ITK copies into it
_STDERR, _STDERR_LOCK = 2, threading.Lock()


def open_file(path: Path) -> ImageFile:
    is_meta = path.suffix.lower() in (".mha", ".mhd")
    reader = sitk.ImageFileReader()
    reader.SetImageIO("MetaImageIO" if is_meta else "")
    reader.SetFileName(str(path))
    with _quietly(), path.open("rb") as file:
        reader.ReadImageInformation()
        start = file.read(_HEADER_BYTES if is_meta else 0)
    channels, size, grid = reader.GetNumberOfComponents(), reader.GetSize(), grid_of(reader)
    if not is_meta and channels not in (1, *COLOUR_CHANNELS):
        raise InputError(f"{path} has {channels} values a pixel. Save it as grey or RGB.")

    def decode() -> np.ndarray:
        if re.search(rb"CompressedData *= *T", start, re.IGNORECASE):
            _check_compressed(path, start)
        try:
            with _quietly():
                return sitk.GetArrayFromImage(reader.Execute()).T
        except RuntimeError as error:  # its own reason is a stale errno
            raise ValueError("its voxels are not all there") from error

    space, colour = range(1, min(len(size), 3) + 1), [0] if channels in COLOUR_CHANNELS else []
    steps = grid.index_to_lps_matrix.T[: len(space)]
    step = (*reader.GetSpacing()[3:], np.nan)[0] if colour or channels == 1 else np.nan
    image = ImageFile(path, decode, [channels, *size], space, colour, steps, grid.origin, step)
    has_spacing = bool(re.search(rb"ElementS(pacing|ize)", start))
    return replace(image, has_spacing=has_spacing, names_time_axis=channels > 1 and not colour)


def _check_compressed(path: Path, start: bytes) -> None:
    """MetaImage's own reader ignores the checksum, and returns what came out."""
    found = re.search(rb"ElementDataFile *= *(.*?)\r?\n", start + b"\n")
    assert found is not None
    is_local = found[1].upper() == b"LOCAL"
    content = path.read_bytes()[found.end() :] if is_local else (path.parent / found[1].decode()).read_bytes()
    zlib.decompress(content, zlib.MAX_WBITS | 32)


@contextmanager
def _quietly() -> Iterator[None]:
    """ITK's readers write their complaints straight to the process's stderr, if it has one."""
    with _STDERR_LOCK, Path(os.devnull).open("wb") as nowhere, ExitStack() as undo:
        with suppress(OSError):
            kept = os.dup(_STDERR)
            undo.callback(os.close, kept)
            undo.callback(os.dup2, kept, _STDERR)
            os.dup2(nowhere.fileno(), _STDERR)
        yield
