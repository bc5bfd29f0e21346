"""`batch` as a whole process on one worker and on two: its rate, and its memory as the studies go by.

    python -m benchmarks.cohort [--studies N]

The studies are the demo's echo and tagged MRI in turn, each tracked, measured and reported.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import click
import psutil

from CardiacMotionLib.cli.examples import write_manifest, write_phantom
from CardiacMotionLib.phantom import echo_phantom, tagged_phantom

_QUARTERS = 4
_SAMPLE_SECONDS = 0.25


def _run(manifest: Path, output: Path, jobs: int, studies: int) -> tuple[float, list[float]]:
    """The seconds, and the peak megabytes of all processes together in each quarter of the studies."""
    command = [sys.executable, "-m", "CardiacMotionLib", "batch", manifest, "--output", output]
    peaks = [0.0] * _QUARTERS
    start = time.perf_counter()
    process = psutil.Popen([*command, "--jobs", str(jobs)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        quarter = min(_QUARTERS * len(list(output.glob("[!.]*/run.json"))) // studies, _QUARTERS - 1)
        with suppress(psutil.NoSuchProcess):
            resident = sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
            peaks[quarter] = max(peaks[quarter], resident / 1e6)
        time.sleep(_SAMPLE_SECONDS)
    if process.returncode:
        raise click.ClickException(f"batch ended with status {process.returncode}")
    return time.perf_counter() - start, peaks


@click.command(help=__doc__)
@click.option("--studies", default=40, show_default=True)
def main(studies: int) -> None:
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
        runs = {jobs: _run(manifest, folder / f"jobs-{jobs}", jobs, studies) for jobs in (1, 2)}
        rerun, _ = _run(manifest, folder / "jobs-2", 2, studies)
    click.echo(
        f"| Workers | Seconds for {studies} studies | Studies a minute | Peak MB in each quarter of the run |"
    )
    click.echo("|---|---|---|---|")
    for jobs, (seconds, peaks) in runs.items():
        memory = ", ".join(f"{peak:.0f}" for peak in peaks)
        click.echo(f"| {jobs} | {seconds:.0f} | {60 * studies / seconds:.1f} | {memory} |")
    click.echo(f"\nTwo workers reach {runs[1][0] / runs[2][0]:.2f} times one worker's rate.")
    click.echo(f"A rerun with nothing changed takes {rerun:.1f} s.")


if __name__ == "__main__":
    main()
