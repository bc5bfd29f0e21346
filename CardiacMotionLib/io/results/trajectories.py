"""The paths of the followed points, as a table and as Slicer curves."""

import json
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...model.evidence import Quality
from ...model.motion import Motion
from ..tables import write_table
from .tissue import followed_points

# Slicer refuses a markups file that does not name this schema.
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Trajectories:
    """Where the user's points, or else samples of the wall, are in every frame. NaN means unknown."""

    labels: tuple[str, ...]
    frames: range
    times_ms: np.ndarray
    positions: np.ndarray
    """[frame, point, 3]"""
    quality: Quality
    volume_ratios: np.ndarray
    """[frame, point], over the reference frame's volume; NaN unless the motion is dense."""

    @classmethod
    def of(cls, motion: Motion) -> Self:
        points = followed_points(motion)
        times = np.full(len(motion.frames), np.nan) if motion.times_ms is None else motion.times_ms
        starts = points.positions
        ratios = np.linalg.det(motion.deformation_gradients(starts)) if motion.mask is not None else np.nan
        quality = motion.evidence.near(starts)
        return cls(points.labels, motion.frames, times, motion.carry(starts), quality, np.asarray(ratios))

    @property
    def velocities_mm_s(self) -> np.ndarray:
        """[frame, point, 3]: central differences, and one-sided ones at both ends."""
        return np.gradient(self.positions, self.times_ms / 1000, axis=0)

    def columns(self) -> dict[str, np.ndarray]:
        """The table's numbers, each [frame, point]."""
        velocities = self.velocities_mm_s
        steps = np.linalg.norm(np.diff(self.positions, axis=0, prepend=self.positions[:1]), axis=-1)
        quality = self.quality
        directions = np.rint(np.trace(quality.directions, axis1=1, axis2=2)).astype(int)
        failed = (quality.lost > 0.5) | (self.volume_ratios <= 0)
        columns = {
            "frame": np.array(self.frames)[:, None],
            "time_ms": self.times_ms[:, None],
            **{f"{axis}_lps_mm": self.positions[..., i] for i, axis in enumerate("xyz")},
            **{f"v{axis}_lps_mm_s": velocities[..., i] for i, axis in enumerate("xyz")},
            "speed_mm_s": np.linalg.norm(velocities, axis=-1),
            "path_length_mm": steps.cumsum(axis=0),
            "match": quality.match,
            "error_mm": quality.error_mm,
            "closure_mm": quality.closure_mm,
            "volume_ratio": np.where(directions == 3, self.volume_ratios, np.nan),
            "observed_directions": directions,
            "reliable": (quality.seen & ~failed).astype(int),
        }
        return {name: np.broadcast_to(values, steps.shape) for name, values in columns.items()}

    # Both files are written point by point: as Python objects, many points would take gigabytes.

    def write_table(self, path: Path) -> None:
        columns = {name: values.T.round(_DECIMALS) + 0 for name, values in self.columns().items()}  # no -0.0
        rows = (
            row
            for point, label in enumerate(self.labels)
            for row in zip(repeat(label), *(values[point].tolist() for values in columns.values()))
        )
        write_table(path, ["label", *columns], rows)

    def write_curves(self, path: Path) -> None:
        with path.open("w", encoding="utf-8") as file:
            file.write(f'{{"@schema": "{_SCHEMA}", "markups": [\n')
            for point in range(len(self.labels)):
                file.write(",\n" * (point > 0) + json.dumps(self._curve(point)))
            file.write("\n]}\n")

    def _curve(self, point: int) -> dict[str, Any]:
        positions = self.positions[:, point].round(_DECIMALS).tolist()
        return {
            "type": "Curve",
            "name": self.labels[point],
            "coordinateSystem": "LPS",
            "coordinateUnits": "mm",
            "locked": True,
            "controlPoints": [
                {"label": str(frame), "position": position}
                for frame, position in zip(self.frames, positions, strict=True)
            ],
            "display": {
                "propertiesLabelVisibility": False,
                "pointLabelsVisibility": False,
                "glyphScale": 0.5,
            },
        }
