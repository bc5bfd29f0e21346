"""NRRD, with Slicer's sequences, MultiVolumes and segmentations, through pynrrd.

SimpleITK refuses a time axis beside a 3D space, and colour sequences, and drops the units of time and space.
"""

import re
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nrrd
import numpy as np

from ..limits import MAX_FILES
from .image import COLOUR_CHANNELS, ImageFile

_MILLIMETRES = {"": 1.0, "mm": 1.0, "cm": 10.0, "m": 1e3, "um": 1e-3, "microns": 1e-3}
_SIGNS_TO_LPS = dict.fromkeys(["ras", "rightanteriorsuperior"], (-1, -1, 1))
_SIGNS_TO_LPS |= dict.fromkeys(["las", "leftanteriorsuperior"], (1, -1, 1))
_SPATIAL_KINDS = ("domain", "space", "???", "none", "")
_LISTS_ITS_ITEMS = re.compile(r"axis \d index values|MultiVolume\.FrameLabels|Segment\d+_")


def open_file(path: Path) -> ImageFile:
    header, pairs, parts = _read_header(path)
    sizes = header["sizes"].tolist()
    axes = range(len(sizes))
    header = {name: [""] * len(sizes) for name in ("kinds", "units", "labels", "space units")} | header
    header.setdefault("spacings", np.full(len(sizes), np.nan))
    directions = header.setdefault("space directions", np.full((len(sizes), 3), np.nan))
    kinds = header["kinds"]
    placed = [axis for axis in axes if np.isfinite(directions[axis]).any()]
    space = [axis for axis in placed or axes if kinds[axis] in _SPATIAL_KINDS][:3]
    # ITK calls a colour a vector, and also the frames or layers of a file of Slicer's that it saves again.
    lists_items = len(sizes) < 5 and any(map(_LISTS_ITS_ITEMS.match, pairs))
    vectors = [axis for axis in axes if kinds[axis] == "vector" and not lists_items]
    colour = [axis for axis in axes if axis in vectors or kinds[axis].endswith("-color")]
    colour = [axis for axis in colour if sizes[axis] in COLOUR_CHANNELS][:1]

    steps, origin, has_spacing = _geometry(header, space, bool(placed))
    image = ImageFile(path, lambda: _decode(header, parts), sizes, space, colour, steps, origin)
    image = replace(image, has_spacing=has_spacing, fields=pairs)
    if not image.time:
        return image
    axis = image.time[0]
    named = kinds[axis] not in _SPATIAL_KINDS or axis not in (placed or axes)
    return _timed(replace(image, names_time_axis=named), header, axis)


def _geometry(header: dict[str, Any], space: list[int], placed: bool) -> tuple[np.ndarray, np.ndarray, bool]:
    """A voxel's edges and the origin, in LPS millimetres, and whether the file gives the spacing."""
    unit = header["space units"][0] or header["units"][space[0]]
    signs = _SIGNS_TO_LPS.get(re.sub(r"[ _-]|t(ime)?$", "", header.get("space", "")), (1, 1, 1))
    to_lps = np.multiply(signs, _MILLIMETRES.get(unit, 1.0))
    origin = np.append(np.nan_to_num(header.get("space origin", [])), np.zeros(3))[:3]
    spacings = header["spacings"][space]
    if placed:  # in a space of two to four dimensions
        steps = np.pad(header["space directions"][space], [(0, 0), (0, 1)])[:, :3]
    else:
        steps = np.eye(len(space), 3) * np.nan_to_num(spacings, nan=1)[:, None]
    stated = placed or np.isfinite(spacings[header["sizes"][space] > 1]).all()
    return steps * to_lps, origin * to_lps, bool(stated) and unit in _MILLIMETRES


def _read_header(path: Path) -> tuple[dict[str, Any], dict[str, str], list[tuple[Path, int]]]:
    """The fields, the key:=value pairs, and each file of the data with its offset.

    pynrrd takes pairs for fields, and knows one spelling and one data file. So it gets the fields alone.
    """
    with path.open("rb") as file:
        magic = file.readline(16).decode()
        lines = [line.decode(errors="replace").strip() for line in takewhile(bytes.strip, file)]
        parts = [(path, file.tell())]
    fields, pairs = [magic], {}
    for number, line in enumerate(lines):
        if found := re.match(r"data ?file: +(.*)", line, re.IGNORECASE):
            parts = [(path.parent / name, 0) for name in _data_files(found[1], lines[number + 1 :])]
        elif found := re.match(r"([^#].*?):= *(.*)", line):
            pairs[found[1]] = found[2]
        elif ": " in line:
            line = re.sub(r"^(space|byte|line)(?=[a-z])", r"\1 ", line.lower())
            fields.append(re.sub(r"\(.*?\)", lambda vector: "".join(vector[0].split()), line))
    return nrrd.read_header(fields), pairs, parts


def _data_files(value: str, later_lines: list[str]) -> list[str]:
    if numbered := re.fullmatch(r"(.*%\d*d\S*) +(-?\d+) +(-?\d+) +(-?\d+)( +\d+)?", value):
        first, last, step = map(int, numbered.group(2, 3, 4))
        return [numbered[1] % number for number in range(first, last + np.sign(step), step)[:MAX_FILES]]
    return later_lines if re.fullmatch(r"LIST( +\d+)?", value) else [value]


def _decode(header: dict[str, Any], parts: list[tuple[Path, int]]) -> np.ndarray:
    encoding, count = header["encoding"], header["sizes"].prod() // len(parts)
    each = header | {"dimension": 1, "sizes": np.array([count]), "encoding": encoding.replace("hex", "raw")}
    if encoding.startswith(("gz", "bz")) and header.get("byte skip"):
        each["byte skip"] = -1  # pynrrd would skip compressed bytes as well
    arrays = []
    for path, offset in parts:
        with path.open("rb") as file:
            file.seek(offset)
            content = bytes.fromhex(file.read().decode()) if encoding == "hex" else file.read()
        content = content.replace(b",", b" ") if encoding in ("ascii", "text", "txt") else content
        arrays.append(nrrd.read_data(each, BytesIO(content)))  # from a file, it would refuse padding
    return (np.concatenate(arrays) if arrays[1:] else arrays[0]).reshape(header["sizes"], order="F")


def _timed(image: ImageFile, header: dict[str, Any], axis: int) -> ImageFile:
    pairs, unit, direction = image.fields, header["units"][axis], header["space directions"][axis]
    if listed := pairs.get("MultiVolume.FrameLabels"):
        values, unit = listed.split(","), pairs.get("MultiVolume.FrameIdentifyingDICOMTagUnits", "")
        # Its other labels in ms are the clock's, or multiples of the repetition time.
        is_time = pairs.get("MultiVolume.FrameIdentifyingDICOMTagName", "TriggerTime") == "TriggerTime"
    elif listed := pairs.get(f"axis {min(axis, 3)} index values") or pairs.get("axis 3 index values"):
        values = unquote(listed).split()
        is_time = bool(unit) or "time" in (header["labels"][axis] or "time")
    elif len(direction) == 4:
        return replace(image, time_step=direction[3], time_unit=header["space units"][3])
    else:
        return replace(image, time_step=header["spacings"][axis], time_unit=unit)
    with suppress(ValueError):  # an index of text
        if is_time and len(values) == image.frames:
            return replace(image, times=tuple(map(float, values)), time_unit=unit)
    return image
