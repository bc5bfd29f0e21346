"""A result's tables and plots."""

from collections.abc import Mapping, Sequence
from colorsys import hsv_to_rgb
from typing import TYPE_CHECKING, Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkTable

from CardiacMotionLib.anatomy.segments import SECTORS, Sectors
from CardiacMotionLib.io.tables import safe_cell

from ..nodes.scene import Node
from .parts import Result

if TYPE_CHECKING:
    from CardiacMotionLib.mechanics.measurements import Measurements

_MOST_PAIRS_PLOTTED = 12


def setTable(result: Result, role: str, columns: Mapping[str, Sequence[Any] | np.ndarray]) -> Node:
    """An array stays numeric. A list with gaps becomes text, so that what was not measured is empty."""
    table = vtkTable()
    for name, values in columns.items():
        column = _column(values)
        column.SetName(name)
        table.AddColumn(column)
    node = result.ensure(role, "vtkMRMLTableNode", role.rpartition(".")[2])
    node.SetAndObserveTable(table)
    node.SetUseColumnTitleAsColumnHeader(True)
    node.SetLocked(True)
    return node


def _column(values: Sequence[Any] | np.ndarray) -> Any:
    numeric = not any(issubclass(kind, str | None) for kind in set(map(type, values)))
    if isinstance(values, np.ndarray) or (numeric and np.isfinite(values).all()):
        return numpy_to_vtk(np.array(values, float).round(4), deep=True)
    texts = {value: _text(safe_cell(value)) for value in set(values)}  # names and gaps repeat
    column = vtkStringArray()
    for value in values:
        column.InsertNextValue(texts[value])
    return column


def _text(cell: object) -> str:
    return "" if cell is None else str(round(cell, 4) if isinstance(cell, float) else cell)


def setCharts(result: Result, measured: "Measurements", component: str) -> None:
    """A chart for each kind of curve that was measured, all from the one table "curves"."""
    motion = measured.motion
    charts = {
        title: (unit, kept)
        for title, (unit, curves) in _curves(measured, component).items()
        if (
            kept := {
                name: each for name, each in curves.items() if each is not None and np.isfinite(each).any()
            }
        )
    }
    clock, times = ("Frame", motion.frames) if motion.times_ms is None else ("Time (ms)", motion.times_ms)
    columns = {name: each for _, curves in charts.values() for name, each in curves.items()}
    table = setTable(result, "strain.table.curves", {clock: np.array(times), **columns})
    for title, (unit, curves) in charts.items():
        colours = {
            name: hsv_to_rgb(number / len(curves), 0.85, 0.8 - 0.25 * (number % 2))
            for number, name in enumerate(curves)
        }
        setChart(result, (f"strain.chart.{title}", f"strain.series.{title}"), title, unit, table, colours)


def setChart(
    result: Result,
    roles: tuple[str, str],
    title: str,
    unit: str,
    table: Node,
    colours: Mapping[str, Sequence[float]],
) -> Node:
    """Plots the columns in `colours` against the table's first. `roles` are the chart's and its series'."""
    chartRole, seriesRole = roles
    clock = table.GetColumnName(0)
    chart = result.ensure(chartRole, "vtkMRMLPlotChartNode", f"{title} plot")
    chart.SetTitle(f"{result.name}: {title}")
    chart.SetXAxisTitle(clock)
    chart.SetYAxisTitle(unit)
    chart.RemoveAllPlotSeriesNodeIDs()
    for number, (name, colour) in enumerate(colours.items()):
        series = result.ensure(f"{seriesRole}.{number}", "vtkMRMLPlotSeriesNode", name)
        series.SetName(name)  # the legend's text
        series.SetAndObserveTableNodeID(table.GetID())
        series.SetPlotType(series.PlotTypeScatter)
        series.SetMarkerStyle(series.MarkerStyleNone)
        series.SetXColumnName(clock)
        series.SetYColumnName(name)
        series.SetColor(colour)
        chart.AddAndObservePlotSeriesNodeID(series.GetID())
    return chart


def segmentTitle(number: int, model: Sectors = SECTORS) -> str:
    return f"{number} {model[number - 1].name}"


def _curves(measured: "Measurements", component: str) -> dict[str, tuple[str, dict[str, np.ndarray | None]]]:
    """By chart: its axis title, and its curves by name."""
    from CardiacMotionLib.report.chambers import chamber_charts

    overall = ("longitudinal", "circumferential", "radial")
    return {
        "global strain": ("Strain (%)", {name.capitalize(): measured.strain(name) for name in overall}),
        "segment strain": (
            f"{component.capitalize()} strain (%)",
            {
                segmentTitle(each.number, measured.model): measured.strain(component, each.number)
                for each in measured.segments
            },
        ),
        "volume": ("Volume (ml)", {"Cavity volume": measured.volume_ml}),
        "area": ("Area (cm²)", {"Cavity area": measured.cavity_area_cm2}),
        "twist": (
            "Rotation (°)",
            {"Twist": measured.twist_deg}
            | {f"{level.capitalize()} rotation": each for level, each in measured.rotation_deg.items()},
        ),
        **{
            title: (f"{quantity} ({unit})", {f"{title}, {plane}": each for plane, each in curves.items()})
            for title, (quantity, unit, curves) in chamber_charts(measured).items()
        },
        "pair strain": (
            "Strain (%)",
            _pairCurves(measured) if measured.motion.points and not measured.views else {},
        ),
    }


def _pairCurves(measured: "Measurements") -> dict[str, np.ndarray | None]:
    pairs = measured.pairs()
    curves = np.where(pairs.reliable, pairs.strain_pct, np.nan).T[:_MOST_PAIRS_PLOTTED]
    return {f"Pair {a} to {b}": each for (a, b), each in zip(pairs.labels, curves, strict=False)}
