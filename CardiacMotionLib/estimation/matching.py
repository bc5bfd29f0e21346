"""Local matches between the frames, all carried back to the reference frame.

Speckle decorrelates and tags fade, but a frame still resembles its neighbours, and any frame in which the
heart is in the same state. Which pairs are worth matching, and how much, is read from the images.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from .patches import Look, Patches
from .threads import in_parallel

_PARTNERS = 10
_LEAST_SHARE = 0.04
_ANCHOR_SHARE = 0.15  # at least, for the reference: small biases add up along a chain, as noise does not
_RIDGE = 0.04  # of the variance: keeps clean or repeated frames from counting infinitely
_OUTLIER = 8.0  # χ² a degree of freedom at which a match has half its weight
# No match is surer than this, however clean: a patch deforms only linearly, and borders change shape.
_MODEL_ERROR_MM, _EDGE_ERROR_MM = 0.06, 0.3


@dataclass(frozen=True)
class Matches:
    """For each pair of steps (s, t) and patch, the cost ½ w δᵀHδ + bᵀδ of moving the tissue by δ = δₜ − δₛ.

    δ is in millimetres of the reference frame. The pairs of neighbours come first, in order.
    """

    pairs: np.ndarray
    structure: np.ndarray
    """H: [3, 3, n]."""
    weights: np.ndarray
    """w: [pair, n]."""
    slopes: np.ndarray
    """b: [3, pair, n]."""
    correlation: np.ndarray
    """[pair, n]; NaN where the patch is not in both frames."""

    @classmethod
    def of(cls, views: list[Patches], looks_by_view: list[list[Look]], reference: int) -> "Matches":
        for looks in looks_by_view:
            for seen, weights in looks:
                seen /= np.sqrt(np.vdot(seen[0], seen[0]) / max(weights.sum(), 1)) + np.float32(1e-12)
        pairs, shares = _choose_pairs(looks_by_view, reference)
        parts = [_match(*view, pairs, shares) for view in zip(views, looks_by_view, strict=True)]
        return cls(
            pairs, *(np.concatenate(each, axis=-1, dtype=np.float32) for each in zip(*parts, strict=True))
        )


def _choose_pairs(looks_by_view: list[list[Look]], reference: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of steps, and the share of its weight that each keeps.

    Each frame is predicted from those most like it, by non-negative least squares. A frame that adds
    nothing to the others gets no share, so what several pairs have in common is not counted twice.
    """
    count = len(looks_by_view[0])
    products = np.zeros((count, count))
    for looks in looks_by_view:
        values = np.array([seen[0].ravel() for seen, _ in looks])
        products += values @ values.T
    norms = np.sqrt(np.diag(products)) + 1e-12
    correlation = products / norms / norms[:, None] / (1 + _RIDGE)
    np.fill_diagonal(correlation, 1)
    shares = np.zeros((count, count))
    for step, likeness in enumerate(correlation):
        others = np.argsort(-(likeness + (np.abs(np.arange(count) - step) <= 1)))[1 : _PARTNERS + 1]
        root = linalg.cholesky(correlation[np.ix_(others, others)], lower=True)
        parts = optimize.nnls(root.T, linalg.solve_triangular(root, likeness[others], lower=True))[0]
        shares[step, others] = parts * (1 - likeness[others]) / (1 - parts @ likeness[others])
    shares += shares.T
    shares[reference] = shares[:, reference] = np.maximum(
        shares[reference], _ANCHOR_SHARE * correlation[reference]
    )
    neighbours = np.column_stack([np.arange(count - 1), np.arange(1, count)])
    pairs = np.concatenate([neighbours, np.argwhere(np.triu(shares > _LEAST_SHARE, 2))])
    return pairs, np.maximum(shares[tuple(pairs.T)], _LEAST_SHARE)


def _compare(first: Look, second: Look) -> tuple[np.ndarray, ...]:
    """By patch: slope of ½ Σ difference², that sum, Σ product and the samples. Then the slopes' likeness."""
    (one, one_seen), (two, two_seen) = first, second
    both = one_seen * two_seen
    difference = (two[0] - one[0]) * both
    slope = (np.einsum("ank,nk->an", one[1:], difference) + np.einsum("ank,nk->an", two[1:], difference)) / 2
    squares, cross = np.einsum("nk,nk->n", difference, difference), np.einsum("nk,nk->n", one[0], two[0])
    shared = np.vdot(one[1], two[1]) / np.sqrt(np.vdot(one[1], one[1]) * np.vdot(two[1], two[1]) + 1e-12)
    return slope, squares, cross, np.einsum("nk->n", both), shared


def _match(
    patches: Patches, looks: list[Look], pairs: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, ...]:
    compared = in_parallel(lambda pair: _compare(looks[pair[0]], looks[pair[1]]), pairs, patches.weights.size)
    slopes, squares, cross, counts, shared = map(np.array, zip(*compared, strict=True))
    tensors = in_parallel(
        lambda look: look[0][1:].swapaxes(0, 1) @ look[0][1:].transpose(1, 2, 0), looks, patches.weights.size
    )
    samples = np.sum([np.einsum("nk->n", seen) for _, seen in looks], axis=0)
    structure = np.sum(tensors, axis=0) / np.maximum(samples, 1)[:, None, None]
    present = counts >= 0.15 * patches.weights.shape[1]
    correlation = np.where(present, 2 * cross / (squares + 2 * cross + 1e-12), 0)

    # A patch is too small to know its own noise, so that of the whole pair is mixed in.
    typical = squares.sum(axis=1, keepdims=True) / (counts.sum(axis=1, keepdims=True) + 1) + 2 * _RIDGE
    variance = 0.7 * squares / np.maximum(counts, 1) + 0.3 * typical
    # Blood and dropout have slopes too, but no frame resembles the next there.
    neighbours = slice(len(looks) - 1)
    persistence = correlation[neighbours].sum(axis=0) / np.maximum(present[neighbours].sum(axis=0), 1)
    precision = present * np.clip(persistence / max(np.median(persistence), 0.1), 0, 1) ** 2 / variance

    # Samples are not independent, so the scatter of the matches sets their scale, and marks the outliers.
    strength = np.trace(structure, axis1=1, axis2=2)[:, None, None] + 1e-9
    spread = np.linalg.inv(structure + 0.02 * strength * np.eye(patches.axes, dtype=np.float32))
    chi2 = np.einsum("pan,pan->pn", slopes, _times_each(spread, slopes)) / (
        patches.axes * variance * np.maximum(counts, 1)
    )
    scale = max(float(np.median(chi2[present])), 0.05) if present.any() else 1.0
    precision /= scale + chi2 / _OUTLIER

    if patches.edges_only:  # along a border, what seems to move is whatever lies beside it
        across = structure / (np.linalg.eigvalsh(structure)[:, -1:, None] + 1e-9)
        structure, slopes = across @ structure, _times_each(across, slopes)
    to_patch = patches.reference_to_patch().astype(np.float32)
    structure = (to_patch.swapaxes(1, 2) @ structure @ to_patch).transpose(1, 2, 0)
    error_mm = _EDGE_ERROR_MM if patches.edges_only else _MODEL_ERROR_MM
    precision *= shares[:, None] / (1 + precision * counts * np.trace(structure) * error_mm**2)
    # Noise steepens both frames' slopes, but only what they share pulls them together.
    weights = precision * counts * np.maximum(shared, 0.25)[:, None]
    slopes = _times_each(to_patch.swapaxes(1, 2), slopes).swapaxes(0, 1) * precision
    return structure, weights, slopes, np.where(present, correlation, np.nan)


def _times_each(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """[n, a, b] by [pair, b, n]."""
    return np.einsum("abn,pbn->pan", np.ascontiguousarray(matrices.transpose(1, 2, 0)), vectors)
