"""Measurements as rows under named columns. NaN and None mean not measured."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..anatomy.segments import LEVELS
from ..anatomy.wall import LAYERS
from ..io.results import followed_points
from ..mechanics.deformation import COMPONENTS
from ..mechanics.measurements import Measurements

Table = tuple[list[str], list[tuple[Any, ...]]]

_PEAKS = ("peak_systolic_pct", "peak_pct", "post_systolic_pct", "time_to_peak_ms")
_RATES = ("systolic_rate_per_s", "diastolic_rate_per_s")
_WAVES = ("early_diastolic_rate_per_s", "late_diastolic_rate_per_s")
_QUALITY = ("match", "error_mm", "closure_mm", "lost_pct", "folded_pct", "volume_change_pct")


def segment_table(measured: Measurements) -> Table:
    """One row an AHA segment: the values at end-systole, its quality, and its curves' peaks."""
    context = (measured.options.layer, measured.options.measure, measured.phases.end_systole)
    columns = [
        *("segment", "name", *(f"{name}_pct" for name in COMPONENTS), "reliable", "reason"),
        *("layer", "measure", "frame", *_QUALITY),
        *(f"{name}_{peak}" for name in COMPONENTS for peak in _PEAKS + _RATES),
        *(f"{name}_uncertainty_pct" for name in COMPONENTS),
        *(f"{name}_{wave}" for name in COMPONENTS for wave in _WAVES),
        *("thickness_ed_mm", "thickness_es_mm"),
    ]
    rows = []
    for segment in measured.segments:
        peaks = [measured.peaks(name, segment.number) for name in COMPONENTS]
        values = _rounded([each.end_systolic_pct for each in peaks])
        verdict = (int(segment.reliable), segment.doubt)
        details = [getattr(segment, name) for name in _QUALITY]
        details += [getattr(each, name) for each in peaks for name in _PEAKS + _RATES]
        details += [measured.segment_uncertainty(name, segment.number) for name in COMPONENTS]
        details += [getattr(each, name) for each in peaks for name in _WAVES]
        details += measured.thickness_at(segment.number)
        rows.append((segment.number, segment.name, *values, *verdict, *context, *_rounded(details)))
    return columns, rows


def strain_table(measured: Measurements) -> Table:
    """One row for each region, layer and frame that has any strain."""
    columns = ["frame", "time_ms", "region", "segment", "layer", "measure"]
    columns += [f"{name}_{kind}" for kind in ("pct", "rate_per_s") for name in COMPONENTS]
    present = {key[:2] for key in measured.curves}
    rows = []
    for region in ("global", *LEVELS, *range(1, len(measured.model) + 1)):
        names = (measured.model[region - 1].name, region) if isinstance(region, int) else (region, None)
        for layer in (layer for layer in LAYERS if (region, layer) in present):
            curves = [
                of(name, region, layer)
                for of in (measured.strain, measured.strain_rate)
                for name in COMPONENTS
            ]
            rows += _by_frame(measured, (*names, layer, measured.options.measure), curves)
    return columns, rows


def ventricle_table(measured: Measurements) -> Table:
    """The cavity's size, the wall's rotation and the annulus's descent, one row a frame."""
    curves = {
        "volume_ml": measured.volume_ml,
        "cavity_area_cm2": measured.cavity_area_cm2,
        **{f"{level}_rotation_deg": measured.rotation_deg.get(level) for level in LEVELS},
        "twist_deg": measured.twist_deg,
        "annulus_descent_mm": measured.annulus_descent_mm,
    }
    filled = [
        np.full(len(measured.motion.frames), np.nan) if each is None else each for each in curves.values()
    ]
    rows = _by_frame(measured, (measured.options.layer,), filled) if measured.shape else []
    return ["frame", "time_ms", "layer", *curves], rows


def pair_table(measured: Measurements) -> Table:
    """Distance and strain between the points of trajectories.csv, one row for each pair and frame."""
    pairs = measured.pairs(points=followed_points(measured.motion))
    columns = ["label_a", "label_b", "frame", "time_ms", "distance_mm", "strain_pct", "reliable", "measure"]
    instants = _by_frame(measured, (), [])
    cells = zip(
        _rounded(pairs.distance_mm.T),
        _rounded(pairs.strain_pct.T),
        pairs.reliable.T.astype(int).tolist(),
        strict=True,
    )
    return columns, [
        (*labels, *instant, *values, measured.options.measure)
        for labels, curves in zip(pairs.labels, cells, strict=True)
        for instant, *values in zip(instants, *curves, strict=True)
    ]


def chamber_table(measured: Measurements) -> Table:
    """The right ventricle's and left atrium's curves, one row for each line and frame."""
    rows = []
    for each in measured.chambers:
        if each.strain_pct is not None:
            excursion = each.strain_pct * np.nan if each.excursion_mm is None else each.excursion_mm
            names = (each.line.chamber, each.view or each.line.view, measured.options.measure)
            rows += _by_frame(measured, names, [each.strain_pct, excursion])
    return ["frame", "time_ms", "chamber", "view", "measure", "strain_pct", "annular_excursion_mm"], rows


TABLES: dict[str, Callable[[Measurements], Table]] = {
    "segments.csv": segment_table,
    "strain.csv": strain_table,
    "ventricle.csv": ventricle_table,
    "pairs.csv": pair_table,
}


def tables_of(measured: Measurements) -> dict[str, Table]:
    """By file. Joined views have no pairs of points, and other chambers a file only if drawn."""
    tables = TABLES | ({"chambers.csv": chamber_table} if measured.chambers else {})
    return {
        file: table(measured)
        for file, table in tables.items()
        if not (measured.views and table is pair_table)
    }


def _by_frame(
    measured: Measurements, names: tuple[Any, ...], curves: list[np.ndarray]
) -> list[tuple[Any, ...]]:
    motion = measured.motion
    times = np.full(len(motion.frames), np.nan) if motion.times_ms is None else motion.times_ms
    numbers = _rounded(np.column_stack([times, *curves]))
    return [
        (frame, time, *names, *values) for frame, (time, *values) in zip(motion.frames, numbers, strict=True)
    ]


def _rounded(values: Any) -> list[Any]:
    return (np.round(values, 4) + 0.0).tolist()
