"""`cardiacmotion strain`."""

from pathlib import Path
from typing import Any

import click

from ..model.errors import InputError, with_flags
from .options import MIRRORED_HELP, PATH, view_option
from .terminal import warn

_OF_ONE_VIEW = ("landmarks", "end_diastole", "end_systole", "beat", "view", "mirrored")


@click.command()
@click.argument("folders", metavar="DIR...", type=PATH, nargs=-1, required=True)
@click.option(
    "--output",
    type=PATH,
    metavar="DIR",
    help="Join one to three apical views of a heart, and write the result here.",
)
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
@view_option
@click.option("--mirrored/--no-mirrored", default=None, help=MIRRORED_HELP)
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
    help="Leave out a segment, by its number. Repeat it for several.",
)
@click.option(
    "--name",
    metavar="TEXT",
    help="The study's name in the report. Use a code, not the patient's.  [default: the one given last]",
)
@click.option(
    "--fresh", is_flag=True, help="Forget the view, landmarks, instants and rejections given earlier."
)
def strain(folders: tuple[Path, ...], output: Path | None, landmarks: Path | None, **options: Any) -> None:
    """Measure strain, twist and volumes, and write the report.

    DIR is the result folder of `track` or `register`. Earlier measurements in it are replaced, but their
    view, landmarks, instants and rejections are kept unless others are given.

    With --output, the apical views in one to three folders are measured together, each with what it kept.
    """
    from ..io.points import read_points
    from ..report import join_folders, measure_folder

    options["landmarks"] = landmarks and read_points(landmarks)
    given = {key: value for key, value in options.items() if value is not None and value != ()}
    if output is None and len(folders) > 1:
        raise InputError("Several views are joined into a folder of their own. Name it with --output.")
    if output is not None and (own := [key for key in _OF_ONE_VIEW if key in given]):
        raise InputError(
            f"--{own[0].replace('_', '-')} belongs to one view. Give it to strain with that folder alone and"
            " without --output. The folder keeps it when it is joined."
        )
    summary = (
        measure_folder(folders[0], **given) if output is None else join_folders(folders, output, **given)
    )
    _show(summary)
    click.echo(f"Report: {(output or folders[0]) / 'report.html'}")


def _show_views(summary: dict[str, Any]) -> None:
    click.echo(f"{summary['measure'].title()} strain, layer {summary['layer']}, of joined views")
    for name, view in summary["views"].items():
        gls = "-" if view["gls_pct"] is None else f"{view['gls_pct']:z.1f} %"
        click.echo(
            f"  {name}: frames {view['end_diastolic_frame']} to {view['end_systolic_frame']}, GLS {gls}"
        )


def _show(summary: dict[str, Any]) -> None:
    from ..report.style import (
        VERDICT_MEANINGS,
        brief_reason,
        further_values,
        headline_keys,
        headlines,
        remarks,
        support,
    )

    click.echo(f"Verdict: {summary['verdict']}. {VERDICT_MEANINGS[summary['verdict']]}")
    for doubt in summary["doubts"]:
        click.echo(f"  {with_flags(doubt)}")
    if "views" in summary:
        _show_views(summary)
    elif summary["shape"]:
        click.echo(
            f"{summary['measure'].title()} strain, layer {summary['layer']}, from end-diastole (frame"
            f" {summary['end_diastolic_frame']}) to end-systole (frame {summary['end_systolic_frame']})"
        )
    if summary["shape"]:
        for key, (label, value, unit, reason) in zip(headline_keys(summary), headlines(summary), strict=True):
            if value is None:
                click.echo(f"  {label:30}{'-':>6}  {with_flags(brief_reason(summary, reason))}")
                continue
            half_width = summary["uncertainty"].get(key)
            interval = "" if half_width is None else f"+/- {half_width:.1f}"
            click.echo(
                f"  {label:30}{value:z6.1f} {unit.replace('°', 'deg'):4}{interval:10}{support(summary, key)}"
            )
        for label, key, unit, decimals in further_values(summary):
            click.echo(f"  {label:30}{summary[key]:z6.{decimals}f} {unit.replace('°', 'deg')}")
        if summary["uncertainty"]:
            click.echo("  +/- is half the width of the 95% interval.")
    for remark in remarks(summary):
        warn(remark)
