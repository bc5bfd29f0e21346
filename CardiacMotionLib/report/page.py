"""report.html: one page that needs no other file."""

from base64 import b64encode
from collections.abc import Sequence
from importlib import resources
from io import BytesIO
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import __version__
from ..io.results import followed_points
from ..io.results.trajectories import Trajectories
from ..mechanics.measurements import GLOBAL_NAMES, Measurements
from ..model.cine import Cine
from . import style
from .bullseye import bullseye, quality_bullseye
from .player import player_data
from .plots import lines_plot, wall_plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METHODS = {"speckle": "Speckle tracking", "multiview": "Multi-view registration"}
_COVERAGE = {"partial": "part of a cycle", "whole": "one whole cycle", "several": "several beats"}
_MOST_POINTS = 30


def render_page(measured: Measurements, previews: Sequence[Cine]) -> str:
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    templates = resources.files(__package__) / "templates"
    environment = Environment(
        loader=FunctionLoader(lambda name: (templates / name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": style.number, "picture": _picture, "fact": _fact}
    summary = measured.summary()
    shown = [name for name in GLOBAL_NAMES if name not in measured.missing]
    by_region = measured.named or measured.shape == "ventricle"
    return environment.get_template("report.html").render(
        version=__version__,
        measured=measured,
        motion=measured.motion,
        method=_METHODS.get(measured.motion.method, measured.motion.method),
        summary=summary,
        caption=style.caption(measured),
        headlines=style.headlines(summary),
        remarks=[*style.remarks(summary), *measured.motion.warnings],
        choices=_choices(measured),
        components=shown,
        bullseyes={name: bullseye(measured, name, titled=False) for name in shown if by_region},
        quality_bullseye=quality_bullseye(measured) if measured.named else None,
        plots=wall_plots(measured),
        player=player_data(measured, previews) if previews else None,
        **_points(measured),
    )


def _choices(measured: Measurements) -> dict[str, Any]:
    motion, options, phases = measured.motion, measured.options, measured.phases

    def frame(used: int | None, given: int | None) -> str | None:
        return (
            None if used is None else f"frame {used}, {'automatic' if given is None else 'set by the user'}"
        )

    return {
        "mask": measured.shape,
        "frames": f"{motion.frames[0]} to {motion.frames[-1]}, {_COVERAGE[motion.coverage]}",
        "reference frame": motion.reference_frame,
        "end-diastole": frame(phases.end_diastole, options.end_diastole),
        "end-systole": frame(phases.end_systole, options.end_systole),
        "measure": style.MEASURE_NAMES[options.measure],
        "layer": style.LAYER_NAMES[options.layer] if measured.shape else None,
        "landmarks": ", ".join(options.landmarks.labels) if options.landmarks else None,
        "rejected segments": ", ".join(map(str, options.rejected)) or None,
    }


def _points(measured: Measurements) -> dict[str, Any]:
    """The table and plots of the user's points or, where there is no wall to show, of the mask's samples."""
    if measured.shape and measured.motion.points is None:
        return {"points": [], "point_plots": {}}
    paths = Trajectories.of(measured.motion)
    columns = paths.columns()
    chosen = range(0, len(paths.labels), -(-len(paths.labels) // _MOST_POINTS))
    shifts = np.linalg.norm(paths.positions - paths.positions[measured.phases.cycle[0]], axis=-1)
    rows = [
        {
            "label": paths.labels[point],
            "shift_mm": shifts[:, point].max(),
            "path_mm": columns["path_length_mm"][-1, point],
            "speed_mm_s": columns["speed_mm_s"][:, point].max(),
            "match": np.fmin.reduce(columns["match"][:, point]),
            "closure_mm": columns["closure_mm"][0, point],
            "held": int(columns["reliable"][:, point].sum()),
        }
        for point in chosen
    ]
    curves = {"Displacement": (shifts, "mm"), "Speed": (columns["speed_mm_s"], "mm/s")}
    # Numbered, since a legend would read a label's dollar signs as a formula.
    plots = {
        title: lines_plot(
            measured, {f"{place}": values[:, point] for place, point in enumerate(chosen, 1)}, unit
        )
        for title, (values, unit) in curves.items()
        if np.isfinite(values).any()
    }
    if neighbours := list(pairwise(paths.labels[point] for point in chosen)):
        pairs = measured.pairs(*neighbours, points=followed_points(measured.motion))
        strains = {f"{place}–{place + 1}": curve for place, curve in enumerate(pairs.strain_pct.T, 1)}
        plots["Strain between consecutive points"] = lines_plot(measured, strains, "%")
    return {"points": rows, "point_count": len(paths.labels), "point_plots": plots}


def _fact(value: Any) -> str:
    """A setting or a finding in words. They are plain JSON values, which may be nested."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{name.replace('_', ' ')} {_fact(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return ("; " if value and isinstance(value[0], dict) else " ").join(map(_fact, value)) or "none"
    return "–" if value is None else str(round(value, 3) if isinstance(value, float) else value)


def _picture(figure: "Figure") -> str:
    """The figure as the address of an SVG picture."""
    from matplotlib import rc_context

    drawing = BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "report"}):
        figure.savefig(drawing, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + b64encode(drawing.getvalue()).decode()
