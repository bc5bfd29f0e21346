"""report.html: one page that needs no other file."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from .. import __version__
from ..mechanics.measurements import Measurements
from ..model.errors import with_flags
from . import plots, style
from .chambers import chambers_part
from .discs import SIDES
from .heading import Heading
from .methods import methods_of
from .planes import Plane
from .player import player_data
from .points import points_part
from .provenance import provenance_part
from .templating import template_environment
from .wall import wall_part

if TYPE_CHECKING:
    from jinja2 import Environment


def render_page(
    measured: Measurements, summary: dict[str, Any], planes: Sequence[Plane], heading: Heading
) -> str:
    """`summary` is that of `measured`."""
    wall = wall_part(measured, summary)
    remarks = list(dict.fromkeys([*style.remarks(summary), *_warnings(measured)]))
    template = _environment().get_template("report.html")
    return template.render(
        version=__version__,
        heading=heading,
        measured=measured,
        motion=measured.motion,
        summary=summary,
        caption=style.caption(measured),
        headlines=dict(zip(style.headline_keys(summary), style.headlines(summary), strict=True)),
        remarks=remarks,
        player=player_data(measured, planes, wall["components"]) if planes else None,
        **wall,
        **chambers_part(measured),
        **points_part(measured),
        methods=methods_of(measured, summary),
        **provenance_part(measured),
    )


def _warnings(measured: Measurements) -> Sequence[str]:
    if not measured.views:
        return measured.motion.warnings
    return [f"{name}: {text}" for name, each in measured.views.items() for text in each.motion.warnings]


@cache
def _environment() -> "Environment":
    """Kept, so that a cohort's worker compiles the templates once."""
    environment = template_environment(__package__)
    environment.filters |= {"with_flags": with_flags, "css_text": _css_text}
    environment.globals |= {"style": style, "axes": plots, "sides": SIDES}
    return environment


def _css_text(text: str) -> str:
    """Every character by its code, so that none can end a string of the style sheet."""
    return "".join(f"\\{ord(character):06x}" for character in text)
