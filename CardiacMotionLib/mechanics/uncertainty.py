"""Half the width of each value's 95% interval.

Three parts add in squares. The drawing's: how the value changes if the borders lay a little deeper in the
wall. The solve's: how far the local matches lie from the fitted motion, over the length that is measured.
The method's: a share of the value, by acquisition, for what no image shows; see docs/benchmarks.md.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from ..anatomy.axis import length
from ..anatomy.wall import ENDO, EPI, MID
from .cavity import cavity_size
from .deformation import COMPONENTS, Deformation
from .discs import disc_volume_ml, discs_in
from .strain import Region

if TYPE_CHECKING:
    from .measurements import Measurements

Uncertainty = dict[tuple[Region, str], float]
"""By region and component; also ('global', key) for the summary's keys of twist and of the cavity."""

_DRAWING_VOXELS = 0.5  # by which a whole border may be off; one segment's by twice that
# The length over which a miss of the matches acts on a global value. A segment has less to average over.
_LENGTH_MM = {"longitudinal": 80.0, "circumferential": 80.0, "radial": 10.0, "area": 40.0}
_SEGMENT_FACTOR = 4.0
_CINE_SEGMENT_FACTOR = 1.6  # on top of that: borders do not show how the shortening is shared along them
_LARGEST_MISS_MM = 1.5  # beyond this, tissue is either lost or was found by its border
# The method's share of each value. Plain cine shows borders alone, so what runs along them is least sure.
_TEXTURED = {
    "longitudinal": 0.07,
    "circumferential": 0.07,
    "radial": 0.2,
    "area": 0.05,
    "twist": 0.17,
    "cavity": 0.08,
}
# Seen in planes alone, the wall's volume cannot be held, and much of its thickening is missed.
_IN_PLANES = {
    "longitudinal": 0.14,
    "circumferential": 0.14,
    "radial": 0.5,
    "area": 0.12,
    "twist": 0.18,  # still slices meet other levels as the base descends
    "cavity": 0.12,
}
_CINE = {
    "longitudinal": 0.14,
    "circumferential": 0.1,
    "radial": 0.3,
    "area": 0.2,
    "twist": 0.0,
    "cavity": 0.0,
}
# In a stack alone, an error in the descent along a tapering wall passes for a change of circumference.
_CINE_STACK = _CINE | {"circumferential": 0.18}
_ENDOCARDIAL = 0.2  # at least, in that layer: no patch reaches it, so its motion is extrapolated
_CINE_CAVITY_PCT = 6.5  # of the end-diastolic size: where experts draw, and where they end the base
_DRAWN_CAVITY_PCT = 3.0  # the same, where the user has drawn end-systole too
# What the method of discs cannot know of the ventricle beside its planes, as shares of volume and mass:
# about the 95th percentile of its error in one plane through real ventricles.
_UNSEEN_CAVITY, _UNSEEN_WALL = 0.2, 0.25


def uncertainty_of(measured: "Measurements", deformation: Deformation) -> Uncertainty:
    motion, phases = measured.motion, measured.phases
    start, stop = phases.systole[[0, -1]]
    assert motion.mask is not None
    thickness_mm = float(np.median(length(np.subtract(*deformation.positions[start, [EPI, ENDO]]))))
    depth = _DRAWING_VOXELS * motion.mask.grid.spacing.min() / thickness_mm
    misses = {
        sector.number: min(np.nan_to_num(sector.error_mm), _LARGEST_MISS_MM)
        for sector in measured.sectors
        if sector.reliable
    }
    if not misses:
        return {}
    miss_mm, shares = float(np.mean(list(misses.values()))), _method_shares(measured)

    def of_strain(
        region: Region, component: str, factor: float, miss_mm: float, of: str | None = None
    ) -> float:
        value, inner, outer = (
            measured.strain(component, region, layer)[stop] for layer in (of, "endo", "epi")
        )
        across = value if component == "radial" else np.nan_to_num(inner - outer)
        solve = 100 * miss_mm / _LENGTH_MM[component]
        whole = np.nan_to_num(measured.strain(component)[stop])
        share = shares[component]
        if (of or measured.options.layer) == "endo" and component != "radial":
            share = max(share, _ENDOCARDIAL)
        method = share * max(abs(value), abs(whole))
        if region != "global" and motion.acquisition == "cine":
            method *= _CINE_SEGMENT_FACTOR
        return math.hypot(math.sqrt(factor) * depth * across, factor * solve, math.sqrt(factor) * method)

    found: Uncertainty = {}
    for component in COMPONENTS:
        found["global", component] = of_strain("global", component, 1.0, miss_mm)
        for number, own_mm in misses.items():
            found[number, component] = of_strain(number, component, _SEGMENT_FACTOR, own_mm)
    found["global", "gls_endo_pct"] = of_strain("global", "longitudinal", 1.0, miss_mm, "endo")
    if measured.annulus_descent_mm is not None:
        by_method = shares["longitudinal"] * measured.annulus_descent_mm[stop]
        found["global", "mapse_mm"] = math.hypot(miss_mm, by_method)
    if measured.mass_g is not None:  # either border may be off
        by_shape = 0.0 if measured.shape == "ventricle" else _UNSEEN_WALL
        found["global", "lv_mass_g"] = measured.mass_g * math.hypot(depth, depth, by_shape)
    if measured.twist_deg is not None:
        radius_mm = float(deformation.wall.axis.radius(deformation.positions[start, MID]).mean())
        found["global", "twist_deg"] = math.hypot(
            np.degrees(miss_mm / radius_mm), shares["twist"] * measured.twist_deg[stop]
        )
    errors = depth, miss_mm / thickness_mm, shares["cavity"]
    found |= _of_cavity(measured, deformation, *errors)
    return found | (_of_cavity(measured, deformation, *errors, by_discs=True) if measured.disc_planes else {})


def _method_shares(measured: "Measurements") -> dict[str, float]:
    if measured.motion.acquisition == "cine":
        return _CINE if any("longitudinal" in sector.observed for sector in measured.sectors) else _CINE_STACK
    return _TEXTURED if any("area" in sector.observed for sector in measured.sectors) else _IN_PLANES


def _of_cavity(
    measured: "Measurements",
    deformation: Deformation,
    drawing: float,
    solve: float,
    share: float,
    by_discs: bool = False,
) -> Uncertainty:
    """`drawing` and `solve` are shifts of the endocardium, as shares of the wall's thickness."""
    positions = deformation.positions[measured.phases.systole[[0, -1]]]
    inner, outer = positions[:, ENDO], positions[:, EPI]
    (full, empty), deeper = (
        disc_volume_ml(discs_in(measured.disc_planes, lining))
        if by_discs
        else cavity_size(deformation.wall.shape, lining)
        for lining in (inner, inner + drawing * (outer - inner))
    )
    by_shape = _UNSEEN_CAVITY if by_discs else 0.0
    by_solve = (deeper[1] - empty) * solve / drawing / _SEGMENT_FACTOR
    by_method = share * (full - empty)
    if measured.motion.acquisition == "cine":
        drawn = measured.phases.end_systole in dict(measured.motion.annotations.masks)
        by_method = full * (_DRAWN_CAVITY_PCT if drawn else _CINE_CAVITY_PCT) / 100
    change = math.hypot(empty / full - deeper[1] / deeper[0], by_solve / full, by_method / full)
    if measured.shape != "ventricle" and not by_discs:
        return {("global", "cavity_area_change_pct"): 100 * change}
    return {
        ("global", "ef_pct"): 100 * change,
        ("global", "edv_ml"): math.hypot(deeper[0] - full, by_shape * full),
        ("global", "esv_ml"): math.hypot(deeper[1] - empty, by_solve, by_method, by_shape * empty),
        ("global", "stroke_volume_ml"): math.hypot(
            deeper[0] - full - deeper[1] + empty, by_solve, by_method, by_shape * (full - empty)
        ),
    }
