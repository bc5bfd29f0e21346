"""Pictures of the images with pixel axes: what those of `info` and `wall` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..model.errors import InputError
from ..model.grid import Grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

AXES = ("column", "row", "slice")
DPI = 100
_SOFTWARE = "CardiacMotion"
_MARGINS_PX = (48, 8, 38, 24)  # left, right, bottom and top of a panel, for its ticks and title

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


def new_figure(width_px: float, height_px: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(width_px / DPI, height_px / DPI), dpi=DPI)


def add_axes(figure: "Figure", left: float, top: float, width: float, height: float) -> "Axes":
    """At a place in pixels, from the top left corner."""
    whole_width, whole_height = figure.bbox.size
    bottom = 1 - (top + height) / whole_height
    return figure.add_axes((left / whole_width, bottom, width / whole_width, height / whole_height))


def add_panel(
    figure: "Figure", corner: tuple[float, float], side_px: float, volume: np.ndarray, grid: Grid, cut: Cut
) -> "Axes":
    """A square panel with a cut of `volume` [z, y, x], in true proportions. Its units are pixel indices."""
    left, right, bottom, top = _MARGINS_PX
    axes = add_axes(figure, corner[0] + left, corner[1] + top, side_px - left - right, side_px - top - bottom)
    across, down = cut.indices()
    axes.imshow(
        greys(cut.flat(volume[cut.voxels])),
        cmap="gray",
        vmin=0,
        vmax=1,
        extent=(across[0] - 0.5, across[-1] + 0.5, down[-1] + 0.5, down[0] - 0.5),
        aspect=grid.spacing[cut.axes[1]] / grid.spacing[cut.axes[0]],
        interpolation="bilinear",
    )
    axes.set_autoscale_on(False)
    axes.tick_params(labelsize=8)
    return axes


def check_picture(path: Path, *, overwrite: bool = False) -> None:
    """Raises InputError unless `path` can take a picture. One that we drew before may be replaced."""
    from PIL import Image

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


def save_picture(figure: "Figure", path: Path) -> None:
    try:
        figure.savefig(path, format="png", metadata={"Software": _SOFTWARE}, pil_kwargs={"compress_level": 2})
    except OSError as error:
        raise InputError(f"{path} cannot be written. Choose a folder that exists and has room.") from error
