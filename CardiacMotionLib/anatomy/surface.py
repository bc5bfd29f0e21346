"""Smooth surfaces that each ray from the cavity's centre crosses once."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import linalg, ndimage, sparse

from ..model.bspline import basis
from ..model.grid import Grid
from .axis import Axis, dot, length, unit

_STEP = 0.2  # radians between control points
_SIDE = 37
_LATTICE = Grid((_SIDE, _SIDE, 1), np.full(3, _STEP), np.array([-1, -1, 0]) * _STEP * (_SIDE - 1) / 2)
_BANDS = 3 * _SIDE + 3
_NUDGE_MM = 0.02


@dataclass(frozen=True, eq=False)
class Chart:
    """Directions from `centre`, laid flat on a disc around the apex, which so is no special point.

    `to_round` first stretches the ventricle to be about as wide as long. With a `normal`, the
    ventricle is a section in that plane, and the directions are a circle on the disc.
    """

    centre: np.ndarray
    to_round: np.ndarray
    normal: np.ndarray | None = None

    @classmethod
    def of(
        cls, points: np.ndarray, pole: np.ndarray, weights: np.ndarray | None = None, *, flat: bool = False
    ) -> "Chart":
        """For a wall of `points` [n, 3]. `pole` points to its apex or, if `flat`, out of its plane."""
        spread = np.cov(points.T, aweights=weights)
        variances, axes = np.linalg.eigh(spread + flat * np.trace(spread) * np.outer(pole, pole))
        whiten = axes / np.sqrt(np.maximum(variances, variances[-1] / 9)) @ axes.T
        centre = np.average(points, axis=0, weights=weights)
        return cls(centre, Axis.along(centre, whiten @ pole).frame @ whiten, pole if flat else None)

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's place on the disc [..., 3], and the logarithm of its distance from the centre."""
        offsets = points - self.centre
        if self.normal is not None:
            offsets = offsets - (offsets @ self.normal)[..., None] * self.normal
        x, y, z = np.tensordot(self.to_round, offsets, (1, -1))
        across = np.sqrt(x * x + y * y) + 1e-12
        scale = np.arctan2(across, z) / across
        return np.moveaxis(np.array([x * scale, y * scale, 0 * z]), 0, -1), np.log(
            across * across + z * z
        ) / 2


@dataclass(frozen=True, eq=False)
class Surface:
    """The logarithm of the radius, as a cubic spline on the chart's disc."""

    chart: Chart
    coefficients: np.ndarray

    @classmethod
    def fit(
        cls,
        chart: Chart,
        points: np.ndarray,
        stiffness: float,
        weights: np.ndarray | None = None,
        *,
        robust: bool = False,
        from_chart: bool = False,
    ) -> "Surface":
        """The ellipsoid nearest `points` [n, 3], bent to them like a thin plate.

        Where there are none, it goes on like that ellipsoid. If `robust`, outliers count for little.
        If `from_chart`, the ellipsoid is the one that the chart makes the unit sphere.
        """
        places, radii = chart.locate(points)
        design = basis(_LATTICE, places)
        trust = given = np.ones(len(points)) if weights is None else weights
        for _ in range(3 if robust else 1):
            prior = np.zeros(_SIDE**2) if from_chart else _ellipsoid(places, radii, trust)
            weighted = sparse.csr_array(design.T * (trust / trust.sum()))
            upper = sparse.triu(weighted @ design + stiffness * _bending(), format="coo")
            bands = np.zeros((_BANDS + 1, _SIDE**2))
            bands[_BANDS + upper.row - upper.col, upper.col] = upper.data
            coefficients = prior + linalg.solveh_banded(bands, weighted @ (radii - design @ prior))
            misses = np.abs(design @ coefficients - radii) * np.sqrt(given)
            trust = given / (1 + (misses / (5 * np.median(misses) + 1e-9)) ** 4)
        return cls(chart, coefficients.reshape(_SIDE, _SIDE))

    def excess(self, points: np.ndarray) -> np.ndarray:
        """The logarithm of how many times further out than the surface each point lies."""
        places, radii = self.chart.locate(points)
        index = np.array([places[..., 1], places[..., 0]]) / _STEP + (_SIDE - 1) / 2
        return radii - ndimage.map_coordinates(self.coefficients, index, prefilter=False, mode="nearest")

    def normals(self, points: np.ndarray) -> np.ndarray:
        """Outward unit vectors."""
        return unit(self._excess_and_gradient(points)[1])

    def distance(self, points: np.ndarray) -> np.ndarray:
        """Millimetres outside the surface, for points near it."""
        excess, gradient = self._excess_and_gradient(points)
        return excess / length(gradient)

    def meridians(self, axis: Axis, polar: np.ndarray, azimuth: np.ndarray) -> np.ndarray:
        """Where rays from the axis's origin, which must lie well inside, meet the surface."""
        rays = axis.rays(polar, azimuth)
        log_reach = np.full(rays.shape[:-1], -np.log(np.linalg.norm(self.chart.to_round, 2)))
        excess, slope = self.excess(axis.origin + np.exp(log_reach)[..., None] * rays), np.ones(1)
        for _ in range(6):  # secant steps; from the chart's own centre the slope would be 1
            step = -excess / slope
            log_reach = log_reach + step
            before, excess = excess, self.excess(axis.origin + np.exp(log_reach)[..., None] * rays)
            slope = np.clip((excess - before) * step / (step * step + 1e-20), 0.5, 5)
        return axis.origin + np.exp(log_reach - excess / slope)[..., None] * rays

    def reached(self, points: np.ndarray, outward: np.ndarray) -> np.ndarray:
        """Where lines through nearby `points`, along the unit vectors `outward`, meet the surface.

        A line that only grazes it gives way to the surface's own normal, and so still ends on it.
        """
        for _ in range(4):
            excess, gradient = self._excess_and_gradient(points)
            ways = np.where((dot(unit(gradient), outward) > 0.5)[..., None], outward, unit(gradient))
            points = points - (excess / dot(gradient, ways))[..., None] * ways
        return points

    def _excess_and_gradient(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = self.excess(points[..., None, :] + _NUDGE_MM * np.eye(4, 3, -1))
        return values[..., 0], (values[..., 1:] - values[..., :1]) / _NUDGE_MM


def midway(inner: Surface, outer: Surface) -> Surface:
    """Between two surfaces on one chart, halfway along each ray."""
    return Surface(inner.chart, np.logaddexp(inner.coefficients, outer.coefficients) - np.log(2))


def _directions(places: np.ndarray) -> np.ndarray:
    """The unit vectors, in a chart's rounded space, of places on its disc."""
    return Axis(np.zeros(3), np.eye(3)).rays(length(places), np.arctan2(places[..., 1], places[..., 0]))


def _ellipsoid(places: np.ndarray, log_radii: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The coefficients of the quadric xᵀAx + bᵀx = 1 nearest points, closed if it is a tube or a cone."""
    points = _directions(places) * np.exp(log_radii)[:, None]
    terms = np.column_stack([np.einsum("ni,nj->nij", points, points).reshape(-1, 9), points])
    scale = np.sqrt(weights)
    solution = np.linalg.lstsq(terms * scale[:, None], scale, rcond=1e-4)[0]
    values, axes = np.linalg.eigh(solution[:9].reshape(3, 3))
    rays = _directions(_LATTICE.centres()[0])
    square = (rays @ axes) ** 2 @ np.maximum(values, 0.1 * np.abs(values).max())
    linear = rays @ solution[9:]
    radii = 2 / (linear + np.sqrt(linear**2 + 4 * square))
    return ndimage.spline_filter(np.log(radii), mode="nearest").ravel()


@cache
def _bending() -> sparse.csr_array:
    """The thin-plate energy, as a quadratic form."""
    same, slope, curve = (
        sparse.csr_array(differences.T @ differences)
        for differences in (np.diff(np.eye(_SIDE), order, axis=0) for order in range(3))
    )
    energy = sparse.kron(same, curve) + sparse.kron(curve, same) + 2 * sparse.kron(slope, slope)
    return sparse.csr_array(energy / _STEP**2 + 1e-7 * sparse.kronsum(slope, slope))
