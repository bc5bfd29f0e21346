"""Distance and strain between tracked points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..anatomy.axis import length
from ..model.errors import InputError
from ..model.motion import Motion
from ..model.points import Points
from .strain import percent

_ALL_PAIRS_UP_TO = 50
_NEIGHBOURS = 4


@dataclass(frozen=True, eq=False)
class Pairs:
    """Arrays are [frame, pair]."""

    labels: tuple[tuple[str, str], ...]
    distance_mm: np.ndarray
    strain_pct: np.ndarray
    """From end-diastole; NaN for points that coincide there."""
    reliable: np.ndarray
    """Whether both points were seen, and lost neither in that frame nor at end-diastole."""


def measure_pairs(
    motion: Motion, points: Points, end_diastole: int, measure: str, only: Sequence[tuple[str, str]] = ()
) -> Pairs:
    """Of the pairs of labels `only`, or else of all; of many points, each with its nearest neighbours."""
    if unknown := {label for pair in only for label in pair} - set(points.labels):
        raise InputError(f"No tracked point is labelled {min(unknown)!r}.")
    chosen = np.array([[points.labels.index(label) for label in pair] for pair in only])
    first, second = (chosen if only else _pairs(points.positions)).T
    paths = motion.carry(points.positions)
    distances = length(paths[:, first] - paths[:, second])
    start = motion.row(end_diastole)
    quality = motion.evidence.near(points.positions)
    held = quality.seen & ~(quality.lost > 0.5)
    held &= held[start]
    return Pairs(
        tuple((points.labels[a], points.labels[b]) for a, b in zip(first, second, strict=True)),
        distances,
        percent(distances / np.where(distances[start] > 1e-6, distances[start], np.nan), measure),
        held[:, first] & held[:, second],
    )


def _pairs(positions: np.ndarray) -> np.ndarray:
    if len(positions) <= _ALL_PAIRS_UP_TO:
        return np.column_stack(np.triu_indices(len(positions), 1))
    neighbours = KDTree(positions).query(positions, _NEIGHBOURS + 1)[1]
    ends = np.column_stack([np.repeat(np.arange(len(positions)), _NEIGHBOURS + 1), neighbours.ravel()])
    return np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]]), axis=0)
