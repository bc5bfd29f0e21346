"""`cardiacmotion strain`."""

from pathlib import Path
from typing import Any

import click

from .options import PATH
from .terminal import warn


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--landmarks",
    type=PATH,
    metavar="FILE",
    help="Points of the reference frame labelled apex, base and rv_anterior. The last names the segments.",
)
@click.option(
    "--end-diastole",
    type=int,
    metavar="N",
    help="The frame of zero strain.  [default: the largest cavity; with tags, the first frame]",
)
@click.option(
    "--end-systole",
    type=int,
    metavar="N",
    help="The frame of the headline values.  [default: the smallest cavity]",
)
@click.option(
    "--beat",
    type=int,
    metavar="N",
    help="Which whole beat of a longer loop, from 0.  [default: that of the reference frame]",
)
@click.option("--layer", default="mid", show_default=True, metavar="NAME", help="endo, mid or epi.")
@click.option(
    "--measure", default="lagrangian", show_default=True, metavar="NAME", help="lagrangian or green-lagrange."
)
@click.option(
    "--reject",
    "rejected",
    type=int,
    multiple=True,
    metavar="SEGMENT",
    help="Leave out an AHA segment. Repeat it for several.",
)
def strain(folder: Path, landmarks: Path | None, **options: Any) -> None:
    """Measure strain, twist and volumes, and write the report.

    DIR is the result folder of `track` or `register`. Earlier measurements in it are replaced.
    """
    from ..io.points import read_points
    from ..report import measure_folder
    from ..report.style import headlines, remarks

    summary = measure_folder(folder, landmarks=landmarks and read_points(landmarks), **options)
    if summary["shape"]:
        click.echo(
            f"{summary['measure'].title()} strain, layer {summary['layer']}, from end-diastole (frame"
            f" {summary['end_diastolic_frame']}) to end-systole (frame {summary['end_systolic_frame']})"
        )
        for label, value, unit, reason in headlines(summary):
            shown = f"{'-':>6}  {reason}" if value is None else f"{value:z6.1f} {unit.replace('°', 'deg')}"
            click.echo(f"  {label:30}{shown}")
    for remark in remarks(summary):
        warn(remark)
    click.echo(f"Report: {folder / 'report.html'}")
