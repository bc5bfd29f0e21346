"""Taking out the values that the images cannot give, or that a doubt undermines."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from .measurements import Measurements
from .strain import shown
from .verdict import outlined_at_both_instants

_NEARLY_FULL = 0.9  # of the end-diastolic volume: the base has not yet descended


def withheld(measured: Measurements, only: Collection[str] | None = None) -> Measurements:
    """Without those values, or `only` without those of these topics."""
    reasons = dict.fromkeys(
        measured.motion.findings.get("unobserved", ()), "Tags of this pattern do not show it."
    )
    if measured.volume_ml is not None and not _follows_base(measured, measured.volume_ml):
        reasons["volume"] = (
            "Nothing shows how far the base descends. Add a long-axis view, or draw the cavity at"
            " end-systole; for plain cine, a mask of end-diastole is enough."
        )
    if measured.motion.tagged and not any("area" in sector.observed for sector in measured.sectors):
        # A wall is about one tag thick, so its thickening is known only by holding its volume.
        reasons.setdefault("radial", "Tags in parallel slices miss much thickening. Add a crossing view.")
    for doubt in reversed(measured.doubts):
        reasons |= dict.fromkeys(doubt.undermines, doubt.text)
    reasons = _with_dependants(measured, reasons)
    reasons = {topic: why for topic, why in reasons.items() if only is None or topic in only}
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
        mass_g=None if "mass" in reasons else measured.mass_g,
        thickness_mm={} if "thickness" in reasons else measured.thickness_mm,
        annulus_descent_mm=None if "mapse" in reasons else measured.annulus_descent_mm,
        mesh=mesh,
        missing=reasons | measured.missing,
    )


def _with_dependants(measured: Measurements, reasons: dict[str, str]) -> dict[str, str]:
    """Mass rests on the drawing, and on the tracking only if the drawing is not of end-diastole."""
    carried = measured.motion.reference_frame != measured.phases.end_diastole
    dependants = {"mapse": reasons["longitudinal"]} if "longitudinal" in reasons else {}
    if "radial" in reasons:
        dependants["thickness"] = reasons["radial"]
    for doubt in reversed(measured.doubts):
        if doubt.fatal or (carried and "volume" in doubt.undermines):
            dependants["mass"] = doubt.text
    return reasons | dependants


def _follows_base(measured: Measurements, volume_ml: np.ndarray) -> bool:
    motion, phases = measured.motion, measured.phases
    if shown("longitudinal", measured.sectors) or outlined_at_both_instants(motion, phases):
        return True
    # The slices that the base leaves show its descent, but those that it enters were not drawn.
    by_borders = "borders" in motion.findings.get("solve", {}).get("terms", ())
    return by_borders and bool(
        volume_ml[motion.row(motion.reference_frame)] > _NEARLY_FULL * volume_ml[phases.systole[0]]
    )
