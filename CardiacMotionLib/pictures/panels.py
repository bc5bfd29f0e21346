"""Images with pixel axes, drawn with Pillow: Matplotlib would take as long as a wall's whole fit."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from ..model.errors import InputError
from ..model.grid import Grid

AXES = ("column", "row", "slice")
YELLOW, BLUE = "#ffd23f", "#21d4fd"
_SOFTWARE = "CardiacMotion"
_MARGINS_PX = (36, 14, 22, 24)  # left, right, bottom and top of a panel, for its ticks and title
_TICKS_APART_PX = 34  # at least
_TICK_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_DOT_PX = 4

Box = tuple[slice, slice, slice]


@dataclass(frozen=True)
class Cut:
    """The voxels of a [z, y, x] `box` whose index along x, y or z (`across`: 0, 1 or 2) is `index`."""

    box: Box
    across: int
    index: int

    @property
    def axes(self) -> list[int]:
        """Those that run to the right and down."""
        return [axis for axis in range(3) if axis != self.across]

    @property
    def voxels(self) -> Box:
        z, y, x = (
            slice(self.index, self.index + 1) if 2 - axis == self.across else part
            for axis, part in enumerate(self.box)
        )
        return z, y, x

    @property
    def title(self) -> str:
        return f"{AXES[self.across]} {self.index}"

    def flat(self, values: np.ndarray) -> np.ndarray:
        """Of `values` [..., z, y, x] on `voxels`: [..., down, right]."""
        return values.squeeze(-1 - self.across)

    def indices(self) -> list[np.ndarray]:
        """Along `axes`."""
        return [np.arange(self.box[2 - axis].start, self.box[2 - axis].stop) for axis in self.axes]


def greys(images: np.ndarray) -> np.ndarray:
    """From 0 to 1, with the brightest half percent saturated."""
    images = np.nan_to_num(images.astype(np.float32), posinf=0, neginf=0)
    low, high = np.percentile(images, (0.1, 99.5))
    return np.clip((images - low) / ((high - low) or 1), 0, 1)


def to_picture(grey: np.ndarray, size_px: tuple[int, int]) -> Image.Image:
    """Of `grey` [down, right] from 0 to 1."""
    return Image.fromarray((255 * grey).astype(np.uint8)).resize(size_px, Image.Resampling.BILINEAR)


def fitted_size(grid: Grid, cut: Cut, width_px: float, height_px: float) -> tuple[int, int]:
    """The largest in which a cut keeps its true proportions."""
    extents_mm = np.array([len(each) for each in cut.indices()]) * grid.spacing[cut.axes]
    width, height = extents_mm * min((width_px, height_px) / extents_mm)
    return max(round(width), 1), max(round(height), 1)


def new_sheet(width_px: int, height_px: int) -> Image.Image:
    return Image.new("RGB", (width_px, height_px), "white")


def write_text(
    sheet: Image.Image, at: tuple[float, float], text: str, anchor: str, size: int = 13, colour: str = "black"
) -> None:
    """`anchor` is Pillow's, such as "mt" for the middle of the top."""
    ImageDraw.Draw(sheet).text(at, text, colour, _font(size), anchor)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


class Panel:
    """A cut of `volume` [z, y, x], to draw on and then to paste into a square of a sheet."""

    def __init__(self, volume: np.ndarray, grid: Grid, cut: Cut, side_px: int) -> None:
        left, right, bottom, top = _MARGINS_PX
        self._cut = cut
        self._size = fitted_size(grid, cut, side_px - left - right, side_px - top - bottom)
        self._picture = to_picture(greys(cut.flat(volume[cut.voxels])), self._size).convert("RGB")
        self._edges = np.array([each[0] - 0.5 for each in cut.indices()])
        self._zoom = np.divide(self._size, [len(each) for each in cut.indices()])

    def add_outline(self, share: np.ndarray) -> None:
        """Where `share` [down, right], which covers the cut evenly, passes one half."""
        inside = np.asarray(to_picture(share, self._size)) > 127
        padded = np.pad(inside, 1, "edge")
        core = padded[2:, 1:-1] & padded[:-2, 1:-1] & padded[1:-1, 2:] & padded[1:-1, :-2]
        self._picture.paste(YELLOW, mask=Image.fromarray(inside & ~core))

    def add_dot(self, index: np.ndarray, colour: str) -> None:
        """At a voxel's (x, y, z)."""
        centre = (index[self._cut.axes] - self._edges) * self._zoom
        ImageDraw.Draw(self._picture).circle(tuple(centre), _DOT_PX, colour, "black")

    def add_grid(self) -> None:
        draw, (width, height) = ImageDraw.Draw(self._picture, "RGBA"), self._size
        for _, x in self._ticks(0):
            draw.line((x, 0, x, height), BLUE + "40")
        for _, y in self._ticks(1):
            draw.line((0, y, width, y), BLUE + "40")

    def paste_into(self, sheet: Image.Image, corner: tuple[int, int], title: str) -> None:
        """With ticks, and with the axes' names after `title`."""
        left, top = corner[0] + _MARGINS_PX[0], corner[1] + _MARGINS_PX[3]
        bottom, draw = top + self._size[1], ImageDraw.Draw(sheet)
        sheet.paste(self._picture, (left, top))
        across, down = (AXES[axis] for axis in self._cut.axes)
        write_text(sheet, (left, top - 5), f"{title} ({across}s across, {down}s down)", "ls")
        for index, x in self._ticks(0):
            draw.line((left + x, bottom, left + x, bottom + 4), "black")
            write_text(sheet, (left + x, bottom + 6), str(index), "mt")
        for index, y in self._ticks(1):
            draw.line((left - 5, top + y, left - 1, top + y), "black")
            write_text(sheet, (left - 7, top + y), str(index), "rm")

    def _ticks(self, axis: int) -> list[tuple[int, int]]:
        """Round indices, each with its place in the picture."""
        zoom, indices = self._zoom[axis], self._cut.indices()[axis]
        step = next((each for each in _TICK_STEPS if each * zoom >= _TICKS_APART_PX), _TICK_STEPS[-1])
        return [(int(each), int((each - self._edges[axis]) * zoom)) for each in indices[indices % step == 0]]


def check_picture(path: Path, *, overwrite: bool = False) -> None:
    """Raises InputError unless `path` can take a picture. One that we drew before may be replaced."""
    if path.suffix.lower() != ".png":
        raise InputError(f"{path} cannot be written. End the picture's name in .png.")
    if overwrite or not path.exists():
        return
    try:
        with Image.open(path) as picture:
            is_ours = picture.info.get("Software") == _SOFTWARE
    except OSError:
        is_ours = False
    if not is_ours:
        raise InputError(f"{path} exists already, and is not a picture of ours. Choose another name.")


def save_picture(sheet: Image.Image, path: Path) -> None:
    details = PngImagePlugin.PngInfo()
    details.add_text("Software", _SOFTWARE)
    try:
        sheet.save(path, "PNG", pnginfo=details, compress_level=1)
    except OSError as error:
        raise InputError(f"{path} cannot be written. Choose a folder that exists and has room.") from error
