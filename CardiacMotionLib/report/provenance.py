"""How a result came about, in words: the choices of measuring, and the settings and findings of tracking."""

from typing import Any

from .. import MultiviewSettings, SpeckleSettings
from ..mechanics.measurements import Measurements
from ..model.motion import Motion
from ..model.view import VIEWS
from ..tracking.multiview.alignment import Alignment
from .style import LAYER_NAMES, MEASURE_NAMES, number

_METHODS = {
    "speckle": ("Speckle tracking", SpeckleSettings),
    "multiview": ("Multi-view registration", MultiviewSettings),
}
_COVERAGE = {"partial": "part of a cycle", "whole": "one whole cycle", "several": "several beats"}
_OF_EACH_VIEW = ("Frames", "Drawn on frames", "End-diastole", "End-systole", "Rejected segments")
_GREY_LEVELS = {"envelope": "the echo's envelope", "log": "the logarithm of the echo's envelope"}


def provenance_part(measured: Measurements) -> dict[str, Any]:
    """The template's values."""
    motion = measured.motion
    method, kind = _METHODS.get(motion.method, (motion.method, None))
    settings = [
        (
            each.name.removesuffix("_mm").replace("_", " "),
            _setting(motion.settings[each.name], each.unit),
            each.help,
        )
        for each in (kind.describe() if kind else [])
        if each.name in motion.settings
    ]
    if measured.views:  # the rest is in each view's own report
        choices = {
            f"{name}, {what.lower()}": text
            for name, each in measured.views.items()
            for what, text in _choices(each).items()
            if what in _OF_EACH_VIEW
        }
        findings = [
            f"{name}: {text}" for name, each in measured.views.items() for text in _findings(each.motion)
        ]
        return {"method": method, "choices": choices, "settings": [], "findings": findings}
    return {
        "method": method,
        "choices": _choices(measured),
        "settings": settings,
        "findings": _findings(motion),
    }


def _setting(value: object, unit: str) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g} {unit}" if isinstance(value, float) else f"{value} {unit}"


def _choices(measured: Measurements) -> dict[str, str]:
    motion, options, phases = measured.motion, measured.options, measured.phases

    def frame(used: int | None, given: int | None) -> str:
        return "" if used is None else f"frame {used}, {'automatic' if given is None else 'set by the user'}"

    choices = {
        "Mask": measured.shape,
        "View": measured.view and VIEWS[measured.view] + (", mirrored" if measured.mirrored else ""),
        "Frames": f"{motion.frames[0]} to {motion.frames[-1]}, {_COVERAGE[motion.coverage]}",
        "Reference frame": str(motion.reference_frame),
        "Drawn on frames": ", ".join(map(str, motion.drawn_frames)),
        "End-diastole": frame(phases.end_diastole, options.end_diastole),
        "End-systole": frame(phases.end_systole, options.end_systole),
        "Measure": MEASURE_NAMES[options.measure],
        "Layer": measured.shape and LAYER_NAMES[options.layer],
        "Landmarks": ", ".join(options.landmarks.labels) if options.landmarks else "",
        "Rejected segments": ", ".join(map(str, options.rejected)),
    }
    return {name: value for name, value in choices.items() if value}


def _findings(motion: Motion) -> list[str]:
    """Those that bear on reading the result. run.json has all."""
    found = motion.findings
    sentences = []
    if terms := found.get("solve", {}).get("terms"):
        sentences.append(f"The solve over all frames had the terms: {', '.join(terms)}.")
    if "speckles" in found:
        sentences.append(f"{found['speckles']} speckles were followed.")
    if found.get("grey_levels") in _GREY_LEVELS:
        sentences.append(f"Grey levels were taken as {_GREY_LEVELS[found['grey_levels']]}.")
    if share := found.get("clutter_share"):
        sentences.append(f"{share:.1%} of the patches stood still, and were left out as clutter.")
    if (drift_mm := found.get("drift_removed_mm")) is not None:
        sentences.append(f"A mean drift of {number(drift_mm, 2)} mm over the cycle was removed.")
    for shift in found.get("slice_shifts", ()):
        size_mm = sum(each**2 for each in shift["shift_lps_mm"]) ** 0.5
        remedy = "was moved back" if shift["corrected"] else "was left there"
        where = f"Slice {shift['slice']} of view {shift['view']}"
        sentences.append(f"{where} lay {number(size_mm)} mm off the other views, and {remedy}.")
    return sentences + Alignment(motion).doubts
