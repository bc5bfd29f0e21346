"""The evidence for a motion: how well each patch matches from frame to frame."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..model.evidence import Evidence, Quality
from .matching import Matches
from .patches import Patches

_POOL_MM = 6.0  # one patch is too small to judge
_LEAST_MATCH = 0.25
_GREATEST_ERROR_MM = 1.5


def assess(
    views: list[Patches], matches: Matches, steps: int, closure_mm: np.ndarray, reach_mm: float
) -> Evidence:
    """Each step is judged by its matches with the steps before and after it."""
    centres = np.concatenate([patches.centres for patches in views])
    tree = KDTree(centres)
    close = tree.sparse_distance_matrix(tree, _POOL_MM, output_type="ndarray")
    pool = sparse.csr_array((np.ones(len(close), np.float32), (close["i"], close["j"])), (len(centres),) * 2)

    def pooled(values: np.ndarray) -> np.ndarray:
        return (pool @ values.reshape(-1, len(centres)).T).T.reshape(values.shape)

    correlation = matches.correlation[: steps - 1]
    present = np.isfinite(correlation)
    structure = pooled(matches.structure).transpose(2, 0, 1)
    structure = structure + np.eye(3) * (0.05 * np.trace(structure, axis1=1, axis2=2) + 1e-9)[:, None, None]
    with np.errstate(invalid="ignore", divide="ignore"):
        match = np.where(
            present, pooled(np.nan_to_num(correlation)) / pooled(present.astype(np.float32)), np.nan
        )
        weight = pooled(matches.weights[: steps - 1]) / pooled(np.ones(len(centres), np.float32))
        misses = (
            np.einsum("nij,jpn->ipn", np.linalg.inv(structure), pooled(matches.slopes[:, : steps - 1]))
            / weight
        )
    error = np.where(present & (weight > 0), np.linalg.norm(misses, axis=0), np.nan)

    def by_step(by_pair: np.ndarray) -> np.ndarray:
        before, after = np.vstack([by_pair[:1], by_pair]), np.vstack([by_pair, by_pair[-1:]])
        return (np.fmax(before, after) + np.fmin(before, after)) / 2

    match, error = by_step(match), by_step(error)
    lost = np.where(np.isnan(match), np.nan, (match < _LEAST_MATCH) | (error > _GREATEST_ERROR_MM))
    directions = np.concatenate(
        [
            np.tile(
                np.eye(3) - (each.axes == 2) * np.outer(each.grid.normal, each.grid.normal), (len(each), 1, 1)
            )
            for each in views
        ]
    )
    seen = present.mean(axis=0) > 0.5
    quality = Quality(directions[seen], match[:, seen], error[:, seen], lost[:, seen], closure_mm[seen])
    return Evidence(centres[seen], quality, reach_mm)
