"""Peak locking: where voxels are coarser than the pattern, matches are drawn to shifts of whole voxels.

The bias is a · sin 2πΔ along each of the image's axes, for a shift of Δ voxels. Small motion loses up to a
sixth to it. It does not add up over pairs of frames as motion does, so the matches themselves tell a.
"""

import numpy as np

from .patches import Patches, Sampled

_USUAL_VOXELS = 0.03  # of a, before the images are seen
_MOST_VOXELS = 0.08  # half of the a at which two shifts would give the same match


def locking_voxels(
    patches: Patches,
    steps: list[Sampled],
    pairs: np.ndarray,
    slopes: np.ndarray,
    curvatures: np.ndarray,
    precision: np.ndarray,
) -> np.ndarray:
    """How far each match falls short of the true shift: [pair, axis, n].

    A match's cost has `slopes` and `curvatures` [pair, axis, n] along the axes, and `precision` [pair, n].
    """
    first, second = pairs.T
    centres = np.array([step.centres for step in steps])
    shifts = centres[second] - centres[first]
    # A patch that is stretched between two steps holds many shifts, whose biases cancel.
    widths = patches.offsets[0].std(axis=1)
    stretches = np.array([(step.affine * widths).transpose(2, 1, 0) for step in steps])
    variances = np.square(stretches[second] - stretches[first]).sum(axis=1)
    waves = np.sin(2 * np.pi * shifts) * np.exp(-2 * np.pi**2 * variances)

    def weighed(*factors: np.ndarray) -> np.ndarray:
        return np.einsum("pn" + ",pan" * len(factors) + "->a", precision, *factors)[:, None]

    # A misfit in proportion to the shift is the motion's own, so that part of the wave is no evidence.
    along = weighed(curvatures, waves, shifts) / (weighed(curvatures, shifts, shifts) + 1e-9)
    telling = waves - along * shifts
    amplitudes = weighed(slopes, telling) / (weighed(curvatures, telling, telling) + _USUAL_VOXELS**-2)
    return amplitudes.clip(0, _MOST_VOXELS) * waves
