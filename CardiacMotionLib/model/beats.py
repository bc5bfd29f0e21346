"""Finding the beats in a curve that rises and falls with the heart."""

import numpy as np

_HYSTERESIS = 0.2  # of the curve's range on either side of its middle, so that noise makes no beat


def beat_length(curve: np.ndarray) -> float | None:
    """The median number of samples from one fall of `curve` to the next, or one rise to the next.

    None if neither happens twice. NaN samples are passed over.
    """
    least, most = np.nanmin(curve), np.nanmax(curve)
    level = (curve - least) / (most - least + 1e-12) - 0.5
    clear = np.flatnonzero(np.abs(level) > _HYSTERESIS)
    turns = np.diff(np.sign(level[clear]))
    lengths = np.concatenate([np.diff(clear[1:][turns < 0]), np.diff(clear[1:][turns > 0])])
    return float(np.median(lengths)) if len(lengths) else None
