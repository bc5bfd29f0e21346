"""Coordinates in which each surface of a ventricle is one radius, and the usual shape of that radius."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..anatomy.axis import Axis, dot, unit
from ..anatomy.clicks import Clicks
from ..model.errors import InputError
from ..model.sampling import interpolate

_ROWS, _COLUMNS = 64, 72  # under 2.5 mm apart on an adult's wall
_PAST_BASE = 1.3  # the net goes on this far, for an annulus that is tilted
_USUAL_RADIUS, _USUAL_EQUATOR = 0.3, 0.3  # of the cavity's length
_ANNULUS_TRUST = 0.15  # beside other points: the annulus says little of the cavity's width
# Of the cavity's length: a click further from the ellipsoid is misplaced.
_FURTHEST, _FURTHEST_IN_STACK = 0.2, 0.35

ALONG = np.linspace(0, _PAST_BASE, _ROWS)[:, None]
AROUND = np.linspace(0, 2 * np.pi, _COLUMNS + 1)
"""The net on which radii are tabulated. Its last column repeats the first."""


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """The points x with |to_round · (x − centre)| = 1."""

    centre: np.ndarray
    to_round: np.ndarray

    def excess(self, points: np.ndarray) -> np.ndarray:
        """The logarithm of how many times further out than the surface each point lies."""
        rounded = (points - self.centre) @ self.to_round.T
        return np.log(dot(rounded, rounded) + 1e-12) / 2

    def reach(self, origins: np.ndarray, rays: np.ndarray) -> np.ndarray:
        """How far rays run from `origins` inside it to its surface."""
        start, step = (origins - self.centre) @ self.to_round.T, rays @ self.to_round.T
        ahead, square = dot(start, step), dot(step, step)
        return (np.sqrt(np.maximum(ahead**2 + square * (1 - dot(start, start)), 0)) - ahead) / square


@dataclass(frozen=True, eq=False)
class Cup:
    """Rays leave the long axis at right angles as far as a hub, and from the hub fan out over the apex.

    A ray's place is `along` the wall, from 0 at the apex to 1 at the base, and `around` the axis in radians.
    """

    axis: Axis
    hub_mm: float
    """The hub's height over the base."""
    cap_mm: float
    """From the hub to the tip of the cavity."""
    usual: Ellipsoid
    """The endocardium, before it is bent to clicks and images."""

    @classmethod
    def through(cls, clicks: Clicks, cavity_length_mm: float) -> "Cup":
        """Raises InputError for a click that lies far off the cavity that the others outline."""
        usual = _ellipsoid(clicks, cavity_length_mm)
        cap_mm = _USUAL_RADIUS * cavity_length_mm
        cup = cls(clicks.axis, cavity_length_mm - cap_mm, cap_mm, usual)
        along, around, radii = cup.locate(clicks.endocardium.positions)
        misses = np.abs(radii - usual.reach(*cup.rays(along, around)))
        if misses.max(initial=0) > (_FURTHEST_IN_STACK if clicks.in_stack else _FURTHEST) * cavity_length_mm:
            raise InputError(
                f"The point {clicks.endocardium.labels[np.argmax(misses)]} in {clicks.name} lies far off the"
                " cavity that the others outline. Move it onto the endocardium, and check the apex and the"
                " base."
            )
        return cup

    @property
    def meridian_mm(self) -> float:
        return self.hub_mm + np.pi / 2 * self.cap_mm

    def polar(self, along: np.ndarray) -> np.ndarray:
        """The angle between a ray and the way to the apex."""
        return np.minimum(along * self.meridian_mm / self.cap_mm, np.pi / 2)

    def rays(self, along: np.ndarray, around: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their origins and unit vectors; the arguments broadcast."""
        heights = np.minimum((1 - along) * self.meridian_mm, self.hub_mm)
        origins = self.axis.origin + heights[..., None] * self.axis.direction
        return origins, self.axis.rays(self.polar(along), around)

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's `along` and `around`, and its radius on that ray."""
        x, y, z = np.moveaxis(((points - self.axis.origin) @ self.axis.frame.T).astype(np.float32), -1, 0)
        across, over_hub = np.hypot(x, y), np.maximum(z - self.hub_mm, 0)
        arc_mm = self.cap_mm * np.arctan2(across, over_hub) + np.maximum(self.hub_mm - z, 0)
        return arc_mm / self.meridian_mm, np.arctan2(y, x) % (2 * np.pi), np.hypot(across, over_hub)

    def surface(self, radii: np.ndarray) -> np.ndarray:
        """The points [row, column, 3] at `radii` on the net."""
        origins, rays = self._net
        return origins + radii[..., None] * rays

    def normals(self, radii: np.ndarray) -> np.ndarray:
        """Outward unit vectors of the surface at `radii` on the net."""
        points = self.surface(radii)[:, :-1]
        sideways = np.roll(points, -1, axis=1) - np.roll(points, 1, axis=1)
        normals = unit(np.cross(np.gradient(points, axis=0), sideways))
        normals[0] = self.axis.direction
        return np.concatenate([normals, normals[:, :1]], axis=1)

    def obliquity(self, radii: np.ndarray) -> np.ndarray:
        """How far a ray runs to cross a millimetre of wall that lies at `radii` on the net."""
        return 1 / np.maximum(dot(self.normals(radii), self._net[1]), 0.5)

    @cached_property
    def usual_radii(self) -> np.ndarray:
        # Past the base it goes on straight: the ellipsoid would close there.
        return self.usual.reach(*self.rays(np.minimum(ALONG, 1.0), AROUND))

    @cached_property
    def _net(self) -> tuple[np.ndarray, np.ndarray]:
        return self.rays(ALONG, AROUND)


def on_net(table: np.ndarray, along: np.ndarray, around: np.ndarray) -> np.ndarray:
    """`table` [row, column], between the net's nodes."""
    index = np.array([around / AROUND[1], along / ALONG[1, 0]], np.float32)
    return interpolate(np.ascontiguousarray(table, np.float32)[None], index)[0]


def _ellipsoid(clicks: Clicks, cavity_length: float) -> Ellipsoid:
    """The one through the cavity's tip that fits the points best. With few, it has the usual proportions."""
    from scipy import optimize

    axis, lining = clicks.axis, clicks.lining.positions
    trust = np.where(np.arange(len(lining)) < len(clicks.annulus), _ANNULUS_TRUST, 1)

    def ellipsoid(shape: np.ndarray) -> Ellipsoid:
        size, oval, skew, equator = shape
        stretch = np.diag([0, 0, 1 / ((1 - equator) * cavity_length)])
        stretch[:2, :2] = np.array([[1 + oval, skew], [skew, 1 - oval]]) / (np.exp(size) * cavity_length)
        return Ellipsoid(axis.origin + equator * cavity_length * axis.direction, stretch @ axis.frame)

    usual = np.array([np.log(_USUAL_RADIUS), 0, 0, _USUAL_EQUATOR])
    firmness = np.array([0.1, 0.3, 0.3, 0.15])
    shape = optimize.least_squares(
        lambda shape: np.append(trust * ellipsoid(shape).excess(lining), firmness * (shape - usual)),
        usual,
        bounds=((-3, -0.3, -0.3, 0.05), (0, 0.3, 0.3, 0.45)),
        loss="soft_l1",
        f_scale=0.1,
    ).x
    return ellipsoid(shape)
