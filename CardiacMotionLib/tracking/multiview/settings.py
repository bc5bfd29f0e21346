"""The settings of multi-view registration."""

from dataclasses import dataclass
from typing import Any, ClassVar

from ...model.settings import TrackingSettings, setting


@dataclass(frozen=True)
class MultiviewSettings(TrackingSettings):
    """The settings of `register_views`, as keywords. See `describe` and `preset`.

    Example:
        >>> register_views(views, wall, settings=MultiviewSettings(metric="alpha-je", grid_mm=10))
    """

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "default": {},
        "paper": {
            "metric": "alpha-je",
            "warm_start": False,
            "dynamics": False,
            "refine": False,
            "align_slices": False,
            "borders": False,
            "slide": False,
            "wall_shear": False,
            "cycle": "partial",
        },
    }

    metric: str = setting(
        "correlation",
        "How frames are compared, in the start and in the solve over all frames.",
        choices=("alpha-je", "alpha-mi", "correlation"),
    )
    warm_start: bool = setting(True, "Offer an entropy metric the correlation's result as a start.")
    joint_features: bool = setting(
        True, "Give an entropy metric the views' intensities jointly, not view by view."
    )
    alpha: float = setting(0.9, "The order α of the entropy.", limits=(0.1, 0.99))
    neighbours: int = setting(20, "k of the entropy's nearest-neighbour graph.", limits=(1, 50))
    align_slices: bool = setting(
        True, "Undo breath-hold shifts of short-axis slices, where other views cross them."
    )
    slide: bool = setting(True, "Allow for tissue that moves through a slice, where another view shows that.")

    @property
    def measure(self) -> str:
        return self.metric
