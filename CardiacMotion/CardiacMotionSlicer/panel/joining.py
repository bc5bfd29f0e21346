"""Choosing apical views of one heart, and joining them."""

from slicer.i18n import tr as _

from CardiacMotionLib.model.view import APICAL_WALLS

from ..logic import MotionLogic
from ..result.result import MotionResult
from ..studies import titleOf
from .current import CurrentResult
from .dialogs import busy
from .form import Form, Rows
from .naming import VIEW_TITLES


def addJoining(form: Form, parent: Rows, logic: MotionLogic, current: CurrentResult) -> None:
    """Nothing is ticked for the user: only they know which loops are of one heart."""
    ticked: list[MotionResult] = []

    def others() -> list[MotionResult]:
        own = _apicalView(current.result)
        return [each for each in logic.results() if own and _apicalView(each) not in (None, own)]

    def chosen() -> list[MotionResult]:
        return [each for each in others() if each in ticked]

    def join() -> None:
        options = {name: current.option(name) for name in ("component", "layer", "measure")}
        logic.ensurePackages()  # it may ask, which it should not do under a busy cursor
        with busy():
            current.show(logic.joinResults([current.result, *chosen()], **options))

    rows = form.group(parent, visible=lambda: bool(others()))
    form.follow(lambda: current.shown, lambda result: ticked.clear())
    views = form.checklist(
        "joinWith",
        _("The other apical views of the same heart."),
        lambda: [(_title(each), each) for each in others()],
        chosen,
        lambda results: ticked.__setitem__(slice(None), results),
    )
    rows.add(views, _("Join with"))
    tip = _("Measure this view and the ticked ones together: 18 segments, and biplane volumes.")
    rows.add(
        form.button("join", _("Join"), tip, join, enabled=lambda: bool(chosen()) and not current.updates.busy)
    )


def _apicalView(result: MotionResult | None) -> str | None:
    view = (result.summary or {}).get("view") if result else None
    return view if view in APICAL_WALLS else None


def _title(result: MotionResult) -> str:
    names = [VIEW_TITLES[_apicalView(result) or ""], *map(titleOf, result.images[:1]), result.name]
    return ", ".join(names)
