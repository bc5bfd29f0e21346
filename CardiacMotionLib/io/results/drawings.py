"""The user's masks and points in a result folder."""

from pathlib import Path
from typing import Any

import numpy as np

from ...model.annotations import Annotations
from ...model.mask import Mask
from ...model.points import Points
from .itk_files import read_image, write_image

_LABELS = {"cavity": 1, "voxels": 2, "right_ventricle": 3, "left_atrium": 4}
_FOLDER = "annotations"


def write_labels(path: Path, mask: Mask) -> None:
    """The wall and its chambers as one label map."""
    labels = np.zeros(mask.grid.shape, np.uint8)
    for name, voxels in (mask.chambers() | {"voxels": mask.voxels}).items():
        labels[voxels] = _LABELS[name]
    write_image(path, labels, mask.grid, compress=True)


def read_labels(path: Path) -> Mask:
    labels, grid = read_image(path)
    parts = {name: labels == value for name, value in _LABELS.items()}
    wall = parts.pop("voxels")
    chambers: dict[str, Any] = {name: voxels for name, voxels in parts.items() if voxels.any()}
    return Mask(wall, grid, **chambers)


def describe_points(points: Points) -> dict[str, Any]:
    return {"labels": points.labels, "lps_mm": points.positions}


def write_annotations(folder: Path, annotations: Annotations) -> dict[str, Any]:
    """Returns their entry in run.json."""
    masks = []
    for number, (frame, mask) in enumerate(annotations.masks, 1):
        masks.append({"frame": frame, "file": _file(number)})
        (folder / _FOLDER).mkdir(exist_ok=True)
        write_labels(folder / _file(number), mask)
    points = [{"frame": frame, **describe_points(each)} for frame, each in annotations.points]
    return {"masks": masks, "points": points}


def read_annotations(folder: Path, entry: dict[str, Any]) -> Annotations:
    masks = [(each["frame"], read_labels(folder / _file(n))) for n, each in enumerate(entry["masks"], 1)]
    points = [(each["frame"], Points(each["labels"], each["lps_mm"])) for each in entry["points"]]
    return Annotations(tuple(masks), tuple(points))


def _file(number: int) -> str:
    return f"{_FOLDER}/mask_{number:03d}.nrrd"
