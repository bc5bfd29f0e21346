"""`cardiacmotion compare`."""

import json
from pathlib import Path
from typing import Any

import click

from ..model.errors import InputError
from .options import PATH
from .terminal import warn

_HEADINGS = {
    "mean_mm": "mean",
    "sd_mm": "SD",
    "median_mm": "median",
    "p95_mm": "95th",
    "max_mm": "largest",
    "untracked_mm": "untracked",
}


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--reference",
    type=PATH,
    metavar="FILE",
    help="A CSV table of reference tracks: label, frame, x_lps_mm, y_lps_mm, z_lps_mm.",
)
@click.option(
    "--mask-at",
    type=(int, PATH),
    multiple=True,
    metavar="FRAME FILE",
    help="The wall, the cavity or both, as drawn on a frame. Repeatable.",
)
@click.option("--label", metavar="LABELS", help="The wall's labels in those masks, as in track.")
@click.option("--time-axis", type=int, metavar="N", help="The axis of those masks' files that is time.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON, those of each point too.")
def compare(
    folder: Path,
    reference: Path | None,
    mask_at: tuple[tuple[int, Path], ...],
    label: str | None,
    time_axis: int | None,
    as_json: bool,
) -> None:
    """Score a result against reference tracks or masks.

    DIR is the result folder of `track` or `register`. The reference may cover only some frames.
    """
    from ..io.masks import read_mask
    from ..io.results import read_result
    from ..io.results.comparison import compare_tracks
    from ..io.results.overlap import compare_masks

    if reference is None and not mask_at:
        raise InputError("There is nothing to compare with. Give --reference, --mask-at or both.")
    if not mask_at and (label is not None or time_axis is not None):
        raise InputError("--label and --time-axis say how to read the masks of --mask-at, and none is given.")
    motion = read_result(folder)
    masks = [(frame, read_mask(path, label, time_axis=time_axis)) for frame, path in mask_at]
    of_tracks = compare_tracks(motion, reference) if reference else {}
    of_masks = compare_masks(motion, masks) if masks else {}
    warnings = [*of_tracks.get("warnings", ()), *of_masks.get("warnings", ())]
    for warning in warnings:
        warn(warning)
    if as_json:
        click.echo(json.dumps(of_tracks | of_masks | {"warnings": warnings}, indent=1))
        return
    if of_tracks:
        _show_tracks(of_tracks)
    if of_masks:
        _show_masks(of_masks["masks"])


def _show_tracks(scores: dict[str, Any]) -> None:
    click.echo(f"Mean error {scores['mean_mm']:.3f} mm, over {len(scores['by_label'])} points.\n")
    click.echo(f"{'frame':>6}{'n':>7}" + "".join(f"{heading:>11}" for heading in _HEADINGS.values()))
    for frame, score in [*scores["by_frame"].items(), ("all", scores)]:
        click.echo(f"{frame:>6}{score['count']:7}" + "".join(f"{score[name]:11.3f}" for name in _HEADINGS))
    click.echo("\nDistances are in mm. 'untracked' is the mean error of points that stay where they started.")


def _show_masks(scores: list[dict[str, Any]]) -> None:
    headings = ("Dice", "mean", "95th", "tracked", "drawn", "difference")
    click.echo(f"{'frame':>6}{'part':>8}" + "".join(f"{heading:>11}" for heading in headings))
    for score in scores:
        unit = "ml" if "drawn_ml" in score else "cm2"
        gaps = ["-" if score[name] is None else f"{score[name]:.2f}" for name in ("mean_mm", "p95_mm")]
        sizes = [f"{score[f'{name}_{unit}']:z.1f} {unit}" for name in headings[3:]]
        cells = "".join(f"{cell:>11}" for cell in (f"{score['dice']:.3f}", *gaps, *sizes))
        remark = "" if score["all_slices"] else "  drawn slices only"
        click.echo(f"{score['frame']:>6}{score['part']:>8}{cells}{remark}")
    click.echo("\nDistances are in mm, between the tracked and the drawn border, both ways.")
