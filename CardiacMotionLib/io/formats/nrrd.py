"""NRRD, with Slicer's sequences, MultiVolumes and segmentations.

SimpleITK refuses a time axis beside a 3D space, and colour sequences, and drops the units of both time
and space. So the axes are interpreted here.
"""

import bz2
import gzip
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ...model.errors import InputError
from ...model.grid import Grid
from .image import ImageFile, read_array, to_grey

_TYPES = {"char": "1", "short": "2", "int": "4", "longlong": "8", "8": "1", "16": "2", "32": "4", "64": "8"}
_STREAMS: dict[str, Callable[[Any], Any]] = {
    "raw": lambda file: file,
    "gz": gzip.open,
    "gzip": gzip.open,
    "bz2": bz2.open,
    "bzip2": bz2.open,
}
_SIGNS_TO_LPS = {
    "ras": (-1, -1, 1),
    "right-anterior-superior": (-1, -1, 1),
    "las": (1, -1, 1),
    "left-anterior-superior": (1, -1, 1),
}
_MILLIMETRES = {"": 1.0, "mm": 1.0, "cm": 10.0, "m": 1e3, "um": 1e-3, "microns": 1e-3}
_SPATIAL_KINDS = ("domain", "space", "???", "none", "")
_COLOUR_KINDS = ("rgb-color", "rgba-color", "3-color", "4-color")


def open_nrrd(path: Path) -> ImageFile:
    fields, offset = _read_header(path)
    sizes = [int(size) for size in fields["sizes"].split()]
    kinds = [kind.lower() for kind in _per_axis(fields, "kinds")]
    steps = [_vector(step) for step in _per_axis(fields, "space directions")]
    placed = [axis for axis, step in enumerate(steps) if len(step)] or range(len(sizes))
    spatial = [axis for axis in placed if kinds[axis] in _SPATIAL_KINDS][:3]
    colour = [axis for axis, kind in enumerate(kinds) if kind in _COLOUR_KINDS]
    if not colour and len(sizes) == 5 and (kinds[0], sizes[0]) == ("vector", 3):  # as Slicer may save RGB
        colour = [0]
    temporal = [axis for axis in range(len(sizes)) if axis not in spatial + colour]
    if len(spatial) < 2 or sum(sizes[axis] > 1 for axis in temporal) > 1:
        raise InputError(f"{path} has axes of sizes {sizes}. Save it with 2 or 3 in space and one in time.")

    def decode() -> np.ndarray:
        stored = _read_voxels(path, fields, offset, tuple(sizes[::-1])).T
        voxels = stored.transpose(*temporal, *spatial[::-1], *colour)
        return to_grey(voxels) if colour else voxels

    grid, has_spacing = _grid(fields, sizes, steps, spatial)
    if not temporal:
        return ImageFile(path, grid, 1, decode, has_spacing=has_spacing, fields=fields)
    axis = max(temporal, key=sizes.__getitem__)
    times, unit = _times(fields, axis, sizes[axis], steps[axis])
    named = kinds[axis] not in _SPATIAL_KINDS or axis not in placed
    return ImageFile(path, grid, sizes[axis], decode, times, unit, named, has_spacing, fields)


def _read_header(path: Path) -> tuple[dict[str, str], int]:
    """Fields and key-value pairs, and where the data begin."""
    with path.open("rb") as file:
        if not file.readline(16).startswith(b"NRRD"):
            raise ValueError("it does not begin as NRRD does")
        fields = {}
        while line := file.readline().decode(errors="replace").rstrip("\r\n"):
            if found := re.match(r"([^#].*?)(?::=|: )(.*)", line):
                fields[found[1]] = found[2].strip()
        return fields, file.tell()


def _per_axis(fields: dict[str, str], name: str) -> list[str]:
    count = int(fields["dimension"])
    if count != len(fields["sizes"].split()):
        raise ValueError("its dimension does not match its sizes")
    items = [item.strip('"') for item in re.findall(r'"[^"]*"|\([^)]*\)|\S+', fields.get(name, ""))]
    return items + [""] * (count - len(items))


def _vector(text: str) -> np.ndarray:
    vector = np.array(text.strip("()").split(",") if text.startswith("(") else [], float)
    return vector[:0] if np.isnan(vector).all() else vector


def _grid(
    fields: dict[str, str], sizes: list[int], steps: list[np.ndarray], spatial: list[int]
) -> tuple[Grid, bool]:
    """The grid, and whether the file gives its spacing."""
    matrix, has_spacing = np.eye(3), True
    for column, axis in enumerate(spatial):
        spacing = float(_per_axis(fields, "spacings")[axis] or "nan")
        if len(steps[axis]):
            matrix[:, column] = np.append(steps[axis], 0)[:3]
        elif np.isfinite(spacing):
            matrix[column, column] = spacing
        elif sizes[axis] > 1:
            has_spacing = False
    unit = _per_axis(fields, "space units")[0] or _per_axis(fields, "units")[spatial[0]]
    space = fields.get("space", "").lower().removesuffix("-time").replace("ast", "as")
    to_lps = np.multiply(_SIGNS_TO_LPS.get(space, (1, 1, 1)), _MILLIMETRES.get(unit, 1.0))
    matrix *= to_lps[:, None]
    if len(spatial) == 2:
        normal = np.cross(matrix[:, 0], matrix[:, 1])
        matrix[:, 2] = normal / np.linalg.norm(normal)
    origin = np.append(_vector(fields.get("space origin", "")), np.zeros(3))[:3] * to_lps
    x, y, z = (*(sizes[axis] for axis in spatial), 1)[:3]
    lengths = np.linalg.norm(matrix, axis=0)
    if not lengths.all():
        raise ValueError("its spacing is zero")
    return Grid((x, y, z), lengths, origin, matrix / lengths), has_spacing and unit in _MILLIMETRES


def _times(fields: dict[str, str], axis: int, count: int, step: np.ndarray) -> tuple[np.ndarray | None, str]:
    unit = _per_axis(fields, "units")[axis]
    if listed := fields.get("MultiVolume.FrameLabels"):
        index_name = fields.get("MultiVolume.FrameIdentifyingDICOMTagName", "")
        values, unit = listed.split(","), fields.get("MultiVolume.FrameIdentifyingDICOMTagUnits", "")
    elif listed := fields.get(f"axis {min(axis, 3)} index values"):
        index_name, values = _per_axis(fields, "labels")[axis], unquote(listed).split()
    elif len(step) == 4:
        return np.arange(count) * step[3], _per_axis(fields, "space units")[3]
    else:
        return np.arange(count) * float(_per_axis(fields, "spacings")[axis] or "nan"), unit
    is_time = unit in ("s", "ms") or "time" in (index_name or "time").lower()
    try:
        return (np.array(values, float).reshape(count) if is_time else None), unit
    except ValueError:  # an index of text
        return None, ""


def _read_voxels(path: Path, fields: dict[str, str], offset: int, shape: tuple[int, ...]) -> np.ndarray:
    dtype, encoding = _dtype(fields), fields["encoding"].lower()
    if detached := fields.get("data file", fields.get("datafile")):
        path, offset = path.parent / detached, 0
    with path.open("rb") as file:
        file.seek(offset)
        for _ in zip(range(int(fields.get("line skip", 0))), file, strict=False):
            pass
        if encoding in ("ascii", "text", "txt"):
            return np.array(file.read().split(), float).astype(dtype).reshape(shape)
        if encoding not in _STREAMS:
            raise InputError(f"{path} has the encoding {encoding!r}. Save it raw or with gzip.")
        stream, skip = _STREAMS[encoding](file), int(fields.get("byte skip", 0))
        stream.seek(*((skip, 1) if skip >= 0 else (-int(np.prod(shape)) * dtype.itemsize, 2)))
        return read_array(path, stream, dtype, shape)


def _dtype(fields: dict[str, str]) -> np.dtype:
    name = fields["type"].lower()
    core = re.sub(r"^(unsigned|signed|u)|_t$| int$|int(?=\d)| ", "", name).strip()
    code = {"float": "f4", "double": "f8"}.get(name) or ("u" if name[0] == "u" else "i") + _TYPES[
        core or "int"
    ]
    return np.dtype(code).newbyteorder(">" if fields.get("endian") == "big" else "<")
