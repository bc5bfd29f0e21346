"""`cardiacmotion demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..model.progress import part_of
from .options import PATH, overwrite_option
from .terminal import progress_bar, warn

if TYPE_CHECKING:
    from ..model.motion import Motion
    from ..phantom import Phantom

_TITLES = {"echo": "Speckle tracking in 3D echo", "tagged": "Multi-view registration of tagged MRI"}


@click.command()
@click.option(
    "--output",
    type=PATH,
    metavar="DIR",
    default="cardiacmotion-demo",
    show_default=True,
    help="Where to write.",
)
@overwrite_option
def demo(output: Path, overwrite: bool) -> None:
    """Run both methods on a simulated heart, whose motion is known.

    Writes the result folders DIR/echo and DIR/tagged. DIR/input gets the simulated scans, on which to try
    the other commands.
    """
    from ..batch.manifest import read_manifest
    from ..io.results import check_output, replace_folder
    from ..phantom import echo_phantom, tagged_phantom
    from ..report import measure_folder
    from .examples import write_manifest, write_phantom

    for name in (*_TITLES, "input"):
        check_output(output / name, overwrite=overwrite)
    click.echo("Simulating a heart, its echo and its tagged MRI.", err=True)
    phantoms = {"echo": echo_phantom(), "tagged": tagged_phantom()}
    with replace_folder(output / "input", overwrite=overwrite) as draft:
        write_manifest(draft / "manifest.csv", [write_phantom(draft, *each) for each in phantoms.items()])
    for entry in read_manifest(output / "input" / "manifest.csv")[0]:
        phantom = phantoms[entry.name]
        with progress_bar() as progress, replace_folder(output / entry.name, overwrite=overwrite) as draft:
            motion = entry.study.run(draft, progress=part_of(progress, 0, 0.7))
            progress(0.7, "Measuring")
            summary = measure_folder(draft, landmarks=phantom.landmarks)
        for warning in motion.warnings:
            warn(warning)
        click.echo(f"\n{_TITLES[entry.name]}")
        _show_against_truth(phantom, motion, summary)
        click.echo(f"  Report: {output / entry.name / 'report.html'}")


def _show_against_truth(phantom: "Phantom", motion: "Motion", summary: dict[str, Any]) -> None:
    import numpy as np

    from ..mechanics.measure import measure
    from ..report.style import headlines

    errors = phantom.errors_mm(motion)
    moved = np.delete(errors, motion.row(motion.reference_frame), axis=0)
    click.echo(
        f"  Error against the known motion: mean {moved.mean():.2f} mm, 95th percentile"
        f" {np.percentile(moved, 95):.2f} mm, at end-systole {errors[phantom.end_systole].mean():.2f} mm"
    )
    exact = measure(phantom.exact_motion(), landmarks=phantom.landmarks).summary()
    click.echo(f"  {'':32}{'tracked':>8}{'known':>8}")
    for (label, value, unit, _), (_, known, *_) in zip(headlines(summary), headlines(exact), strict=True):
        shown = "".join(f"{'-':>8}" if each is None else f"{each:z8.1f}" for each in (value, known))
        click.echo(f"  {label:32}{shown} {unit.replace('°', 'deg')}")
