"""The wall at end-diastole as a net of nodes, with their directions and segments."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..model.view import APICAL_WALLS
from .axis import Axis, dot, length, unit
from .outline import AZIMUTHS, POLE, ROWS, SIDES, Outline, Shape
from .segments import Sectors, in_sectors, level_shares, sectors_of, wall_azimuth
from .surface import Chart, Surface, midway

LAYERS = ("endo", "mid", "epi")
ENDO, MID, EPI = range(3)

_STIFFNESS = 3e-8  # the outline is smooth already
APEX_THICKNESS = 0.7  # of the mean thickness, where the mask does not show the apex
_LEAST_DRAWN = 0.25  # of a segment's height


@dataclass(frozen=True, eq=False)
class Wall:
    """Arrays are [layer, row, azimuth, ...], and rows run from the apex to the base.

    A short-axis section has one row, and a long-axis section two azimuths.
    """

    shape: Shape
    axis: Axis
    nodes: np.ndarray
    normals: np.ndarray
    along: np.ndarray
    """Each node's stretch of its meridian, as a vector towards the base."""
    areas: np.ndarray
    """Each node's share of its layer, but for a factor; zero where the mask has no wall."""
    fibres: np.ndarray
    """[2, row, azimuth, 3]: where the mid-wall's normals meet the endocardium and the epicardium."""
    places: np.ndarray
    """From 0 at the base to 1 at the tip of the cavity, along the axis."""
    membership: np.ndarray
    """[segment, layer, row, azimuth]: each node's share in each segment."""
    cavity_length_mm: float | None
    """None for a ring whose level is unknown; it then counts as the mid level."""
    named: bool
    """Whether the segments are the AHA's. Otherwise they start anywhere, and serve only to judge quality."""
    open_apex: bool
    view: str | None = None

    @property
    def sectors(self) -> Sectors:
        return sectors_of(self.view)

    @property
    def around(self) -> np.ndarray:
        """Unit vectors along the rings, which lie square to the axis."""
        return unit(np.cross(self.axis.direction, self.normals))


def lay_out(outline: Outline) -> Wall:
    """Nodes on the meridians and rings of an outline as it lies at end-diastole."""
    surfaces = _surfaces(outline)
    axis = outline.axis()
    hub = axis.nearest(surfaces[MID].chart.centre)
    insertion = outline.landmarks.rv_anterior
    zero = 0.0 if insertion is None else float(axis.azimuth(insertion))
    if outline.view in APICAL_WALLS:
        zero = -wall_azimuth(APICAL_WALLS[outline.view][0])
    azimuths = SIDES if outline.shape == "long-axis section" else AZIMUTHS + zero
    is_ring = outline.shape == "short-axis section"

    polars = [_polar_angles(outline, layer, hub, azimuths) for layer in outline.layers]
    nodes = np.array(
        [each.meridians(hub, polar, azimuths) for each, polar in zip(surfaces, polars, strict=True)]
    )
    normals = np.array([each.normals(layer) for each, layer in zip(surfaces, nodes, strict=True)])
    fibres = np.array([surfaces[side].reached(nodes[MID], normals[MID]) for side in (ENDO, EPI)])
    along = np.broadcast_to(-axis.direction, nodes.shape) if is_ring else _meridian_steps(nodes, normals)
    nearest = KDTree(outline.layers[MID].reshape(-1, 3)).query(nodes[MID])[1]
    areas = _areas(nodes, normals, along) * outline.drawn.ravel()[nearest]

    thickness = float(np.median(length(fibres[1] - fibres[0])))
    base_height, cavity_length = _cavity_extent(outline, axis, surfaces[ENDO], thickness)
    scale = cavity_length or 1.0
    places = (axis.height(nodes) - base_height) / scale if cavity_length else np.full(areas.shape, 0.5)
    axis = Axis.along(axis.origin, axis.direction, axis.rays(np.array(np.pi / 2), np.array(zero)))
    steps = None if is_ring else along @ axis.frame.T / scale
    membership = _membership(places, steps, areas > 0, azimuths - zero, outline)

    # A point in a long-axis plane cannot tell at what angle to the plane the septum begins.
    in_plane = outline.shape == "long-axis section" and abs(np.sin(zero)) < 0.05
    placed = (cavity_length is not None and not in_plane) or outline.view == "sax"
    return Wall(
        shape=outline.shape,
        axis=axis,
        nodes=nodes,
        normals=normals,
        along=along,
        areas=areas,
        fibres=fibres,
        places=places,
        membership=membership,
        cavity_length_mm=cavity_length,
        named=outline.view in APICAL_WALLS or (insertion is not None and placed),
        open_apex=outline.open_apex,
        view=outline.view,
    )


def _membership(
    places: np.ndarray, steps: np.ndarray | None, drawn: np.ndarray, azimuths: np.ndarray, outline: Outline
) -> np.ndarray:
    """`steps` are the nodes' stretches of meridian, in cavity lengths about the axis; a ring has none."""
    sectors = sectors_of(outline.view)
    sector_levels = np.array([sector.level for sector in sectors])
    levels = level_shares(places, np.zeros_like(places) if steps is None else np.abs(steps[..., 2]))
    # The endocardium ends with the cavity, and so has no part in the cap.
    capless = slice(None) if outline.open_apex or outline.view in APICAL_WALLS else ENDO
    levels[2, capless] += levels[3, capless]
    levels[3, capless] = 0
    passing = in_sectors(azimuths, sectors)
    membership = levels[sector_levels] * passing[:, None, None] * drawn
    if steps is not None:
        heights = (membership * length(steps))[:, MID].sum(axis=(1, 2)) / np.maximum(passing.sum(axis=1), 1)
        membership[(heights < _LEAST_DRAWN / 3) & (sector_levels < 3)] = 0
    return membership


def _surfaces(outline: Outline) -> tuple[Surface, Surface, Surface]:
    inner_points, middle_points, outer_points = outline.layers.reshape(3, -1, 3)
    pole = outline.own_axis() if outline.plane is None else outline.plane
    # Meridians crowd at the apex; the chart's centre should be that of the wall.
    girths = np.maximum(outline.own_axis().radius(middle_points), 1e-3)
    chart = Chart.of(middle_points, pole.direction, girths, flat=outline.plane is not None)
    inner, outer = (Surface.fit(chart, points, _STIFFNESS) for points in (inner_points, outer_points))
    normals = midway(inner, outer).normals(middle_points)
    halfway = (inner.reached(middle_points, normals) + outer.reached(middle_points, normals)) / 2
    return inner, Surface.fit(chart, halfway, _STIFFNESS), outer


def _polar_angles(outline: Outline, layer: np.ndarray, hub: Axis, azimuths: np.ndarray) -> np.ndarray:
    if outline.shape == "short-axis section":
        return np.full((1, 1), np.pi / 2)
    start = hub.polar_of_loop(layer[0], azimuths) if outline.open_apex else POLE
    return start + ROWS * (hub.polar_of_loop(layer[-1], azimuths) - start)


def _meridian_steps(nodes: np.ndarray, normals: np.ndarray) -> np.ndarray:
    steps = np.gradient(nodes, axis=1, edge_order=2)
    steps[:, [0, -1]] /= 2
    return steps - dot(steps, normals)[..., None] * normals


def _areas(nodes: np.ndarray, normals: np.ndarray, along: np.ndarray) -> np.ndarray:
    if nodes.shape[2] == len(SIDES):
        return length(along)
    return np.abs(dot(np.cross(along, np.roll(nodes, 1, 2) - np.roll(nodes, -1, 2)), normals))


def _cavity_extent(
    outline: Outline, axis: Axis, inner: Surface, thickness: float
) -> tuple[float, float | None]:
    """The height of the base on `axis`, and the length from there to the tip of the cavity."""
    marks = outline.landmarks
    base = 0.0 if marks.base is None else float(axis.height(marks.base))
    if outline.shape == "short-axis section" and marks.towards_apex is None:
        return base, None
    if outline.open_apex and marks.apex is not None:
        return base, float(axis.height(marks.apex)) - APEX_THICKNESS * thickness - base
    if outline.open_apex:
        return base, _continued_tip(axis, outline.layers[ENDO]) - base
    azimuths = AZIMUTHS if outline.plane is None else SIDES
    tip = inner.meridians(axis.nearest(inner.chart.centre), 0.6 * ROWS, azimuths)
    return base, float(axis.height(tip).max()) - base


def _continued_tip(axis: Axis, lining: np.ndarray) -> float:
    """The height at which an open cavity would close, if it went on as an ellipsoid or a cone does."""
    heights = axis.height(lining).mean(axis=1)
    squares = np.mean(length(lining - lining.mean(axis=1, keepdims=True)) ** 2, axis=1)
    ahead = heights[0] + np.linspace(0, 2, 100) * np.sqrt(squares[0])
    continued = np.polyval(np.polyfit(heights, squares, 2), ahead)
    return float(ahead[np.argmin(np.maximum(continued, 0))])
