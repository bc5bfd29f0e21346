"""The evidence for a motion: how well each patch matches from frame to frame."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..model.evidence import Evidence, Quality
from .matching import Matches
from .warp import Warp

_POOL_MM = 6.0  # one patch is too small to judge
_LEAST_MATCH = 0.25
_GREATEST_ERROR_MM = 1.5
_DEEPEST = 0.75  # of a wall's mean thickness: the middle of its thickest part


def pooling(centres: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """The function that sums values [..., n] over each patch's neighbourhood."""
    tree = KDTree(centres)
    close = tree.sparse_distance_matrix(tree, _POOL_MM, output_type="ndarray")
    pool = sparse.csr_array((np.ones(len(close), np.float32), (close["i"], close["j"])), (len(centres),) * 2)
    return lambda values: (pool @ values.reshape(-1, len(centres)).T).T.reshape(values.shape)


def assess(
    warp: Warp, matches: Matches, reference: int, closure_mm: np.ndarray | None, reach_mm: float
) -> Evidence:
    """Each step is judged by its matches with the steps before and after it."""
    pooled, neighbours = pooling(warp.centres), slice(warp.steps - 1)
    # Clutter is seen, but is not the wall.
    cluttered = np.concatenate([~patches.tissue.any(axis=1) for patches in warp.views])
    correlation = np.where(cluttered, 0, matches.correlation[neighbours])
    present = np.isfinite(correlation)
    structure = pooled(matches.structure).transpose(2, 0, 1)
    structure = structure + np.eye(3) * (0.05 * np.trace(structure, axis1=1, axis2=2) + 1e-9)[:, None, None]
    weight = pooled(matches.precision[neighbours]) / pooled(np.ones(len(structure), np.float32))
    misses = np.einsum("nij,jpn->ipn", np.linalg.inv(structure), pooled(matches.slopes[:, neighbours]))
    with np.errstate(invalid="ignore", divide="ignore"):
        match = np.where(
            present, pooled(np.nan_to_num(correlation)) / pooled(present.astype(np.float32)), np.nan
        )
        error = np.where(present & (weight > 0), np.linalg.norm(misses, axis=0) / weight, np.nan)

    match, error = _by_step(match), _by_step(error)
    lost = np.where(np.isnan(match), np.nan, (match < _LEAST_MATCH) | (error > _GREATEST_ERROR_MM))
    normals = np.concatenate(
        [np.tile(each.grid.normal * (each.axes == 2), (len(each), 1)) for each in warp.views]
    )
    directions = np.eye(3) - normals[:, None] * normals[..., None]
    closure_mm = np.full(len(normals), np.nan) if closure_mm is None else closure_mm
    # A square may slide off the wall, and others then show it. Any other patch that vanishes is lost.
    slides = np.concatenate([np.full(len(each), each.along is not None) for each in warp.views])
    lost = np.where(~slides & (_by_step((~present).astype(float)) > 0), 1.0, lost)
    seen = np.where(slides, present.mean(axis=0) > 0.5, present[min(reference, len(present) - 1)])
    quality = Quality(directions[seen], match[:, seen], error[:, seen], lost[:, seen], closure_mm[seen])
    return Evidence(warp.centres[seen], quality, reach_mm)


def _by_step(by_pair: np.ndarray) -> np.ndarray:
    """The mean of the pairs on either side, or the one of them that is known."""
    before, after = np.vstack([by_pair[:1], by_pair]), np.vstack([by_pair, by_pair[-1:]])
    return (np.fmax(before, after) + np.fmin(before, after)) / 2


def found_again(
    evidence: Evidence, found: list[tuple[int, np.ndarray]], reference: int, thickness_mm: float = 0.0
) -> Evidence:
    """Tissue is not lost in a step in which a term has `found` it, nor then in the reference.

    The borders of a wall with the mean `thickness_mm` speak for all that lies between them.
    """
    lost, reach_mm = evidence.quality.lost.copy(), max(evidence.reach_mm, _DEEPEST * thickness_mm)
    for step, places in found:
        gaps = KDTree(places).query(evidence.positions, distance_upper_bound=reach_mm)[0]
        lost[np.ix_([step, reference], np.isfinite(gaps))] = 0
    return replace(evidence, quality=replace(evidence.quality, lost=lost))
