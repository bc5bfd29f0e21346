"""`cardiacmotion info`."""

from pathlib import Path
from typing import Any

import click

from ..model.errors import with_flags
from .options import PATH, reading_options


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print only a list, with one object a view.")
@click.option(
    "--picture",
    type=PATH,
    metavar="FILE.png",
    help="Also draw each view with pixel axes, and its frames, to choose a frame and read off clicks.",
)
@click.option(
    "--reference-frame", type=int, metavar="N", help="The frame that the picture shows large.  [default: 0]"
)
@reading_options
def info(
    paths: tuple[Path, ...], as_json: bool, picture: Path | None, reference_frame: int | None, **options: Any
) -> None:
    """Show the views in image files and DICOM folders, and what is left out."""
    import json

    from ..io.description import describe_left_out, describe_view, view_record
    from ..io.views import survey
    from ..model.errors import InputError

    if reference_frame is not None and picture is None:
        raise InputError("`reference_frame` chooses the frame of a picture. Give --picture too.")
    found = survey(*paths, **options)
    faults = [view.fault for view in found.views if view.fault]
    for view in found.views:
        if Path(view.name) in paths and not faults:
            view.decode()  # only reading a compressed file through shows that it is whole
    left_out = with_flags(describe_left_out(found.left_out))
    if as_json and not faults:
        click.echo(json.dumps([view_record(view) for view in found.views], indent=1))
    elif not as_json:
        for number, view in enumerate(found.views, 1):
            click.echo(f"View {number}: {with_flags(describe_view(view))}")
    if not (as_json and faults):
        click.echo(left_out, nl=False, err=as_json)
    if faults:
        raise InputError("\n".join(faults))
    if picture is not None:
        from ..pictures.panels import check_picture
        from ..pictures.views import write_views_picture

        check_picture(picture)
        write_views_picture(picture, found.views, reference_frame or 0)
        click.echo(f"Picture: {picture}", err=as_json)
