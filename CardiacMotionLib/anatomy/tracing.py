"""What kind of piece of a ventricle a mask is, and where its wall begins and ends."""

import numpy as np
from scipy import ndimage

from .axis import Axis, length, unit
from .landmarks import Landmarks
from .outline import AZIMUTHS, POLE, ROWS, SIDES, Outline, Shape, axis_in
from .recognition import CLOSED, NoVentricle
from .shell import Shell

_DEPTHS = np.linspace(0.2, 0.8, 5)[:, None, None]
_SEARCH = np.linspace(POLE, 0.97 * np.pi, 200)[:, None]
_NOTCH_SHARE = 0.04  # of the length: a dip of the rim deeper than this is a notch in the wall


def trace_outline(shell: Shell, landmarks: Landmarks) -> Outline:
    """Raises NoVentricle for a shell that is neither a cup nor a section of one."""
    return _section(shell, landmarks) if shell.flat else _cup(shell, landmarks)


def _section(shell: Shell, landmarks: Landmarks) -> Outline:
    plane = Axis.along(shell.inner.chart.centre, shell.wall.grid.normal)
    equator = np.full((1, 1), np.pi / 2)
    layers = np.array(
        [each.meridians(plane, equator, AZIMUTHS) for each in (shell.inner, shell.middle, shell.outer)]
    )
    drawn = shell.wall.contains(layers[0] + _DEPTHS[..., None] * (layers[2] - layers[0])).sum(axis=0) > 0
    if drawn.mean() < 0.55:
        raise NoVentricle("it does not surround a cavity")
    line = layers[1][drawn]
    if shell.towards_apex is None:
        is_ring = True
    elif landmarks.towards_apex is not None:
        is_ring = abs(unit(landmarks.towards_apex) @ plane.direction) > 0.7
    else:
        # A ring that the outflow tract interrupts is rounder than a horseshoe, and less open.
        width, _, depth = np.ptp(line @ axis_in(plane.origin, shell.towards_apex, plane).frame.T, axis=0)
        is_ring = depth < 1.08 * width and length(line - np.roll(line, 1, axis=0)).max() < 0.7 * width
    if is_ring:
        return Outline("short-axis section", layers, drawn, True, landmarks, plane)
    return _cup(shell, landmarks, plane)


def _cup(shell: Shell, landmarks: Landmarks, plane: Axis | None = None) -> Outline:
    if shell.towards_apex is None:
        raise NoVentricle(CLOSED)
    centre = shell.inner.chart.centre
    rough = _traced(shell, axis_in(centre, shell.towards_apex, plane), landmarks, plane)
    return _traced(shell, rough.own_axis().nearest(centre), landmarks, plane)


def _traced(shell: Shell, axis: Axis, landmarks: Landmarks, plane: Axis | None) -> Outline:
    """Follow meridians from the apex, and see between which places they run inside the mask."""
    azimuths = AZIMUTHS if plane is None else SIDES
    surfaces = (shell.inner, shell.middle, shell.outer)
    middle = shell.middle.meridians(axis, _SEARCH, azimuths)
    normals = shell.middle.normals(middle)
    inner, outer = (surface.reached(middle, normals) for surface in surfaces[::2])
    inside = shell.wall.contains(inner + _DEPTHS[..., None] * (outer - inner))
    present = inside.mean(axis=0) > 0.5
    found = present.any(axis=0)
    if found.mean() < 0.8:
        raise NoVentricle("it does not go all the way round a cavity")
    if present[-1].mean() > 0.5:
        raise NoVentricle(CLOSED)

    columns = np.arange(len(azimuths))
    last = _last(present)
    rim = middle[last, columns]
    whole = _unnotched(axis, rim, found, np.ptp(axis.height(middle[present])))
    edge = _SEARCH[last, 0] + (_SEARCH[1] - _SEARCH[0]) / 2
    # The base may be cut square to the axis or to the wall: see how much further its outer side goes.
    further = np.clip([_last(depth) - last for depth in inside], -12, 12)[:, whole].mean(axis=1)
    overhang = np.polyfit(_DEPTHS.ravel(), further, 1)[0] * np.gradient(middle, axis=0)
    across = (outer - inner + overhang)[last, columns]
    flare = _bridged(axis.polar(rim + across / 2) - axis.polar(rim - across / 2), whole)
    ends = _bridged(edge, whole) + np.outer((-0.5, 0, 0.5), flare)

    starts = np.full_like(ends, POLE)
    if shell.open_apex:
        # Masks are open at the apex where their slices stop, and so in one plane for all layers.
        opening = middle[np.argmax(present, axis=0), columns]
        stop = _bridged(axis.height(opening), found)
        for start, surface in zip(starts, surfaces, strict=True):
            beyond = axis.height(surface.meridians(axis, _SEARCH, azimuths)) > stop
            start[:] = _bridged(_SEARCH[_last(beyond) * beyond.any(axis=0), 0], found)

    polars = starts[:, None] + ROWS * (ends - starts)[:, None]
    layers = [each.meridians(axis, polar, azimuths) for each, polar in zip(surfaces, polars, strict=True)]
    drawn = whole | (found & (polars[1] < edge))
    shape: Shape = "ventricle" if plane is None else "long-axis section"
    return Outline(shape, np.array(layers), drawn, shell.open_apex, landmarks, plane)


def _last(flags: np.ndarray) -> np.ndarray:
    """In each column, the last row that is true."""
    return len(flags) - 1 - np.argmax(flags[::-1], axis=0)


def _unnotched(axis: Axis, rim: np.ndarray, found: np.ndarray, length_mm: float) -> np.ndarray:
    """The azimuths at which the rim reaches the plane that most of it lies in."""
    from scipy import optimize

    if len(rim) == len(SIDES):
        return found
    design = np.column_stack([np.ones(len(rim)), (rim - axis.origin) @ axis.frame[:2].T])
    heights = axis.height(rim)
    depth = _NOTCH_SHARE * length_mm
    plane = np.array([np.median(heights[found]), 0, 0])
    for loss in ("soft_l1", "cauchy"):
        plane = optimize.least_squares(
            lambda plane: (design @ plane - heights)[found], plane, loss=loss, f_scale=depth / 2
        ).x
    return found & (heights - design @ plane < depth)


def _bridged(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Values by azimuth, interpolated where not known, and without the voxels' steps."""
    if len(values) == len(SIDES):
        return values
    filled = np.interp(AZIMUTHS, AZIMUTHS[known], values[known], period=2 * np.pi)
    return ndimage.gaussian_filter1d(filled, 2, mode="wrap")
