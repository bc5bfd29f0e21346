"""Working from another frame than the one that the user drew on."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..estimation.field import Field
from ..estimation.job import Job
from ..model.bspline import faded
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.motion import Motion

_VOXEL_MM = 1.5
_PROBE_GAP_MM = 5.0  # the probes of a fine mask lie many of its voxels apart
_FIT_NOISE_MM = 0.03


def carried_mask(mask: Mask, field: Field, weights: np.ndarray) -> Mask:
    """`mask` where the displacement of `weights` [mode, 3] takes it."""
    coefficients = field.coefficients(weights)
    shifts = field.basis(mask.probes) @ coefficients
    grid = Grid.around(mask.probes + shifts, _VOXEL_MM, 2 * _VOXEL_MM, mask.grid.direction)
    centres = grid.centres().reshape(-1, 3)
    gaps, nearest = KDTree(mask.probes + shifts).query(
        centres, distance_upper_bound=mask.grid.spacing.max() + _PROBE_GAP_MM
    )
    close = np.isfinite(gaps)
    # From the nearest carried voxel, one more step of the fixed-point inverse is enough.
    origins = centres[close] - shifts[nearest[close]]
    origins -= 0.6 * (origins + field.basis(origins) @ coefficients - centres[close])
    close[close] = mask.contains(origins)
    return Mask(close.reshape(grid.shape), grid, mask.name)


def rebased(motion: Motion, job: Job, field: Field) -> Motion:
    """The same `motion` from the reference frame of `job`, on a `field` that covers its mask there."""
    assert motion.mask is not None
    row = motion.row(job.reference_frame)
    tracks = motion.carry(motion.mask.probes[:: 1 + len(motion.mask.probes) // 4000])
    weights = field.fitted(tracks[row], tracks - tracks[row], _FIT_NOISE_MM)
    lattice, coefficients = faded(field.lattice, field.coefficients(weights).swapaxes(0, 1).astype(float))
    positions = motion.carry_to(motion.evidence.positions, job.reference_frame)
    first = max((each for each in motion.repeats if each <= job.reference_frame), default=0)
    lag = job.reference_frame - first
    return replace(
        motion,
        lattice=lattice,
        coefficients=coefficients,
        reference_frame=job.reference_frame,
        evidence=replace(motion.evidence, positions=positions),
        mask=job.mask,
        repeats=tuple(each + lag for each in motion.repeats if each + lag in motion.frames),
    )
