"""How values are named and coloured, wherever they are shown."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..mechanics.measurements import GLOBAL_NAMES, Measurements

GREY = "#c3c8ce"
INK = "#1d2733"
LAYER_NAMES = {"endo": "endocardium", "mid": "mid-wall", "epi": "epicardium"}
MEASURE_NAMES = {"lagrangian": "Lagrangian", "green-lagrange": "Green-Lagrange"}
VERDICT_MEANINGS = {
    "good": "No check raised a doubt.",
    "doubtful": "Settle these doubts before you use the values.",
    "failed": "Do not use these values.",
}

LIMITS_PCT = {"longitudinal": 30, "circumferential": 30, "radial": 80, "area": 50}
"""Each component's colours run from minus to plus this."""

_DASH = "–"
_RED_TO_BLUE = ("#b3202c", "#ec9373", "#f6f6f6", "#82b9d9", "#2166a8")


def colours(component: str, strain_pct: Any) -> np.ndarray:
    """RGBA from 0 to 1: red for contraction, blue for the opposite, and grey for NaN."""
    stops = _RED_TO_BLUE[::-1] if component == "radial" else _RED_TO_BLUE
    return blend(stops, 0.5 + 0.5 * np.asarray(strain_pct) / LIMITS_PCT[component])


def blend(stops: Sequence[str], shares: np.ndarray) -> np.ndarray:
    """RGBA at `shares`, from 0 to 1, of the way through evenly spaced colours; grey for NaN."""
    channels = np.array([_rgba(stop) for stop in stops]).T
    places = np.linspace(0, 1, len(stops))
    blended = np.stack([np.interp(shares, places, channel) for channel in channels], axis=-1)
    return np.where(np.isnan(shares)[..., None], _rgba(GREY), blended)


def _rgba(code: str) -> np.ndarray:
    return np.array([*bytes.fromhex(code[1:]), 255]) / 255


def colour_code(rgba: np.ndarray) -> str:
    """As #rrggbb."""
    return "#" + bytes(round(255 * channel) for channel in rgba[:3].tolist()).hex()


def ink_on(rgba: np.ndarray) -> str:
    """The colour of text that can be read on this fill."""
    luma = rgba[:3] @ (0.3, 0.59, 0.11)
    return "white" if luma < 0.55 else INK


def number(value: float | None, decimals: int = 1) -> str:
    """A dash for what was not measured."""
    return _DASH if value is None or np.isnan(value) else f"{value:z.{decimals}f}".replace("-", "−")


def with_uncertainty(value: float | None, half_width: float | None, decimals: int = 1) -> str:
    """The value, and half the width of its interval if both are known."""
    shown, spread = number(value, decimals), number(half_width, decimals)
    return shown if _DASH in (shown, spread) else f"{shown} ± {spread}"


class Headline(NamedTuple):
    label: str
    value: float | None
    unit: str
    reason: str
    """Why there is no value."""


_HEADLINES = (
    ("Longitudinal strain (GLS)", "gls_pct", "%", "longitudinal"),
    ("Endocardial GLS", "gls_endo_pct", "%", "longitudinal"),
    ("Circumferential strain (GCS)", "gcs_pct", "%", "circumferential"),
    ("Radial strain (GRS)", "grs_pct", "%", "radial"),
    ("Area strain", "area_strain_pct", "%", "area"),
    ("Twist", "twist_deg", "°", "twist"),
    ("Ejection fraction", "ef_pct", "%", "volume"),
    ("End-diastolic volume", "edv_ml", "ml", "volume"),
    ("End-systolic volume", "esv_ml", "ml", "volume"),
    ("LV mass", "lv_mass_g", "g", "mass"),
    ("MAPSE", "mapse_mm", "mm", "mapse"),
)
_OF_OTHER_CHAMBERS = (
    ("RV free-wall strain", "rv_free_wall_strain_pct", "%"),
    ("TAPSE", "tapse_mm", "mm"),
    ("LA reservoir strain", "la_reservoir_strain_pct", "%"),
    ("LA conduit strain", "la_conduit_strain_pct", "%"),
    ("LA contraction strain", "la_contraction_strain_pct", "%"),
)


def _shown(summary: dict[str, Any]) -> list[tuple[str, str, str, str]]:
    """The other chambers have a place only where they were drawn."""
    drawn = {key for each in summary.get("chambers", ()) for key in each}
    return [
        *_HEADLINES,
        *((label, key, unit, key) for label, key, unit in _OF_OTHER_CHAMBERS if key in drawn),
    ]


def headline_keys(summary: dict[str, Any]) -> list[str]:
    """The summary's keys, in the order of `headlines`."""
    return [key for _, key, _, _ in _shown(summary)]


def headlines(summary: dict[str, Any]) -> list[Headline]:
    """The main values of `Measurements.summary()`."""
    return [
        Headline(
            label,
            summary.get(key),
            unit,
            summary["not_measured"].get(topic, "") if summary.get(key) is None else "",
        )
        for label, key, unit, topic in _shown(summary)
    ]


class Further(NamedTuple):
    label: str
    key: str
    unit: str
    decimals: int = 1


_FURTHER = (
    Further("Basal rotation", "basal_rotation_deg", "°"),
    Further("Apical rotation", "apical_rotation_deg", "°"),
    Further("Peak twist", "peak_twist_deg", "°"),
    Further("Torsion", "torsion_deg_per_cm", "°/cm"),
    Further("Stroke volume", "stroke_volume_ml", "ml"),
    Further("Peak ejection rate", "peak_ejection_rate_ml_per_s", "ml/s", 0),
    Further("Peak filling rate", "peak_filling_rate_ml_per_s", "ml/s", 0),
    Further("Early diastolic strain rate", "early_diastolic_rate_per_s", "1/s", 2),
    Further("Late diastolic strain rate", "late_diastolic_rate_per_s", "1/s", 2),
    Further("Fractional area change", "cavity_area_change_pct", "%"),
    Further("Cavity length", "cavity_length_mm", "mm"),
    Further("Mean wall thickness", "wall_thickness_mm", "mm"),
)


def further_values(summary: dict[str, Any]) -> list[Further]:
    """The lesser single values that were measured."""
    return [each for each in _FURTHER if summary[each.key] is not None]


def brief_reason(summary: dict[str, Any], reason: str) -> str:
    """Why a value is empty, for a place that shows the doubts as well."""
    return "Withheld; see the doubts." if reason in summary["doubts"] else reason


def support(summary: dict[str, Any], key: str) -> str:
    """What the headline value of that key rests on."""
    if key in ("ef_pct", "edv_ml", "esv_ml") and summary["volume_method"] != "surface":
        return f"by {summary['volume_method']}"
    if key == "lv_mass_g":
        return "of the drawn wall" if summary["shape"] == "ventricle" else "by discs, from the drawn wall"
    if key == "mapse_mm":
        return "mean around the annulus" if summary["shape"] == "ventricle" else "mean of the walls"
    if planes := sum(each.get(key) is not None for each in summary.get("chambers", ())):
        return "from its border" if planes == 1 else f"mean of {planes} planes"
    drawn = summary["drawn_segments"]
    for component, name in GLOBAL_NAMES.items():
        if key in (f"{name}_pct", f"{name}_endo_pct"):
            return f"from {summary['strain'][component]['segments_used']} of {drawn} segments"
    return f"{summary['reliable_segments']} of {drawn} segments reliable"


def measured_components(summary: dict[str, Any]) -> list[str]:
    """Those that have a global value. A figure does not show what the summary withholds."""
    return [component for component, name in GLOBAL_NAMES.items() if summary[f"{name}_pct"] is not None]


def strain_definition(measured: Measurements, component: str) -> str:
    """The measure and the layer."""
    options = measured.options
    layer = "whole wall" if component == "radial" else LAYER_NAMES[options.layer]
    return f"{MEASURE_NAMES[options.measure]}, {layer}"


def remarks(summary: dict[str, Any]) -> list[str]:
    """What to read beside the headlines: the notes, and why segments or times are missing."""
    missing = summary["not_measured"]
    reasons = [missing[topic] for topic in ("segments", "timing") if topic in missing]
    doubts = summary.get("doubts", ())  # a scene of format 1 has none
    return [remark for remark in (*reasons, *summary["notes"]) if remark not in doubts]


def caption(measured: Measurements) -> str:
    """The measure, the layer and the instant."""
    options, phases = measured.options, measured.phases
    start = f"{MEASURE_NAMES[options.measure]} strain"
    if measured.shape is None:
        return f"{start} between tracked points, from frame {phases.end_diastole}"
    if measured.views:
        views = ", ".join(measured.views)
        return f"{start} of the {LAYER_NAMES[options.layer]} from end-diastole to end-systole, in {views}"
    return (
        f"{start} of the {LAYER_NAMES[options.layer]} at end-systole (frame {phases.end_systole}),"
        f" from end-diastole (frame {phases.end_diastole})"
    )
