"""The single values of a measurement, as plain JSON."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ..anatomy.segments import LEVELS
from ..anatomy.wall import LAYERS
from ..model.motion import FORMAT_VERSION
from .beats import beat_values
from .chambers import with_chamber_values
from .measurements import GLOBAL_NAMES, Measurements
from .quality import NOT_DRAWN
from .rates import flow_peaks


def summarise(measured: Measurements) -> dict[str, Any]:
    phases, options = measured.phases, measured.options
    start, stop = phases.systole[[0, -1]]

    def at(curve: np.ndarray | None, row: int = stop) -> float:
        return np.nan if curve is None else float(curve[row])

    twist, volume, area = measured.twist_deg, measured.volume_ml, measured.cavity_area_cm2
    longitudinal = measured.peaks("longitudinal")
    ejection, filling = flow_peaks(volume, phases)
    summary = {
        "format_version": FORMAT_VERSION,
        "verdict": measured.verdict,
        "doubts": [doubt.text for doubt in measured.doubts],
        "shape": measured.shape,
        "view": measured.view,
        "mirrored": measured.mirrored,
        "segment_model": len(measured.model) if measured.named else None,
        "measure": options.measure,
        "layer": options.layer,
        "instant": "end-systole",
        "end_diastolic_frame": phases.end_diastole,
        "end_systolic_frame": phases.end_systole,
        "beat": phases.beat,
        "beat_count": phases.beat_count,
        **{f"{name}_pct": at(measured.strain(component)) for component, name in GLOBAL_NAMES.items()},
        "gls_endo_pct": at(measured.strain("longitudinal", layer="endo")),
        "early_diastolic_rate_per_s": longitudinal.early_diastolic_rate_per_s,
        "late_diastolic_rate_per_s": longitudinal.late_diastolic_rate_per_s,
        "mapse_mm": at(measured.annulus_descent_mm),
        "twist_deg": at(twist),
        "peak_twist_deg": np.nan if twist is None else _largest_in_size(twist[phases.cycle]),
        "torsion_deg_per_cm": at(twist) / _ring_distance_cm(measured),
        **{f"{level}_rotation_deg": at(measured.rotation_deg.get(level)) for level in LEVELS},
        "edv_ml": at(volume, start),
        "esv_ml": at(volume),
        "stroke_volume_ml": at(volume, start) - at(volume),
        "ef_pct": 100 * (1 - at(volume) / at(volume, start)),
        "volume_method": measured.volume_method,
        "peak_ejection_rate_ml_per_s": ejection,
        "peak_filling_rate_ml_per_s": filling,
        "lv_mass_g": measured.mass_g,
        "wall_thickness_mm": measured.thickness_at()[0],
        "cavity_area_change_pct": 100 * (1 - at(area) / at(area, start)),
        "cavity_length_mm": measured.cavity_length_mm,
        "dispersion_ms": measured.dispersion_ms("longitudinal"),
        "reliable_segments": sum(sector.reliable for sector in measured.sectors),
        "failed_segments": sum(sector.failed for sector in measured.sectors),
        "drawn_segments": sum(sector.doubt != NOT_DRAWN for sector in measured.sectors),
        "strain": {component: _details(measured, component) for component in GLOBAL_NAMES},
        "beats": beat_values(measured),
        "not_measured": measured.missing,
        "notes": measured.notes,
        "options": options.plain(),
    }
    summary["uncertainty"] = _uncertainty(measured, summary)
    return _plain(with_chamber_values(summary, measured.chambers))


def _uncertainty(measured: Measurements, summary: dict[str, Any]) -> dict[str, float]:
    keys = {component: f"{name}_pct" for component, name in GLOBAL_NAMES.items()}
    found = {
        keys.get(what, what): half
        for (region, what), half in measured.uncertainty.items()
        if region == "global"
    }
    if "twist_deg" in found:
        found["torsion_deg_per_cm"] = found["twist_deg"] / _ring_distance_cm(measured)
    return {key: half for key, half in found.items() if np.isfinite([summary[key], half]).all()}


def _ring_distance_cm(measured: Measurements) -> float:
    """The apical and basal rings are two thirds of the cavity's length apart."""
    return 2 / 3 * (measured.cavity_length_mm or np.nan) / 10


def _details(measured: Measurements, component: str) -> dict[str, Any]:
    return {
        **asdict(measured.peaks(component)),
        "dispersion_ms": measured.dispersion_ms(component),
        "segments_used": sum(each.reliable and component in each.observed for each in measured.sectors),
        "levels_pct": {level: measured.peaks(component, level).end_systolic_pct for level in LEVELS},
        "layers_pct": {layer: measured.peaks(component, layer=layer).end_systolic_pct for layer in LAYERS},
    }


def _largest_in_size(values: np.ndarray) -> float:
    return float(values[np.argmax(np.nan_to_num(np.abs(values)))])


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return round(float(value), 4) + 0.0 if np.isfinite(value) else None
    return value.item() if isinstance(value, np.generic) else value
