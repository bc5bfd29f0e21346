"""The cohort's table, and the writing of it and the index."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..io.results import replace_files
from ..io.results.description import read_description, reading
from ..io.tables import write_table
from ..model.errors import respell
from ..report.style import VERDICT_MEANINGS, brief_reason, headlines
from ..report.thumbnail import THUMBNAIL
from .index import render_index
from .joins import Join
from .manifest import Entry

TABLE, INDEX = "cohort.csv", "index.html"
_FROM_SUMMARY = (
    *("gls_pct", "gcs_pct", "grs_pct", "area_strain_pct", "twist_deg", "torsion_deg_per_cm", "dispersion_ms"),
    *("edv_ml", "esv_ml", "ef_pct", "end_diastolic_frame", "end_systolic_frame", "layer", "measure"),
    *("reliable_segments", "failed_segments"),
    *("view", "gls_endo_pct", "lv_mass_g", "mapse_mm", "wall_thickness_mm", "volume_method"),
    *("peak_ejection_rate_ml_per_s", "peak_filling_rate_ml_per_s"),
    *("early_diastolic_rate_per_s", "late_diastolic_rate_per_s", "tapse_mm", "rv_free_wall_strain_pct"),
    *("la_reservoir_strain_pct", "la_conduit_strain_pct", "la_contraction_strain_pct"),
)
_COLUMNS = (
    *("study", "method", "status", "verdict", *_FROM_SUMMARY),
    *("match", "lost_share", "doubts", "warnings", "error", "not_measured"),
)
_FOR_INDEX = ("drawn_segments", "thumbnail")


def with_columns(text: str) -> str:
    """The library's message, with its options spelt as a manifest's columns, in quotes."""

    def spell(keyword: str) -> str:
        return "--overwrite" if keyword == "overwrite" else f'"{keyword.removesuffix("_ms")}"'

    return respell(text, spell)


def study_values(folder: Path) -> dict[str, Any]:
    """A measured result folder's cells of the table and the index."""
    with reading(folder):
        summary = json.loads((folder / "summary.json").read_bytes())
        values: dict[str, Any] = {"status": "done"} | {name: summary[name] for name in _FROM_SUMMARY}
        warnings = []
        if "views" not in summary:  # each of joined views has its own row for these
            run = read_description(folder)
            values |= _tracking_quality(run)
            warnings = run["warnings"]
        if not summary["shape"]:
            values |= dict.fromkeys(("layer", "reliable_segments", "failed_segments"))
        texts = {
            "doubts": summary["doubts"],
            "warnings": [*warnings, *summary["notes"]],
            "not_measured": [
                brief_reason(summary, line.reason) for line in headlines(summary) if line.reason
            ],
        }
        return values | {
            "verdict": summary["verdict"],
            "drawn_segments": summary["drawn_segments"],
            "thumbnail": THUMBNAIL if (folder / THUMBNAIL).is_file() else None,
            **{column: with_columns(" ".join(dict.fromkeys(lines))) for column, lines in texts.items()},
        }


def _tracking_quality(run: dict[str, Any]) -> dict[str, float | None]:
    means = {}
    for name in ("match", "lost_share"):
        by_frame = zip(run["frames"], run["quality"][name], strict=True)
        known = [value for frame, value in by_frame if frame != run["reference_frame"] and value is not None]
        means[name] = round(float(np.mean(known)), 3) if known else None
    return means


def verdict_counts(studies: Iterable[dict[str, Any]]) -> str:
    """In words, of all studies."""
    counts = Counter(values.get("verdict") for values in studies)
    parts = [f"{counts[verdict]} {verdict}" for verdict in VERDICT_MEANINGS]
    return f"{', '.join(parts)} and {counts[None]} without a result, of {counts.total()}"


def write_overview(
    output: Path, entries: Sequence[Entry | Join], values: Mapping[str, dict[str, Any]]
) -> None:
    """From the cells of each study that was run, by name. The table keeps the manifest's order."""
    blank = dict.fromkeys(_COLUMNS + _FOR_INDEX) | {"status": "not run"}
    rows = [
        blank | {"study": each.name, "method": each.method} | values.get(each.name, {}) for each in entries
    ]
    with replace_files(output, "cohort") as draft:
        write_table(draft / TABLE, _COLUMNS, ([row[column] for column in _COLUMNS] for row in rows))
        (draft / INDEX).write_text(render_index(rows, TABLE), encoding="utf-8")
