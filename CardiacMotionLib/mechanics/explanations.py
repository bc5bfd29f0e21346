"""Why a value is missing, and what to know of those that are given."""

from ..anatomy.insertion import has_lost_orientation
from ..anatomy.wall import MID, Wall
from ..model.view import APICAL_WALLS
from .biplane import Planes
from .deformation import COMPONENTS
from .measurements import GLOBAL_NAMES, Measurements
from .quality import NOT_DRAWN, Segment
from .rotation import shows_rotation
from .strain import shown

TOPICS = (*COMPONENTS, "segments", "twist", "volume", "mass", "mapse")

_LOST = "Too much of the wall was lost in tracking, or rejected."
_SEEN_BETWEEN_PLANES = 5 / 8  # two planes show about half of the wall, and three more than this


def why_no_volume(wall: Wall, sectors: tuple[Segment, ...], disc_planes: Planes) -> str:
    """Empty if the cavity's volume, or a section's area, can be given."""
    drawn = [sector for sector in sectors if sector.doubt != NOT_DRAWN]
    if not disc_planes and sum("radial" in sector.observed for sector in drawn) < 0.6 * len(drawn):
        return "The views show too little of the wall around the cavity."
    # Between long-axis planes that lie far apart, nothing draws the wall inwards.
    sparse = sum(sector.seen_share for sector in drawn) < _SEEN_BETWEEN_PLANES * len(drawn)
    if wall.shape == "ventricle" and sparse and not disc_planes and not shown("circumferential", sectors):
        return "The views show too little of the wall around the cavity. Add short-axis views."
    if sum(sector.failed for sector in drawn) > len(drawn) / 3:
        return _LOST
    return why_not_whole(wall) if wall.shape == "ventricle" else ""


def why_not_whole(wall: Wall) -> str:
    """Empty if the mask reaches from the base to the apex."""
    ends = wall.places[MID].mean(axis=1)
    if ends[0] < 0.75 or ends[-1] > 0.15:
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
            "short-axis section": "To name segments, give the landmark rv_anterior.",
            "long-axis section": "To name segments, give the `view`: a4c, a2c or a3c.",
        }[wall.shape]
        mask = measured.motion.mask
        if mask is not None and mask.right_ventricle is not None and has_lost_orientation(mask, wall.axis):
            reasons["segments"] = (
                "The slices lie exactly along the patient's axes, so their orientation was lost, and anterior"
                " cannot be told from inferior. To name the segments, give the landmark rv_anterior."
            )
    if wall.shape == "ventricle" or wall.view in APICAL_WALLS:
        reasons["mass"] = why_not_whole(wall)
        reasons["volume"] = why_no_volume(wall, measured.sectors, measured.disc_planes) or reasons["mass"]
    else:
        remedy = " For the method of discs, give its `view`." if wall.shape == "long-axis section" else ""
        reasons["volume"] = reasons["mass"] = one_slice + remedy
    if measured.annulus_descent_mm is None:
        unfollowed = (
            why_not_whole(wall) or "Too little of the base was seen and followed, or it was rejected."
        )
        reasons["mapse"] = reasons.get("longitudinal", unfollowed)
    if wall.shape != "ventricle":
        reasons["twist"] = one_slice
    else:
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
    if failed := [sector for sector in measured.segments if sector.failed]:
        numbers = ", ".join(str(sector.number) for sector in failed)
        notes.append(f"Segments {numbers} are left out." if failed[1:] else f"Segment {numbers} is left out.")
    for component, name in GLOBAL_NAMES.items():
        seen = sum(component in sector.observed for sector in drawn)
        if component in COMPONENTS[:2] and shown(component, measured.sectors) and seen < len(drawn) - 1:
            notes.append(
                f"{name.upper()} rests on the {seen} of {len(drawn)} segments in which the views show it."
            )
    if wall.open_apex and wall.shape != "short-axis section":
        notes.append("The mask is open at the apex: all values are of the part that was drawn.")
    if phases.beat is not None:
        first, last = (motion.frames[row] for row in phases.cycle[[0, -1]])
        notes.append(
            f"The loop holds several beats. Beat {phases.beat}, frames {first} to {last}, was measured."
        )
        if motion.coverage != "several":
            notes.append("The tracking did not take the beats to repeat, so it removed no drift.")
    return notes
