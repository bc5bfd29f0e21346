"""What kind of piece of a ventricle a mask is, and where its wall begins and ends."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import ndimage, optimize

from ..model.errors import InputError
from ..model.mask import Mask
from .axis import Axis, length, unit
from .landmarks import Landmarks
from .shell import CLOSED, NoVentricle, Shell, fit_shell

Shape = Literal["ventricle", "long-axis section", "short-axis section"]

AZIMUTHS = (np.arange(72) + 0.5) * 2 * np.pi / 72
SIDES = np.array([0, np.pi])
ROWS = np.linspace(0, 1, 41)[:, None]
POLE = 0.01  # meridians start this far from the apex, in radians, where they still have a direction

_DEPTHS = np.linspace(0.2, 0.8, 5)[:, None, None]
_SEARCH = np.linspace(POLE, 0.97 * np.pi, 200)[:, None]
_NOTCH_SHARE = 0.04  # of the length: a dip of the rim deeper than this is a notch in the wall
_WIDEST_ARTERY_MM = 45.0
_UNLESS = "(if it is part of a ventricle, give the apex and base landmarks)"


@dataclass(frozen=True, eq=False)
class Outline:
    """Points of the tissue that give its shape, and so can be carried to another frame."""

    shape: Shape
    layers: np.ndarray
    """[3, row, azimuth, 3]: endocardium, mid-wall and epicardium, from the apical end to the base."""
    drawn: np.ndarray
    """[row, azimuth]: false where they only bridge a notch or gap in the mask."""
    open_apex: bool
    landmarks: Landmarks
    plane: Axis | None = None
    """Of a section: its direction is the plane's normal."""

    def carried(self, carry: Callable[[np.ndarray], np.ndarray]) -> "Outline":
        """The same tissue in another frame. A section stays in its plane."""
        shifts = carry(self.layers.reshape(-1, 3)).reshape(self.layers.shape) - self.layers
        if self.plane is not None:
            shifts -= (shifts @ self.plane.direction)[..., None] * self.plane.direction
        # Landmarks lie off the wall, where nothing was tracked: they go with the wall next to them.
        marks = {}
        for name, position in self.landmarks.given().items():
            nearest = shifts.reshape(-1, 3)[np.argmin(length(self.layers - position))]
            marks[name] = position + (shifts[1, -1].mean(axis=0) if name == "base" else nearest)
        return replace(self, layers=self.layers + shifts, landmarks=Landmarks(**marks))

    def own_axis(self) -> Axis:
        """From the centre of the base to the apex, by the wall's shape alone."""
        middle = self.layers[1]
        base = _centre(middle[-1])
        if self.plane is not None and self.shape == "short-axis section":
            return Axis.along(base, self.plane.direction)
        direction = unit(_centre(middle[0]) - base)
        # The tip is the centre of the part furthest from the base: a blunt apex has no furthest point.
        areas = length(np.gradient(middle, axis=0)) * (_widths(middle) if self.plane is None else 1)
        for _ in range(0 if self.open_apex else 4):
            heights = (middle - base) @ direction
            weights = areas * np.maximum(heights - 0.8 * heights.max(), 0)
            direction = unit(np.average(middle, axis=(0, 1), weights=weights) - base)
        return _axis(base, direction, self.plane)

    def axis(self) -> Axis:
        """The long axis, by the landmarks where there are any. That of a ring passes through its centre."""
        own, marks = self.own_axis(), self.landmarks
        base = own.origin if marks.base is None else marks.base
        direction = own.direction if marks.apex is None else marks.apex - base
        if self.shape == "short-axis section":
            return Axis.along(own.origin, own.direction * np.sign(direction @ own.direction))
        return _axis(base, direction, self.plane)


def _axis(origin: np.ndarray, direction: np.ndarray, plane: Axis | None) -> Axis:
    """The axis of a long-axis section is laid into its plane, where its azimuths are `SIDES`."""
    if plane is None:
        return Axis.along(origin, direction)
    zero = np.cross(plane.direction, direction)
    return Axis.along(origin - plane.height(origin) * plane.direction, np.cross(zero, plane.direction), zero)


def _widths(meridians: np.ndarray) -> np.ndarray:
    return length(np.roll(meridians, 1, axis=-2) - np.roll(meridians, -1, axis=-2))


def _centre(loop: np.ndarray) -> np.ndarray:
    return np.average(loop, axis=0, weights=_widths(loop) + 1e-9)


def find_outline(mask: Mask, landmarks: Landmarks) -> Outline:
    """Raises NoVentricle for a mask that is none, and InputError for landmarks that do not fit it."""
    shell = fit_shell(mask, landmarks.towards_apex)
    outline = _section(shell, landmarks) if shell.flat else _cup(shell, landmarks)
    _check_landmarks(outline)
    return outline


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
    if landmarks.towards_apex is not None:
        is_ring = abs(unit(landmarks.towards_apex) @ plane.direction) > 0.7
    elif shell.towards_apex is not None:
        # A ring that the outflow tract interrupts is rounder than a horseshoe, and less open.
        width, _, depth = np.ptp(line @ _axis(plane.origin, shell.towards_apex, plane).frame.T, axis=0)
        is_ring = depth < 1.08 * width and length(line - np.roll(line, 1, axis=0)).max() < 0.7 * width
    else:
        is_ring = True
    if is_ring:
        least, most = np.sqrt(np.linalg.eigvalsh(np.cov(line.T))[1:])
        if most > 1.6 * least:
            raise NoVentricle("it is a closed loop too long for a short-axis ring; leave the valve out of it")
        ring = Outline("short-axis section", layers, drawn, True, landmarks, plane)
        if landmarks.towards_apex is None:
            _check_muscular(ring)
        return ring
    return _cup(shell, landmarks, plane)


def _cup(shell: Shell, landmarks: Landmarks, plane: Axis | None = None) -> Outline:
    if shell.towards_apex is None:
        raise NoVentricle(CLOSED)
    centre = shell.inner.chart.centre
    rough = _traced(shell, _axis(centre, shell.towards_apex, plane), landmarks, plane)
    outline = _traced(shell, rough.own_axis().nearest(centre), landmarks, plane)
    _check_ventricle(outline)
    return outline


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


def _check_ventricle(outline: Outline) -> None:
    inner, middle, outer = outline.layers
    axis = outline.own_axis()
    widths = _diameters(middle)
    widest = widths[np.argmax(widths.mean(axis=1))]
    slenderness = np.ptp(axis.height(middle).mean(axis=1)) / widest.mean()
    if widest.min() < 0.5 * widest.max():
        raise NoVentricle("it is far from round in cross-section")
    if np.ptp(axis.height(middle[-1])) > 0.6 * slenderness * widest.mean():
        raise NoVentricle("it is open down one side")
    if slenderness > 4:
        raise NoVentricle("it is a long, narrow tube")
    thickness = length(outer - inner).mean() / widest.mean()
    if thickness > 0.8:
        raise NoVentricle("it has next to no cavity")
    if outline.landmarks.towards_apex is not None:
        return
    opening = widths[0].mean() / widest.mean()
    if outline.open_apex and opening > min(0.8, 0.75 * slenderness):
        raise NoVentricle(f"it is a tube, open at both ends like a vessel {_UNLESS}")
    if slenderness < 0.45:
        raise NoVentricle("it is too shallow for its width")
    _check_muscular(outline)


def _check_muscular(outline: Outline) -> None:
    """Only a dilated ventricle has a wall as thin, for its width, as an artery's."""
    inner, middle, outer = outline.layers
    width = _diameters(middle).mean(axis=1).max()
    if width < _WIDEST_ARTERY_MM and np.median(length(outer - inner)) < 0.125 * width:
        raise NoVentricle(f"it is as narrow and thin-walled as a vessel {_UNLESS}")


def _diameters(layer: np.ndarray) -> np.ndarray:
    return length(layer - np.roll(layer, layer.shape[1] // 2, axis=1))


def _check_landmarks(outline: Outline) -> None:
    marks, outer = outline.landmarks, outline.layers[2].reshape(-1, 3)
    centre = outer.mean(axis=0)
    size = length(outer - centre).max()
    remedy = "Place the landmarks on the reference frame, and check whether their file is in LPS or RAS."
    # A whole ventricle is about its own radius from every landmark; a part of one may be further.
    limit = size * (3.5 if outline.open_apex else 1.6)
    for name, position in marks.given().items():
        if length(position - centre) > limit:
            distance = length(outer - position).min()
            raise InputError(f"The landmark {name} lies {distance:.0f} mm from the wall. {remedy}")
    if marks.towards_apex is not None and length(marks.towards_apex) < 0.7 * size:
        raise InputError(f"The landmarks apex and base are too close to be the ventricle's ends. {remedy}")
    axis = outline.own_axis()
    if marks.rv_anterior is not None and axis.radius(marks.rv_anterior) < 0.3 * axis.radius(outer).max():
        raise InputError(f"The landmark rv_anterior lies near the long axis, not outside the wall. {remedy}")
    if outline.shape != "short-axis section" and outline.axis().direction @ axis.direction < np.cos(0.6):
        raise InputError(f"The landmarks apex and base are swapped, or far off the mask's own ends. {remedy}")
