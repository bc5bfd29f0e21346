"""Taking out the values that the images cannot give, or that a doubt undermines."""

from dataclasses import replace

import numpy as np

from .measurements import Measurements
from .strain import shown

_NEARLY_FULL = 0.9  # of the end-diastolic volume: the base has not yet descended


def withheld(measured: Measurements) -> Measurements:
    reasons = dict.fromkeys(
        measured.motion.findings.get("unobserved", ()), "Tags of this pattern do not show it."
    )
    if measured.volume_ml is not None and not _follows_base(measured, measured.volume_ml):
        reasons["volume"] = (
            "Nothing shows how far the base descends. Add a long-axis view, or draw the cavity at"
            " end-systole; for plain cine, a mask of end-diastole is enough."
        )
    for doubt in reversed(measured.doubts):
        reasons |= dict.fromkeys(doubt.undermines, doubt.text)
    mesh = measured.mesh
    if mesh is not None:
        blank = {
            name: np.full_like(values, np.nan) for name, values in mesh.strain_pct.items() if name in reasons
        }
        mesh = replace(mesh, strain_pct=mesh.strain_pct | blank)
    return replace(
        measured,
        curves={key: curve for key, curve in measured.curves.items() if key[2] not in reasons},
        rotation_deg={} if "twist" in reasons else measured.rotation_deg,
        volume_ml=None if "volume" in reasons else measured.volume_ml,
        cavity_area_cm2=None if "volume" in reasons else measured.cavity_area_cm2,
        mesh=mesh,
        missing=reasons | measured.missing,
    )


def _follows_base(measured: Measurements, volume_ml: np.ndarray) -> bool:
    motion, phases = measured.motion, measured.phases
    drawn = {motion.reference_frame, *motion.findings.get("whole_drawings", ())}
    if shown("longitudinal", measured.sectors) or {phases.end_diastole, phases.end_systole} <= drawn:
        return True
    # The slices that the base leaves show its descent, but those that it enters were not drawn.
    by_borders = "borders" in motion.findings.get("solve", {}).get("terms", ())
    return by_borders and bool(
        volume_ml[motion.row(motion.reference_frame)] > _NEARLY_FULL * volume_ml[phases.systole[0]]
    )
