"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..model.settings import Setting, Settings
from ..model.view import VIEWS
from ..study import parse_spacing

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

PATH = click.Path(path_type=Path, readable=False)
"""Left unchecked here: the readers' messages name the remedy."""


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, listed in the help in this order."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


reading_options = together(
    click.option(
        "--spacing",
        type=parse_spacing,
        metavar="MM[,MM[,MM]]",
        help="Voxel size along x, y and z, in place of the file's. One number serves all axes.",
    ),
    click.option(
        "--frame-time",
        "frame_time_ms",
        type=float,
        metavar="MS",
        help="Time from one frame to the next, in place of the file's.",
    ),
    click.option(
        "--time-axis",
        type=int,
        metavar="N",
        help="The file's axis that is time, from 0: 2 for a 2D loop stored as a volume.",
    ),
)

view_option = click.option(
    "--view",
    type=click.Choice(list(VIEWS), case_sensitive=False),
    help="The view of a single plane, which names its segments. With the apex at the top, the left wall is"
    " the septal (a4c), inferior (a2c) or inferolateral (a3c) one. A short axis is seen from the apex.",
)
MIRRORED_HELP = "The image is the mirror image of that view."

overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace an earlier result there. Your own files in it are kept."
)


def settings_options(kind: type[Settings]) -> Decorator:
    """--preset, and an option for each setting. One that is not given is None, so that the preset holds."""
    preset = click.option(
        "--preset",
        type=click.Choice(list(kind.PRESETS)),
        default="default",
        help="Values for the settings below; 'paper' is the method as published. Options given override it.",
    )
    return together(preset, *map(_setting_option, kind.describe()))


def _setting_option(setting: Setting) -> Decorator:
    flag = setting.name.replace("_", "-")
    declaration, default = f"--{flag}", f"{setting.default} {setting.unit}".strip()
    details: dict[str, Any] = {
        "type": click.Choice(setting.choices) if setting.choices else type(setting.default)
    }
    if isinstance(setting.default, bool):
        declaration, default, details = f"--{flag}/--no-{flag}", "on" if setting.default else "off", {}
    limits = "; from {:g} to {:g}".format(*setting.limits) if setting.limits else ""
    return click.option(
        declaration, default=None, help=f"{setting.help}  [default: {default}{limits}]", **details
    )
