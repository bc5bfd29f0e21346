"""A long-axis plane, and where the left ventricle lies in it."""

from dataclasses import dataclass

import numpy as np

from ...anatomy.axis import Axis, length, unit
from ...anatomy.outline import Outline
from ...anatomy.wall import ENDO
from ...model.grid import Grid

_TILT_DEG = 25.0  # of the long axis out of the plane; beyond it a line is a tenth too short
_OFF_AXIS_MM = 15.0  # about the radius of the mitral valve, which the plane must cut


@dataclass(frozen=True, eq=False)
class Section:
    """The ventricle's `annulus` [2, 2] and `apex` [2] on the plane `grid`."""

    grid: Grid
    annulus: np.ndarray
    apex: np.ndarray

    @classmethod
    def of(cls, grid: Grid, outline: Outline) -> "Section | None":
        """None unless the plane runs along the ventricle's long axis."""
        axis, endocardium = outline.own_axis(), outline.layers[ENDO]
        plane = Axis.along(grid.origin, grid.normal)
        tilted = abs(axis.direction @ grid.normal) > np.sin(np.radians(_TILT_DEG))
        crosses_section = outline.plane is not None and not is_parallel(grid, outline.plane.direction)
        if outline.shape == "short-axis section" or tilted or crosses_section:
            return None
        if abs(plane.height(axis.origin)) > _OFF_AXIS_MM:
            return None
        rim = endocardium[-1]
        sides = (rim - axis.origin) @ np.cross(axis.direction, grid.normal) > 0
        annulus = [half[np.abs(plane.height(half)).argmin()] for half in (rim[sides], rim[~sides])]
        return cls(grid, in_plane(grid, np.array(annulus)), in_plane(grid, endocardium[0].mean(axis=0)))

    @property
    def length_mm(self) -> float:
        return float(length(self.apex - self.annulus.mean(axis=0)))

    def height(self, points: np.ndarray) -> np.ndarray:
        """Millimetres from the mitral valve's centre towards the apex."""
        return (points - self.annulus.mean(axis=0)) @ self._direction

    def radius(self, points: np.ndarray) -> np.ndarray:
        """Millimetres from the long axis."""
        x, y = self._direction
        return np.abs((points - self.apex) @ (y, -x))

    @property
    def _direction(self) -> np.ndarray:
        return unit(self.apex - self.annulus.mean(axis=0))


def is_parallel(grid: Grid, normal: np.ndarray) -> bool:
    return bool(abs(grid.normal @ normal) > np.cos(np.radians(_TILT_DEG / 5)))


def in_plane(grid: Grid, points: np.ndarray) -> np.ndarray:
    """From LPS [..., 3] to millimetres [..., 2] along the plane's axes, from its first pixel."""
    return (points - grid.origin) @ grid.square_axes[:, :2]


def in_patient(grid: Grid, points: np.ndarray) -> np.ndarray:
    """The inverse of `in_plane`."""
    return grid.origin + points @ grid.square_axes[:, :2].T
