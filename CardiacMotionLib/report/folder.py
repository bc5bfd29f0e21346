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
from .meshes import write_meshes
from .page import render_page
from .tables import TABLES


def measure_folder(folder: str | Path, **options: Any) -> dict[str, Any]:
    """Measure a result folder with the options of `measure`, write its files, and return the summary."""
    measured = measure(read_result(folder), **options)
    write_measurements(folder, measured)
    return measured.summary()


def write_measurements(
    folder: str | Path, measured: Measurements, previews: Sequence[Cine] | None = None
) -> None:
    """Replace all earlier measurements in `folder` at once. `previews` are by default the folder's own."""
    page = render_page(measured, read_previews(folder) if previews is None else previews)
    with replace_files(folder, "measurements") as draft:
        for name, table in TABLES.items():
            write_table(draft / name, *table(measured))
        write_meshes(draft, measured)
        summary = json.dumps(measured.summary(), indent=2, allow_nan=False)
        (draft / "summary.json").write_text(summary + "\n", encoding="utf-8")
        (draft / "report.html").write_text(page, encoding="utf-8")


def read_options(folder: str | Path) -> dict[str, Any] | None:
    """The keyword arguments of `measure` that a folder was last measured with; None if it never was."""
    path = Path(folder) / "summary.json"
    try:
        return vars(Options.of_summary(json.loads(path.read_bytes())))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is damaged. Measure the folder again, with `cardiacmotion strain`."
        ) from error
