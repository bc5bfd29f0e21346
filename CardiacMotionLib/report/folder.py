"""The measurements' part of a result folder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..io.results import read_previews, read_result, replace_files
from ..io.tables import write_table
from ..mechanics.measure import measure
from ..mechanics.measurements import Measurements, Options
from ..model.cine import Cine
from ..model.errors import InputError
from .heading import Heading, read_heading, write_heading
from .meshes import write_meshes
from .methods import METHODS_FILE, methods_of
from .page import render_page
from .planes import Plane, choose_planes
from .tables import tables_of
from .thumbnail import write_thumbnail

_KEPT = ("landmarks", "end_diastole", "end_systole", "beat", "rejected", "view", "mirrored")


def measure_folder(
    folder: str | Path,
    *,
    name: str | None = None,
    in_cohort: bool | None = None,
    fresh: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Measure a result folder with the options of `measure`, write its files, and return the summary.

    `name` and `in_cohort` are those of `write_measurements`. Unless `fresh`, the view, landmarks, instants
    and rejections that are not given stay as they last were.
    """
    motion, earlier = read_result(folder), {} if fresh else kept_options(folder)
    measured = measure(motion, **earlier | options)
    return write_measurements(folder, measured, name=name, in_cohort=in_cohort)


def write_measurements(
    folder: str | Path,
    measured: Measurements,
    previews: Sequence[Cine] | None = None,
    *,
    name: str | None = None,
    in_cohort: bool | None = None,
) -> dict[str, Any]:
    """Replace all earlier measurements in `folder` at once, and return the summary.

    `previews` are by default the folder's own. `name` is the study's, for the report's title, and
    `in_cohort` links the report to the index beside the folder. Each stays as it was unless it is given.
    """
    if measured.views:
        raise InputError("These are joined views. Write them with write_joined, to a folder of their own.")
    heading = read_heading(Path(folder)).changed(name, in_cohort)
    planes = choose_planes(measured, read_previews(folder) if previews is None else previews)
    with replace_files(folder, "measurements") as draft:
        return write_files(draft, measured, planes, heading)


def write_files(
    draft: Path, measured: Measurements, planes: Sequence[Plane], heading: Heading
) -> dict[str, Any]:
    """Into an empty folder. Returns the summary."""
    summary = measured.summary()
    for file, table in tables_of(measured).items():
        write_table(draft / file, *table)
    write_meshes(draft, measured)
    write_heading(draft, heading)
    write_thumbnail(draft, measured, planes)
    plain = json.dumps(summary, indent=2, allow_nan=False)
    (draft / METHODS_FILE).write_text(methods_of(measured, summary).text(), encoding="utf-8")
    (draft / "summary.json").write_text(plain + "\n", encoding="utf-8")
    (draft / "report.html").write_text(render_page(measured, summary, planes, heading), encoding="utf-8")
    return summary


def kept_options(folder: str | Path) -> dict[str, Any]:
    """Those of `read_options` that hold until others are given."""
    return {key: value for key, value in (read_options(folder) or {}).items() if key in _KEPT}


def read_options(folder: str | Path) -> dict[str, Any] | None:
    """The keyword arguments of `measure` that a folder was last measured with; None if it never was."""
    path = Path(folder) / "summary.json"
    try:
        return vars(Options.of_summary(json.loads(path.read_bytes())))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged. Measure the folder again, with `fresh`.") from error
