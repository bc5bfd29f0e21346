"""From what the user drew, a cavity's label or an open curve, to the line that is measured."""

import numpy as np
from scipy import ndimage

from ...anatomy.axis import dot, length, unit
from ...model.chambers import LEFT_ATRIUM, length_shares, line_length, points_along
from ...model.grid import Grid
from ...model.mask import Mask
from .section import Section, in_patient, in_plane

_GAP_MM = 4.0  # between a line's points: about a window's σ
_PIXEL_MM = 0.5  # on which a label is outlined, and between the outline's points
_COARSEST_MM = 4.0  # a label in larger steps does not say where an annulus lies
_SLIMMEST_MM = 10.0  # a label that is nowhere wider was painted on another plane
_VEIN_SHARE = 0.6  # of the atrium's width: what is narrower is a vein or the appendage
_STEPS_MM = 2.0  # σ that takes a label's pixel steps out of its outline
_CORNER_MM = 6.0  # the arms between which a corner's angle is taken
_FURTHEST_ANNULUS_MM = 25.0  # from the ventricle's rim; a drawn wall may stop a slice or two short of it
_SHORTEST_RV = 0.5  # of the left ventricle's length; the outflow tract in a three-chamber view is shorter
_SHORTEST_MM = 30.0


class NoLine(Exception):
    """Its message says why a drawing gives no line, to follow the chamber's name."""


def line_of_label(chamber: str, mask: Mask, section: Section) -> np.ndarray | None:
    """The line [n, 2] of the chamber's label; None if that does not show in the plane.

    Raises:
        NoLine: If it shows, but gives none.
    """
    plane = section.grid
    label = Mask(getattr(mask, chamber), mask.grid)
    if not label.voxels.any():
        return None
    flat = in_patient(plane, in_plane(plane, label.probes))
    step_mm = length(mask.grid.index_to_lps_matrix.T @ plane.square_axes[:, :2]).max()
    margin_mm = _SLIMMEST_MM + step_mm
    grid = Grid.around(flat, _PIXEL_MM, (margin_mm, margin_mm, 0), plane.square_axes)
    region = _largest_part(label.contains(grid.centres()[0]))
    depth_mm = ndimage.distance_transform_edt(region, _PIXEL_MM)
    if 2 * depth_mm.max() < _SLIMMEST_MM:
        return None
    if step_mm > _COARSEST_MM:
        raise NoLine("is drawn on slices that are too thick to show its valve")

    places = in_plane(plane, grid.centres()[0])
    if chamber == LEFT_ATRIUM:
        region = _without_veins(region, depth_mm, section.height(places))
    loop = _outline(region, step_mm) + places[0, 0]
    line = _atrial_arc(loop, section) if chamber == LEFT_ATRIUM else _free_wall(loop, section)
    return _checked(chamber, _smoothed(line), section)


def line_of_curve(chamber: str, clicks: np.ndarray, section: Section) -> np.ndarray:
    """The line [n, 2] through `clicks` [m, 3], which may run either way.

    Raises:
        NoLine: If they are not where that line can be.
    """
    points = in_plane(section.grid, clicks)
    points = points[np.append(True, length(np.diff(points, axis=0)) > _PIXEL_MM / 10)]
    if len(points) < 3:
        raise NoLine("needs at least three points")
    from scipy.interpolate import CubicSpline

    line = CubicSpline(length_shares(points), points, bc_type="natural")(np.linspace(0, 1, 400))
    if chamber != LEFT_ATRIUM:
        # A curve that goes on from the apex, along the septum, is cut there.
        apex = int(section.height(line).argmax())
        arms = [arm for arm in (line[: apex + 1], line[apex:][::-1]) if line_length(arm) > _SHORTEST_MM]
        line = max(arms, key=lambda arm: section.radius(arm).mean(), default=line)
    return _checked(chamber, line, section)


def _checked(chamber: str, line: np.ndarray, section: Section) -> np.ndarray:
    """With evenly spaced points; an atrium's from the first side of the section's annulus."""
    if line_length(line) < _SHORTEST_MM:
        raise NoLine(f"has a border of under {_SHORTEST_MM:.0f} mm")
    heights = section.height(line)
    if chamber == LEFT_ATRIUM:
        line = min(line, line[::-1], key=lambda each: length(each[[0, -1]] - section.annulus).sum())
        apart_mm = length(line[[0, -1]] - section.annulus).max()
        if apart_mm > _FURTHEST_ANNULUS_MM or np.median(heights) > heights[[0, -1]].mean():
            raise NoLine("does not run from one side of the mitral annulus, over the roof, to the other")
        if length(line[0] - line[-1]) < _SLIMMEST_MM:
            raise NoLine("is closed across the mitral valve")
    elif heights[-1] - max(heights[0], 0) < _SHORTEST_RV * section.length_mm:
        raise NoLine("does not run beside the left ventricle from base to apex, as in a four-chamber view")
    return points_along(line, np.linspace(0, 1, round(float(line_length(line)) / _GAP_MM) + 1))


def _largest_part(region: np.ndarray) -> np.ndarray:
    parts, count = ndimage.label(region)
    if not count:
        return region
    return ndimage.binary_fill_holes(parts == 1 + np.bincount(parts.ravel())[1:].argmax())


def _without_veins(region: np.ndarray, depth_mm: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The atrium's body, as a ball sweeps it out. The corners at the valve are kept."""
    radius_mm = _VEIN_SHARE * depth_mm.max()
    beyond_mm = ndimage.distance_transform_edt(~_largest_part(depth_mm > radius_mm), _PIXEL_MM) - radius_mm
    at_valve = heights > heights[beyond_mm < 0].max() - radius_mm
    corner_mm = (np.sqrt(2) - 1) * radius_mm  # what a ball leaves out of a right angle
    return region & (beyond_mm < np.where(at_valve, corner_mm, 0) + _PIXEL_MM)


def _outline(region: np.ndarray, step_mm: float) -> np.ndarray:
    """The closed outline [n, 2] of a label with pixels of `step_mm`, from the region's first pixel."""
    from contourpy import contour_generator

    blurred = ndimage.gaussian_filter(region.astype(float), max(step_mm / 2 / _PIXEL_MM, 1))
    loops = [np.asarray(each) for each in contour_generator(z=blurred).lines(0.5)]
    loop = _PIXEL_MM * max(loops, key=len)
    return points_along(loop, np.linspace(0, 1, int(line_length(loop) / _PIXEL_MM), endpoint=False))


def _atrial_arc(loop: np.ndarray, section: Section) -> np.ndarray:
    first, last = (int(length(loop - side).argmin()) for side in section.annulus)
    return min(_arcs(loop, first, last), key=lambda arc: section.height(arc).mean())


def _free_wall(loop: np.ndarray, section: Section) -> np.ndarray:
    """From the sharpest corner of the lateral base to the point that is furthest from the valve."""
    heights, radii = section.height(loop), section.radius(loop)
    arm = round(_CORNER_MM / _PIXEL_MM)
    cosines = dot(*(unit(np.roll(loop, side * arm, axis=0) - loop) for side in (-1, 1)))
    basal = heights < heights.min() + np.ptp(heights) / 3
    lateral = basal & (radii > (radii[basal].min() + radii[basal].max()) / 2)
    annulus = int(np.where(lateral, cosines, -np.inf).argmax())
    apex = int(length(loop - loop[lateral].mean(axis=0)).argmax())
    return max(_arcs(loop, annulus, apex), key=lambda arc: section.radius(arc).mean())


def _arcs(loop: np.ndarray, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
    """The two ways round from one point to another."""
    ring = np.roll(loop, -first, axis=0)
    stop = (last - first) % len(loop)
    return ring[: stop + 1], np.vstack([ring[:1], ring[stop:][::-1]])


def _smoothed(line: np.ndarray) -> np.ndarray:
    """With its ends in place."""
    sigma = _STEPS_MM / _PIXEL_MM
    margin = round(4 * sigma)
    continued = np.pad(line, ((margin, margin), (0, 0)), mode="reflect", reflect_type="odd")
    return ndimage.gaussian_filter1d(continued, sigma, axis=0)[margin:-margin]
