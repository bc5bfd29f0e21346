"""`cardiacmotion compare`."""

import json
from pathlib import Path

import click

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
    required=True,
    help="A CSV table of reference tracks: label, frame, x_lps_mm, y_lps_mm, z_lps_mm.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON, those of each point too.")
def compare(folder: Path, reference: Path, as_json: bool) -> None:
    """Score a result against reference tracks.

    DIR is the result folder of `track` or `register`. The reference may cover only some frames.
    """
    from ..io.results import read_result
    from ..io.results.comparison import compare_tracks

    scores = compare_tracks(read_result(folder), reference)
    for warning in scores["warnings"]:
        warn(warning)
    if as_json:
        click.echo(json.dumps(scores, indent=1))
        return
    click.echo(f"Mean error {scores['mean_mm']:.3f} mm, over {len(scores['by_label'])} points.\n")
    click.echo(f"{'frame':>6}{'n':>7}" + "".join(f"{heading:>11}" for heading in _HEADINGS.values()))
    for frame, score in [*scores["by_frame"].items(), ("all", scores)]:
        click.echo(f"{frame:>6}{score['count']:7}" + "".join(f"{score[name]:11.3f}" for name in _HEADINGS))
    click.echo("\nDistances are in mm. 'untracked' is the mean error of points that stay where they started.")
