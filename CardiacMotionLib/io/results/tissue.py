"""Points that stand for the tissue that a motion followed."""

import numpy as np

from ...model.motion import Motion
from ...model.points import Points
from ...model.spreading import spread_out

_WALL_SAMPLES = 100
# No two voxels of a grid lie equally far along it, so it orders them whatever their order in the file.
_SKEW_DIRECTION = np.sqrt([2.0, 3.0, 5.0])


def tissue_samples(motion: Motion, count: int) -> np.ndarray:
    """The user's points, and up to `count` voxel centres from all over the mask: [n, 3]."""
    samples = [] if motion.points is None else [motion.points.positions]
    if motion.mask is not None:
        voxels = motion.mask.positions()
        ranks = np.linspace(0, len(voxels) - 1, min(count, len(voxels))).astype(int)
        samples.append(voxels[np.argsort(voxels @ _SKEW_DIRECTION)[ranks]])
    return np.concatenate(samples)


def followed_points(motion: Motion) -> Points:
    """The user's points, or else evenly spread samples of the wall."""
    if motion.points is not None:
        return motion.points
    chosen = spread_out(tissue_samples(motion, 4 * _WALL_SAMPLES), _WALL_SAMPLES)
    return Points(tuple(f"wall_{number:03d}" for number in range(len(chosen))), chosen)
