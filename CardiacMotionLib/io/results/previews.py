"""Small image planes over time, to show a result without its images.

Echo frames carry burned-in names, so a preview keeps only what lies close around the heart.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...model.cine import Cine
from ...model.grid import Grid
from ...model.motion import Motion
from ...model.timing import align_views
from ...tracking.multiview.alignment import Alignment
from .description import read_description, reading
from .itk_files import read_image, write_image
from .tissue import tissue_samples

_MARGIN_MM = 6.0
_MOST_PIXELS_ACROSS = 160
_MOST_PLANES = 8
_MOST_PARALLEL = 3
_PARALLEL_COSINE = 0.99
_STILL_GREY_LEVELS = 5


def make_previews(motion: Motion, views: Sequence[Cine]) -> list[Cine]:
    """Up to eight planes through the heart, as 8-bit grey, with one frame for each of `motion.frames`.

    Slices that tracking moved back for breath-holds are shown so.
    """
    tissue = tissue_samples(motion, 1500)
    paths = [motion.carry(tissue), *(line.positions for line in motion.chambers)]
    swept = np.concatenate([each.reshape(-1, 3) for each in paths])
    crossing = (view for view in views if _shows(view, motion, tissue))
    alignment = Alignment(motion)
    reach_mm = _MARGIN_MM + alignment.furthest_mm
    views = alignment.views([view.cropped(view.grid.box_around(swept, reach_mm)) for view in crossing])
    views = [view.cropped(view.grid.box_around(swept, _MARGIN_MM)) for view in views]
    if len(views) > 1:
        views = align_views(views)
    planes = [plane for view in views for plane in _planes(view.during(motion.frames), motion, tissue)]
    return [
        Cine(_grey(plane, swept, motion), plane.grid, motion.times_ms, f"plane {number}")
        for number, plane in enumerate(map(_thinned, _varied(planes)), 1)
    ]


def write_previews(folder: Path, previews: Sequence[Cine]) -> None:
    folder.mkdir()
    for number, plane in enumerate(previews, 1):
        write_image(folder / f"plane_{number}.nrrd", np.moveaxis(plane.voxels, 0, -1), plane.grid)


def read_previews(folder: str | Path) -> list[Cine]:
    """The previews of a result folder."""
    folder = Path(folder)
    with reading(folder):
        run = read_description(folder)
        previews = []
        for number in range(1, run["previews"] + 1):
            voxels, grid = read_image(folder / "preview" / f"plane_{number}.nrrd")
            previews.append(Cine(np.moveaxis(voxels, -1, 0), grid, run["times_ms"], f"plane {number}"))
        return previews


def _shows(view: Cine, motion: Motion, tissue: np.ndarray) -> bool:
    if motion.mask is None:
        return bool(view.grid.contains(tissue).any())
    return motion.mask.crosses(view.grid)


def _planes(view: Cine, motion: Motion, tissue: np.ndarray) -> list[Cine]:
    """A stack's slices that cut the tissue, or a volume's three planes through its middle."""
    grid = view.grid
    if grid.is_plane or grid.spacing[2] > 2.5 * grid.spacing[:2].max():
        return [plane for plane in view.planes() if _shows(plane, motion, tissue)]
    index = grid.lps_to_index(tissue)
    middle = np.rint(np.median(index, axis=0)).astype(int).clip(0, np.array(grid.size) - 1)
    planes = []
    for axes in ([0, 2, 1], [1, 2, 0], [0, 1, 2]):
        turned = Grid(
            tuple(np.take(grid.size, axes)), grid.spacing[axes], grid.origin, grid.direction[:, axes]
        )
        voxels = view.voxels.transpose(0, *(3 - axis for axis in reversed(axes)))
        planes.append(Cine(voxels, turned).cropped(np.s_[middle[axes[2]] : middle[axes[2]] + 1, :, :]))
    return planes


def _varied(planes: list[Cine]) -> list[Cine]:
    """Of each set of parallel planes, a few that are evenly spread."""
    chosen: list[Cine] = []
    while planes:
        normal = planes[0].grid.normal
        parallel = [plane for plane in planes if abs(plane.grid.normal @ normal) > _PARALLEL_COSINE]
        planes = [plane for plane in planes if plane not in parallel]
        parallel.sort(key=lambda plane: plane.grid.origin @ normal)
        count = min(len(parallel), _MOST_PARALLEL)
        chosen += [parallel[int((step + 0.5) * len(parallel) / count)] for step in range(count)]
    return chosen[:_MOST_PLANES]


def _thinned(plane: Cine) -> Cine:
    x, y = (-(-count // _MOST_PIXELS_ACROSS) for count in plane.grid.size[:2])
    return plane.cropped(np.s_[:, ::y, ::x])


def _grey(plane: Cine, swept: np.ndarray, motion: Motion) -> np.ndarray:
    """The plane windowed to 8 bits, and black outside the heart's outline."""
    near = _within_outline(plane.grid, swept)
    values = np.nan_to_num(plane.voxels[:, near].astype(np.float32), posinf=0, neginf=0)
    grey = np.zeros(plane.voxels.shape, np.uint8)
    if values.size:
        low, high = np.percentile(values[:: max(1, len(values) // 8)], [0.5, 99.5]).astype(np.float32)
        values = np.clip((values - low) * (255 / ((high - low) or 1)), 0, 255)
        if motion.method == "speckle":
            # Text can lie within the outline too. Unlike speckle, it stands still.
            values[:, np.ptp(values, axis=0) < _STILL_GREY_LEVELS] = 0
        grey[:, near] = values
    return grey


def _within_outline(grid: Grid, swept: np.ndarray) -> np.ndarray:
    """Which of a plane's pixels lie within the margin of the convex shadow that `swept` casts on it."""
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    outward = grid.direction[:, :2] @ [np.cos(angles), np.sin(angles)]
    return (grid.centres() @ outward <= (swept @ outward).max(axis=0) + _MARGIN_MM).all(axis=-1)
