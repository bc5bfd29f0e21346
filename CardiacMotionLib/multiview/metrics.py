"""What registration minimises. Each metric maps fixed and moving features [sample, view] to a cost a
sample, in nats, and to that cost's exact derivative by the moving features."""

from collections.abc import Callable
from functools import partial

import numpy as np

Metric = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]

# Of the norm, in standard deviations. Equal intensities would give edges of no length, and short ones noise.
_SOFTENING = 0.15
_MISMATCH = 0.8


def metric_named(name: str, alpha: float, neighbours: int) -> Metric:
    if name == "correlation":
        return local_correlation
    return partial(
        alpha_joint_entropy if name == "alpha-je" else alpha_mutual_information, alpha=alpha, k=neighbours
    )


def local_correlation(fixed: np.ndarray, moving: np.ndarray) -> tuple[float, np.ndarray]:
    """Of locally normalised intensities, whose mean squared difference is 2 − 2r; outliers count less."""
    difference = (moving - fixed) / _MISMATCH
    growth = 1 + difference * difference
    return float(np.log(growth).sum(dtype=float)) / len(fixed), difference / growth * (
        2 / _MISMATCH / len(fixed)
    )


def alpha_joint_entropy(
    fixed: np.ndarray, moving: np.ndarray, *, alpha: float, k: int
) -> tuple[float, np.ndarray]:
    """log(Σ Γᵢ^2γ / n^α) / (1 − α), with γ = d(1 − α): the paper's Eq. 5, its sign corrected."""
    joint = _Graph(np.hstack([fixed, moving]), k)
    cost, by_log_length = _renyi(joint.lengths, fixed.shape[1], alpha)
    return cost, joint.gradient(by_log_length)[:, fixed.shape[1] :]


def alpha_mutual_information(
    fixed: np.ndarray, moving: np.ndarray, *, alpha: float, k: int
) -> tuple[float, np.ndarray]:
    """The negative α-MI: the same with Γᵢ relative to each image's own, so that flat regions gain nothing."""
    joint, own = _Graph(np.hstack([fixed, moving]), k), _Graph(moving, k)
    cost, by_log_length = _renyi(
        joint.lengths / np.sqrt(_Graph(fixed, k).lengths * own.lengths), fixed.shape[1], alpha
    )
    return cost, joint.gradient(by_log_length)[:, fixed.shape[1] :] - own.gradient(by_log_length) / 2


def _renyi(lengths: np.ndarray, views: int, alpha: float) -> tuple[float, np.ndarray]:
    """The estimate, and its derivative by each log Γᵢ."""
    powers = lengths ** (2 * views * (1 - alpha))
    return float(
        np.log(powers.sum() / len(lengths) ** alpha) / (1 - alpha)
    ), 2 * views * powers / powers.sum()


class _Graph:
    """Γᵢ, each sample's mean distance to its k nearest neighbours."""

    def __init__(self, features: np.ndarray, k: int) -> None:
        from sklearn.neighbors import KDTree

        features = features.astype(float)
        self._neighbours = KDTree(features, leaf_size=16).query(features, k + 1, return_distance=False)[:, 1:]
        self._edges = features[:, None] - features[self._neighbours]
        self._edge_lengths = np.sqrt(np.einsum("nkd,nkd->nk", self._edges, self._edges) + _SOFTENING**2)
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
