"""Which segments can be trusted, and why not the others."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..anatomy.wall import MID
from .deformation import COMPONENTS, Deformation
from .phases import Phases

LOST_SHARE = 0.35
_BESIDE_LOST_SHARE = 0.15  # where a shadow has taken whole segments, its edge drags on those that it touches
FOLDED_SHARE = 0.02
VOLUME_CHANGE_PCT = 50.0
OBSERVED_SHARE = 0.15

NOT_DRAWN = "not in the mask"
NOT_SEEN = "not seen in any view"
REJECTED = "rejected by the user"


@dataclass(frozen=True, eq=False)
class Segment:
    """A segment's quality over systole. NaN means not measured."""

    number: int
    name: str
    level: int
    """From 0 at the base; 3 is the apical cap."""
    doubt: str
    """Why it is left out; empty if it is reliable."""
    observed: tuple[str, ...]
    """The components of strain that the views show in it."""
    seen_share: float
    """The share of it in which they show the motion across the wall."""
    lost_frames: np.ndarray
    """By row, over all frames: whether it was lost."""
    match: float
    error_mm: float
    closure_mm: float
    lost_pct: float
    folded_pct: float
    volume_change_pct: float
    astray: bool
    """Whether its tracking failed, even if the user has rejected it too."""

    @property
    def reliable(self) -> bool:
        return not self.doubt

    @property
    def drawn(self) -> bool:
        return self.doubt != NOT_DRAWN

    @property
    def failed(self) -> bool:
        """Whether it was seen, and its tracking cannot be trusted."""
        return self.doubt not in ("", NOT_DRAWN, NOT_SEEN, REJECTED)


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of the finite `values` [..., n] with `weights` [n] or [n, m]; NaN where there are none."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return (np.nan_to_num(values) @ weights) / (np.isfinite(values) @ weights)


def judge_segments(
    deformation: Deformation, phases: Phases, rejected: Collection[int], *, shadows: bool
) -> tuple[Segment, ...]:
    """With `shadows`, as in echo, the segments beside lost ones are judged more strictly."""
    wall, quality = deformation.wall, deformation.quality
    areas = (wall.membership[:, MID] * wall.areas[MID]).reshape(len(wall.sectors), -1).T
    start, stop = phases.systole[[0, -1]]
    shares = {name: weighted_mean(deformation.stretches[name].observed.ravel(), areas) for name in COMPONENTS}
    # What was seen in some frames is lost in the others.
    vanished = np.isnan(quality.lost) & np.isfinite(quality.lost).any(axis=0)
    lost = weighted_mean(np.where(vanished, 1.0, quality.lost), areas)
    match, error = (
        weighted_mean(by_frame[phases.systole[1:]], areas) for by_frame in (quality.match, quality.error_mm)
    )
    folded = weighted_mean((deformation.volume_ratios[phases.systole] <= 0).any(axis=(0, 1)).ravel(), areas)
    volume = weighted_mean(np.average(deformation.volume_ratios[stop], 0, (1, 4, 1)).ravel(), areas)
    closure = weighted_mean(quality.closure_mm, areas)

    # Strain needs both instants, and a track between them.
    most_lost = np.max([lost[start], lost[stop], lost[phases.systole].mean(axis=0)], axis=0)
    has_shadow = shadows and (most_lost > LOST_SHARE).any()

    def judged(index: int) -> Segment:
        observed = [name for name in COMPONENTS[:3] if shares[name][index] >= OBSERVED_SHARE]
        if {"longitudinal", "circumferential"} <= set(observed) and shares["area"][
            index
        ] >= OBSERVED_SHARE / 3:
            observed.append("area")
        # Without all three directions, tissue may have left through the plane.
        change = 100 * (volume[index] - 1) if len(observed) == len(COMPONENTS) else np.nan
        worst = most_lost[index]
        faults = {
            "lost in tracking": worst > LOST_SHARE,
            "folded": folded[index] > FOLDED_SHARE,
            "implausible change of wall volume": abs(change) > VOLUME_CHANGE_PCT,
        }
        doubts = {
            NOT_DRAWN: not areas[:, index].any(),
            REJECTED: index + 1 in rejected,
            NOT_SEEN: not observed,
            **faults,
            "beside lost tissue": has_shadow and worst > _BESIDE_LOST_SHARE,
        }
        return Segment(
            number=index + 1,
            name=wall.sectors[index].name,
            level=wall.sectors[index].level,
            doubt=next((doubt for doubt, holds in doubts.items() if holds), ""),
            observed=tuple(observed),
            seen_share=float(shares["radial"][index]),
            lost_frames=lost[:, index] > LOST_SHARE,
            match=_mean(match[:, index]),
            error_mm=_mean(error[:, index]),
            closure_mm=float(closure[index]),
            lost_pct=float(100 * worst),
            folded_pct=float(100 * folded[index]),
            volume_change_pct=float(change),
            astray=bool(observed) and any(faults.values()),
        )

    return tuple(judged(index) for index in range(len(wall.sectors)))


def _mean(values: np.ndarray) -> float:
    return float(weighted_mean(values, np.ones(len(values))))
