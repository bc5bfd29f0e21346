"""Local matches between pairs of frames, all carried back to the reference frame, and what each is worth."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..model.threads import in_parallel
from .locking import locking_voxels
from .patches import Patches, Sampled

RIDGE = 0.04
"""Of the images' variance: noise that is always assumed, so that clean frames do not count infinitely."""
_OUTLIER = 8.0  # χ² a degree of freedom at which a match has half its weight
# No match is surer than this, however clean: a patch deforms only linearly, and borders change shape.
_MODEL_ERROR_MM, _EDGE_ERROR_MM = 0.06, 0.3
_LEAST_OVERLAP = 0.15  # of a patch's samples, seen in both frames
_OWN_NOISE = 0.7  # a patch is too small to know its noise, so the rest is the whole pair's
_LEAST_SHARED_SLOPE = 0.25  # keeps steps short where two frames have little in common


class Comparison(NamedTuple):
    """Two steps of one view, by patch, in units of the images' spread and of the patch's voxels."""

    slope: np.ndarray
    """[axis, n]: the derivative of ½ Σ residual² by a shift of the later step."""
    squares: np.ndarray
    """Σ residual²"""
    cross: np.ndarray
    """The variance that both steps share, summed over the samples."""
    counts: np.ndarray
    shared_slope: float
    """The share of the images' gradients that is no noise, and so pulls them together."""


class Measure(Protocol):
    """A way to compare frames."""

    name: str

    def pairs(self, views: list[list[Sampled]], reference: int) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of steps, neighbours first and in order, and the share of its weight that each keeps."""

    def compare(self, first: Sampled, second: Sampled) -> Comparison: ...


@dataclass(frozen=True)
class Matches:
    """For each pair of steps (s, t) and patch, the cost ½ p δᵀHδ + bᵀδ of moving the tissue by δ = δₜ − δₛ.

    δ is in millimetres of the reference frame.
    """

    pairs: np.ndarray
    structure: np.ndarray
    """H: [3, 3, n]."""
    precision: np.ndarray
    """p: [pair, n]."""
    slopes: np.ndarray
    """b: [3, pair, n]."""
    correlation: np.ndarray
    """[pair, n]; NaN where the patch is not in both frames."""

    @classmethod
    def of(
        cls, views: list[Patches], sampled: list[list[Sampled]], reference: int, measure: Measure
    ) -> "Matches":
        pairs, shares = measure.pairs(sampled, reference)
        parts = [_match(*view, pairs, shares, measure) for view in zip(views, sampled, strict=True)]
        return cls(pairs, *(np.concatenate(each, -1, dtype=np.float32) for each in zip(*parts, strict=True)))


def _match(
    patches: Patches, steps: list[Sampled], pairs: np.ndarray, shares: np.ndarray, measure: Measure
) -> tuple[np.ndarray, ...]:
    size = patches.tissue.size
    compared = in_parallel(lambda pair: measure.compare(steps[pair[0]], steps[pair[1]]), pairs, size)
    slopes, squares, cross, counts, shared_slope = map(np.array, zip(*compared, strict=True))
    tensors = in_parallel(
        lambda step: step.slopes.swapaxes(0, 1) @ step.slopes.transpose(1, 2, 0), steps, size
    )
    samples = np.sum([np.einsum("nk->n", step.seen) for step in steps], axis=0)
    structure = np.sum(tensors, axis=0) / np.maximum(samples, 1)[:, None, None]
    present = counts >= _LEAST_OVERLAP * patches.tissue.shape[1]
    correlation = np.where(present, 2 * cross / (squares + 2 * cross + 1e-12), 0)

    variance = _noise_variance(squares, counts)
    precision = present * _persistence(correlation[: len(steps) - 1], present[: len(steps) - 1]) / variance
    precision /= _scatter(slopes, structure, variance * np.maximum(counts, 1), present)

    if patches.edges_only:  # along a border, what seems to move is whatever lies beside it
        across = structure / (np.linalg.eigvalsh(structure)[:, -1:, None] + 1e-9)
        structure, slopes = across @ structure, _times_each(across, slopes)
    else:
        curvatures = counts[:, None] * np.einsum("naa->an", structure)
        short = locking_voxels(patches, steps, pairs, slopes, curvatures, precision * shares[:, None])
        slopes = slopes - counts[:, None] * _times_each(structure, short)
    to_patch = patches.reference_to_patch().astype(np.float32)
    structure = (to_patch.swapaxes(1, 2) @ structure @ to_patch).transpose(1, 2, 0)
    slopes = _times_each(to_patch.swapaxes(1, 2), slopes).swapaxes(0, 1)

    error_mm = _EDGE_ERROR_MM if patches.edges_only else _MODEL_ERROR_MM
    precision *= shares[:, None] / (1 + precision * counts * np.trace(structure) * error_mm**2)
    stiffness = precision * counts * np.maximum(shared_slope, _LEAST_SHARED_SLOPE)[:, None]
    return structure, stiffness, slopes * precision, np.where(present, correlation, np.nan)


def _noise_variance(squares: np.ndarray, counts: np.ndarray) -> np.ndarray:
    of_pair = squares.sum(axis=1, keepdims=True) / (counts.sum(axis=1, keepdims=True) + 1) + 2 * RIDGE
    return _OWN_NOISE * squares / np.maximum(counts, 1) + (1 - _OWN_NOISE) * of_pair


def _persistence(correlation: np.ndarray, present: np.ndarray) -> np.ndarray:
    """From 0 to 1 by patch. Blood and dropout have gradients too, but no frame resembles the next there."""
    mean = correlation.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    return np.clip(mean / max(np.median(mean), 0.1), 0, 1) ** 2


def _scatter(
    slopes: np.ndarray, structure: np.ndarray, variance: np.ndarray, present: np.ndarray
) -> np.ndarray:
    """How many times more the matches scatter than independent samples would; more for an outlier."""
    axes = structure.shape[1]
    strength = np.trace(structure, axis1=1, axis2=2)[:, None, None] + 1e-9
    inverse = np.linalg.inv(structure + 0.02 * strength * np.eye(axes, dtype=np.float32))
    chi2 = np.einsum("pan,pan->pn", slopes, _times_each(inverse, slopes)) / (axes * variance)
    typical = max(float(np.median(chi2[present])), 0.05) if present.any() else 1.0
    return typical + chi2 / _OUTLIER


def _times_each(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """[n, a, b] by [pair, b, n]."""
    return np.einsum("abn,pbn->pan", np.ascontiguousarray(matrices.transpose(1, 2, 0)), vectors)
