"""In an apical plane of echo: what a ventricle does where the images cannot tell.

The apex lies in the near field's clutter, and often beyond the sector. Left to the prior alone, its
endocardium stays behind as a spike while the walls close in, and the ventricle seems to shorten too little.

In `LineTerm`, points of the plane are complex numbers, and so are derivatives by them: ∂/∂x + i ∂/∂y.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...anatomy.axis import dot, length, unit
from ...anatomy.outline import Outline
from ...anatomy.wall import ENDO, EPI, MID
from ..constraints import Constraints, quadratic_of
from ..problem import Problem
from ..solver import Quadratic, Term
from ..speckle.lining import lines, long_axis_section
from ..speckle.settings import SpeckleSettings

Residuals = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From points [step, n] to residuals [step, k] in standard deviations, and their derivatives [step, k, n]."""

_STEP_MM = 3.0  # half of the radius of a sharp apex
_TURN_NOISE = 0.05  # radians at each such step: a scar bends the outline less, and a spike far more
_NARROWING = 0.8  # a usual beat's change of width over length
_APICAL_LEVEL = 1 / 3  # of the wall's length
_CAP_MM = 7.0  # along the mid-wall, on either side of the apex
_THICKNESS_NOISE_MM = 0.3  # as sure as one patch of an edge
_STILL_NOISE_MM = 1.0  # experts' epicardial apices move by about as much
_STILL_OUTLIER_MM = 2.0  # an apex that the speckle carries further does move, with breathing or the probe


def terms(problem: Problem) -> list[Term]:
    settings = problem.settings
    wanted = problem.warp is not None and isinstance(settings, SpeckleSettings) and settings.apical_shape
    section = long_axis_section(problem.anatomy) if wanted else None
    if section is None or section.open_apex:
        return []
    found: list[Term] = [outline_shape(problem, section), still_apex(problem, section)]
    return [*found, CapTerm(problem, section)] if settings.incompressible else found


class LineTerm:
    """½ Σ r², of `residuals` r that depend on where some `points` [n, 3] of the plane are carried."""

    def __init__(self, name: str, problem: Problem, points: np.ndarray, residuals: Residuals) -> None:
        self.name, self._residuals = name, residuals
        self._to_plane = _to_plane(problem)
        self._points = points @ self._to_plane
        self._values = problem.prior.at(points)

    def near(self, weights: np.ndarray) -> Quadratic:
        residuals, derivatives = self._residuals(self._points + self._shifts(weights))

        def gathered(forces: np.ndarray) -> np.ndarray:
            by_mode = np.einsum("tk,tkn->tn", forces, derivatives) @ self._values
            return (by_mode[..., None] * self._to_plane.conj()).real.astype(weights.dtype)

        def curvature(change: np.ndarray) -> np.ndarray:
            return gathered(np.einsum("tkn,tn->tk", derivatives, self._shifts(change).conj()).real)

        rows = derivatives.reshape(-1, len(self._points))
        by_point = (rows.conj().T @ rows).real / len(weights) / 3
        return Quadratic(
            cost=float(np.square(residuals).sum()) / 2,
            gradient=gathered(residuals),
            curvature=curvature,
            by_step=np.eye(len(weights)),
            by_mode=(self._values.T @ by_point @ self._values).astype(np.float32),
            observes=False,
        )

    def _shifts(self, weights: np.ndarray) -> np.ndarray:
        return self._values @ weights @ self._to_plane


def outline_shape(problem: Problem, section: Outline) -> LineTerm:
    """The endocardium may move, shrink, narrow and shorten unevenly, but otherwise keeps its turns."""
    points = lines(section, ENDO, _STEP_MM)[ENDO]
    differences = np.diff(np.eye(len(points)), axis=0)
    drawn = np.diff(points @ _to_plane(problem))

    # Narrowing bends the outline too, so that pattern of bends is projected out.
    along = drawn / (section.own_axis().direction @ _to_plane(problem))
    narrowing = np.diff(np.angle((along.real + 1j * _NARROWING * along.imag) / along))
    narrowing /= np.linalg.norm(narrowing)
    whiten = (np.eye(len(narrowing)) - np.outer(narrowing, narrowing)) / _TURN_NOISE

    def residuals(carried: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sides = np.diff(carried)
        turned = sides / drawn
        bends = np.angle(turned[:, 1:] / turned[:, :-1])
        derivatives = np.diff((1j / sides.conj())[..., None] * differences, axis=1)
        return bends @ whiten, whiten @ derivatives

    return LineTerm("outline shape", problem, points, residuals)


def still_apex(problem: Problem, section: Outline) -> LineTerm:
    """The epicardial apex rests against the chest wall, and does not move along the long axis."""
    points = section.layers[EPI, :1].mean(axis=1)
    drawn, axis = points @ _to_plane(problem), section.own_axis().direction @ _to_plane(problem)

    def residuals(carried: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        travel = ((carried - drawn) * axis.conj()).real / _STILL_OUTLIER_MM
        scale = _STILL_OUTLIER_MM / _STILL_NOISE_MM
        slope = 1 / (1 + travel**2) / _STILL_NOISE_MM
        return scale * np.arctan(travel), (slope * axis)[..., None]

    return LineTerm("still apex", problem, points, residuals)


class CapTerm:
    """The cap shortens alike in the plane and through it, by λ, and so must thicken by 1 / λ².

    λ is that of the apical level's mid-wall, so an apex that does not shorten does not thicken. Each round
    takes it as given: clutter that hides the thickening must not take from the shortening.
    """

    name = "cap volume"

    def __init__(self, problem: Problem, section: Outline) -> None:
        wall = lines(section, MID, _STEP_MM)
        apex = length(wall[MID] - section.layers[MID, 0, 0]).argmin()
        steps = np.abs(np.arange(wall.shape[1]) - apex)
        self._level = wall[MID, steps <= max(_APICAL_LEVEL * len(steps) / 2, 1)]
        self._level_values = problem.prior.at(self._level)
        inner, _, outer = wall[:, steps * _STEP_MM <= _CAP_MM]
        self._thickness_mm, self._across = length(outer - inner), unit(outer - inner)
        self._values = problem.prior.at(outer) - problem.prior.at(inner)

    def near(self, weights: np.ndarray) -> Quadratic:
        carried = self._level + self._level_values @ weights
        lengths_mm = length(np.diff(carried, axis=1)).sum(axis=1)
        return self.given(lengths_mm / length(np.diff(self._level, axis=0)).sum(), weights)

    def given(self, stretches: np.ndarray, weights: np.ndarray) -> Quadratic:
        """For λ by step."""
        due_mm = np.outer(stretches**-2 - 1, self._thickness_mm)
        residuals = dot(self._values @ weights, self._across) - due_mm
        precision = np.full(len(self._across), _THICKNESS_NOISE_MM**-2 / len(self._across))
        groups = [
            Constraints(step, self._values, self._across, each, precision)
            for step, each in enumerate(residuals)
        ]
        return replace(quadratic_of(groups, weights), observes=False)


def _to_plane(problem: Problem) -> np.ndarray:
    """[3]: LPS vectors times this are the plane's complex numbers."""
    return problem.prior.lattice.direction[:, :2] @ np.array([1, 1j])
