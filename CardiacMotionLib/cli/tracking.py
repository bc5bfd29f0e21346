"""`track` and `register`, which differ only in their images and settings."""

from pathlib import Path
from typing import Any

import click

from ..model.settings import Settings
from ..study import METHODS, Study, parse_frames
from .options import (
    MIRRORED_HELP,
    PATH,
    Decorator,
    overwrite_option,
    reading_options,
    settings_options,
    together,
    view_option,
)
from .terminal import progress_bar, warn


def _options(method: str) -> Decorator:
    return together(
        click.option(
            "--mask",
            type=PATH,
            metavar="FILE",
            required=method == "register",
            help="The wall on the reference frame: a label image or a .seg.nrrd. Or a label sequence.",
        ),
        click.option(
            "--label",
            metavar="LABELS",
            help="The mask's labels to use: numbers or names joined by commas, or 'all'.",
        ),
        click.option(
            "--rv-label",
            metavar="LABEL",
            help="The right ventricle's cavity. It names the segments, and gives RV strain and TAPSE.",
        ),
        click.option("--la-label", metavar="LABEL", help="The left atrium's cavity, for its strain."),
        click.option(
            "--rv-curve",
            type=PATH,
            multiple=True,
            metavar="FILE",
            help="The right ventricle's free wall, from annulus to apex, as an open curve.",
        ),
        click.option(
            "--la-curve",
            type=PATH,
            multiple=True,
            metavar="FILE",
            help="The left atrium, from annulus to annulus, as an open curve. Repeatable, one a plane.",
        ),
        click.option(
            "--mask-at",
            type=(int, PATH),
            multiple=True,
            metavar="FRAME FILE",
            help="The wall, or the cavity alone, on another frame; one slice is enough. Repeatable.",
        ),
        click.option(
            "--points-at",
            type=(int, PATH),
            multiple=True,
            metavar="FRAME FILE",
            help="Where some of --points, by their labels, lie on another frame. Repeatable.",
        ),
        click.option(
            "--points",
            type=PATH,
            metavar="FILE",
            help="Points to follow, on the reference frame: .mrk.json, .fcsv or CSV.",
        ),
        click.option("--output", type=PATH, metavar="DIR", required=True, help="The result folder to write."),
        overwrite_option,
        click.option(
            "--reference-frame",
            type=int,
            metavar="N",
            help="The frame that the mask and points were drawn on.  [default: the first]",
        ),
        click.option(
            "--frames",
            type=parse_frames,
            metavar="A:B",
            help="Use only the frames from A up to, but not including, B. They keep their numbers.",
        ),
        view_option,
        click.option("--mirrored", is_flag=True, help=MIRRORED_HELP),
        reading_options,
        settings_options(METHODS[method]),
    )


@click.command()
@click.argument("echo", type=PATH)
@_options("track")
def track(echo: Path, **options: Any) -> None:
    """Track speckles through a 3D or 2D echo loop.

    With --mask the motion is dense, and strain can be measured. With --points alone, only they are followed.
    """
    _run(METHODS["track"], (echo,), **options)


@click.command()
@click.argument("views", metavar="VIEW...", type=PATH, nargs=-1, required=True)
@_options("register")
def register(views: tuple[Path, ...], **options: Any) -> None:
    """Register tagged or cine MRI, all views at once.

    A VIEW is a file or a DICOM folder. A folder gives every view in it that crosses the mask.
    """
    _run(METHODS["register"], views, **options)


def _run(
    kind: type[Settings], images: tuple[Path, ...], output: Path, overwrite: bool, preset: str, **options: Any
) -> None:
    changes = {setting.name: options.pop(setting.name) for setting in kind.describe()}
    settings = kind.preset(preset, **{name: value for name, value in changes.items() if value is not None})
    with progress_bar() as progress:
        motion = Study(images, settings, **options).run(output, overwrite=overwrite, progress=progress)
    for warning in motion.warnings:
        warn(warning)
    click.echo(f"Followed {len(motion.frames)} frames. The result is in {click.format_filename(output)}")
