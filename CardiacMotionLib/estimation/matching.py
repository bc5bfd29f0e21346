"""Local matches between the frames, all carried back to the reference frame.

Speckle decorrelates and tags fade, but a frame still resembles its neighbours, and any frame in which
the heart is in the same state. Which pairs are worth matching, and how much, is read from the images:
it is the partial correlation of the two frames, given all the others.
"""

from dataclasses import dataclass

import numpy as np

from .patches import Patches
from .threads import in_parallel

Look = tuple[np.ndarray, np.ndarray]

_PARTNERS = 4  # besides the neighbours, for each frame
_RIDGE = 0.02  # keeps repeated frames from counting infinitely
_OUTLIER = 4.0  # χ² a degree of freedom at which a match has half its weight
_FLOOR = 0.3


@dataclass(frozen=True)
class Matches:
    """For patch n and pair (s, t), the cost ½ w δᵀHδ + bᵀδ of moving the tissue by δ = δₜ − δₛ.

    δ is in millimetres of the reference frame.
    """

    structure: np.ndarray
    """H: [3, 3, n]."""
    weights: np.ndarray
    """w: [pair, n]."""
    slopes: np.ndarray
    """b: [3, pair, n]."""
    correlation: np.ndarray
    """[pair, n]; NaN where the patch is not in both frames."""

    @classmethod
    def joined(cls, parts: list["Matches"]) -> "Matches":
        return cls(
            *(
                np.concatenate(each, axis=-1)
                for each in zip(*(vars(part).values() for part in parts), strict=True)
            )
        )


def standardise(looks: list[Look]) -> None:
    """Give every frame unit variance, in place."""
    for seen, weights in looks:
        seen /= np.sqrt(np.vdot(seen[0], seen[0]) / max(weights.sum(), 1)) + np.float32(1e-12)


def choose_pairs(looks_by_view: list[list[Look]]) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of steps [pair, 2], the neighbours first and in order, and the share of its weight each keeps.

    The shares make up for what the pairs of one frame have in common.
    """
    count = len(looks_by_view[0])
    products = np.zeros((count, count))
    for looks in looks_by_view:
        values = np.array([seen[0].ravel() for seen, _ in looks])
        products += values @ values.T
    norms = np.sqrt(np.diag(products)) + 1e-12
    correlation = products / norms / norms[:, None] / (1 + _RIDGE)
    np.fill_diagonal(correlation, 1)
    shares = np.maximum(-np.linalg.inv(correlation), 0) * (1 - correlation) * 2
    worth = shares * np.maximum(correlation, 0) / (1 + _RIDGE - correlation)
    chosen = worth >= np.maximum(
        np.sort(worth, axis=1)[:, [-min(_PARTNERS + 2, count)]],
        0.02 * worth.max(axis=1, keepdims=True) + 1e-9,
    )
    neighbours = np.column_stack([np.arange(count - 1), np.arange(1, count)])
    pairs = np.concatenate([neighbours, np.argwhere(np.triu(chosen | chosen.T, 2))])
    kept = shares[tuple(pairs.T)]
    kept[: count - 1] = np.maximum(kept[: count - 1], 0.05)
    return pairs, kept


def match(patches: Patches, looks: list[Look], pairs: np.ndarray, shares: np.ndarray) -> Matches:
    axes, neighbours = patches.axes, len(looks) - 1

    def compare(pair: np.ndarray) -> tuple[np.ndarray, ...]:
        (first, first_weights), (second, second_weights) = looks[pair[0]], looks[pair[1]]
        both = first_weights * second_weights
        residual = (second[0] - first[0]) * both
        slope = np.einsum("ank,nk->an", first[1:], residual) + np.einsum("ank,nk->an", second[1:], residual)
        squares, cross = np.einsum("nk,nk->n", residual, residual), np.einsum("nk,nk->n", first[0], second[0])
        # Noise steepens both frames' slopes, but only what they share pulls them together.
        shared = np.vdot(first[1:], second[1:]) / (
            np.linalg.norm(first[1:]) * np.linalg.norm(second[1:]) + 1e-12
        )
        return slope / 2, squares, cross, both.sum(axis=1), shared

    slopes, squares, cross, counts, shared = map(np.array, zip(*in_parallel(compare, pairs), strict=True))
    structure = sum(
        in_parallel(lambda look: look[0][1:].swapaxes(0, 1) @ look[0][1:].transpose(1, 2, 0), looks)
    )
    structure = structure / np.maximum(sum(weights.sum(axis=1) for _, weights in looks), 1)[:, None, None]
    present = counts >= 0.15 * patches.weights.shape[1]
    correlation = np.where(present, 2 * cross / (squares + 2 * cross + 1e-12), 0)

    typical = squares.sum(axis=1, keepdims=True) / (counts.sum(axis=1, keepdims=True) + 1) + 2 * _RIDGE
    variance = (1 - _FLOOR) * squares / np.maximum(counts, 1) + _FLOOR * typical
    # Blood and dropout have slopes too, but no frame resembles the next there.
    persistence = correlation[:neighbours].sum(axis=0) / np.maximum(present[:neighbours].sum(axis=0), 1)
    real = np.clip(persistence / max(np.median(persistence), 0.1), 0, 1) ** 2
    precision = present * real / variance

    softened = structure + np.eye(axes) * (0.02 * np.trace(structure, axis1=1, axis2=2) + 1e-9)[:, None, None]
    chi2 = np.einsum("pan,abn,pbn->pn", slopes, np.linalg.inv(softened).transpose(1, 2, 0).copy(), slopes)
    chi2 /= axes * variance * np.maximum(counts, 1)
    # Samples are not independent, so the scatter of the matches sets their scale.
    scale = max(float(np.median(chi2[present])), 0.05) if present.any() else 1.0
    precision *= shares[:, None] / scale / (1 + chi2 / scale / _OUTLIER)

    to_patch = patches.reference_to_patch()
    return Matches(
        (to_patch.swapaxes(1, 2) @ structure @ to_patch).transpose(1, 2, 0).astype(np.float32),
        (precision * counts * np.maximum(shared, 0.25)[:, None]).astype(np.float32),
        np.einsum("nai,pan->ipn", to_patch, slopes * precision[:, None], optimize=True).astype(np.float32),
        np.where(present, correlation, np.nan),
    )
