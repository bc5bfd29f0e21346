"""Heart wall motion and strain from 3D echocardiography and tagged or cine MRI.

Positions are LPS millimetres, times are milliseconds, and frames count from 0.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Loaded on first use, so that Slicer and `--help` start at once.
_HOMES = {
    "Cancelled": "model.progress",
    "Cine": "model.cine",
    "Grid": "model.grid",
    "InputError": "model.errors",
    "Mask": "model.mask",
    "Measurements": "mechanics.measurements",
    "Motion": "model.motion",
    "MultiviewSettings": "tracking.multiview.settings",
    "Points": "model.points",
    "SpeckleSettings": "tracking.speckle.settings",
    "compare_masks": "io.results.overlap",
    "correct": "tracking.correction",
    "fit_wall": "walls.fit",
    "join_views": "mechanics.joining",
    "measure": "mechanics.measure",
    "read_mask": "io.masks",
    "read_points": "io.points",
    "read_views": "io.views",
    "read_result": "io.results",
    "register_views": "tracking.methods",
    "track_speckles": "tracking.methods",
    "write_result": "io.results",
    "write_mask": "io.masks",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
