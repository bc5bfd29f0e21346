"""A phantom as the files that a user would bring."""

from pathlib import Path

import numpy as np

from ..io.masks import write_mask
from ..io.tables import write_table
from ..model.cine import Cine
from ..phantom import Phantom

_AXES = ("x_lps_mm", "y_lps_mm", "z_lps_mm")


def write_phantom(folder: Path, name: str, phantom: Phantom) -> dict[str, str]:
    """Write the phantom's files and its true tracks, `name`-truth.csv; return their cells for a manifest."""
    numbers = [f"-{number}" for number in range(1, len(phantom.views) + 1)] if phantom.views[1:] else [""]
    images = [f"{name}{number}.seq.nrrd" for number in numbers]
    for image, view in zip(images, phantom.views, strict=True):
        _write_sequence(folder / image, view)
    cells = {"study": name, "method": "register" if phantom.tagged else "track", "images": "|".join(images)}
    cells["mask"] = f"{name}-wall.nrrd"
    write_mask(phantom.mask, folder / cells["mask"])
    for column, points in (("points", phantom.points), ("landmarks", phantom.landmarks)):
        cells[column] = f"{name}-{column}.csv"
        write_table(
            folder / cells[column], ("label", *_AXES), zip(points.labels, *points.positions.T, strict=True)
        )
    tracks = zip(phantom.points.labels, phantom.truth(phantom.points.positions).swapaxes(0, 1), strict=True)
    rows = ((label, frame, *position) for label, track in tracks for frame, position in enumerate(track))
    write_table(folder / f"{name}-truth.csv", ("label", "frame", *_AXES), rows)
    return cells


def write_manifest(path: Path, rows: list[dict[str, str]]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    write_table(path, columns, ([row.get(column) for column in columns] for row in rows))


def _write_sequence(path: Path, view: Cine) -> None:
    """As Slicer saves a sequence, which SimpleITK cannot."""

    def vector(values: np.ndarray) -> str:
        return f"({','.join(map(str, values))})"

    assert view.times_ms is not None
    voxels = view.voxels if view.voxels.dtype == np.uint8 else view.voxels.astype("<f4")
    header = [
        "NRRD0005",
        f"type: {'uint8' if voxels.dtype == np.uint8 else 'float'}",
        "dimension: 4",
        "space: left-posterior-superior",
        f"sizes: {' '.join(map(str, voxels.shape[::-1]))}",
        f"space directions: {' '.join(map(vector, view.grid.index_to_lps_matrix.T))} none",
        "kinds: domain domain domain list",
        'labels: "" "" "" "time"',
        'units: "" "" "" "ms"',
        "endian: little",
        "encoding: raw",
        f"space origin: {vector(view.grid.origin)}",
        "axis 3 index type:=numeric",
        f"axis 3 index values:={' '.join(map(str, view.times_ms))}",
    ]
    path.write_bytes("\n".join([*header, "", ""]).encode() + voxels.tobytes())
