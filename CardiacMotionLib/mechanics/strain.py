"""Strain of segments, levels and the whole wall, and the peaks of its curves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..anatomy.segments import LEVELS
from ..anatomy.wall import LAYERS, MID
from .deformation import COMPONENTS, Deformation
from .phases import Phases
from .quality import NOT_DRAWN, Segment, weighted_mean
from .rates import diastolic_peaks

MEASURES = ("lagrangian", "green-lagrange")
_RING_SHARE = 0.75

Region = str | int
"""'global', one of the levels, or a segment's number."""
Curves = dict[tuple[Region, str, str], np.ndarray]
"""Percent by frame, for each (region, layer, component) that was measured."""


def percent(ratios: np.ndarray, measure: str, component: str = "") -> np.ndarray:
    """Strain from ratios of length. Area strain is A/A₀ − 1 in either measure."""
    return 100 * (ratios - 1 if measure == "lagrangian" or component == "area" else (ratios**2 - 1) / 2)


def _levels(segments: tuple[Segment, ...]) -> np.ndarray:
    return np.array([segment.level for segment in segments])


def _spans(chosen: ArrayLike, segments: tuple[Segment, ...]) -> bool:
    """Whether the `chosen` segments lie in enough levels to speak for the whole mask: two, if it has two."""
    drawn = [segment.doubt != NOT_DRAWN for segment in segments]
    have, need = (len(set(_levels(segments)[np.asarray(each)]) - {len(LEVELS)}) for each in (chosen, drawn))
    return have >= min(need, 2)


def shown(component: str, segments: tuple[Segment, ...]) -> bool:
    """Whether the views show enough of a component for a global value."""
    chosen = np.array([component in segment.observed for segment in segments])
    if component in ("circumferential", "area"):
        # A plane that grazes the wall shows a piece of a ring, which does not speak for the whole ring.
        levels = _levels(segments)
        around = np.bincount(levels, ["circumferential" in each.observed for each in segments])
        seen = np.bincount(levels, [bool(each.observed) for each in segments])
        chosen &= (around >= _RING_SHARE * seen)[levels]
    return _spans(chosen, segments)


def strain_curves(deformation: Deformation, segments: tuple[Segment, ...], measure: str) -> Curves:
    wall = deformation.wall
    regions: dict[Region, np.ndarray] = {"global": np.ones(len(segments), bool)}
    if wall.cavity_length_mm is not None:
        regions |= {name: _levels(segments) == level for level, name in enumerate(LEVELS)}
    if wall.named:
        regions |= dict(enumerate(np.eye(len(segments), dtype=bool), start=1))
    reliable = np.array([segment.reliable for segment in segments])
    failed = np.array([segment.failed for segment in segments])
    lost = np.column_stack([segment.lost_frames for segment in segments])

    curves: Curves = {}
    for component in COMPONENTS:
        stretch = deformation.stretches[component]
        observed = np.array([component in segment.observed for segment in segments])
        for layer, layer_name in enumerate(LAYERS):
            # Radial strain spans the wall, and so is the same for every layer.
            own, members = (0, MID) if component == "radial" else (layer, layer)
            weights = (wall.membership[:, members] * stretch.weights[own]).reshape(len(segments), -1).T
            ratios = weighted_mean(
                stretch.ratios[:, own].reshape(len(lost), -1), weights * stretch.observed.reshape(-1, 1)
            )
            # A segment counts by its whole size, however much of it the views cross.
            sizes = weights.sum(axis=0) * observed * np.isfinite(ratios[0])
            for region, inside in regions.items():
                kept = sizes * inside * reliable
                if kept.sum() > sizes @ (inside & failed) and (
                    region != "global" or (shown(component, segments) and _spans(kept > 0, segments))
                ):
                    values = percent(weighted_mean(ratios, kept), measure, component)
                    curves[region, layer_name, component] = np.where(
                        lost @ kept > kept.sum() / 2, np.nan, values
                    )
    return curves


def strain_rate(strain_pct: np.ndarray, times_ms: np.ndarray | None) -> np.ndarray:
    """Per second, by frame; NaN without times."""
    return np.full_like(strain_pct, np.nan) if times_ms is None else 10 * np.gradient(strain_pct, times_ms)


@dataclass(frozen=True)
class Peaks:
    """What a strain curve reaches in the measured beat. NaN means not measured."""

    end_systolic_pct: float = np.nan
    peak_systolic_pct: float = np.nan
    peak_pct: float = np.nan
    post_systolic_pct: float = np.nan
    """What the peak adds to the end-systolic value, if it comes later; otherwise 0."""
    time_to_peak_ms: float = np.nan
    systolic_rate_per_s: float = np.nan
    diastolic_rate_per_s: float = np.nan
    early_diastolic_rate_per_s: float = np.nan
    late_diastolic_rate_per_s: float = np.nan


def find_peaks(strain_pct: np.ndarray, component: str, phases: Phases, times_ms: np.ndarray | None) -> Peaks:
    """The peak is the most shortening or, of radial strain, the most thickening."""
    if phases.end_systole is None or np.isnan(strain_pct[phases.systole[-1]]):
        return Peaks()
    sign = 1 if component == "radial" else -1
    values = strain_pct[phases.cycle]
    end = len(phases.systole) - 1
    top = int(np.nanargmax(sign * values))
    rates = strain_rate(values, phases.elapsed_ms)
    # A single frame after end-systole shows nothing of diastole.
    has_diastole = len(values) > end + 2
    early, late = diastolic_peaks(-sign * strain_pct / 100, phases)
    return Peaks(
        end_systolic_pct=float(values[end]),
        peak_systolic_pct=_furthest(values[: end + 1], sign),
        peak_pct=float(values[top]),
        post_systolic_pct=float(values[max(top, end)] - values[end]) if has_diastole else np.nan,
        time_to_peak_ms=np.nan if phases.elapsed_ms is None or top == 0 else float(phases.elapsed_ms[top]),
        systolic_rate_per_s=_furthest(rates[: end + 1], sign),
        diastolic_rate_per_s=_furthest(rates[end:], -sign) if has_diastole else np.nan,
        early_diastolic_rate_per_s=-sign * early,
        late_diastolic_rate_per_s=-sign * late,
    )


def _furthest(values: np.ndarray, sign: int) -> float:
    return float(sign * np.fmax.reduce(sign * values))
