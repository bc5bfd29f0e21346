"""What registration minimises. Each metric maps fixed and moving features [sample, view] to a cost a
sample, in nats, and to that cost's exact derivative by the moving features."""

from collections.abc import Callable
from functools import partial

import numpy as np

Metric = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]

# Of the norm, in standard deviations. Equal intensities would give edges of no length, and short ones noise.
_SOFTENING = 0.15
_MISMATCH = 0.8  # the difference, in local spreads, at which a sample has half its weight
ENTROPIES = ("alpha-je", "alpha-mi")


def metric_named(name: str, alpha: float, neighbours: int) -> Metric:
    return partial(_of_moving, name, alpha=alpha, k=neighbours) if name in ENTROPIES else local_correlation


def local_correlation(fixed: np.ndarray, moving: np.ndarray) -> tuple[float, np.ndarray]:
    """Of locally normalised intensities, whose mean squared difference is 2 − 2r; outliers count less."""
    difference = (moving - fixed) / _MISMATCH
    growth = 1 + difference * difference
    cost = float(np.log(growth).sum(dtype=float)) / len(fixed)
    return cost, difference / growth * (2 / _MISMATCH / len(fixed))


def entropy(
    name: str, features: np.ndarray, *, alpha: float, k: int, softening: float = _SOFTENING
) -> tuple[float, np.ndarray]:
    """The cost of `features` [group, sample, fixed then moving], and its derivative by them.

    α joint entropy is log(Σ Γᵢ^2γ / n^α) / (1 − α), with γ = d(1 − α): the paper's Eq. 5, its sign corrected.
    The negative α mutual information is the same with Γᵢ relative to each image's own, so that flat
    regions gain nothing. A sample's neighbours are those of its own group.
    """
    views = features.shape[-1] // 2
    joint = _Graph(features, k, softening)
    owns = [_Graph(own, k, softening) for own in np.split(features, 2, axis=-1)] if name == "alpha-mi" else []
    lengths = joint.lengths / np.sqrt(np.prod([own.lengths for own in owns], axis=0))
    powers = lengths ** (2 * views * (1 - alpha))
    cost = np.log(powers.sum() / len(lengths) ** alpha) / (1 - alpha)
    by_log_length = 2 * views * powers / powers.sum()
    gradient = joint.gradient(by_log_length)
    if owns:
        gradient -= np.hstack([own.gradient(by_log_length) for own in owns]) / 2
    return float(cost), gradient.reshape(features.shape)


def _of_moving(
    name: str, fixed: np.ndarray, moving: np.ndarray, *, alpha: float, k: int
) -> tuple[float, np.ndarray]:
    cost, gradient = entropy(name, np.hstack([fixed, moving])[None], alpha=alpha, k=k)
    return cost, gradient[0, :, fixed.shape[1] :]


class _Graph:
    """Γᵢ, each sample's mean distance to its k nearest neighbours."""

    def __init__(self, grouped: np.ndarray, k: int, softening: float) -> None:
        features = grouped.reshape(-1, grouped.shape[-1]).astype(float)
        self._neighbours = _nearest(grouped, k)
        self._edges = features[:, None] - features[self._neighbours]
        self._edge_lengths = np.sqrt(np.einsum("nkd,nkd->nk", self._edges, self._edges) + softening**2)
        self.lengths = self._edge_lengths.mean(axis=1)

    def gradient(self, by_log_length: np.ndarray) -> np.ndarray:
        """By the features. Both ends of an edge move; the paper's Eq. 7 leaves out the far one."""
        tension = (by_log_length / self.lengths / self._neighbours.shape[1])[:, None] / self._edge_lengths
        pulls = self._edges * tension[..., None]
        far = [
            np.bincount(self._neighbours.ravel(), pull.ravel(), len(pulls))
            for pull in np.moveaxis(pulls, -1, 0)
        ]
        return pulls.sum(axis=1) - np.column_stack(far)


def _nearest(grouped: np.ndarray, k: int) -> np.ndarray:
    """[sample, k]: each sample's nearest others within its group, numbered through all groups."""
    groups, size, _ = grouped.shape
    if groups == 1:
        from sklearn.neighbors import KDTree

        return KDTree(grouped[0], leaf_size=16).query(grouped[0], k + 1, return_distance=False)[:, 1:]
    # In small groups all distances are quicker than a tree each. Their lowest bits carry the sample's number,
    # so that a plain sort, which NumPy vectorises, finds the neighbours.
    grouped = grouped.astype(np.float32)
    squares = np.zeros((groups, size, size), np.float32)
    for feature in np.moveaxis(grouped, -1, 0):
        squares += np.square(feature[:, :, None] - feature[:, None])
    squares[:, range(size), range(size)] = np.inf
    bits = np.int32(2 ** size.bit_length() - 1)
    ranked = np.sort(squares.view(np.int32) & ~bits | np.arange(size, dtype=np.int32))
    return ((ranked[..., :k] & bits) + size * np.arange(groups)[:, None, None]).reshape(-1, k)
