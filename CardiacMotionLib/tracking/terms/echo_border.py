"""In an apical plane of echo: the endocardium held to the edge between blood and wall.

Speckle decorrelates soonest in the innermost wall, which strains most and moves through the plane. Blurred
until the speckle is gone, the images still show the edge, from one end of the loop to the other.
"""

from dataclasses import replace

import numpy as np

from ..match_term import MatchTerm
from ..problem import Problem
from ..solver import Quadratic
from ..warp import Warp
from .correlation import Correlation


def terms(problem: Problem) -> list["EchoBorderTerm"]:
    return [EchoBorderTerm(problem)] if problem.echo_border else []


class EchoBorderTerm:
    """The matches of `Problem.echo_border`, which count across the edge alone.

    An edge is never as sure as a patch of good speckle, so it decides only where the speckle does not.
    """

    name = "echo border"

    def __init__(self, problem: Problem) -> None:
        assert problem.echo_border is not None
        warp = Warp(problem.prior, [problem.echo_border], len(problem.frames))
        self._matches = MatchTerm(replace(problem, warp=warp), Correlation())

    def near(self, weights: np.ndarray) -> Quadratic:
        return self._matches.near(weights)
