"""The peaks of a curve's slope in ejection, in early filling, and in the atrium's contraction."""

import numpy as np

from .phases import Phases

_FEWEST_STEPS = 4  # between a phase's frames; with fewer, its steepest slope is only its mean one
_FEWEST_FOR_TWO_WAVES = 8  # steps in diastole
_ATRIAL_MS = 200.0  # before end-diastole: about the longest normal PR interval
_ATRIAL_SHARE = 0.45  # of diastole at most, where that is short
_EARLY_MS = 350.0  # after end-systole; it bounds the search where the beat's end was not recorded
_LEAST_WAVE = 0.1  # of the fastest slope in diastole; less is a ripple
_DIP = 0.8  # of the smaller wave; unless the slope falls below this between them, the two have fused


def flow_peaks(volume_ml: np.ndarray | None, phases: Phases) -> tuple[float, float]:
    """The peak ejection and filling rates in ml/s, both positive. NaN where the frames do not show one."""
    if volume_ml is None or phases.elapsed_ms is None:
        return np.nan, np.nan
    slopes, _ = _slopes(volume_ml, phases)
    end = len(phases.systole) - 1
    return _inner_peak(-slopes[: end + 1]), _inner_peak(slopes[end:])


def diastolic_peaks(rising: np.ndarray, phases: Phases) -> tuple[float, float]:
    """The early and the late peak, per second, of the slope of a curve that rises in diastole.

    Both are NaN if the two waves have fused. The late one is NaN without a whole beat or an atrial kick.
    """
    if phases.elapsed_ms is None:
        return np.nan, np.nan
    slopes, times_ms = (each[len(phases.systole) - 1 :] for each in _slopes(rising, phases))
    if len(slopes) <= _FEWEST_FOR_TWO_WAVES:
        return np.nan, np.nan
    inner = slopes[1:-1]
    is_top = (inner > slopes[:-2]) & (inner >= slopes[2:]) & (inner > _LEAST_WAVE * np.fmax.reduce(slopes))
    tops = np.flatnonzero(is_top) + 1
    if phases.is_whole_beat:
        boundary_ms = times_ms[-1] - min(_ATRIAL_MS, _ATRIAL_SHARE * np.ptp(times_ms))
        late_tops = tops[times_ms[tops] >= boundary_ms]
    else:
        boundary_ms, late_tops = times_ms[0] + _EARLY_MS, tops[:0]
    early_tops = tops[times_ms[tops] < boundary_ms]
    if not len(early_tops):
        return np.nan, np.nan
    early = early_tops[slopes[early_tops].argmax()]
    if not len(late_tops):
        return float(slopes[early]), np.nan
    late = late_tops[slopes[late_tops].argmax()]
    if np.fmin.reduce(slopes[early:late]) > _DIP * slopes[[early, late]].min():
        return np.nan, np.nan
    return float(slopes[early]), float(slopes[late])


def _slopes(values: np.ndarray, phases: Phases) -> tuple[np.ndarray, np.ndarray]:
    """Per second over the measured beat, and their times."""
    rows, times_ms = phases.closed()
    return 1000 * np.gradient(values[rows], times_ms), times_ms


def _inner_peak(slopes: np.ndarray) -> float:
    """NaN if the peak may lie in a gap, or beyond the last frame."""
    if len(slopes) <= _FEWEST_STEPS or np.isnan(slopes).any() or slopes.argmax() == len(slopes) - 1:
        return np.nan
    return float(slopes.max())
