"""Where only some slices of a ventricle are drawn, the tracked motion goes on counting.

A slice says nothing of motion through it, or along its outline. Left free, the wall slides and bends by
millimetres to meet the steps of the pixels, and a touch to one border changes GLS by several points.
"""

import numpy as np

from ...anatomy.anatomy import Anatomy
from ...anatomy.borders import Borders, borders_of
from ...model.spreading import spread_out
from ..constraints import Constraints, quadratic_of
from ..problem import Problem
from ..solver import Quadratic
from .outlines import is_whole

_PROBES = 600  # more than the correction has modes; about 6 mm apart
_NOISE_MM = 1.2  # of one probe. An outline has a point to each millimetre, and so prevails across itself
_LEAST_ROUNDNESS = 0.25  # the least variance of a drawing's points over the next: 1 for a cup, 0 for a plane


def terms(problem: Problem) -> list["DrawnSlicesTerm"]:
    anatomy, masks = problem.anatomy, problem.annotations.masks
    if anatomy is None or problem.prior.lattice.is_plane:
        return []
    full = {frame for frame, mask in masks if _is_full(anatomy, borders_of(mask))}
    frames = sorted({frame for frame, _ in masks} - full)
    return [DrawnSlicesTerm(problem, frames)] if frames else []


def _is_full(anatomy: Anatomy, drawn: Borders) -> bool:
    """Whether a drawing shows the ventricle all along and all round, as one long-axis plane does not."""
    if anatomy.ventricle is None:
        return True  # of another shape, nothing tells what is left out
    least, middle, _ = np.linalg.eigvalsh(np.cov(drawn.positions.T))
    return is_whole(anatomy, drawn) and least > _LEAST_ROUNDNESS * middle


class DrawnSlicesTerm:
    """½ Σ |v(x)|² / σ² over the tissue x in those frames, v being the correction."""

    name = "drawn slices"

    def __init__(self, problem: Problem, frames: list[int]) -> None:
        self._steps = [problem.frames.index(frame) for frame in frames]
        values = problem.prior.at(spread_out(problem.tissue, _PROBES))
        self._values = np.repeat(values, 3, axis=0)
        self._directions = np.tile(np.eye(3), (len(values), 1))

    def near(self, weights: np.ndarray) -> Quadratic:
        precision = np.full(len(self._values), _NOISE_MM**-2)
        groups = [
            Constraints(
                step, self._values, self._directions, (self._values[::3] @ weights[step]).ravel(), precision
            )
            for step in self._steps
        ]
        return quadratic_of(groups, weights)
