"""A small picture of the tracking at end-systole, by which a cohort's studies are screened."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io.results import followed_points
from ..mechanics.measurements import Measurements
from .planes import Plane, cut

if TYPE_CHECKING:
    from PIL.Image import Image

THUMBNAIL = "thumbnail.jpg"

_SIDE_PX = 112  # two such tiles take about 6 kB, so that a thousand studies load at once
_BRIGHTNESS = 0.7  # of the images, so that a yellow line shows on a white wall
_HELD, _LOST = "#ffd23f", "#ff3b30"


def write_thumbnail(folder: Path, measured: Measurements, planes: Sequence[Plane]) -> None:
    """Up to two planes, side by side. Without an end-systole, it shows where the points moved furthest."""
    if not planes:
        return
    from PIL import Image

    middle = planes[1 if len(planes) > 2 else 0]  # of three short axes, the second is mid-level
    across = min(planes, key=lambda plane: abs(plane.images.grid.normal @ middle.images.grid.normal))
    chosen = [middle] if across is middle else [middle, across]
    if measured.views:
        chosen = list(planes[:2])
    picture = Image.new("RGB", (_SIDE_PX * len(chosen), _SIDE_PX))
    for place, plane in enumerate(chosen):
        tile = _tile(measured.views.get(plane.view, measured), plane)
        picture.paste(tile, (place * _SIDE_PX + (_SIDE_PX - tile.width) // 2, (_SIDE_PX - tile.height) // 2))
    picture.save(folder / THUMBNAIL, quality=65, optimize=True)


def _tile(measured: Measurements, plane: Plane) -> "Image":
    from PIL import Image, ImageDraw

    grid, mesh = plane.images.grid, measured.mesh
    if mesh is None:
        row, marks, lost = _points(measured)
    else:
        row = measured.phases.systole[-1]
        marks, vertices = cut(mesh, row, grid)
        lost = ~mesh.reliable[vertices]
    extent_mm = (grid.spacing * grid.size)[:2]
    width, height = np.ceil(_SIDE_PX * (extent_mm / extent_mm.max())).astype(int).tolist()
    grey = (_BRIGHTNESS * plane.images.voxels[row, 0]).astype(np.uint8)
    tile = Image.fromarray(grey).resize((width, height)).convert("RGB")
    pixels = (grid.lps_to_index(marks)[..., :2] + 0.5) / grid.size[:2] * (width, height)
    pen = ImageDraw.Draw(tile)
    for place, is_lost in zip(pixels, lost, strict=True):
        hue = _LOST if is_lost else _HELD
        if mesh is None:
            pen.circle(place.tolist(), 1.5, fill=hue)
        else:
            pen.line(place.ravel().tolist(), fill=hue, width=2)
    return tile


def _points(measured: Measurements) -> tuple[int, np.ndarray, np.ndarray]:
    """The row to show, the points' positions in it, and which of them are lost."""
    motion, phases = measured.motion, measured.phases
    starts = followed_points(motion).positions
    paths = motion.carry(starts)
    shifts = np.linalg.norm(paths - paths[phases.cycle[0]], axis=-1).mean(axis=1)
    row = int(shifts.argmax() if phases.end_systole is None else phases.systole[-1])
    quality = motion.evidence.near(starts)
    return row, paths[row], ~quality.seen | (quality.lost[row] > 0.5)
