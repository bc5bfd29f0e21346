"""Every view with pixel axes, and its frames: a picture from which to choose a frame and read off clicks."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from ..io.source import Source
from ..model.errors import InputError
from ..model.grid import Grid
from ..tracking.acquisition import resolved_axes
from .panels import (
    YELLOW,
    Box,
    Cut,
    Panel,
    fitted_size,
    greys,
    new_sheet,
    save_picture,
    to_picture,
    write_text,
)

_WIDTH_PX, _HEADING_PX = 1800, 40
_TILES_A_ROW, _MOST_TILES = 10, 60
_TILE_PX = _WIDTH_PX // _TILES_A_ROW
_MOST_SLICES = 20
_HEART_MM = 230.0  # the side of a square that holds any heart, wherever in it the motion is strongest
_MOST_VIEWS = 24


def write_views_picture(path: Path, views: Sequence[Source], frame: int) -> None:
    """Views are numbered from 1, and not named: a name may identify the patient.

    Raises:
        InputError: If there are too many views, or one lacks that frame.
    """
    if len(views) > _MOST_VIEWS:
        raise InputError(f"{len(views)} views are too many for one picture. Name {_MOST_VIEWS} at most.")
    for view in views:
        if not 0 <= frame < view.frame_count:
            raise InputError(
                f"`reference_frame` is {frame}, but {view.name} has the frames 0 to {view.frame_count - 1}."
            )
    parts = [part for number, view in enumerate(views, 1) for part in _of_view(view, number, frame)]
    sheet, top = new_sheet(_WIDTH_PX, sum(part.height for part in parts)), 0
    for part in parts:
        sheet.paste(part, (0, top))
        top += part.height
    save_picture(sheet, path)


def _of_view(view: Source, number: int, frame: int) -> list[Image.Image]:
    """A heading, large cuts of one frame, and the middle one of those in every frame."""
    voxels, grid = view.decode(), view.grid
    heading = new_sheet(_WIDTH_PX, _HEADING_PX)
    text = f"View {number}: frame {frame}, and under it the frames from 0 to {len(voxels) - 1}"
    write_text(heading, (8, _HEADING_PX - 6), text, "ls", size=22)
    cuts = _cuts(voxels, grid)
    middle = cuts[1 if resolved_axes(grid) == 3 else len(cuts) // 2]
    return [heading, _panels(voxels[frame], grid, cuts), _tiles(voxels, grid, middle)]


def _panels(volume: np.ndarray, grid: Grid, cuts: list[Cut]) -> Image.Image:
    columns = 2 if len(cuts) <= 4 else 3
    side_px = _WIDTH_PX // columns
    sheet = new_sheet(_WIDTH_PX, math.ceil(len(cuts) / columns) * side_px)
    for place, cut in enumerate(cuts):
        row, column = divmod(place, columns)
        panel = Panel(volume, grid, cut, side_px)
        panel.add_grid()
        title = "Pixels" if grid.is_plane else cut.title.capitalize()
        panel.paste_into(sheet, (column * side_px, row * side_px), title)
    return sheet


def _tiles(voxels: np.ndarray, grid: Grid, cut: Cut) -> Image.Image:
    """Small pictures of a cut, with their frames' numbers. A long loop shows evenly spaced frames."""
    step = math.ceil(len(voxels) / _MOST_TILES)
    images = greys(cut.flat(voxels[(slice(None, None, step), *cut.voxels)]))
    size_px = fitted_size(grid, cut, _TILE_PX - 2, _TILE_PX - 2)
    sheet = new_sheet(_WIDTH_PX, math.ceil(len(images) / _TILES_A_ROW) * _TILE_PX)
    for place, image in enumerate(images):
        top, left = (_TILE_PX * each for each in divmod(place, _TILES_A_ROW))
        sheet.paste(to_picture(image, size_px), (left, top))
        sheet.paste("black", (left, top, left + 34, top + 20))
        write_text(sheet, (left + 17, top + 10), str(place * step), "mm", size=15, colour=YELLOW)
    return sheet


def _cuts(voxels: np.ndarray, grid: Grid) -> list[Cut]:
    """The whole middle slice, and then each about the heart. A volume is cut along all three axes."""
    whole = grid.box_around(grid.corners())
    middle = Cut(whole, 2, grid.size[2] // 2)
    if resolved_axes(grid) == 3:
        along = [
            Cut(whole, axis, round(share * grid.size[axis])) for axis in (1, 0) for share in (0.4, 0.5, 0.6)
        ]
        return [*along, *(Cut(whole, 2, round(level / 7 * grid.size[2])) for level in range(1, 7))]
    heart = _about_heart(voxels[:, middle.index], grid)
    slices = np.unique(np.linspace(0, grid.size[2] - 1, _MOST_SLICES).round().astype(int)).tolist()
    return [middle] * (heart != whole) + [Cut(heart, 2, z) for z in slices]


def _about_heart(images: np.ndarray, grid: Grid) -> Box:
    """A square about where `images` [frame, y, x] change most; all of an image that is hardly larger."""
    z, y, x = grid.box_around(grid.corners())
    sides = np.rint(_HEART_MM / grid.spacing[1::-1]).astype(int)
    if (1.25 * sides >= images.shape[1:]).all():
        return z, y, x
    change = greys(images).std(axis=0)
    change = np.minimum(change, np.percentile(change, 97))  # or flow in the aorta outweighs the wall
    change = ndimage.gaussian_filter(change, sides / 8, mode="constant")
    centre = np.unravel_index(change.argmax(), change.shape)
    starts = np.clip(centre - sides // 2, 0, np.maximum(images.shape[1:] - sides, 0))
    stops = np.minimum(starts + sides, images.shape[1:])
    return z, slice(int(starts[0]), int(stops[0])), slice(int(starts[1]), int(stops[1]))
