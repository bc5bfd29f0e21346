"""The settings of multi-view registration."""

from dataclasses import dataclass
from typing import Any, ClassVar

from ..model.settings import TrackingSettings, setting


@dataclass(frozen=True)
class MultiviewSettings(TrackingSettings):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "default": {},
        "paper": {"warm_start": False, "cycle": "partial"},
    }

    metric: str = setting(
        "alpha-je",
        "The cost that the final stage minimises.",
        choices=("alpha-je", "alpha-mi", "correlation"),
    )
    warm_start: bool = setting(True, "Start each frame with a correlation stage.")
    grid_mm: float = setting(
        10.0, "Distance between the B-spline's control points.", unit="mm", limits=(4, 40)
    )
