"""How values are named and coloured, wherever they are shown."""

from typing import Any, NamedTuple

import numpy as np

from ..mechanics.measurements import Measurements

GREY = "#c3c8ce"
INK = "#1d2733"
LAYER_NAMES = {"endo": "endocardium", "mid": "mid-wall", "epi": "epicardium"}
MEASURE_NAMES = {"lagrangian": "Lagrangian", "green-lagrange": "Green-Lagrange"}

LIMITS_PCT = {"longitudinal": 30, "circumferential": 30, "radial": 80, "area": 50}
"""Each component's colours run from minus to plus this."""


def colours(component: str, strain_pct: Any) -> np.ndarray:
    """RGBA from 0 to 1: red for contraction, blue for the opposite, and grey for NaN."""
    from matplotlib import colormaps

    scale = colormaps["RdBu_r" if component == "radial" else "RdBu"].with_extremes(bad=GREY)
    # Its ends are too dark to show on an image.
    return scale(0.5 + 0.42 * np.clip(np.asarray(strain_pct) / LIMITS_PCT[component], -1, 1))


def number(value: float | None, decimals: int = 1) -> str:
    """A dash for what was not measured."""
    return "–" if value is None or np.isnan(value) else f"{value:z.{decimals}f}".replace("-", "−")


class Headline(NamedTuple):
    label: str
    value: float | None
    unit: str
    reason: str
    """Why there is no value."""


_HEADLINES = (
    ("Longitudinal strain (GLS)", "gls_pct", "%", "longitudinal"),
    ("Circumferential strain (GCS)", "gcs_pct", "%", "circumferential"),
    ("Radial strain (GRS)", "grs_pct", "%", "radial"),
    ("Area strain", "area_strain_pct", "%", "area"),
    ("Twist", "twist_deg", "°", "twist"),
    ("Ejection fraction", "ef_pct", "%", "volume"),
    ("End-diastolic volume", "edv_ml", "ml", "volume"),
    ("End-systolic volume", "esv_ml", "ml", "volume"),
)


def headlines(summary: dict[str, Any]) -> list[Headline]:
    """The main values of `Measurements.summary()`."""
    return [
        Headline(
            label, summary[key], unit, summary["not_measured"].get(topic, "") if summary[key] is None else ""
        )
        for label, key, unit, topic in _HEADLINES
    ]


def remarks(summary: dict[str, Any]) -> list[str]:
    """What to read beside the headlines: the notes, and why segments or times are missing."""
    missing = summary["not_measured"]
    return [*(missing[topic] for topic in ("segments", "timing") if topic in missing), *summary["notes"]]


def caption(measured: Measurements) -> str:
    """The measure, the layer and the instant."""
    options, phases = measured.options, measured.phases
    start = f"{MEASURE_NAMES[options.measure]} strain"
    if measured.shape is None:
        return f"{start} between tracked points, from frame {phases.end_diastole}"
    return (
        f"{start} of the {LAYER_NAMES[options.layer]} at end-systole (frame {phases.end_systole}),"
        f" from end-diastole (frame {phases.end_diastole})"
    )
