"""A wall mask from the apex, the base and a few points on the endocardium."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize

from ..model.errors import InputError
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.points import Points
from .axis import Axis, length
from .landmarks import Landmarks, landmark_name
from .outline import AZIMUTHS, ROWS
from .settings import WallSettings
from .surface import Chart, Surface
from .wall import APEX_THICKNESS

_FEWEST_POINTS = 4
_WIDEST_GAP_DEG = 150
_STIFFNESS = 3e-3
_PRIOR_SHARE = 0.01  # of the clicks' weight: holds the surface to the ellipsoid where there are none
_FURTHEST = 0.4  # as the logarithm of a ratio of radii: a click further from the ellipsoid is misplaced
_THICK_SLICE = 2.5  # times a pixel's size
_ROOM_MM = 45.0


def grid_for_wall(views: Sequence[Grid], points: Points) -> Grid:
    """A single view's own grid. Several views get one of 1 mm, as do thick slices, whose steps mislead."""
    first = views[0]
    if len(views) == 1 and (first.is_plane or first.spacing[2] <= _THICK_SLICE * first.spacing[:2].max()):
        return first
    seen = Grid.around(np.concatenate([grid.corners() for grid in views]), 1.0, 0, np.eye(3))
    return seen.cropped(seen.box_around(points.positions, _ROOM_MM)) if len(points) else first


def fit_wall(points: Points, grid: Grid, *, thickness_mm: float = WallSettings.thickness_mm) -> Mask:
    """A smooth wall on `grid`, cut square to the long axis at the base.

    `points` hold the landmarks apex (the epicardial tip) and base (the centre of the mitral annulus).
    All others but rv_anterior lie on the endocardium: about a dozen, spread around and along the cavity.
    """
    WallSettings(thickness_mm)
    labels = [label for label in points.labels if not landmark_name(label)]
    clicks = points.positions[[not landmark_name(label) for label in points.labels]]
    marks = Landmarks.among(points) if len(labels) < len(points) else Landmarks()
    if marks.apex is None or marks.base is None:
        raise InputError(
            f"A wall needs points labelled apex (the epicardial tip) and base (the centre of the mitral"
            f" annulus) in {points.name}. Add them."
        )
    axis = Axis.along(marks.base, marks.apex - marks.base)
    cavity_length = float(length(marks.apex - marks.base)) - APEX_THICKNESS * thickness_mm
    _check_clicks(Points(tuple(labels), clicks, points.name), axis, cavity_length, grid)

    chart = _ellipsoid(clicks, axis, cavity_length)
    misses = np.abs(chart.locate(clicks)[1])
    if misses.max() > _FURTHEST:
        raise InputError(
            f"The point {labels[np.argmax(misses)]} in {points.name} lies far off the cavity that the others"
            " outline. Move it onto the endocardium, and check the apex and the base."
        )
    inner = _endocardium(chart, clicks, axis.origin + cavity_length * axis.direction)
    wall = Mask(_painted(inner, axis, thickness_mm, grid), grid, "the fitted wall")
    if not wall.voxels.any():
        raise InputError(f"A wall {thickness_mm:g} mm thick holds no voxel of the image. Make it thicker.")
    return wall


def _check_clicks(clicks: Points, axis: Axis, cavity_length: float, grid: Grid) -> None:
    if len(clicks) < _FEWEST_POINTS:
        raise InputError(
            f"There are {len(clicks)} endocardial points in {clicks.name}. Place about a dozen, and at least"
            f" {_FEWEST_POINTS}."
        )
    if not grid.contains(clicks.positions).all():
        label = clicks.labels[np.argmin(grid.contains(clicks.positions))]
        flipped = grid.contains(clicks.positions * (-1, -1, 1)).all()
        hint = "They would fit with LPS and RAS swapped." if flipped else "Place them on this image."
        raise InputError(f"The point {label} in {clicks.name} lies outside the image. {hint}")
    heights, radii = axis.height(clicks.positions), axis.radius(clicks.positions)
    if (
        cavity_length < radii.max()
        or heights.min() < -0.25 * cavity_length
        or heights.max() > 1.25 * cavity_length
    ):
        raise InputError(
            f"The endocardial points in {clicks.name} do not lie between its apex and base. Check those two,"
            " and the thickness."
        )
    if (
        np.ptp(heights) > cavity_length / 2
        and np.polyfit(heights / cavity_length, radii / radii.max(), 1)[0] > 0.2
    ):
        raise InputError(f"The cavity in {clicks.name} widens towards the apex. Are apex and base swapped?")
    azimuths = np.sort(np.degrees(axis.azimuth(clicks.positions[radii > 0.3 * radii.max()])))
    gap = np.diff(azimuths, append=azimuths[:1] + 360).max(initial=0)
    if not 0 < gap < (270 if grid.is_plane else _WIDEST_GAP_DEG):
        remedy = "on both walls" if grid.is_plane else "in two long-axis planes, or around short-axis ones"
        raise InputError(f"The points in {clicks.name} do not surround the cavity. Place them {remedy}.")


def _ellipsoid(clicks: np.ndarray, axis: Axis, cavity_length: float) -> Chart:
    """The chart whose unit sphere is the ellipsoid through the cavity's tip that fits the clicks best."""
    widest = np.quantile(axis.radius(clicks), 0.8)

    def ellipsoid(shape: np.ndarray) -> Chart:
        size, oval, skew, equator = shape
        stretch = np.diag([0, 0, 1 / ((1 - equator) * cavity_length)])
        stretch[:2, :2] = np.array([[1 + oval, skew], [skew, 1 - oval]]) / (size * widest)
        return Chart(axis.origin + equator * cavity_length * axis.direction, stretch @ axis.frame)

    usual = np.array([1, 0, 0, 0.25])
    shape = optimize.least_squares(
        lambda shape: np.append(ellipsoid(shape).locate(clicks)[1], (0, 0.3, 0.3, 0.15) * (shape - usual)),
        usual,
        bounds=((0.5, -0.3, -0.3, 0.05), (2, 0.3, 0.3, 0.45)),
        loss="soft_l1",
        f_scale=0.1,
    ).x
    return ellipsoid(shape)


def _endocardium(chart: Chart, clicks: np.ndarray, tip: np.ndarray) -> Surface:
    """The chart's ellipsoid, bent towards the clicks."""
    rays = Axis(np.zeros(3), np.eye(3)).rays(np.pi * ROWS[1:-1:3], AZIMUTHS[::4]).reshape(-1, 3)
    prior = chart.centre + rays @ np.linalg.inv(chart.to_round).T
    weights = np.concatenate(
        [np.ones(len(clicks)), [3], np.full(len(prior), _PRIOR_SHARE * len(clicks) / len(prior))]
    )
    return Surface.fit(
        chart, np.vstack([clicks, tip, prior]), _STIFFNESS / len(clicks), weights, from_chart=True
    )


def _painted(inner: Surface, axis: Axis, thickness_mm: float, grid: Grid) -> np.ndarray:
    hub = axis.nearest(inner.chart.centre)
    polar = 0.01 + 2.8 * ROWS
    lining = inner.meridians(hub, polar, AZIMUTHS).reshape(-1, 3)
    normals = inner.normals(lining)
    thinning = (1 - APEX_THICKNESS) * (hub.height(lining).clip(0) / hub.height(lining).max())[:, None] ** 2
    coat = lining + thickness_mm * (1 - thinning) * normals
    outer = Surface.fit(inner.chart, coat, 1e-6)
    box = grid.box_around(coat, 1.0)
    voxels = np.zeros(grid.shape, bool)
    part = grid.cropped(box)
    for z in range(part.size[2]):  # slice by slice, to bound the memory
        centres = part.cropped(np.s_[z : z + 1, :, :]).centres()[0]
        voxels[box][z] = (
            (axis.height(centres) >= 0) & (inner.excess(centres) >= 0) & (outer.excess(centres) <= 0)
        )
    return voxels
