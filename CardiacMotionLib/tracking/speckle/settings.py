"""The settings of speckle tracking."""

from dataclasses import dataclass
from typing import Any, ClassVar

from ...model.settings import TrackingSettings, setting

_PAPER_VOXEL_MM = 0.7  # the paper gives its lengths in voxels, and no voxel size


@dataclass(frozen=True)
class SpeckleSettings(TrackingSettings):
    """The settings of `track_speckles`, as keywords. See `describe` and `preset`.

    Example:
        >>> track_speckles(echo, mask=wall, settings=SpeckleSettings(patch_mm=8, cycle="whole"))
    """

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "default": {},
        "paper": {
            "patch_mm": round(17 * _PAPER_VOXEL_MM, 1),
            "coherence_mm": round(15 * _PAPER_VOXEL_MM, 1),
            "robust": False,
            "levels": 1,
            "refine": False,
            "borders": False,
            "apical_shape": False,
            "wall_shear": False,
            "cycle": "partial",
        },
    }

    patch_mm: float = setting(10.0, "Width of a speckle's patch.", unit="mm", limits=(2, 40))
    coherence: bool = setting(True, "Make neighbouring speckles move together.")
    robust: bool = setting(True, "Weigh each speckle by how well it matches and agrees with its neighbours.")
    levels: int = setting(3, "Resolutions searched, from coarse to fine.", limits=(1, 4))
    apical_shape: bool = setting(
        True, "In an apical plane, keep the outline smooth, and let the apex rest and thicken if unclear."
    )
    grey_levels: str = setting(
        "auto",
        "Whether grey levels are the echo's envelope or its logarithm. 'auto' tells from the speckle.",
        choices=("auto", "envelope", "log"),
    )
