"""The view of a single plane, which names its segments."""

from collections.abc import Callable
from functools import partial
from typing import Any

from slicer.i18n import tr as _

from .form import Form, Options, Rows, row

VIEW_TITLES = {
    "a4c": _("Four-chamber"),
    "a2c": _("Two-chamber"),
    "a3c": _("Three-chamber"),
    "sax": _("Short axis"),
}


def addViewControls(
    form: Form,
    rows: Rows,
    prefix: str,
    read: Callable[[str], Any],
    write: Callable[[str, Any], Any],
    *,
    canUnname: bool = True,
) -> None:
    """`read` and `write` take "view" or "mirrored"."""

    def options() -> Options:
        unnamed = [(_("Not named"), None)] if canUnname or not read("view") else []
        return [*unnamed, *((title, name) for name, title in VIEW_TITLES.items())]

    tip = _("The plane's view. It names the segments, and lets apical views be joined.")
    view = form.choice(f"{prefix}view", tip, options, partial(read, "view"), partial(write, "view"))
    mirrored = form.check(
        f"{prefix}mirrored",
        _("Mirrored"),
        _(
            "Tick it if left and right are swapped. With the apex at the top, the left wall is otherwise the"
            " septal one in four chambers, the inferior in two, and the inferolateral in three."
        ),
        lambda: bool(read("view") and read("mirrored")),
        partial(write, "mirrored"),
    )
    rows.add(row(view, form.bind(mirrored, enabled=lambda: bool(read("view")))), _("View"))
