"""The right ventricle and the left atrium: each a segment of the mask, or a curve along its border."""

from collections.abc import Callable
from functools import partial
from typing import Any

from slicer.i18n import tr as _

from CardiacMotionLib.io.labels import Segment

from ..choices import CURVES, Choices
from ..logic import MotionLogic
from ..nodes.placing import isPlacing, startPlacing, stopPlacing
from ..nodes.points import CURVE
from ..nodes.scene import Node, addNode, nodesOf
from .form import Form, Options, Rows, row
from .frames import goToDrawnFrame
from .images import named

_TITLES = {"rv": _("Right ventricle"), "la": _("Left atrium")}
_PROMPTS = {
    "rv": _("In a long-axis plane, click along the free wall's inner border, from the annulus to the apex."),
    "la": _("In a long-axis plane, click along the atrium's border, from one mitral hinge to the other."),
}


def addChambers(
    form: Form, parent: Rows, logic: MotionLogic, choices: Choices, segments: Callable[[], dict[str, Segment]]
) -> None:
    """`segments` gives those of the chosen mask."""

    def options() -> Options:
        paths = {curve for result in logic.results() for curve in result.curves}
        curves = [node for node in nodesOf(CURVE) if node.GetClassName() == CURVE and node not in paths]
        return [
            (_("A segment so named, if any"), None),
            *((each.name or key, key) for key, each in segments().items()),
            *named(curves),
        ]

    rows = form.section(parent, "chambers", _("Other chambers"), collapsed=True)
    for chamber in CURVES:
        _addChamber(form, rows, choices, chamber, options)


def _addChamber(
    form: Form, rows: Rows, choices: Choices, chamber: str, options: Callable[[], Options]
) -> None:
    role, segment = CURVES[chamber], f"{chamber}Segment"
    curve = partial(choices.chosen, role)

    def choose(value: Any) -> None:
        isSegment = isinstance(value, str)
        choices[segment] = value if isSegment else None
        choices.choose(role, None if isSegment else value)

    def toggle() -> None:
        if isPlacing(curve()):
            stopPlacing()
            return
        choose(curve() or _addCurve(_TITLES[chamber]))
        goToDrawnFrame(choices)
        startPlacing(curve())

    tip = _("Its cavity among the mask's segments, or an open curve on the reference frame.")
    box = form.choice(chamber, tip, options, lambda: curve() or choices[segment], choose)
    draw = form.button(
        f"{chamber}.draw", "", _("Click along its border."), toggle, enabled=lambda: bool(choices.views)
    )
    form.bind(draw, text=lambda: _("Done") if isPlacing(curve()) else _("Draw"))
    rows.add(row(box, draw), _TITLES[chamber])
    rows.add(form.note(f"{chamber}.prompt", lambda: _PROMPTS[chamber] if isPlacing(curve()) else ""))


def _addCurve(name: str) -> Node:
    node = addNode(CURVE, name)
    node.CreateDefaultDisplayNodes()
    return node
