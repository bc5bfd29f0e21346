"""In plain cine with a long-axis view: shortening that is shared evenly along the ventricle.

Borders show no motion along themselves. Left to the wall's volume, the shortening would gather where
packed trabeculae thicken the outline most, and the base would seem akinetic.
"""

import numpy as np

from ...anatomy.axis import Axis
from ...model.spreading import spread_out
from ..constraints import along_axis, quadratic_of
from ..problem import Problem
from ..solver import Quadratic

_PROBES = 150
_SLEEVE = 0.7  # of the length; nearer the apex the wall turns inwards, and its thickening runs along the axis
_NOISE_MM = 1.0  # of one probe; a region's mean may depart from even shortening only if the images insist


def terms(problem: Problem) -> list["ShorteningTerm"]:
    ventricle = problem.anatomy.ventricle if problem.short_axes and problem.anatomy else None
    if ventricle is None or problem.acquisition.kind != "cine" or not problem.acquisition.sees_all:
        return []
    return [ShorteningTerm(problem, ventricle.own_axis())]


class ShorteningTerm:
    """½ Σ r² / σ², r being the motion along the axis less its linear course on each side of the wall."""

    name = "even shortening"

    def __init__(self, problem: Problem, axis: Axis) -> None:
        heights = axis.height(problem.tissue)
        probes = spread_out(problem.tissue[heights < heights.min() + _SLEEVE * np.ptp(heights)], _PROBES)
        x, y, height = ((probes - axis.origin) @ axis.frame.T).T
        even = np.linalg.qr(np.column_stack([np.ones_like(x), x, y, height, x * height, y * height]))[0]
        values = problem.prior.at(probes)
        self._values = (values - even @ (even.T @ values)).astype(np.float32)
        self._direction = axis.direction

    def near(self, weights: np.ndarray) -> Quadratic:
        return quadratic_of(along_axis(self._values, self._direction, weights, 0.0, _NOISE_MM**-2), weights)
