"""The tracked wall's hold against outlines: firm against the steps of their pixels, but not against more."""

from dataclasses import replace

import numpy as np

from ..model.evidence import Evidence
from .constraints import Constraints, MovingBorders, quadratic_of
from .problem import Problem
from .solver import Quadratic

_PROBES = 600  # about 7 mm apart on a ventricle's borders, as the spline's control points are
_HELD_MM = 0.8  # how surely tracking places one of them
_YIELD_MM = 0.4  # moved this far, a quarter of a pixel, it holds half as firmly


class HoldingTerm:
    """½ Σ (c/σ)² log(1 + (a · v)²/c²) over the borders of the outlined frames, v being the correction.

    The axes a lie across the wall and along it, so a border that gives way to an outline still does not
    slide. Left free, the wall would bend about a slice by a centimetre. Lost tissue is not held.
    """

    name = "tracked wall"

    def __init__(self, problem: Problem, evidence: Evidence) -> None:
        assert problem.anatomy is not None
        assert problem.earlier is not None
        borders = problem.anatomy.borders.some(_PROBES)
        moving = MovingBorders(problem, borders)
        found = 1 - np.nan_to_num(evidence.near(borders.positions).lost).mean(axis=0)
        self._precision = np.repeat((found**2 / _HELD_MM) ** 2, 3)
        self._values = moving.values.repeat(3, axis=0)
        self._steps = sorted({problem.frames.index(frame) for frame, _ in problem.annotations.masks})
        _, normals = moving.carried(problem.earlier[self._steps])
        self._axes = np.linalg.svd(normals[:, :, None])[2].reshape(len(self._steps), -1, 3)

    def near(self, weights: np.ndarray) -> Quadratic:
        groups, cost = [], 0.0
        for step, axes in zip(self._steps, self._axes, strict=True):
            moves = (axes * (self._values @ weights[step])).sum(axis=1)
            growth = 1 + (moves / _YIELD_MM) ** 2
            groups.append(Constraints(step, self._values, axes, moves, self._precision / growth))
            cost += _YIELD_MM**2 * float(self._precision @ np.log(growth)) / 2
        return replace(quadratic_of(groups, weights), cost=cost)
