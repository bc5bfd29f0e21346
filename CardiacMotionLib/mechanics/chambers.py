"""Strain of the right ventricle's free wall and of the left atrium, and TAPSE, from their tracked lines."""

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..anatomy.axis import length, unit
from ..model.chambers import (
    CHAMBER_NAMES,
    CURVE_KEYWORDS,
    LEFT_ATRIUM,
    RIGHT_VENTRICLE,
    ChamberLine,
    line_length,
)
from ..model.motion import Motion
from .phases import Phases
from .phasing import Phasing
from .verdict import VALUES, Doubt

if TYPE_CHECKING:
    from .measurements import Measurements

RV_STRAIN, TAPSE = "rv_free_wall_strain_pct", "tapse_mm"
RESERVOIR, CONDUIT, CONTRACTION = (
    f"la_{phase}_strain_pct" for phase in ("reservoir", "conduit", "contraction")
)
KEYS = {RIGHT_VENTRICLE: (RV_STRAIN, TAPSE), LEFT_ATRIUM: (RESERVOIR, CONDUIT, CONTRACTION)}
"""The summary's keys, by chamber."""

_FEWEST_STEPS = 4  # in systole; with fewer, an annulus moves further than it is looked for
_LEAST_MATCH = 0.5  # a border has over 0.7, and the best of many shifts in noise about 0.3
_MOST_WEAK = 0.1  # of the frames: a stray one, as in fast filling, is passed over
_PLAINEST = 0.95  # a window on a bare border correlates more than this with its neighbours
_MOST_DISAGREEMENT = 0.12  # of the line's length, between the two directions of time
_LEAST_TRAVEL_MM = 1.0  # an annulus that moves less lies on something that stands still
_LAST_PART = 0.35  # of the beat, in which the atrium contracts
_LEAST_WAVE = 0.15  # of the fastest emptying: by so much must a wave stand out
_ONSET = 0.2  # of the way from the pause's speed to the contraction's
_RETURNED = 0.15  # of the reservoir strain: frames that end so near zero hold a whole beat
_END_MM = 1.5  # by which an annulus may be off: about a pixel in MRI, and a speckle in echo
_METHOD_SHARE = 0.15  # of a value, for what no image shows; see docs/chambers.md


@dataclass(frozen=True, eq=False)
class ChamberStrain:
    """What one line gives. Curves have a value for each of the motion's frames, and are None without any."""

    line: ChamberLine
    strain_pct: np.ndarray | None = None
    excursion_mm: np.ndarray | None = None
    """Of the tricuspid annulus, towards the right ventricle's apex."""
    values: dict[str, float] = field(default_factory=dict)
    uncertainty: dict[str, float] = field(default_factory=dict)
    """Half the width of each value's 95% interval."""
    instants: dict[str, int] = field(default_factory=dict)
    """The atrium's `peak_frame` and `contraction_frame`."""
    reason: str = ""
    """Why some or all values are missing."""
    lost: bool = False
    view: str | None = None
    """The name of the line's view, if it has one."""

    @property
    def plane(self) -> str:
        return self.view or f"view {self.line.view}"


def with_chamber_strains(measured: "Measurements") -> "Measurements":
    """`measured`, with its `chambers`. A line that was lost adds a doubt, which withholds nothing else."""
    motion = measured.motion
    # What undermines all of the left ventricle, such as a wrong instant, holds for its neighbours too.
    general = next((doubt.text for doubt in measured.doubts if doubt.undermines == VALUES), "")
    found = []
    for line in motion.chambers:
        reason = line.refusal or general
        if line.chamber == RIGHT_VENTRICLE and measured.view in ("a2c", "a3c"):
            reason = f"The {line.name}'s free wall is measured in the four-chamber view alone."
        own = (
            ChamberStrain(line, reason=reason)
            if reason
            else _measured(line, motion, measured.phases, measured.options.measure)
        )
        found.append(replace(own, view=measured.view))
    chambers = tuple(found)
    doubts = dict.fromkeys(Doubt(each.reason) for each in chambers if each.lost)
    return replace(measured, chambers=chambers, doubts=(*measured.doubts, *doubts))


def joined_chambers(
    views: "dict[str, Measurements]", phasings: dict[str, Phasing]
) -> tuple[ChamberStrain, ...]:
    """Those of all views, with their curves on the joint frames. If a view has failed, none has values."""
    if any(each.verdict == "failed" for each in views.values()):
        return tuple(
            ChamberStrain(chamber.line, reason="A view has failed.", view=name)
            for name, each in views.items()
            for chamber in each.chambers
        )

    def in_phase(name: str, curve: np.ndarray | None) -> np.ndarray | None:
        return None if curve is None else phasings[name].curve(curve)

    return tuple(
        replace(own, strain_pct=in_phase(name, own.strain_pct), excursion_mm=in_phase(name, own.excursion_mm))
        for name, each in views.items()
        for own in each.chambers
    )


def with_chamber_values(summary: dict[str, Any], chambers: tuple[ChamberStrain, ...]) -> dict[str, Any]:
    """`summary`, with the chambers' keys. Each value is the mean of the lines that give it."""
    values, uncertainty, missing = {}, {}, {}
    for chamber, keys in KEYS.items():
        own = [each for each in chambers if each.line.chamber == chamber]
        for key in keys:
            giving = [each for each in own if key in each.values]
            values[key] = float(np.mean([each.values[key] for each in giving])) if giving else None
            if giving:  # the errors of two planes are too alike to average out
                uncertainty[key] = float(np.mean([each.uncertainty[key] for each in giving]))
            elif own:
                missing[key] = max(own, key=lambda each: bool(each.values)).reason
    details = [
        {"chamber": each.line.chamber, "view": each.view or each.line.view, "source": each.line.source}
        | {key: each.values.get(key) for key in KEYS[each.line.chamber]}
        | each.instants
        | {"reason": each.reason}
        for each in chambers
    ]
    return summary | {
        **values,
        "chambers": details,
        "uncertainty": summary["uncertainty"] | uncertainty,
        "not_measured": summary["not_measured"] | missing,
    }


def _measured(line: ChamberLine, motion: Motion, phases: Phases, measure: str) -> ChamberStrain:
    if line.outside[phases.cycle].any():
        return ChamberStrain(
            line, reason=f"The {line.name} runs off the image. Record a loop that holds it all."
        )
    start, stop = phases.systole[[0, -1]]
    drawn = [motion.row(frame) for frame in (motion.reference_frame, *line.drawn_frames)]
    tracked = [row for row in phases.cycle if row not in drawn]
    fault = _fault(line, phases, tracked)
    if fault and not {start, stop} <= set(drawn):
        remedy = (
            f"Check its line in the report, and draw `{CURVE_KEYWORDS[line.chamber]}` anew or give its label"
        )
        reason = f"The {line.name} was lost: {fault}. {remedy} at both instants, with `mask_at`."
        return ChamberStrain(line, reason=reason, lost=True)

    # The line as the two directions of time have it, and between them as it is given.
    sides = np.multiply.outer((0, 0.5, -0.5), line.disagreement)
    sides[:, drawn] = 0
    lines = line.positions + sides
    if fault:
        lines[:, tracked] = np.nan
    rest = line.positions[start]
    stretch = line_length(lines) / line_length(lines[:, start])[:, None]
    strain = 100 * (stretch - 1 if measure == "lagrangian" else (stretch**2 - 1) / 2)
    end_pct = 100 * len(line.annuli) * _END_MM / float(line_length(rest))
    if line.chamber == RIGHT_VENTRICLE:
        excursion = (lines[:, :, 0] - lines[:, [start], 0]) @ unit(rest[-1] - rest[0])
        result = ChamberStrain(line, strain[0], excursion[0])
        found = {RV_STRAIN: (strain[:, stop], end_pct), TAPSE: (excursion[:, stop], _END_MM)}
    else:
        peak, onset, reason = _atrial_instants(strain[0], motion, phases)
        # One of several beats ends on a frame of its own, whose strain need not be zero.
        last = start if phases.beat is None else phases.cycle[-1]
        end_pct = math.hypot(end_pct, np.nan_to_num(strain[0, last]))
        found = {RESERVOIR: (strain[:, peak], end_pct)}
        instants = {"peak_frame": motion.frames[peak]}
        if onset is not None:
            found[CONDUIT] = strain[:, onset] - strain[:, peak], end_pct
            found[CONTRACTION] = strain[:, last] - strain[:, onset], end_pct
            instants["contraction_frame"] = motion.frames[onset]
        result = ChamberStrain(line, strain[0], instants=instants, reason=reason)
    return replace(
        result,
        values={key: float(each[0]) for key, (each, _) in found.items()},
        uncertainty={
            key: math.hypot(by_ends, (each[1] - each[2]) / 2, _METHOD_SHARE * each[0])
            for key, (each, by_ends) in found.items()
        },
    )


def _fault(line: ChamberLine, phases: Phases, tracked: list[int]) -> str:
    """Why the line cannot be believed in the `tracked` rows; empty if it can."""
    if len(phases.systole) <= _FEWEST_STEPS:
        return "systole has too few frames to follow a thin wall"
    if not tracked:
        return ""
    instants = [row for row in phases.systole[[0, -1]] if row in tracked]
    weak = ~(line.match >= _LEAST_MATCH)
    if weak[instants].any() or weak[tracked].mean() > _MOST_WEAK:
        return "its border cannot be seen in some frames"
    if line.sameness > _PLAINEST:
        return "nothing in the images marks its annulus"
    forward, backward = (line_length(line.positions + side * line.disagreement) for side in (0.5, -0.5))
    apart = np.abs(forward - backward) / line_length(line.positions[phases.systole[0]])
    if apart[tracked].max() > _MOST_DISAGREEMENT:
        return "it is followed to different places forward and backward in time"
    annuli = line.positions[phases.cycle][:, line.annuli]
    if length(annuli - annuli[0]).max() < _LEAST_TRAVEL_MM:
        return "its annulus does not move at all"
    return ""


def _atrial_instants(strain: np.ndarray, motion: Motion, phases: Phases) -> tuple[int, int | None, str]:
    """The rows of the peak and of the onset of contraction; or why there is no onset.

    The atrium empties in two waves, passively and then by contracting. The onset is where the last begins.
    """
    from scipy.signal import find_peaks

    name = CHAMBER_NAMES[LEFT_ATRIUM]
    course = strain[phases.cycle]
    top = int(np.nanargmax(course))
    peak = int(phases.cycle[top])
    if motion.coverage == "whole":
        course = np.append(course, 0)
    returns = phases.beat is not None or abs(course[-1]) < _RETURNED * course[top]
    if np.isnan(course).any() or not returns:
        return peak, None, f"The {name} was not followed through diastole. Track a whole beat."
    speed = np.append(-np.diff(course), 0)
    speed[:top] = 0
    waves = find_peaks(speed, prominence=_LEAST_WAVE * speed.max())[0]
    late = waves[waves >= (1 - _LAST_PART) * (len(course) - 1)]
    if len(late) and waves[0] < (kick := late[speed[late].argmax()]):
        pause = waves[0] + int(speed[waves[0] : kick].argmin())
        slow = speed[pause:kick] <= speed[pause] + _ONSET * (speed[kick] - speed[pause])
        return peak, int(phases.cycle[pause + np.flatnonzero(slow)[-1] + 1]), ""
    return (
        peak,
        None,
        f"The {name} empties in one wave, so its contraction cannot be told from early filling.",
    )
