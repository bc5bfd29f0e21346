"""Matches by the correlation of patches."""

import numpy as np

from ..match_term import MatchTerm
from ..matching import Comparison
from ..pairing import chosen_pairs
from ..patches import Sampled
from ..problem import Problem


def terms(problem: Problem) -> list[MatchTerm]:
    wanted = problem.warp is not None and problem.settings.measure == Correlation.name
    return [MatchTerm(problem, Correlation())] if wanted else []


class Correlation:
    name = "correlation"

    def pairs(self, views: list[list[Sampled]], reference: int) -> tuple[np.ndarray, np.ndarray]:
        count = len(views[0])
        products = np.zeros((count, count))
        for steps in views:
            values = np.array([step.values.ravel() for step in steps])
            products += values @ values.T
        norms = np.sqrt(np.diag(products)) + 1e-12
        return chosen_pairs(products / norms / norms[:, None], reference)

    def compare(self, first: Sampled, second: Sampled) -> Comparison:
        both = first.seen * second.seen
        residuals = (second.values - first.values) * both
        slope = np.einsum("ank,nk->an", first.slopes, residuals) + np.einsum(
            "ank,nk->an", second.slopes, residuals
        )
        one, two = first.slopes[0], second.slopes[0]
        return Comparison(
            slope=slope / 2,
            squares=np.einsum("nk,nk->n", residuals, residuals),
            cross=np.einsum("nk,nk->n", first.values, second.values),
            counts=np.einsum("nk->n", both),
            shared_slope=np.vdot(one, two) / np.sqrt(np.vdot(one, one) * np.vdot(two, two) + 1e-12),
        )
