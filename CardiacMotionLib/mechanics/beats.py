"""The global values of each beat in a longer loop."""

from typing import Any

import numpy as np

from .measurements import GLOBAL_NAMES, Measurements
from .phases import Phases
from .strain import percent


def beat_values(measured: Measurements) -> dict[str, Any] | None:
    """Each beat's values from its own end-diastole, with their mean and standard deviation."""
    if len(measured.beats) < 2:
        return None
    values = [_values(measured, phases) for phases in measured.beats]
    known = {key: [each[key] for each in values if np.isfinite(each[key])] for key in values[0]}
    return {
        "each": [
            {
                "beat": phases.beat,
                "end_diastolic_frame": phases.end_diastole,
                "end_systolic_frame": phases.end_systole,
                **each,
            }
            for phases, each in zip(measured.beats, values, strict=True)
        ],
        "mean": {key: float(np.mean(each)) if each else np.nan for key, each in known.items()},
        "sd": {key: float(np.std(each, ddof=1)) if len(each) > 1 else np.nan for key, each in known.items()},
    }


def _values(measured: Measurements, phases: Phases) -> dict[str, float]:
    rows, measure = phases.systole[[0, -1]], measured.options.measure
    values = {}
    for component in ("longitudinal", "circumferential", "radial"):
        strain = measured.strain(component)[rows] / 100
        before, after = 1 + strain if measure == "lagrangian" else np.sqrt(1 + 2 * strain)
        values[f"{GLOBAL_NAMES[component]}_pct"] = float(percent(after / before, measure))
    full, empty = (np.nan, np.nan) if measured.volume_ml is None else measured.volume_ml[rows]
    return values | {"ef_pct": float(100 * (1 - empty / full))}
