"""A fitted wall's outline and its clicks, over the images."""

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
from .panels import Cut, add_panel, new_figure, save_picture

_ROOM = 0.15  # of the wall's extent
_MOST_SLICES, _MOST_PANELS = 12, 20
_COLUMNS = 4
_WIDTH_PX, _LARGEST_PANEL_PX = 1500, 750
_OUTLINE_POINTS = 160  # along a panel's side, at least
_NEAR_MM = 2.0  # a click so near a cut is drawn on it
_OUTLINE, _LANDMARK, _ENDOCARDIAL, _EPICARDIAL = "#ffd23f", "#ff3b30", "#21d4fd", "#5be37d"


def write_wall_picture(path: Path, wall: Mask, views: Sequence[Cine], points: Points, frame: int) -> None:
    """Each slice that crosses the wall; of a volume, cuts along its three axes."""
    panels = [(view, cut) for view in views for cut in _cuts(view, wall)]
    panels = [panels[each] for each in _some(np.arange(len(panels)), _MOST_PANELS)]
    columns = min(len(panels), _COLUMNS) if len(panels) != 6 else 3
    side_px = min(_WIDTH_PX / columns, _LARGEST_PANEL_PX)
    figure = new_figure(columns * side_px, np.ceil(len(panels) / columns) * side_px)
    for number, (view, cut) in enumerate(panels):
        row, column = divmod(number, columns)
        shown = same_phase(frame, views[0], view)
        axes = add_panel(
            figure, (column * side_px, row * side_px), side_px, view.voxels[shown], view.grid, cut
        )
        place = "" if view.grid.is_plane else f", {cut.title}"
        axes.set_title(f"frame {shown}{place}", fontsize=9, y=1)
        axes.locator_params(nbins=4)
        across, down, inside = _section(wall, view, cut)
        if inside.max() > 0.5:
            axes.contour(across, down, inside, [0.5], colors=_OUTLINE, linewidths=1.0)
        index = view.grid.lps_to_index(points.positions)
        reach = max(_NEAR_MM / view.grid.spacing[cut.across], 0.5)
        near = np.flatnonzero(np.abs(index[:, cut.across] - cut.index) <= reach)
        colours = [_colour(points.labels[each]) for each in near]
        x, y = index[near][:, cut.axes].T
        axes.scatter(x, y, c=colours, s=22, edgecolors="black", linewidths=0.5, zorder=3)
    save_picture(figure, path)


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


def _section(wall: Mask, view: Cine, cut: Cut) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pixel indices to the right and down, and the share of wall there."""
    across, down = (np.linspace(each[0], each[-1], max(len(each), _OUTLINE_POINTS)) for each in cut.indices())
    index = np.full((len(down), len(across), 3), float(cut.index))
    index[..., cut.axes] = np.stack(np.meshgrid(across, down), axis=-1)
    places = view.grid.index_to_lps(index)
    near = wall.cropped(wall.grid.box_around(places.reshape(-1, 3)))
    return (
        across,
        down,
        sample(near.voxels.astype(np.float32), near.grid, places) * wall.grid.contains(places),
    )


def _colour(label: str) -> str:
    if landmark_name(label) or is_annulus(label):
        return _LANDMARK
    return _EPICARDIAL if is_epicardial(label) else _ENDOCARDIAL
