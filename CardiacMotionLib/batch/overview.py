"""The cohort's table and index page."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..io.results import replace_files
from ..io.results.description import read_description, reading
from ..io.tables import write_table
from .manifest import Entry

TABLE, INDEX = "cohort.csv", "index.html"
_FROM_SUMMARY = (
    *("gls_pct", "gcs_pct", "grs_pct", "area_strain_pct", "twist_deg", "torsion_deg_per_cm", "dispersion_ms"),
    *("edv_ml", "esv_ml", "ef_pct", "end_diastolic_frame", "end_systolic_frame", "layer", "measure"),
    *("reliable_segments", "failed_segments"),
)
_COLUMNS = ("study", "method", "status", *_FROM_SUMMARY, "match", "lost_share", "doubts", "warnings", "error")
_DOUBTFUL_LOST_SHARE = 0.2


def study_values(folder: Path) -> dict[str, Any]:
    """A measured result folder's cells of the table."""
    with reading(folder):
        run = read_description(folder)
        summary = json.loads((folder / "summary.json").read_bytes())
        values: dict[str, Any] = {"status": "done"} | {name: summary[name] for name in _FROM_SUMMARY}
        for name in ("match", "lost_share"):
            by_frame = zip(run["frames"], run["quality"][name], strict=True)
            known = [
                value for frame, value in by_frame if frame != run["reference_frame"] and value is not None
            ]
            values[name] = round(float(np.mean(known)), 3) if known else None
        if not summary["shape"]:
            values |= dict.fromkeys(("layer", "reliable_segments", "failed_segments"))
        doubts = []
        if run["mask"] and not summary["shape"]:
            doubts.append("The mask is not a ventricle's wall.")
        if failed := summary["failed_segments"]:
            doubts.append(f"Tracking failed in {failed} segment{'s' * (failed > 1)}.")
        if (lost := values["lost_share"] or 0) > _DOUBTFUL_LOST_SHARE:
            doubts.append(f"{lost:.0%} of the tissue was lost.")
        return values | {
            "doubts": " ".join(doubts),
            "warnings": " ".join([*run["warnings"], *summary["notes"]]),
        }


def write_overview(output: Path, entries: Sequence[Entry], values: Mapping[str, dict[str, Any]]) -> None:
    """From the cells of each study that was run, by name. The table keeps the manifest's order."""
    blank = dict.fromkeys(_COLUMNS) | {"status": "not run"}
    rows = [
        blank | {"study": each.name, "method": each.method} | values.get(each.name, {}) for each in entries
    ]
    with replace_files(output, "cohort") as draft:
        write_table(draft / TABLE, _COLUMNS, (row.values() for row in rows))
        (draft / INDEX).write_text(_page(rows), encoding="utf-8")


def _page(rows: list[dict[str, Any]]) -> str:
    from jinja2 import StrictUndefined, Template

    def trust(row: dict[str, Any]) -> tuple[object, ...]:
        return row["status"] == "done", not row["doubts"], -(row["failed_segments"] or 0)

    text = (resources.files(__package__) / "index.html").read_text(encoding="utf-8")
    return Template(
        text, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    ).render(
        rows=sorted(rows, key=trust),
        counts=Counter("doubtful" if row["doubts"] else row["status"] for row in rows),
        table=TABLE,
        version=__version__,
    )
