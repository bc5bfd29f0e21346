"""`cardiacmotion batch`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from ..model.errors import InputError
from .options import PATH
from .terminal import warn


@click.command()
@click.argument("manifest", type=PATH)
@click.option(
    "--output", type=PATH, metavar="DIR", required=True, help="The folder for the cohort's results."
)
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Worker processes on this machine.  [default: one a core, and at most one for each 2 GB of memory]",
)
@click.option(
    "--scheduler", metavar="ADDRESS", help="Use this Dask cluster, whose workers see the same files."
)
@click.option("--overwrite", is_flag=True, help="Redo every study, also if it is finished and unchanged.")
def batch(manifest: Path, output: Path, jobs: int | None, scheduler: str | None, overwrite: bool) -> None:
    """Track and measure every study of a cohort.

    MANIFEST is a CSV table with the columns study, method (track or register), images (joined by |) and mask,
    and optionally points, landmarks and any option of track, register or strain. Rows with the same name
    in the column join are apical views of one heart, and are measured together as well.

    A rerun skips what is finished and unchanged. The exit status is 1 if a study failed.
    """
    if jobs and scheduler:
        raise InputError("Give --jobs or --scheduler, not both: an existing cluster has its own workers.")
    if missing := [name for name in ("distributed", "cryptography") if not find_spec(name)]:
        raise InputError(f"batch needs the extra 'batch'. Install it with: pip install {' '.join(missing)}")

    from tqdm import tqdm

    from ..batch.cluster import default_jobs, existing_cluster, local_cluster, run_cohort
    from ..batch.joins import joins_of
    from ..batch.manifest import read_manifest
    from ..batch.overview import INDEX, TABLE, verdict_counts, write_overview
    from ..batch.worker import Batch
    from ..io.results import check_files

    entries, ignored = read_manifest(manifest)
    if ignored:
        warn(f"These columns mean nothing here, and are ignored: {', '.join(ignored)}.")
    joins = joins_of(entries)
    total = len(entries) + len(joins)
    check_files(output, [TABLE, INDEX])
    values: dict[str, dict[str, Any]] = {}
    failed = skipped = 0
    run = Batch(output.absolute(), overwrite)
    workers = min(jobs or default_jobs(), len(entries))
    with existing_cluster(scheduler) if scheduler else local_cluster(workers) as client:
        if not client.nthreads():
            warn("The cluster has no workers yet. The studies wait for them.")
        try:
            for entry, outcome in tqdm(run_cohort(client, run, entries, joins), total=total, unit="study"):
                values[entry.name] = outcome.values
                skipped += outcome.skipped
                if outcome.error:
                    failed += 1
                    tqdm.write(f"Study {entry.name} failed: {outcome.error}", file=sys.stderr)
        finally:
            write_overview(output, [*entries, *joins], values)
    click.echo(f"{total - failed - skipped} done, {skipped} unchanged, {failed} failed.")
    click.echo(f"Verdicts: {verdict_counts(values.values())}.")
    click.echo(f"Table: {output / TABLE}\nIndex: {output / INDEX}")
    sys.exit(1 if failed else 0)
