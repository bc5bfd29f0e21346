"""Recognising tags."""

import numpy as np

from ..model.cine import Cine
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.sampling import Resampler, locally_normalised

_PERIODS_MM = (3.5, 16.0)
_LEAST_SWING = 0.3
_ROOM_MM = 16.0


def has_tags(view: Cine, rows: np.ndarray, mask: Mask) -> bool:
    part = view.cropped(view.grid.box_around(mask.probes, (_ROOM_MM, _ROOM_MM, 0)))
    middle = part.grid.size[2] // 2
    part = part.cropped(np.s_[max(middle - 2, 0) : middle + 3, :, :])
    return any(
        _swing(np.nan_to_num(part.voxels[row].astype(np.float32)), part.grid) > _LEAST_SWING
        for row in rows[:3]
    )


def _swing(frame: np.ndarray, grid: Grid) -> float:
    """How much the frame resembles itself at some shift, and its negative at half that shift."""
    frame = (frame - frame.mean()) / (np.ptp(frame) or 1)
    image = locally_normalised(frame, Resampler(grid, (4.0, 4.0, 0.0)))
    likeness = np.fft.irfft2(np.square(np.abs(np.fft.rfft2(image))).sum(axis=0), image.shape[1:])
    half_y, half_x = np.meshgrid(
        *(np.arange(-(count // 6), count // 6 + 1) for count in likeness.shape), indexing="ij"
    )
    period = 2 * np.hypot(half_x * grid.spacing[0], half_y * grid.spacing[1])
    swing = (likeness[2 * half_y, 2 * half_x] - likeness[half_y, half_x]) / (2 * likeness[0, 0] + 1e-12)
    return float(swing[(period >= _PERIODS_MM[0]) & (period <= _PERIODS_MM[1])].max(initial=0))
