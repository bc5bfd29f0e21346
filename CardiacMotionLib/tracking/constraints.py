"""Linear constraints on where tissue lies, of which several terms are made."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from ..anatomy.axis import dot, unit
from ..anatomy.borders import Borders
from ..model.bspline import deformation
from .jacobians import cofactors
from .problem import Problem
from .solver import Quadratic

_NORMAL_MM = 10.0  # a unit of difference between normals counts as this distance, so that sides keep apart
_LEAST_COSINE = 0.5  # between the normals of two points that are the same border


@dataclass(frozen=True, eq=False)
class Constraints:
    """In one step, n pieces of tissue lie `residuals` millimetres too far along unit `directions` [n, 3]."""

    step: int
    values: np.ndarray
    """The modes at that tissue: [n, mode]."""
    directions: np.ndarray
    residuals: np.ndarray
    precision: np.ndarray
    """[n], in mm⁻²."""


def along_axis(
    values: np.ndarray, direction: np.ndarray, weights: np.ndarray, shifts_mm: ArrayLike, precision: ArrayLike
) -> list[Constraints]:
    """The tissue at which the modes have `values` is to move by `shifts_mm` [step, n] along `direction`."""
    residuals = values @ weights @ direction - np.asarray(shifts_mm)
    directions = np.tile(direction, (len(values), 1))
    precisions = np.broadcast_to(precision, residuals.shape)
    return [
        Constraints(step, values, directions, residuals[step], precisions[step])
        for step in range(len(weights))
    ]


def quadratic_of(
    groups: Sequence[Constraints], weights: np.ndarray, found: Sequence[tuple[int, np.ndarray]] = ()
) -> Quadratic:
    """Of ½ Σ precision · residual²."""
    steps, rank, _ = weights.shape

    def gathered(forces: list[np.ndarray]) -> np.ndarray:
        total = np.zeros(weights.shape, weights.dtype)
        for group, force in zip(groups, forces, strict=True):
            total[group.step] += group.values.T @ (group.directions * force[:, None]).astype(weights.dtype)
        return total

    def curvature(change: np.ndarray) -> np.ndarray:
        return gathered(
            [each.precision * dot(each.directions, each.values @ change[each.step]) for each in groups]
        )

    by_step, by_mode = np.zeros(steps), np.zeros((rank, rank), np.float32)
    for group in groups:
        by_step[group.step] += group.precision.sum()
        by_mode += (group.values.T * (group.precision / 3).astype(np.float32)) @ group.values
    return Quadratic(
        cost=sum(float(each.precision @ each.residuals**2) for each in groups) / 2,
        gradient=gathered([each.precision * each.residuals for each in groups]),
        curvature=curvature,
        by_step=np.diag(by_step / (by_step.sum() + 1e-12)),
        by_mode=by_mode,
        found=found,
    )


class MovingBorders:
    """The reference frame's borders under a motion."""

    def __init__(self, problem: Problem, borders: Borders) -> None:
        self.borders, self._lattice = borders, problem.prior.lattice
        self._slope_basis = problem.prior.basis(borders.positions, slopes=True)
        self.values = self._slope_basis[::4] @ problem.prior.modes

    def carried(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions and unit normals [step, n, 3]."""
        shifts, gradients = deformation(self._lattice, self._slope_basis, coefficients)
        carrying, _ = cofactors(np.ascontiguousarray(gradients.transpose(2, 3, 0, 1)))
        normals = np.einsum("ijtn,nj->tni", carrying, self.borders.normals.astype(np.float32))
        return self.borders.positions + shifts, unit(normals)

    def nearest(
        self, positions: np.ndarray, normals: np.ndarray, target: Borders
    ) -> tuple[np.ndarray, np.ndarray]:
        """The points of `target` that have a carried point which faces the same way, and the nearest such."""
        candidates = np.flatnonzero(self.borders.endocardial | ~target.endocardial.all())
        facing = unit(normals[candidates] @ target.sharp)
        tree = KDTree(np.hstack([positions[candidates], _NORMAL_MM * facing]), balanced_tree=False)
        found = tree.query(np.hstack([target.positions, _NORMAL_MM * target.normals]))[1]
        paired = np.flatnonzero(dot(facing[found], target.normals) > _LEAST_COSINE)
        return paired, candidates[found[paired]]
