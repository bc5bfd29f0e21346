"""The settings of speckle tracking."""

from dataclasses import dataclass
from typing import Any, ClassVar

from ..model.settings import TrackingSettings, setting


@dataclass(frozen=True)
class SpeckleSettings(TrackingSettings):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {"default": {}, "paper": {"levels": 1, "cycle": "partial"}}

    patch_mm: float = setting(9.0, "Width of a speckle's patch.", unit="mm", limits=(2, 40))
    coherence: bool = setting(True, "Make neighbouring speckles move together.")
    dynamics: bool = setting(True, "Predict and smooth the motion over time with a Kalman model.")
    levels: int = setting(3, "Resolutions searched, from coarse to fine.", limits=(1, 5))
