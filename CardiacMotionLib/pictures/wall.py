"""A fitted wall's outline and its clicks, over the images."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..anatomy.clicks import is_epicardial
from ..anatomy.landmarks import is_annulus, landmark_name
from ..model.cine import Cine
from ..model.mask import Mask
from ..model.points import Points
from ..model.sampling import sample
from ..tracking.acquisition import resolved_axes
from ..walls.profiles import same_phase
from .panels import BLUE, Cut, Panel, new_sheet, save_picture

_ROOM = 0.15  # of the wall's extent
_MOST_SLICES, _MOST_PANELS = 12, 20
_COLUMNS = 4
_WIDTH_PX, _LARGEST_PANEL_PX = 1500, 750
_OUTLINE_POINTS = 200  # along a panel's side
_NEAR_MM = 2.0  # a click so near a cut is drawn on it
_LANDMARK, _ENDOCARDIAL, _EPICARDIAL = "#ff3b30", BLUE, "#5be37d"


def write_wall_picture(path: Path, wall: Mask, views: Sequence[Cine], points: Points, frame: int) -> None:
    """Each slice that crosses the wall; of a volume, cuts along its three axes."""
    panels = [(view, cut) for view in views for cut in _cuts(view, wall)]
    panels = [panels[each] for each in _some(np.arange(len(panels)), _MOST_PANELS)]
    columns = min(len(panels), _COLUMNS) if len(panels) != 6 else 3
    side_px = min(_WIDTH_PX // columns, _LARGEST_PANEL_PX)
    sheet = new_sheet(columns * side_px, math.ceil(len(panels) / columns) * side_px)
    for number, (view, cut) in enumerate(panels):
        shown = same_phase(frame, views[0], view)
        panel = Panel(view.voxels[shown], view.grid, cut, side_px)
        panel.add_outline(_section(wall, view, cut))
        reach = max(_NEAR_MM / view.grid.spacing[cut.across], 0.5)
        for label, index in zip(points.labels, view.grid.lps_to_index(points.positions), strict=True):
            if abs(index[cut.across] - cut.index) <= reach:
                panel.add_dot(index, _colour(label))
        row, column = divmod(number, columns)
        place = "" if view.grid.is_plane else f", {cut.title}"
        panel.paste_into(sheet, (column * side_px, row * side_px), f"Frame {shown}{place}")
    save_picture(sheet, path)


def _cuts(view: Cine, wall: Mask) -> list[Cut]:
    grid = view.grid
    if not wall.crosses(grid):
        return []
    box = grid.box_around(wall.probes, _ROOM * np.ptp(wall.probes, axis=0).max())
    index = np.rint(grid.lps_to_index(wall.probes)).clip(0, np.array(grid.size) - 1).astype(int)
    if resolved_axes(grid) == 2:
        return [Cut(box, 2, z) for z in _some(np.unique(index[:, 2]), _MOST_SLICES)]
    longest = int(np.argmax(index.std(axis=0) * grid.spacing))
    middles = [Cut(box, axis, round(index[:, axis].mean())) for axis in range(3) if axis != longest]
    levels = np.quantile(index[:, longest], (0.1, 0.35, 0.65, 0.9))
    return [*middles, *(Cut(box, longest, round(level)) for level in levels)]


def _some(values: np.ndarray, most: int) -> list[int]:
    return values[np.linspace(0, len(values) - 1, min(len(values), most)).round().astype(int)].tolist()


def _section(wall: Mask, view: Cine, cut: Cut) -> np.ndarray:
    """The share of wall [down, right], at places that cover the cut evenly."""
    shares = (np.arange(_OUTLINE_POINTS) + 0.5) / _OUTLINE_POINTS
    across, down = (each[0] - 0.5 + len(each) * shares for each in cut.indices())
    index = np.full((len(down), len(across), 3), float(cut.index))
    index[..., cut.axes] = np.stack(np.meshgrid(across, down), axis=-1)
    places = view.grid.index_to_lps(index)
    near = wall.cropped(wall.grid.box_around(places.reshape(-1, 3)))
    return sample(near.voxels.astype(np.float32), near.grid, places) * wall.grid.contains(places)


def _colour(label: str) -> str:
    if landmark_name(label) or is_annulus(label):
        return _LANDMARK
    return _EPICARDIAL if is_epicardial(label) else _ENDOCARDIAL
