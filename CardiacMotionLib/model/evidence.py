"""Where, and in which directions, the images bear a motion out."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

# A direction counts as observed if this share of the nearby evidence sees it.
_OBSERVED_SHARE = 0.03


@dataclass(frozen=True, eq=False)
class Quality:
    """Tracking quality of n places over the frames. NaN means not measured."""

    directions: np.ndarray
    """[n, 3, 3]: the projector onto the directions in which motion was observed; zero if none was."""
    match: np.ndarray
    """[frame, n]: local correlation of the matched images, from -1 to 1."""
    error_mm: np.ndarray
    """[frame, n]: how far a local match made backward lands from the forward motion."""
    lost: np.ndarray
    """[frame, n]: 1 where the method judges the tissue lost, 0 where not; a share once averaged."""
    closure_mm: np.ndarray
    """[n]: how far from its start the tissue ended a whole cycle, before that drift was removed."""

    @property
    def seen(self) -> np.ndarray:
        return np.trace(self.directions, axis1=1, axis2=2) > 0.5


@dataclass(frozen=True, eq=False)
class Evidence:
    """The places [n, 3] in the reference frame where images were matched, and how well.

    Each speaks for the tissue within `reach_mm`. Further off, the motion is only the prior's guess.
    """

    positions: np.ndarray
    quality: Quality
    reach_mm: float

    def near(self, points: np.ndarray) -> Quality:
        """The quality at `points` of the reference frame: a distance-weighted mean of what is in reach."""
        pairs = KDTree(points).sparse_distance_matrix(
            KDTree(self.positions), self.reach_mm, output_type="ndarray"
        )
        closeness = np.exp(-4 * (pairs["v"] / self.reach_mm) ** 2)
        weights = sparse.csr_array((closeness, (pairs["i"], pairs["j"])), (len(points), len(self.positions)))

        def mean(values: np.ndarray) -> np.ndarray:
            with np.errstate(invalid="ignore"):
                return ((weights @ np.nan_to_num(values).T) / (weights @ np.isfinite(values).T)).T

        own = self.quality
        shares, axes = np.linalg.eigh(
            np.nan_to_num(mean(own.directions.reshape(-1, 9).T).T).reshape(-1, 3, 3)
        )
        directions = np.einsum("nik,nk,njk->nij", axes, shares > _OBSERVED_SHARE, axes)
        return Quality(directions, mean(own.match), mean(own.error_mm), mean(own.lost), mean(own.closure_mm))
