"""The right ventricle's and the left atrium's part of a report: curves, a table, and lines for the player."""

from collections import Counter
from typing import Any

import numpy as np

from ..mechanics.chambers import ChamberStrain
from ..mechanics.measurements import Measurements
from ..model.chambers import LEFT_ATRIUM, RIGHT_VENTRICLE
from ..model.grid import Grid
from .plots import HUES, Curve, plot
from .style import MEASURE_NAMES

_IN_PLANE_MM = 0.5  # a line lies in the very plane that it was followed in
_WIDTH_PX = 2.0
_CHARTS = (
    ("RV free-wall strain", "Strain", "%", RIGHT_VENTRICLE, "strain_pct"),
    ("Tricuspid annular excursion", "Towards the apex", "mm", RIGHT_VENTRICLE, "excursion_mm"),
    ("Left atrial strain", "Strain", "%", LEFT_ATRIUM, "strain_pct"),
)


def chamber_charts(measured: Measurements) -> dict[str, tuple[str, str, dict[str, np.ndarray]]]:
    """By title, of those that have any curve: the quantity, its unit, and the curves by their planes."""
    charts = {}
    for title, quantity, unit, chamber, field in _CHARTS:
        own = [each for each in measured.chambers if each.line.chamber == chamber and each.values]
        if own:
            curves = {name: getattr(each, field) for name, each in zip(_plane_names(own), own, strict=True)}
            charts[title] = quantity, unit, curves
    return charts


def chambers_part(measured: Measurements) -> dict[str, Any]:
    """The template's values."""
    definition = f"{MEASURE_NAMES[measured.options.measure]}, endocardial line"
    plots = []
    for title, (quantity, unit, by_plane) in chamber_charts(measured).items():
        curves = [
            Curve(name, values, HUES[number % len(HUES)], _WIDTH_PX, name)
            for number, (name, values) in enumerate(by_plane.items())
        ]
        plots.append(plot(measured, title, f"{quantity}, {unit}", curves, definition if unit == "%" else ""))
    return {"chamber_plots": plots}


def chamber_edges(measured: Measurements, row: int, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The pieces [n, 2, 3] of the lines in the plane `grid`, and whether each one's line gave values."""
    pieces, held = [np.empty((0, 2, 3))], [np.empty(0, bool)]
    for each in measured.chambers:
        line = None if each.line.refusal else each.line.positions[row]
        if line is not None and np.abs((line - grid.origin) @ grid.normal).max() < _IN_PLANE_MM:
            pieces.append(np.stack([line[:-1], line[1:]], axis=1))
            held.append(np.full(len(line) - 1, bool(each.values)))
    return np.concatenate(pieces), np.concatenate(held)


def _plane_names(chambers: list[ChamberStrain]) -> list[str]:
    """Slices of one view get numbers."""
    seen = Counter[str]()
    names = []
    for each in chambers:
        seen[each.plane] += 1
        names.append(each.plane if seen[each.plane] == 1 else f"{each.plane} ({seen[each.plane]})")
    return names
