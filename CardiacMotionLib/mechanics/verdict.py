"""Whether a measurement can be believed. It judges the measurement, never the heart."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..model.motion import Motion
from .deformation import COMPONENTS
from .phases import Phases
from .quality import NOT_DRAWN, Segment, weighted_mean

Verdict = Literal["good", "doubtful", "failed"]
VALUES = (*COMPONENTS, "twist", "volume")
"""What a doubt can undermine."""

_LEAST_SWING = 0.03  # of the cavity's size: the weakest living heart has twice this, and noise a third
_FEWEST_FRAMES = 8  # a beat; with fewer, end-systole falls between them
_STEEP = 0.6  # of the fastest filling or emptying: a wall that turns is slower than this on one side
_FEWEST_FOR_COURSE = 6  # frames, to judge whether the motion is smooth
_ROUGHEST = 1.3  # second differences over first: about 0.6 for a heart, and 1.7 for frames in random order
_JUMP_MM, _JUMP_STEPS = 4.0, 4.0  # a change of step larger than both, the second in typical steps
# Of the mean match within two frames. It changes by up to 0.1 in tags, and 0.17 as a heart in cine fills.
# Speckle decorrelates as fast as at a slip whenever the wall moves fast.
_BREAKS = {"tagged": 0.15, "cine": 0.25}
_CLEAR_EMPTYING = 0.15  # of the cavity's size; muscle keeps its volume, so the wall must then thicken
_LEAST_SEEN = 0.5  # of a segment in echo
_MOST_LOST = 0.2  # of the tracked points
_MOST_FAILED = 1 / 3  # of the segments; the rest then cannot be trusted either


@dataclass(frozen=True)
class Doubt:
    text: str
    """A sentence or two, with the remedy."""
    undermines: tuple[str, ...] = ()
    """Those of `VALUES` that are withheld for it."""
    fatal: bool = False

    @classmethod
    def failure(cls, text: str) -> "Doubt":
        return cls(text, VALUES, fatal=True)


def verdict_of(doubts: tuple[Doubt, ...]) -> Verdict:
    if any(doubt.fatal for doubt in doubts):
        return "failed"
    return "doubtful" if doubts else "good"


def doubts_of_points(motion: Motion, why_no_ventricle: str) -> list[Doubt]:
    doubts = [Doubt(why_no_ventricle)] if motion.mask is not None else []
    lost = motion.evidence.quality.lost
    share = float(weighted_mean(lost.ravel(), np.ones(lost.size)))
    if not share <= _MOST_LOST:
        share = float(np.nan_to_num(share, nan=1))
        doubts.append(Doubt(f"{share:.0%} of the tissue was lost in tracking. Use only reliable positions."))
    return doubts + _of_drawing(motion)


def doubts_of_wall(
    motion: Motion,
    phases: Phases,
    cavity: np.ndarray,
    sectors: tuple[Segment, ...],
    thickening_pct: float,
    stated: tuple[bool, bool],
) -> list[Doubt]:
    """`cavity` is its size by row. `stated` says whether the user gave end-diastole, and end-systole."""
    outlined = outlined_at_both_instants(motion, phases)
    doubts = [
        *_of_contraction(phases, cavity, thickening_pct, outlined),
        *_of_sequence(motion, phases),
        *_of_instants(motion, phases, cavity, stated),
        *_of_segments(motion, sectors, outlined),
        *_of_drawing(motion),
    ]
    # One failure explains the rest.
    return [doubt for doubt in doubts if doubt.fatal][:1] or doubts


def outlined_at_both_instants(motion: Motion, phases: Phases) -> bool:
    """Whether the user drew the whole cavity at end-diastole and end-systole, which settles its volumes."""
    drawn = {motion.reference_frame, *motion.findings.get("whole_drawings", ())}
    return {phases.end_diastole, phases.end_systole} <= drawn


def _of_drawing(motion: Motion) -> list[Doubt]:
    if motion.findings.get("fit") != "trusted":
        return []
    text = "The mask seemed not to fit the images, and was used on your word. Check it in the report."
    return [Doubt(text)]


def _of_contraction(phases: Phases, cavity: np.ndarray, thickening_pct: float, outlined: bool) -> list[Doubt]:
    start, stop = phases.systole[[0, -1]]
    if np.nanmin(cavity) > (1 - _LEAST_SWING) * np.nanmax(cavity):
        return [Doubt.failure("The wall does not move in these frames. Check that the loop is not frozen.")]
    if cavity[stop] > cavity[start]:
        return [
            Doubt.failure(
                f"The cavity is larger at end-systole (frame {phases.end_systole}) than at end-diastole"
                f" (frame {phases.end_diastole}). Check `end_diastole` and `end_systole`."
            )
        ]
    if cavity[stop] < (1 - _CLEAR_EMPTYING) * cavity[start] and thickening_pct < 0:
        if outlined:
            text = "As outlined, the wall thins while the cavity empties. Check the drawn epicardium."
            return [Doubt(text, ("radial",))]
        return [
            Doubt(
                "The wall thins while the cavity empties, so the tracking has left the tissue. Check the"
                " outline in the report.",
                VALUES,
            )
        ]
    return []


def _of_sequence(motion: Motion, phases: Phases) -> list[Doubt]:
    """A heart moves smoothly, and a frame matches its neighbours about as well as the frames before did."""
    count = len(phases.cycle)
    if motion.coverage != "partial" and count < _FEWEST_FRAMES:
        text = f"A beat has only {count} frames, so end-systole is missed. Record at least {_FEWEST_FRAMES}."
        return [Doubt(text, VALUES)]
    if len(motion.frames) < _FEWEST_FOR_COURSE:
        return []
    tracks = motion.carry(motion.evidence.positions[:: 1 + len(motion.evidence.positions) // 200])
    steps, bends = (
        np.sqrt(np.square(np.diff(tracks, order, axis=0)).sum(axis=-1).mean(axis=-1)) for order in (1, 2)
    )
    if bends.sum() > _ROUGHEST * steps.sum():
        return [
            Doubt.failure(
                "The wall jumps back and forth. Check the frames' order, and that a beat has enough of them."
            )
        ]
    jumps = bends > max(_JUMP_MM, _JUMP_STEPS * np.median(steps))
    if motion.acquisition in _BREAKS:
        match = motion.evidence.quality.match
        by_frame = weighted_mean(match, np.ones(match.shape[1]))
        jumps |= np.abs(by_frame[2:] - by_frame[:-2]) > _BREAKS[motion.acquisition]
    within = np.flatnonzero(jumps) + 1
    within = within[np.isin(within, phases.cycle)]
    if not len(within):
        return []
    text = (
        f"The images jump near frame {motion.frames[within[0]]}, as when the probe slips or the patient"
        " moves. Choose other `frames`, or another loop."
    )
    return [Doubt(text, VALUES)]


def _of_instants(
    motion: Motion, phases: Phases, cavity: np.ndarray, stated: tuple[bool, bool]
) -> list[Doubt]:
    start, stop = phases.systole[[0, -1]]
    freshly_tagged = motion.tagged and motion.frames[0] == 0
    shown = {
        "end_diastole": stated[0] or freshly_tagged or (not motion.tagged and _turns(motion, cavity, start)),
        "end_systole": stated[1] or _turns(motion, cavity, stop),
    }
    return [
        Doubt(
            f"The frames do not show the wall turning at {keyword.replace('_', '-')}, which may lie outside"
            f" them. Track a whole beat or, if frame {motion.frames[row]} is that instant, give it as"
            f" `{keyword}`.",
            VALUES,
        )
        for (keyword, is_shown), row in zip(shown.items(), (start, stop), strict=True)
        if not is_shown
    ]


def _turns(motion: Motion, cavity: np.ndarray, row: int) -> bool:
    """Whether the cavity's size is seen to reverse at `row`."""
    if 0 < row < len(cavity) - 1:
        return True
    if motion.coverage != "whole":
        return False
    # A clip that is cut at equal sizes passes for a cycle, but runs at full speed into both its ends.
    rates = np.nan_to_num(np.diff(cavity))
    return not all(abs(rate) > _STEEP * (rates * np.sign(rate)).max() for rate in rates[[0, -1]])


def _of_segments(motion: Motion, sectors: tuple[Segment, ...], outlined: bool) -> list[Doubt]:
    drawn = [sector for sector in sectors if sector.doubt != NOT_DRAWN]
    # MRI has gaps between its slices by design. In echo, wall that is not seen lies in a shadow or outside.
    missed = [
        sector
        for sector in drawn
        if sector.astray or (sector.seen_share < _LEAST_SEEN and motion.acquisition == "echo")
    ]
    if not missed:
        return []
    remedy = "" if outlined else ", or draw the wall at end-systole and give it with `mask_at`"
    left_out = sum(sector in missed or sector.failed for sector in drawn)  # with those beside lost tissue
    text = f"Tracking failed in {left_out} of {len(drawn)} segments. Check the images there{remedy}."
    if len(missed) > _MOST_FAILED * len(drawn):
        return [Doubt.failure(text)]
    only_cap = all(sector.name == "apex" for sector in missed)  # which lies beyond the cavity
    return [Doubt(text, () if only_cap or outlined else ("volume",))]
