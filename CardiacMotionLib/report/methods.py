"""A methods paragraph for the user's paper, written from what really ran."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import MultiviewSettings, SpeckleSettings, __version__
from ..mechanics.chambers import CONDUIT, RESERVOIR, RV_STRAIN
from ..mechanics.measurements import GLOBAL_NAMES, Measurements
from ..model.motion import FORMAT_VERSION, Motion
from ..model.view import VIEWS
from .style import LAYER_NAMES, MEASURE_NAMES

METHODS_FILE = "methods.txt"

# As the papers' own texts give them. Neither states where or when it appeared, nor the second its authors.
_PAPERS = {
    "speckle": "Song X, Myronenko A, Sahn DJ. Speckle Tracking in 3D Echocardiography with Motion Coherence.",
    "multiview": "Multiview Registration of Cardiac Tagging MRI Images.",
}
_IMAGES = {"echo": "echocardiography", "tagged": "tagged MRI", "cine": "cine MRI"}
_METRICS = {
    "correlation": "correlation",
    "alpha-je": "α joint entropy",
    "alpha-mi": "α mutual information",
}
_TERMS = {name: f"the {metric} of image patches" for name, metric in _METRICS.items()} | {
    "wall volume": "a soft constraint on the wall's volume",
    "echo border": "the edge between blood and wall",
    "outline shape": "a penalty on bending the endocardial outline",
    "still apex": "a soft constraint that rests the epicardial apex",
    "cap volume": "a soft constraint on the apical cap's volume",
    "no folds": "a penalty on folding",
    "borders": "the blood's border in short-axis slices",
    "even shortening": "a soft constraint that shares shortening evenly along the ventricle",
    "annulus": "the mitral annulus in long-axis planes",
}
_SAID_ELSEWHERE = ("acquisition", "trust_mask", "metric", "grid_mm")


class Methods(NamedTuple):
    paragraph: str
    references: list[str]
    advice: str = (
        "Before you publish this, add how the outlines were drawn, where and when both papers appeared, and"
        " the second's authors."
    )

    def text(self) -> str:
        return "\n".join([self.paragraph, "", *self.references, "", self.advice, ""])


def methods_of(measured: Measurements, summary: dict[str, Any]) -> Methods:
    """`summary` is that of `measured`. What was not done, or gave no value, is not described."""
    views = measured.views or {"": measured}
    sentences = [
        f"Heart wall motion was measured with CardiacMotion {__version__}, which builds on speckle tracking"
        " with motion coherence [1] and on multi-view registration [2]."
    ]
    sentences += _of_views({name: list(_tracking(each.motion)) for name, each in views.items()})
    if measured.shape is None:
        sentences.append(
            f"{MEASURE_NAMES[measured.options.measure]} strain was taken between pairs of tracked points,"
            f" from frame {measured.phases.end_diastole}."
        )
    else:
        sentences += _of_views({name: list(_choices(each)) for name, each in views.items()})
        sentences += [*_ventricle(measured, summary), *_chambers(measured, summary)]
    if summary["verdict"] != "good":
        sentences.append(f"The software's own checks judged this measurement {summary['verdict']}.")
    references = [f"[{number}] {paper}" for number, paper in enumerate(_PAPERS.values(), 1)]
    return Methods(" ".join(sentences), references)


def _of_views(sentences: dict[str, list[str]]) -> list[str]:
    """Each once. One that does not hold for all joined views names those for which it does."""
    said = []
    for sentence in dict.fromkeys(each for own in sentences.values() for each in own):
        views = [VIEWS.get(name, name) for name, own in sentences.items() if sentence in own]
        where = f" ({_listed(views)} view)" if len(views) < len(sentences) else ""
        said.append(f"{sentence}{where}.")
    return said


def _tracking(motion: Motion) -> Iterator[str]:
    settings, found = motion.settings, motion.findings
    subject = (
        "Points placed on one frame were" if motion.mask is None else "The tissue outlined on one frame was"
    )
    images = _IMAGES[motion.acquisition]
    if motion.acquisition == "echo":
        directions = np.trace(motion.evidence.quality.directions, axis1=1, axis2=2).max()
        images = f"{'3D' if directions > 2.5 else '2D'} {images}"
    if motion.method == "speckle":
        prior = "with" if settings.get("coherence", True) else "without"
        yield f"{subject} followed in {images} by speckle tracking [1], {prior} its coherence prior"
    elif motion.method == "multiview":
        metric = _METRICS.get(settings["metric"], settings["metric"])
        if settings["metric"] == "correlation":
            metric += " in place of that paper's α joint entropy"
        yield f"{subject} followed in {images} by B-spline registration after [2], with {metric}"
    if motion.format_version < FORMAT_VERSION:
        yield "That tracking was done with an earlier release"
    if "grid_mm" in settings:
        yield f"The motion was a cubic B-spline with control points {settings['grid_mm']:g} mm apart"
    if terms := found.get("solve", {}).get("terms"):
        yield f"All frames were then refined together, by {_listed(_TERMS.get(each, each) for each in terms)}"
    if moved := sum(shift["corrected"] for shift in found.get("slice_shifts", ())):
        yield f"Breath-hold shifts were undone in {_counted(moved, 'slice')}"
    if found.get("drift_removed_mm") is not None:
        yield "Drift over the cycle was removed"
    if changed := _changed_settings(motion):
        yield f"The settings that differed from the defaults were {_listed(changed)}"
    for drawings, what in ((motion.annotations.masks, "outlines"), (motion.annotations.points, "points")):
        if frames := {frame for frame, _ in drawings}:
            yield f"The motion was corrected to meet {what} given on {_counted(len(frames), 'further frame')}"
    if found.get("fit") == "trusted":
        yield "The outline was used although it failed the check of its fit to the images"


def _changed_settings(motion: Motion) -> list[str]:
    kind = SpeckleSettings if motion.method == "speckle" else MultiviewSettings
    return [
        f"{each.name} = {value:g}" if isinstance(value, float) else f"{each.name} = {str(value).lower()}"
        for each in kind.describe()
        if (value := motion.settings.get(each.name, each.default)) != each.default
        and each.name not in _SAID_ELSEWHERE
    ]


def _choices(measured: Measurements) -> Iterator[str]:
    options, phases = measured.options, measured.phases
    start = "the first frame" if measured.motion.tagged else "the frame of the largest cavity"
    start = start if options.end_diastole is None else "set by the user"
    stop = "the frame of the smallest cavity" if options.end_systole is None else "set by the user"
    yield f"End-diastole was {start}, and end-systole was {stop}"
    if phases.beat_count and phases.beat_count > 1:
        yield f"One of {phases.beat_count} whole beats was measured"
    if options.rejected:
        yield f"The user rejected {_counted(len(options.rejected), 'segment')}"
    if failed := sum(sector.failed for sector in measured.sectors):
        yield f"Tracking was judged unreliable in {_counted(failed, 'segment')}, and left out there"


def _ventricle(measured: Measurements, summary: dict[str, Any]) -> Iterator[str]:
    options = measured.options
    if measured.views:
        views = _listed(VIEWS[name] for name in measured.views)
        yield f"Global values are the mean of the {views} views, matched by cardiac phase."
    given = [component for component, name in GLOBAL_NAMES.items() if summary[f"{name}_pct"] is not None]
    if in_layer := [component for component in given if component != "radial"]:
        yield (
            f"Global {_listed(in_layer)} strain of the left ventricle is the {MEASURE_NAMES[options.measure]}"
            f" strain of the {LAYER_NAMES[options.layer]} at end-systole, from end-diastole."
        )
    if "longitudinal" in given and options.layer != "endo":
        yield "Endocardial longitudinal strain is given beside it."
    if "radial" in given:
        yield f"Radial strain is the {MEASURE_NAMES[options.measure]} strain of the wall's thickness."
    if measured.named and given:
        yield f"Segments follow the {len(measured.sectors)}-segment model."
    if summary["twist_deg"] is not None:
        yield "Twist is apical less basal rotation."
    if summary["ef_pct"] is not None:
        method = summary["volume_method"]
        source = (
            "the tracked endocardial surface" if method == "surface" else f"the tracked border, by {method}"
        )
        yield f"Volumes and ejection fraction are from {source}."
    if summary["lv_mass_g"] is not None:
        yield "Mass is the wall's volume at end-diastole times 1.05 g/ml."


def _chambers(measured: Measurements, summary: dict[str, Any]) -> Iterator[str]:
    measure = MEASURE_NAMES[measured.options.measure]
    if summary[RV_STRAIN] is not None:
        yield (
            f"Right ventricular free-wall strain is the {measure} strain at end-systole of the endocardial"
            " line from the tricuspid annulus to the apex, and TAPSE that annulus's displacement towards the"
            " apex."
        )
    if planes := sum(RESERVOIR in each.values for each in measured.chambers):
        mean = f", as the mean of {planes} planes" if planes > 1 else ""
        yield (
            f"Left atrial reservoir strain is the peak {measure} strain of the endocardial line from annulus"
            f" to annulus, from ventricular end-diastole{mean}."
        )
    if summary[CONDUIT] is not None:
        yield "Conduit and contraction strain were parted where the curve's last wave of emptying begins."
    if any(each.values for each in measured.chambers):
        yield "Each such line was followed on its own, by the correlation of small windows along the border."


def _listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def _counted(count: int, noun: str) -> str:
    return f"one {noun}" if count == 1 else f"{count} {noun}s"
