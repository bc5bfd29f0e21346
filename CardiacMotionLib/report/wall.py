"""The wall's part of the page: its curves, and what pointing at a segment or a level tells."""

from typing import Any

import numpy as np

from ..anatomy.segments import LEVELS
from ..mechanics.measurements import Measurements
from ..mechanics.quality import Segment
from ..mechanics.strain import Peaks, Region
from .discs import match_disc, strain_disc, thickness_disc
from .plots import HUES, Curve, Plot, plot
from .style import INK, measured_components, number, strain_definition, with_uncertainty

_LEVEL_HUES = dict(zip(LEVELS, HUES, strict=False))
_THIN_PX, _BOLD_PX = 0.9, 2.4


def wall_part(measured: Measurements, summary: dict[str, Any]) -> dict[str, Any]:
    """The template's values."""
    components = measured_components(summary)
    names = _region_names(measured)
    peaks = {region: {each: measured.peaks(each, region) for each in components} for region in names}
    by_region = measured.named or measured.shape == "ventricle"
    return {
        "components": components,
        "region_names": names,
        "peaks": peaks,
        "discs": {each: strain_disc(measured, each) for each in components if by_region},
        "match_disc": match_disc(measured) if measured.named else None,
        "thickness_disc": thickness_disc(measured) if measured.named and measured.thickness_mm else None,
        "strain_plots": {each: _strain_plot(measured, each, names, peaks) for each in components},
        "other_plots": _other_plots(measured, summary, components),
        "region_readouts": {
            f"region-{region}": [name, *_readout(measured, region, peaks[region])]
            for region, name in names.items()
        },
        "segments": listed_segments(measured),
        "left_out": _left_out(measured),
    }


def listed_segments(measured: Measurements) -> list[Segment]:
    """The parts of the wall that a table lists: of a single plane, only those in it."""
    if not measured.named:
        return [each for each in measured.sectors if each.observed]
    return [each for each in measured.sectors if measured.view is None or each.drawn]


def _region_names(measured: Measurements) -> dict[Region, str]:
    if measured.named:
        return {segment.number: f"{segment.number} {segment.name}" for segment in measured.segments}
    return {level: f"{level.capitalize()} level" for level in LEVELS}


def _left_out(measured: Measurements) -> dict[str, list[int]]:
    """The segments' numbers, by reason."""
    reasons: dict[str, list[int]] = {}
    for segment in measured.segments:
        if not segment.reliable and segment in listed_segments(measured):
            reasons.setdefault(segment.doubt, []).append(segment.number)
    return reasons


def _readout(measured: Measurements, region: Region, peaks: dict[str, Peaks]) -> list[str]:
    if isinstance(region, int) and (doubt := measured.segments[region - 1].doubt):
        return [f"Left out: {doubt}"]
    lines = []
    for component, each in peaks.items():
        if np.isnan(each.end_systolic_pct):
            lines.append(f"{component.capitalize()}: not measured")
            continue
        half_width = measured.segment_uncertainty(component, region) if isinstance(region, int) else None
        value = with_uncertainty(each.end_systolic_pct, half_width)
        lines.append(f"{component.capitalize()}: {value}% at end-systole, {_peak(each)}")
    return lines


def _peak(peaks: Peaks) -> str:
    if np.isnan(peaks.peak_pct):
        return "no peak"
    when = "" if np.isnan(peaks.time_to_peak_ms) else f" after {number(peaks.time_to_peak_ms, 0)} ms"
    return f"peak {number(peaks.peak_pct)}%{when}"


def _strain_plot(
    measured: Measurements, component: str, names: dict[Region, str], peaks: dict[Region, dict[str, Peaks]]
) -> Plot:
    """The global curve over those of the segments or, where they have no names, of the levels."""
    curves = []
    for region, name in names.items():
        level = LEVELS[min(measured.model[region - 1].level, 2)] if isinstance(region, int) else region
        label = f"{name}: {_peak(peaks[region][component])}"
        values = measured.strain(component, region)
        curves.append(Curve(label, values, _LEVEL_HUES[level], _THIN_PX, level, f"region-{region}"))
    curves.append(Curve("global", measured.strain(component), INK, _BOLD_PX, "global"))
    title = f"{component.capitalize()} strain over time"
    return plot(measured, title, "Strain, %", curves, strain_definition(measured, component))


def _other_plots(measured: Measurements, summary: dict[str, Any], components: list[str]) -> list[Plot]:
    plots = []
    if components and measured.motion.times_ms is not None:
        rates = [
            Curve(name, measured.strain_rate(name), hue, legend=name)
            for name, hue in zip(("longitudinal", "circumferential", "radial"), HUES, strict=False)
            if name in components
        ]
        plots.append(plot(measured, "Global strain rate", "Strain rate, 1/s", rates))
    turns = [
        Curve(level, degrees, _LEVEL_HUES[level], legend=level)
        for level, degrees in measured.rotation_deg.items()
        if summary[f"{level}_rotation_deg"] is not None
    ]
    if measured.twist_deg is not None and summary["twist_deg"] is not None:
        turns.append(Curve("twist", measured.twist_deg, INK, _BOLD_PX, "twist"))
    if turns:
        plots.append(plot(measured, "Rotation", "Angle, °", turns, "Anticlockwise as seen from the apex"))
    for name, sizes, unit, key in (
        ("volume", measured.volume_ml, "ml", "esv_ml"),
        ("area", measured.cavity_area_cm2, "cm²", "cavity_area_change_pct"),
    ):
        if sizes is not None and summary[key] is not None:
            curve = Curve(name, sizes, INK, _BOLD_PX)
            plots.append(plot(measured, f"Cavity {name}", f"{name.capitalize()}, {unit}", [curve]))
    if measured.annulus_descent_mm is not None:
        curve = Curve("descent", measured.annulus_descent_mm, INK, _BOLD_PX)
        plots.append(plot(measured, "Mitral annulus", "Towards the apex, mm", [curve]))
    return plots
