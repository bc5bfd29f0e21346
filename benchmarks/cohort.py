"""`batch` as a whole process on one worker and on two: its rate, and its memory as the studies go by.

    python -m benchmarks.cohort [--studies N] [--baseline CHECKOUT]

The studies are the demo's echo and tagged MRI in turn, each tracked, measured and reported.
"""

import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import click
import psutil

from CardiacMotionLib.cli.examples import write_manifest, write_phantom
from CardiacMotionLib.phantom import echo_phantom, tagged_phantom

_HERE = Path(__file__).parents[1]
_QUARTERS = 4
_SAMPLE_SECONDS = 0.25


class _Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peaks_mb: list[float]
    """Of all processes together, in each quarter of the studies."""


def _cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _run(checkout: Path, manifest: Path, output: Path, jobs: int, studies: int) -> _Run:
    command = [sys.executable, "-m", "CardiacMotionLib", "batch", manifest, "--output", output]
    peaks = [0.0] * _QUARTERS
    start, cpu_start = time.perf_counter(), _cpu_seconds()
    # Python imports from the working directory first.
    process = psutil.Popen([*command, "--jobs", str(jobs)], cwd=checkout, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        quarter = min(_QUARTERS * len(list(output.glob("[!.]*/run.json"))) // studies, _QUARTERS - 1)
        with suppress(psutil.NoSuchProcess):
            resident = sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
            peaks[quarter] = max(peaks[quarter], resident / 1e6)
        time.sleep(_SAMPLE_SECONDS)
    if process.returncode:
        raise click.ClickException(f"batch ended with status {process.returncode}")
    return _Run(time.perf_counter() - start, _cpu_seconds() - cpu_start, peaks)


@click.command(help=__doc__)
@click.option("--studies", default=40, show_default=True)
@click.option(
    "--baseline", type=click.Path(exists=True, resolve_path=True, path_type=Path), metavar="CHECKOUT"
)
def main(studies: int, baseline: Path | None) -> None:
    checkouts = {"this": _HERE, "baseline": baseline} if baseline else {"this": _HERE}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        manifest = folder / "manifest.csv"
        kinds = [
            write_phantom(folder, "echo", echo_phantom()),
            write_phantom(folder, "tagged", tagged_phantom()),
        ]
        write_manifest(
            manifest,
            [row | {"study": f"s{number}"} for number, row in enumerate(islice(cycle(kinds), studies))],
        )
        runs = {
            (name, jobs): _run(checkout, manifest, folder / f"{name}-{jobs}", jobs, studies)
            for jobs in (1, 2)
            for name, checkout in checkouts.items()
        }
        rerun = _run(_HERE, manifest, folder / "this-2", 2, studies)
    click.echo(
        f"| Checkout | Workers | Seconds for {studies} studies | Studies a minute | CPU seconds a study"
        " | Peak MB in each quarter of the run |\n|---|---|---|---|---|---|"
    )
    for (name, jobs), run in runs.items():
        memory = ", ".join(f"{peak:.0f}" for peak in run.peaks_mb)
        rates = f"{60 * studies / run.seconds:.1f} | {run.cpu_seconds / studies:.1f}"
        click.echo(f"| {name} | {jobs} | {run.seconds:.0f} | {rates} | {memory} |")
    gain = runs["this", 1].seconds / runs["this", 2].seconds
    click.echo(f"\nTwo workers reach {gain:.2f} times one worker's rate.")
    click.echo(f"A rerun with nothing changed takes {rerun.seconds:.1f} s.")


if __name__ == "__main__":
    main()
