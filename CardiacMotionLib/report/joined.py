"""The folder of several views that were measured together."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..io.results import read_previews, read_result, replace_folder
from ..io.results.replacement import CONTENTS, finish_replacement
from ..mechanics.joined import JoinedViews
from ..mechanics.joining import measure_together
from ..model.cine import Cine
from ..model.errors import InputError
from .folder import kept_options, write_files
from .heading import read_heading
from .planes import choose_planes


def join_folders(
    folders: Sequence[str | Path],
    output: str | Path,
    *,
    name: str | None = None,
    in_cohort: bool | None = None,
    fresh: bool = False,
    rejected: Iterable[int] = (),
    layer: str = "mid",
    measure: str = "lagrangian",
) -> dict[str, Any]:
    """Measure the result folders of one to three apical views together. They stay as they are.

    Args:
        folders: Each keeps the view, landmarks, instants and rejections that it was last measured with.
        output: A new or empty folder, or one that holds an earlier joined result.
        name, in_cohort: As in `write_measurements`.
        fresh: Forget what the folders were last measured with.
        rejected: Segments to leave out, beside each view's own.
        layer, measure: As in `measure`, for all views.

    Returns:
        The summary.

    Raises:
        InputError: If the views cannot be joined, or `output` holds something else.
    """
    _check_output(Path(output))
    views = [(read_result(folder), {} if fresh else kept_options(folder)) for folder in folders]
    joined = measure_together(views, rejected, layer=layer, measure=measure)
    names = [options.get("view") or motion.view or "" for motion, options in views]
    previews = dict(zip(names, map(read_previews, folders), strict=True))
    return write_joined(output, joined, previews, name=name, in_cohort=in_cohort)


def write_joined(
    folder: str | Path,
    joined: JoinedViews,
    previews: Mapping[str, Sequence[Cine]] | None = None,
    *,
    name: str | None = None,
    in_cohort: bool | None = None,
) -> dict[str, Any]:
    """Write what `join_views` returned, in place of an earlier joined result, and return the summary.

    `previews` are each view's, by its name. Without them the report has no moving pictures.
    """
    folder = Path(folder)
    _check_output(folder)
    heading = read_heading(folder).changed(name, in_cohort)
    planes = [
        plane
        for view, each in joined.views.items()
        for plane in choose_planes(each, (previews or {}).get(view, ()))
    ]
    with replace_folder(folder, overwrite=True) as draft:
        return write_files(draft, joined, planes, heading)


def _check_output(folder: Path) -> None:
    """Measuring again replaces a joined result, but nothing else."""
    finish_replacement(folder)
    with suppress(OSError, ValueError, TypeError):
        if "views" in json.loads((folder / "summary.json").read_bytes()):
            return
    if (folder / CONTENTS).exists():
        raise InputError(
            f"{folder} holds another kind of result. Choose a new or empty folder for the joined views."
        )
