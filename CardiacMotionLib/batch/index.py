"""The cohort's index page."""

from collections import Counter
from typing import Any, NamedTuple

from .. import __version__
from ..report.style import LAYER_NAMES, MEASURE_NAMES
from ..report.templating import template_environment


class _Value(NamedTuple):
    key: str
    label: str
    decimals: int
    meaning: str


_MEASURED = (
    _Value("gls_pct", "GLS, %", 1, "Global longitudinal strain"),
    _Value("gls_endo_pct", "Endo, %", 1, "Global longitudinal strain of the endocardium"),
    _Value("gcs_pct", "GCS, %", 1, "Global circumferential strain"),
    _Value("grs_pct", "GRS, %", 1, "Global radial strain"),
    _Value("area_strain_pct", "Area, %", 1, "Area strain"),
    _Value("twist_deg", "Twist, °", 1, "Apical less basal rotation"),
    _Value("torsion_deg_per_cm", "Torsion, °/cm", 1, "Twist over length"),
    _Value("dispersion_ms", "Dispersion, ms", 0, "Spread of times to peak"),
    _Value("edv_ml", "EDV, ml", 0, "End-diastolic volume"),
    _Value("esv_ml", "ESV, ml", 0, "End-systolic volume"),
    _Value("ef_pct", "EF, %", 1, "Ejection fraction"),
    _Value("lv_mass_g", "Mass, g", 0, "Left ventricular mass"),
    _Value("mapse_mm", "MAPSE, mm", 1, "The mitral annulus's descent in systole"),
    _Value("rv_free_wall_strain_pct", "RV, %", 1, "Right ventricular free-wall strain"),
    _Value("tapse_mm", "TAPSE, mm", 1, "The tricuspid annulus's descent in systole"),
    _Value("la_reservoir_strain_pct", "LA, %", 1, "Left atrial reservoir strain"),
)
_QUALITY = (
    _Value("reliable_segments", "Segments", 0, "Reliable, of those drawn"),
    _Value("match", "Match", 2, "Correlation of the images"),
    _Value("lost_share", "Lost", 2, "Share of the tissue"),
)
_STANDINGS = ("no result", "not run", "failed", "doubtful", "good, no values", "good")
"""From the worst on."""


def render_index(rows: list[dict[str, Any]], table: str) -> str:
    """`rows` are those of the cohort's table, whose file is named `table`."""
    studies = [_shown(row) for row in rows]
    studies.sort(key=lambda study: (study["rank"], -(study["failed_segments"] or 0)))
    template = template_environment(__package__).get_template("index.html")
    return template.render(
        studies=studies,
        counts=Counter(study["standing"] for study in studies),
        kinds=sorted({study["kind"] for study in studies} - {""}),
        values=[each for each in _MEASURED + _QUALITY if any(row[each.key] is not None for row in rows)],
        table=table,
        version=__version__,
    )


def _shown(row: dict[str, Any]) -> dict[str, Any]:
    has_values = any(row[each.key] is not None for each in _MEASURED)
    standing = {"failed": "no result", "not run": "not run"}.get(row["status"], row["verdict"])
    if standing == "good" and not has_values:
        standing = "good, no values"
    kind = (
        f"{row['method']}, {MEASURE_NAMES[row['measure']]}, {LAYER_NAMES[row['layer']]}" if has_values else ""
    )
    return row | {
        "standing": standing,
        "rank": _STANDINGS.index(standing),
        "has_values": has_values,
        "kind": kind,
    }
