"""Why a value is missing, and what to know of those that are given."""

from ..anatomy.insertion import has_lost_orientation
from ..anatomy.wall import MID, Wall
from .deformation import COMPONENTS
from .measurements import GLOBAL_NAMES, Measurements
from .quality import NOT_DRAWN, Segment
from .rotation import shows_rotation
from .strain import shown

TOPICS = (*COMPONENTS, "segments", "twist", "volume")

_LOST = "Too much of the wall was lost in tracking, or rejected."
_SEEN_BETWEEN_PLANES = 5 / 8  # two planes show about half of the wall, and three more than this


def why_no_volume(wall: Wall, sectors: tuple[Segment, ...]) -> str:
    """Empty if the cavity's volume, or a section's area, can be given."""
    drawn = [sector for sector in sectors if sector.doubt != NOT_DRAWN]
    if sum("radial" in sector.observed for sector in drawn) < 0.6 * len(drawn):
        return "The views show too little of the wall around the cavity."
    # Between long-axis planes that lie far apart, nothing draws the wall inwards.
    sparse = sum(sector.seen_share for sector in drawn) < _SEEN_BETWEEN_PLANES * len(drawn)
    if wall.shape == "ventricle" and sparse and not shown("circumferential", sectors):
        return "The views show too little of the wall around the cavity. Add short-axis views."
    if sum(sector.failed for sector in drawn) > len(drawn) / 3:
        return _LOST
    ends = wall.places[MID].mean(axis=1)
    if wall.shape == "ventricle" and (ends[0] < 0.75 or ends[-1] > 0.15):
        return "The mask covers only part of the ventricle's length."
    return ""


def explained(measured: Measurements, wall: Wall) -> tuple[dict[str, str], tuple[str, ...]]:
    """`Measurements.missing` and `.notes`."""
    missing = {topic: why for topic, why in _reasons(measured, wall).items() if why}
    return missing, tuple(_notes(measured, wall))


def _reasons(measured: Measurements, wall: Wall) -> dict[str, str]:
    unseen = {
        "longitudinal": "The views show too little motion along the long axis. Add a long-axis view.",
        "circumferential": "The views show too little motion around the long axis. Add short-axis views.",
        "radial": "The views show too little motion across the wall.",
        "area": "It needs longitudinal and circumferential motion, seen in the same places.",
    }
    one_slice = f"The mask is one {wall.shape.removesuffix(' section')} slice."
    if wall.shape != "ventricle":
        unseen |= {
            "area": one_slice,
            "longitudinal" if wall.shape == "short-axis section" else "circumferential": one_slice,
        }
    reasons = {
        component: _LOST if shown(component, measured.sectors) else why
        for component, why in unseen.items()
        if ("global", measured.options.layer, component) not in measured.curves
    }
    if not wall.named:
        reasons["segments"] = {
            "ventricle": "Segments are named from the anterior RV insertion. Give the landmark rv_anterior.",
            "short-axis section": "To name segments, give the landmarks apex, base and rv_anterior.",
            "long-axis section": "To name segments, give the landmark rv_anterior, off the slice.",
        }[wall.shape]
        mask = measured.motion.mask
        if mask is not None and mask.right_ventricle is not None and has_lost_orientation(mask, wall.axis):
            reasons["segments"] = (
                "The slices lie exactly along the patient's axes, so their orientation was lost, and anterior"
                " cannot be told from inferior. To name the segments, give the landmark rv_anterior."
            )
    if wall.shape != "ventricle":
        reasons["twist"] = reasons["volume"] = one_slice
    else:
        reasons["volume"] = why_no_volume(wall, measured.sectors)
        if not shows_rotation(measured.motion):
            reasons["twist"] = "Untagged MRI shows the wall's borders, but not its sliding along them."
        elif measured.twist_deg is None:
            partial = "It needs half of both the basal and the apical level, seen and tracked."
            reasons["twist"] = reasons.get("circumferential", partial)
    if measured.motion.times_ms is None:
        reasons["timing"] = "The frames' times are unknown, so there are no rates or times to peak."
    elif measured.phases.elapsed_ms is None:
        reasons["timing"] = "End-systole comes before end-diastole, in frames that are not a whole cycle."
    return reasons


def _notes(measured: Measurements, wall: Wall) -> list[str]:
    motion, phases = measured.motion, measured.phases
    notes = []
    drawn = [sector for sector in measured.sectors if sector.doubt != NOT_DRAWN]
    if failed := [sector for sector in drawn if sector.failed]:
        which = f" ({', '.join(str(sector.number) for sector in failed)})" if wall.named else ""
        notes.append(f"Tracking failed in {len(failed)} of {len(drawn)} segments{which}, which are left out.")
    for component, name in GLOBAL_NAMES.items():
        seen = sum(component in sector.observed for sector in drawn)
        if component in COMPONENTS[:2] and shown(component, measured.sectors) and seen < len(drawn) - 1:
            notes.append(
                f"{name.upper()} rests on the {seen} of {len(drawn)} segments in which the views show it."
            )
    if wall.open_apex and wall.shape != "short-axis section":
        notes.append("The mask is open at the apex: all values are of the part that was drawn.")
    if measured.volume_ml is not None and not shown("longitudinal", measured.sectors):
        notes.append(
            "No view shows the base descending, so the end-systolic volume lacks the long axis's shortening"
            " and the ejection fraction tends to be too low."
        )
    notes += _instant_notes(measured)
    if phases.beat is not None:
        first, last = (motion.frames[row] for row in phases.cycle[[0, -1]])
        notes.append(
            f"The loop holds several beats. Beat {phases.beat}, frames {first} to {last}, was measured."
        )
        if motion.coverage != "several":
            notes.append("The tracking did not take the beats to repeat, so it removed no drift.")
    return notes


def _instant_notes(measured: Measurements) -> list[str]:
    """Where the frames may not hold end-diastole or end-systole, or the user's choice cannot be right."""
    motion, phases, options = measured.motion, measured.phases, measured.options
    first, last = motion.frames[0], motion.frames[-1]
    cut = motion.coverage == "partial" and phases.beat is None
    finds_diastole, finds_systole = options.end_diastole is None, options.end_systole is None
    cavity = measured.cavity_area_cm2 if measured.volume_ml is None else measured.volume_ml
    start, stop = phases.systole[[0, -1]]
    notes = {
        "Tags are laid at end-diastole, but frame 0 was not tracked: strain starts too late.": (
            finds_diastole and motion.tagged and first > 0
        ),
        f"The cavity is largest in frame {first}, the first tracked: the true end-diastole may come earlier,"
        " and strain would then be too small.": (
            finds_diastole and cut and not motion.tagged and phases.end_diastole == first > 0
        ),
        "The cavity is largest in the last frame: the true end-diastole may come later.": (
            finds_diastole and cut and phases.end_diastole == last
        ),
        "The cavity is smallest in the first frame: the true end-systole may come earlier.": (
            finds_systole and cut and phases.end_systole == first
        ),
        "The cavity is smallest in the last frame: the true end-systole may come later.": (
            finds_systole and phases.beat is None and phases.end_systole == last
        ),
        "The cavity is larger at end-systole than at end-diastole. Check those two frames.": (
            cavity is not None and cavity[stop] > cavity[start]
        ),
    }
    return [note for note, holds in notes.items() if holds]
