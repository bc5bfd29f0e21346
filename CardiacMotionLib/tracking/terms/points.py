"""The user's points on other frames."""

import numpy as np

from ...model.points import Points
from ..constraints import Constraints, quadratic_of
from ..problem import Problem
from ..solver import Quadratic

_NOISE_MM = 0.1  # less than a click's error: a point that does not go where it was put looks like a fault


def terms(problem: Problem) -> list["PointsTerm"]:
    return [PointsTerm(problem)] if problem.annotations.points else []


def origins_of(drawn: Points, tracked: Points | None) -> np.ndarray:
    """Where the `drawn` points, by their labels, lie on the reference frame."""
    assert tracked is not None
    return tracked.positions[[tracked.labels.index(label) for label in drawn.labels]]


class PointsTerm:
    """½ Σ |x + u(x) − y|² / σ² over the points x that were put at y."""

    name = "points"

    def __init__(self, problem: Problem) -> None:
        self._parts, self._found = [], []
        for frame, drawn in problem.annotations.points:
            step, origins = problem.frames.index(frame), origins_of(drawn, problem.points)
            misses = origins + problem.earlier_motion(origins)[0][step] - drawn.positions
            if problem.prior.lattice.is_plane:  # a click says nothing of the depth behind a plane
                misses = misses @ problem.directions
            self._parts.append((step, problem.prior.at(origins), misses))
            self._found.append((step, origins))

    def near(self, weights: np.ndarray) -> Quadratic:
        groups = [
            Constraints(
                step,
                np.repeat(values, 3, axis=0),
                np.tile(np.eye(3), (len(values), 1)),
                (misses + values @ weights[step]).ravel(),
                np.full(misses.size, _NOISE_MM**-2),
            )
            for step, values, misses in self._parts
        ]
        return quadratic_of(groups, weights, self._found)
