"""Curves over the frames."""

from typing import TYPE_CHECKING

import numpy as np

from ..anatomy.segments import LEVELS, SECTORS
from ..mechanics.measurements import GLOBAL_NAMES, Measurements
from .style import INK

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_HUES = ("#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9")  # apart for the colour-blind too
_LEVEL_HUES = dict(zip(LEVELS, _HUES, strict=False))


def strain_plot(measured: Measurements, component: str) -> "Figure":
    """The global curve over those of the segments or, where they have no names, of the levels."""
    figure, axes = _time_axes(measured, "%")
    regions: dict[int | str, str] = {level: level for level in LEVELS}
    if measured.named:
        regions = {number: LEVELS[min(sector.level, 2)] for number, sector in enumerate(SECTORS, 1)}
    for region, level in regions.items():
        _draw(axes, measured, measured.strain(component, region), level, _LEVEL_HUES[level], 0.9)
    _draw(axes, measured, measured.strain(component), "global", INK, 2.4)
    return _with_legend(figure)


def lines_plot(measured: Measurements, curves: dict[str, np.ndarray], unit: str, main: str = "") -> "Figure":
    """Named curves, of which `main` stands out."""
    figure, axes = _time_axes(measured, unit)
    for index, (name, curve) in enumerate(curves.items()):
        hue, width = (INK, 2.4) if name == main else (_HUES[index % len(_HUES)], 1.4)
        _draw(axes, measured, curve, name, hue, width)
    return _with_legend(figure) if 1 < len(curves) <= len(_HUES) else figure


def wall_plots(measured: Measurements) -> dict[str, "Figure"]:
    """By title, a plot of each thing that was measured."""
    shown = [name for name in GLOBAL_NAMES if name not in measured.missing]
    plots = {f"{name.capitalize()} strain": strain_plot(measured, name) for name in shown}
    if shown and measured.motion.times_ms is not None:
        rates = {name: measured.strain_rate(name) for name in shown if name != "area"}
        plots["Global strain rate"] = lines_plot(measured, rates, "1/s")
    if measured.rotation_deg:
        twist = {} if measured.twist_deg is None else {"twist": measured.twist_deg}
        plots["Rotation, anticlockwise from the apex"] = lines_plot(
            measured, measured.rotation_deg | twist, "degrees", "twist"
        )
    for name, size, unit in (("volume", measured.volume_ml, "ml"), ("area", measured.cavity_area_cm2, "cm²")):
        if size is not None:
            plots[f"Cavity {name}"] = lines_plot(measured, {name: size}, unit, name)
    return plots


def _times(measured: Measurements) -> np.ndarray:
    motion = measured.motion
    return np.array(motion.frames) if motion.times_ms is None else motion.times_ms


def _time_axes(measured: Measurements, unit: str) -> tuple["Figure", "Axes"]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3.7, 2.75))
    axes = figure.add_axes((0.16, 0.24, 0.82, 0.69))
    times, phases = _times(measured), measured.phases
    axes.set_xlim(times[0], times[-1])
    axes.set_xlabel("frame" if measured.motion.times_ms is None else "ms", size=8, color="0.4", labelpad=1)
    axes.set_ylabel(unit, size=8, color="0.4")
    axes.locator_params(nbins=5)
    axes.tick_params(labelsize=8, length=0, labelcolor="0.4")
    axes.spines[:].set_visible(False)
    axes.grid(axis="y", color="0.9", lw=0.7)
    if phases.beat is not None:
        axes.axvspan(*times[phases.cycle[[0, -1]]], color="#eef3f8", lw=0)
    for label, frame in (("ED", phases.end_diastole), ("ES", phases.end_systole)):
        if frame is not None and (measured.shape or label == "ES"):
            time = times[measured.motion.row(frame)]
            axes.axvline(time, color="0.6", lw=0.8, ls=(0, (3, 3)), clip_on=False)
            axes.text(
                time, 1.01, label, transform=axes.get_xaxis_transform(), ha="center", size=8, color="0.4"
            )
    return figure, axes


def _draw(axes: "Axes", measured: Measurements, curve: np.ndarray, name: str, hue: str, width: float) -> None:
    if np.isfinite(curve).any():
        axes.plot(_times(measured), curve, color=hue, lw=width, label=name, alpha=1 if width > 1 else 0.6)


def _with_legend(figure: "Figure") -> "Figure":
    lines, names = figure.axes[0].get_legend_handles_labels()
    entries = dict(zip(names, lines, strict=True))
    layout = {"ncols": len(entries), "handlelength": 1, "handletextpad": 0.5, "columnspacing": 1}
    figure.legend(entries.values(), entries, loc="lower center", fontsize=8, frameon=False, **layout)
    return figure
