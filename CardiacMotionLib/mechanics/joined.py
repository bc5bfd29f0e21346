"""The measurements of several apical views of one heart."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..model.errors import InputError
from ..model.points import Points
from .measurements import Measurements
from .pairs import Pairs
from .phasing import Phasing
from .strain import Peaks, Region

_RATES = (
    "systolic_rate_per_s",
    "diastolic_rate_per_s",
    "early_diastolic_rate_per_s",
    "late_diastolic_rate_per_s",
)
_OF_EACH_VIEW = (
    *("verdict", "mirrored", "end_diastolic_frame", "end_systolic_frame", "beat"),
    *("gls_pct", "gls_endo_pct", "edv_ml", "esv_ml", "ef_pct", "mapse_mm", "cavity_length_mm"),
    *("reliable_segments", "options"),
)


@dataclass(frozen=True, eq=False)
class JoinedViews(Measurements):
    """What `join_views` returns. `motion` and `phases` are those of `view`, on whose frames the curves lie.

    Strain rates are not stretched to that clock: each view's are those of its own beat.
    """

    phasings: dict[str, Phasing] = field(default_factory=dict)
    volume_views: tuple[str, ...] = ()
    """Those whose discs give the volumes and the mass."""

    def views_of(self, region: Region) -> list[str]:
        """All views, or the one that has the segment of that number."""
        return [
            name
            for name, each in self.views.items()
            if not isinstance(region, int) or each.sectors[region - 1].drawn
        ]

    def strain_rate(self, component: str, region: Region = "global", layer: str | None = None) -> np.ndarray:
        strain = self.strain(component, region, layer)
        if np.isnan(strain).all():
            return strain
        rates = [
            self.phasings[name].curve(self.views[name].strain_rate(component, region, layer))
            for name in self.views_of(region)
        ]
        return np.mean(rates, axis=0)

    def peaks(self, component: str, region: Region = "global", layer: str | None = None) -> Peaks:
        joint = super().peaks(component, region, layer)
        if np.isnan(joint.end_systolic_pct):
            return joint
        names = self.views_of(region)
        own = [self.views[name].peaks(component, region, layer) for name in names]
        if isinstance(region, int):
            return replace(
                own[0], time_to_peak_ms=self.phasings[names[0]].lead_time_ms(own[0].time_to_peak_ms)
            )
        return replace(
            joint, **{rate: float(np.mean([getattr(each, rate) for each in own])) for rate in _RATES}
        )

    def pairs(self, *only: tuple[str, str], points: Points | None = None) -> Pairs:
        raise InputError("Points belong to one view. Measure their pairs in that one of `views`.")

    def summary(self) -> dict[str, Any]:
        """As one view's, with `views` for each one's own values, and `clock_view` for the frames' owner."""
        summary, own = super().summary(), {name: each.summary() for name, each in self.views.items()}
        return summary | {
            "view": "+".join(self.views),
            "clock_view": self.view,
            "volume_views": list(self.volume_views),
            "views": {
                name: {key: own[name][key] for key in _OF_EACH_VIEW} | {"heart_rate_bpm": _heart_rate(each)}
                for name, each in self.views.items()
            },
        }


def _heart_rate(measured: Measurements) -> float | None:
    phases = measured.phases
    if not phases.is_whole_beat or phases.elapsed_ms is None:
        return None
    return round(60_000 / float(phases.closed()[1][-1]), 1)
