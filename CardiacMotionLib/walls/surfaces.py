"""The endocardium and epicardium of a fitted wall, and the voxels between them."""

from dataclasses import dataclass

import numpy as np

from ..anatomy.clicks import Clicks
from ..model.grid import Grid
from .cup import ALONG, AROUND, Cup, on_net

_VOLUME_STEPS = 130  # from apex to base: about 0.7 mm each


@dataclass(frozen=True, eq=False)
class Surfaces:
    """Radii [row, column] on the net of `cup`."""

    cup: Cup
    inner: np.ndarray
    outer: np.ndarray
    rim: np.ndarray
    """[column]: the height over the base at which the wall ends."""

    @property
    def in_wall(self) -> np.ndarray:
        """[row, column]: the rays that cross the wall, and do not pass beyond its rim."""
        return (1 - ALONG) * self.cup.meridian_mm >= self.rim

    @property
    def epicardium(self) -> np.ndarray:
        """Points [n, 3] all over it."""
        return self.cup.surface(self.outer)[self.in_wall]

    def painted(self, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        """The voxels of the wall, and those of its cavity."""
        wall, cavity = np.zeros((2, *grid.shape), bool)
        box = grid.box_around(self.epicardium, 3.0)
        part = grid.cropped(box)
        first = part.cropped(np.s_[:1, :, :]).centres()[0]
        for z in range(part.size[2]):  # slice by slice, to bound the memory
            wall[box][z], cavity[box][z] = self.regions(first + z * part.index_to_lps_matrix[:, 2])
        return wall, cavity

    def volumes_ml(self, plane: Grid | None = None) -> tuple[float, float]:
        """Of the wall and of the cavity. If only a long-axis `plane` shows them, by the method of discs."""
        axis, outline = self.cup.axis, self.epicardium
        step_mm = self.cup.meridian_mm / _VOLUME_STEPS
        heights = np.arange(self.rim.min() + step_mm / 2, axis.height(outline).max() + step_mm, step_mm)
        radii = np.arange(step_mm / 2, axis.radius(outline).max() + step_mm, step_mm)
        if plane is None:
            around = AROUND[:-1:3]
        else:
            around = axis.azimuth(axis.origin + np.cross(axis.direction, plane.normal)) + np.array([0, np.pi])
        spokes = axis.rays(np.array(np.pi / 2), around)[:, None] * radii[:, None]
        wall, cavity = self.regions(axis.origin + heights[:, None, None, None] * axis.direction + spokes)

        def volume_ml(inside: np.ndarray) -> float:
            if plane is None:
                areas = 2 * np.pi * step_mm * (inside @ radii).mean(axis=1)
            else:
                areas = np.pi / 4 * (step_mm * inside.sum(axis=(1, 2))) ** 2
            return float(areas.sum() * step_mm / 1000)

        return volume_ml(wall | cavity) - volume_ml(cavity), volume_ml(cavity)

    def regions(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each point lies in the wall, and whether in the cavity."""
        along, around, radii = self.cup.locate(points)
        inner, outer = on_net(self.inner, along, around), on_net(self.outer, along, around)
        # The valve runs straight from the centre of the base to the rim.
        floor = np.interp(around, AROUND, self.rim) * np.minimum(radii / inner, 1)
        is_above = (1 - along) * self.cup.meridian_mm >= floor
        return is_above & (radii >= inner) & (radii <= outer), is_above & (radii < inner)


def rim_of(clicks: Clicks, cup: Cup) -> np.ndarray:
    """`Surfaces.rim`: the flattest curve through the points on the annulus, or else the base's plane."""
    if not len(clicks.annulus):
        outward = cup.axis.rays(np.array(np.pi / 2), AROUND)
        slopes = -(outward @ clicks.base_normal) / (cup.axis.direction @ clicks.base_normal)
        return slopes * cup.usual_radii[np.searchsorted(ALONG[:, 0], 1)]

    def waves(around: np.ndarray) -> np.ndarray:
        """A tilt is likelier than a saddle or a shift."""
        tilt, saddle = np.exp(1j * around), 0.2 * np.exp(2j * around)
        return np.column_stack([np.full(len(around), 0.2), tilt.real, tilt.imag, saddle.real, saddle.imag])

    positions = clicks.annulus.positions
    weights = np.linalg.lstsq(waves(cup.axis.azimuth(positions)), cup.axis.height(positions), rcond=0.03)[0]
    return waves(AROUND) @ weights
