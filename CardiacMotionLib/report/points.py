"""The points' part of the page: the user's or, where there is no wall to show, the mask's samples."""

from itertools import pairwise
from typing import Any

import numpy as np

from ..io.results import followed_points
from ..io.results.trajectories import Trajectories
from ..mechanics.measurements import Measurements
from .plots import HUES, Curve, Plot, plot
from .style import MEASURE_NAMES, number

Rows = list[dict[str, Any]]


def points_part(measured: Measurements) -> dict[str, Any]:
    """The template's values. Numbers are of the frames in which a point was not lost."""
    if measured.views or (measured.shape and measured.motion.points is None):
        return {"points": [], "pairs": [], "point_plots": [], "point_readouts": {}}
    points, point_plots = _points(measured)
    pairs, pair_plots = _pairs(measured) if len(points) > 1 else ([], [])
    count = len(measured.motion.frames)
    return {
        "points": points,
        "pairs": pairs,
        "point_plots": [each for each in point_plots + pair_plots if each.lines],
        "point_readouts": {
            row["item"]: [row["name"], row["readout"], f"Reliable in {row['held']} of {count} frames"]
            for row in points + pairs
        },
    }


def _points(measured: Measurements) -> tuple[Rows, list[Plot]]:
    paths = Trajectories.of(measured.motion)
    columns = paths.columns()
    start = measured.phases.cycle[0]
    held = columns["reliable"].astype(bool)
    held_from_start = held & held[start]
    shifts = np.linalg.norm(paths.positions - paths.positions[start], axis=-1)
    # A speed is a difference between the frames on either side.
    padded = np.pad(held, [(1, 1), (0, 0)], mode="edge")
    held_around = padded[:-2] & held & padded[2:]
    largest_shifts = _largest(shifts, _beyond(start, held_from_start))
    largest_speeds = _largest(columns["speed_mm_s"], held_around)
    rows = [
        {
            "item": f"point-{point}",
            "name": label,
            "readout": f"Largest displacement, mm: {number(largest_shifts[point])}",
            "shift_mm": largest_shifts[point],
            "path_mm": columns["path_length_mm"][-1, point] if held[:, point].all() else None,
            "speed_mm_s": largest_speeds[point],
            "match": np.fmin.reduce(columns["match"][:, point]),
            "closure_mm": columns["closure_mm"][0, point],
            "held": int(held[:, point].sum()),
        }
        for point, label in enumerate(paths.labels)
    ]
    origin = f"From frame {measured.phases.end_diastole}"
    return rows, [
        plot(measured, "Displacement", "Displacement, mm", _curves(rows, shifts, held_from_start), origin),
        plot(measured, "Speed", "Speed, mm/s", _curves(rows, columns["speed_mm_s"], held_around)),
    ]


def _pairs(measured: Measurements) -> tuple[Rows, list[Plot]]:
    points, phases = followed_points(measured.motion), measured.phases
    pairs = measured.pairs(*pairwise(points.labels), points=points)
    start = phases.cycle[0]
    strain = np.where(pairs.reliable, pairs.strain_pct, np.nan)
    known = _beyond(start, pairs.reliable)
    lowest, highest = -_largest(-strain, known), _largest(strain, known)
    rows = [
        {
            "item": f"pair-{pair}",
            "name": " to ".join(labels),
            "readout": f"Strain, %: from {number(lowest[pair])} to {number(highest[pair])}",
            "distance_mm": pairs.distance_mm[start, pair] if pairs.reliable[start, pair] else None,
            "end_systolic_pct": None if phases.end_systole is None else strain[phases.systole[-1], pair],
            "lowest_pct": lowest[pair],
            "highest_pct": highest[pair],
            "held": int(pairs.reliable[:, pair].sum()),
        }
        for pair, labels in enumerate(pairs.labels)
    ]
    curves = _curves(rows, pairs.strain_pct, pairs.reliable)
    definition = f"{MEASURE_NAMES[measured.options.measure]}, from frame {phases.end_diastole}"
    return rows, [plot(measured, "Strain between consecutive points", "Strain, %", curves, definition)]


def _beyond(start: int, held: np.ndarray) -> np.ndarray:
    """`held` [frame, n], less the columns held only at `start`, where every change is zero."""
    return held & np.delete(held, start, axis=0).any(axis=0)


def _largest(values: np.ndarray, held: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(np.where(held, values, np.nan))


def _curves(rows: Rows, values: np.ndarray, held: np.ndarray) -> list[Curve]:
    return [
        Curve(row["name"], values[:, at], HUES[at % len(HUES)], item=row["item"], held=held[:, at])
        for at, row in enumerate(rows)
    ]
