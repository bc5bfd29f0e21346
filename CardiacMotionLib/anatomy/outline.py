"""A ventricle's wall, or a section of it, as points of its tissue."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .axis import Axis, length, unit
from .landmarks import Landmarks

Shape = Literal["ventricle", "long-axis section", "short-axis section"]

AZIMUTHS = (np.arange(72) + 0.5) * 2 * np.pi / 72
SIDES = np.array([0, np.pi])
ROWS = np.linspace(0, 1, 41)[:, None]
POLE = 0.01  # meridians start this far from the apex, in radians, where they still have a direction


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
    view: str | None = None
    """Of a section that `orientation.seen_in` has turned to its viewer."""

    def marked(self, landmarks: Landmarks) -> "Outline":
        return replace(self, landmarks=landmarks)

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
        return axis_in(base, direction, self.plane)

    def axis(self) -> Axis:
        """The long axis, by the landmarks where there are any. That of a ring passes through its centre."""
        own, marks = self.own_axis(), self.landmarks
        base = own.origin if marks.base is None else marks.base
        direction = own.direction if marks.apex is None else marks.apex - base
        if self.shape == "short-axis section":
            if self.view is not None and marks.towards_apex is None:
                return own
            return Axis.along(own.origin, own.direction * np.sign(direction @ own.direction))
        return axis_in(base, direction, self.plane)


def axis_in(origin: np.ndarray, direction: np.ndarray, plane: Axis | None) -> Axis:
    """The axis of a long-axis section is laid into its plane, where its azimuths are `SIDES`."""
    if plane is None:
        return Axis.along(origin, direction)
    zero = np.cross(plane.direction, direction)
    return Axis.along(origin - plane.height(origin) * plane.direction, np.cross(zero, plane.direction), zero)


def _widths(meridians: np.ndarray) -> np.ndarray:
    return length(np.roll(meridians, 1, axis=-2) - np.roll(meridians, -1, axis=-2))


def _centre(loop: np.ndarray) -> np.ndarray:
    return np.average(loop, axis=0, weights=_widths(loop) + 1e-9)
