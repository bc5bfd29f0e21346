"""Working from another frame than the one that the user drew on."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..model.bspline import faded
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.motion import Motion
from .inputs import Inputs
from .prior import Prior

_VOXEL_MM = 1.5
_PROBE_GAP_MM = 5.0  # the probes of a fine mask lie many of its voxels apart
_FIT_NOISE_MM = 0.03


def carried_mask(mask: Mask, prior: Prior, weights: np.ndarray) -> Mask:
    """`mask` where the displacement of `weights` [mode, 3] takes it."""
    coefficients = prior.coefficients(weights)
    shifts = prior.basis(mask.probes) @ coefficients
    grid = Grid.around(mask.probes + shifts, _VOXEL_MM, 2 * _VOXEL_MM, mask.grid.direction)
    centres = grid.centres().reshape(-1, 3)
    gaps, nearest = KDTree(mask.probes + shifts).query(
        centres, distance_upper_bound=mask.grid.spacing.max() + _PROBE_GAP_MM
    )
    close = np.isfinite(gaps)
    # From the nearest carried voxel, one more step of the fixed-point inverse is enough.
    origins = centres[close] - shifts[nearest[close]]
    origins -= 0.6 * (origins + prior.basis(origins) @ coefficients - centres[close])
    close[close] = mask.contains(origins)
    return Mask(close.reshape(grid.shape), grid, mask.name)


def rebased(motion: Motion, inputs: Inputs, prior: Prior) -> Motion:
    """The same `motion` from the reference frame of `inputs`, on a `prior` that covers its mask there."""
    assert motion.mask is not None
    row = motion.row(inputs.reference_frame)
    tracks = motion.carry(motion.mask.probes[:: 1 + len(motion.mask.probes) // 4000])
    weights = prior.fitted(tracks[row], tracks - tracks[row], _FIT_NOISE_MM)
    lattice, coefficients = faded(prior.lattice, prior.coefficients(weights).astype(float))
    positions = motion.carry_to(motion.evidence.positions, inputs.reference_frame)
    first = max((each for each in motion.repeats if each <= inputs.reference_frame), default=0)
    lag = inputs.reference_frame - first
    return replace(
        motion,
        lattice=lattice,
        coefficients=coefficients,
        reference_frame=inputs.reference_frame,
        evidence=replace(motion.evidence, positions=positions),
        mask=inputs.mask,
        repeats=tuple(each + lag for each in motion.repeats if each + lag in motion.frames),
    )
