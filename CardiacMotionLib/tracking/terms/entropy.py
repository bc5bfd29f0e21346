"""Matches by the multi-view paper's kNN α joint entropy, or by α mutual information.

They ask only that one frame's grey levels be some function of the other's.
"""

import numpy as np

from ..match_term import MatchTerm
from ..matching import Comparison
from ..metrics import ENTROPIES, entropy
from ..multiview.settings import MultiviewSettings
from ..pairing import chosen_pairs
from ..patches import Sampled
from ..problem import Problem

# Samples share a graph in groups of so many times k, so that a neighbourhood is wider than the noise.
_GROUP = 4
_SOFTENING = 1.5  # of the norm, in spreads: near the solution a longer edge should pull harder
_PROBE_VOXELS = 0.3  # the trial shift that shows the cost's curvature
_PROBED = 3000  # samples, which give that to a few percent
_DEGREE = 3  # of the polynomials by which the frames' dependence is judged; enough for a folded grey scale


def terms(problem: Problem) -> list[MatchTerm]:
    settings = problem.settings
    if (
        problem.warp is None
        or not isinstance(settings, MultiviewSettings)
        or settings.metric not in ENTROPIES
    ):
        return []
    return [MatchTerm(problem, Entropy(settings))]


class Entropy:
    def __init__(self, settings: MultiviewSettings) -> None:
        self.name, self._alpha, self._k = settings.metric, settings.alpha, settings.neighbours

    def pairs(self, views: list[list[Sampled]], reference: int) -> tuple[np.ndarray, np.ndarray]:
        return chosen_pairs(_dependence(views), reference)

    def compare(self, first: Sampled, second: Sampled) -> Comparison:
        both = first.seen * second.seen
        counts = np.einsum("nk->n", both)
        size = _GROUP * self._k
        members = np.random.default_rng(0).permutation(np.flatnonzero(both))
        members = members[: len(members) // size * size].reshape(-1, size)
        if not members.size:
            return Comparison(
                np.zeros(first.slopes.shape[:2], np.float32), 0 * counts, 0 * counts, 0 * counts, 0.0
            )
        features = np.stack([first.values.ravel()[members], second.values.ravel()[members]], axis=-1)
        forces = self._forces(features)

        # The estimate's scale depends on the graph, so a trial shift turns its forces into residuals.
        probed = slice(1 + _PROBED // size)
        rates = np.stack([-first.slopes[0].ravel(), second.slopes[0].ravel()], axis=-1)[members[probed]] / 2
        response = self._forces(features[probed] + _PROBE_VOXELS * rates) - forces[probed]
        stiffness = np.vdot(response, rates) / (_PROBE_VOXELS * 2 * np.vdot(rates, rates) + 1e-12)
        residuals = np.zeros((2, both.size), np.float32)
        residuals[:, members] = np.moveaxis(forces, -1, 0) / max(stiffness, 1e-6)
        earlier, later = residuals.reshape(2, *both.shape)

        slope = np.einsum("ank,nk->an", second.slopes, later) - np.einsum("ank,nk->an", first.slopes, earlier)
        # Only the part across the grey levels' relation is a mismatch. The gradients tell its direction.
        rising = np.sign(np.einsum("ank,ank->nk", first.slopes, second.slopes))
        squares = np.square((later - rising * earlier) / 2).sum(axis=1)
        power = ((first.values**2 + second.values**2) * both).sum(axis=1)
        return Comparison(slope / 2, squares, (power - squares) / 2, counts, 1.0)

    def _forces(self, features: np.ndarray) -> np.ndarray:
        return (
            entropy(self.name, features, alpha=self._alpha, k=self._k, softening=_SOFTENING)[1]
            * features[..., 0].size
        )


def _dependence(views: list[list[Sampled]]) -> np.ndarray:
    """[step, step]: the largest correlation between polynomials of two steps' grey levels."""
    count = len(views[0])
    values = np.hstack([[step.values.ravel() for step in steps] for steps in views])
    seen = np.hstack([[step.seen.ravel() for step in steps] for steps in views])
    powers = np.stack([values**degree for degree in range(1, _DEGREE + 1)], axis=-1).astype(float)
    powers -= seen[..., None] * (powers.sum(axis=1, keepdims=True) / (seen.sum(axis=1)[:, None, None] + 1e-9))
    bases = np.linalg.qr(powers)[0].swapaxes(1, 2).reshape(count * _DEGREE, -1)
    blocks = (bases @ bases.T).reshape(count, _DEGREE, count, _DEGREE).swapaxes(1, 2)
    # Each pair has its own polynomials, so together they need not make a correlation matrix.
    variances, vectors = np.linalg.eigh(np.linalg.matrix_norm(blocks, ord=2))
    products = vectors * variances.clip(0) @ vectors.T
    return products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
