"""Every view with pixel axes, and its frames: a picture from which to choose a frame and read off clicks."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from ..io.source import Source
from ..model.errors import InputError
from ..model.grid import Grid
from ..tracking.acquisition import resolved_axes
from .panels import AXES, Box, Cut, add_axes, add_panel, greys, new_figure, save_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
    blocks = [_Block(view, frame) for view in views]
    figure = new_figure(_WIDTH_PX, sum(block.height_px for block in blocks))
    top = 0.0
    for number, block in enumerate(blocks, 1):
        block.draw(figure, top, number)
        top += block.height_px
    save_picture(figure, path)


class _Block:
    """One view: large cuts of one frame, and under them its middle cut in every frame."""

    def __init__(self, view: Source, frame: int) -> None:
        voxels, self._grid, self._frame = view.decode(), view.grid, frame
        self._volume = voxels[frame].copy()
        self._cuts = _cuts(voxels, view.grid)
        self._columns = 2 if len(self._cuts) <= 4 else 3
        self._side_px = _WIDTH_PX / self._columns
        self._frame_count = len(voxels)
        self._frames = np.arange(0, len(voxels), int(np.ceil(len(voxels) / _MOST_TILES)))
        cut = self._cuts[1 if len(self._cuts) > 2 and resolved_axes(view.grid) == 3 else len(self._cuts) // 2]
        self._tiles = _tiles(cut.flat(voxels[(slice(None), *cut.voxels)][self._frames]), view.grid, cut)
        self._panels_px = np.ceil(len(self._cuts) / self._columns) * self._side_px
        self.height_px = _HEADING_PX + self._panels_px + len(self._tiles)

    def draw(self, figure: "Figure", top: float, number: int) -> None:
        heading = (
            f"View {number}: frame {self._frame} of 0 to {self._frame_count - 1}, and below it the frames"
        )
        figure.text(
            0.005, 1 - (top + 0.75 * _HEADING_PX) / figure.bbox.height, heading, size=14, weight="bold"
        )
        top += _HEADING_PX
        for place, cut in enumerate(self._cuts):
            row, column = divmod(place, self._columns)
            corner = (column * self._side_px, top + row * self._side_px)
            axes = add_panel(figure, corner, self._side_px, self._volume, self._grid, cut)
            axes.set_title("" if self._grid.is_plane else cut.title, fontsize=10, y=1)
            axes.set_xlabel(AXES[cut.axes[0]], fontsize=9, labelpad=1)
            axes.set_ylabel(AXES[cut.axes[1]], fontsize=9, labelpad=1)
            axes.locator_params(nbins=round(self._side_px / 45), steps=[1, 2, 5, 10], integer=True)
            axes.grid(color="#21d4fd", alpha=0.3, linewidth=0.5)

        axes = add_axes(figure, 0, top + self._panels_px, _WIDTH_PX, len(self._tiles))
        axes.imshow(self._tiles, cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        axes.set_axis_off()
        for place, frame in enumerate(self._frames):
            row, column = divmod(place, _TILES_A_ROW)
            label = {"color": "#ffd23f", "backgroundcolor": "black", "size": 10, "va": "top"}
            axes.text(column * _TILE_PX + 6, row * _TILE_PX + 6, str(frame), fontdict=label)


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


def _tiles(images: np.ndarray, grid: Grid, cut: Cut) -> np.ndarray:
    """`images` [frame, down, right] side by side in rows, in true proportions."""
    spacing = grid.spacing[cut.axes[::-1]]
    step_mm = (spacing * images.shape[1:]).max() / (_TILE_PX - 2)
    rows = int(np.ceil(len(images) / _TILES_A_ROW))
    sheet = np.ones((rows * _TILE_PX, _WIDTH_PX), np.float32)
    for place, image in enumerate(greys(images)):
        small = ndimage.zoom(image, np.maximum(spacing / step_mm, 1 / np.array(image.shape)), order=1)
        top, left = np.multiply(divmod(place, _TILES_A_ROW), _TILE_PX)
        sheet[top : top + small.shape[0], left : left + small.shape[1]] = small
    return sheet
