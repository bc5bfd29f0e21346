"""The Dask cluster, and the studies' way through it."""

import asyncio
import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue

import dask
from dask.system import CPU_COUNT
from distributed import Client, Future, KilledWorker, LocalCluster, Security
from distributed.comm import connect
from distributed.system import MEMORY_LIMIT
from distributed.utils import silence_logging_cmgr

from ..model.errors import InputError
from .joins import Join
from .manifest import Entry
from .worker import ONE_THREAD, Batch, Outcome

_BYTES_A_WORKER = 2 * 2**30
_CONNECT_SECONDS = 10
_POLL_SECONDS = 2
_RESTART_SECONDS = 60
_DIED = "Its worker died each time. It may need more memory: try fewer jobs, or run this study alone."
_LOCAL_CONFIGURATION = {
    # Dask's default hands freed arrays straight back to the system, which then has to clear them again.
    "distributed.nanny.pre-spawn-environ": ONE_THREAD,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


def default_jobs() -> int:
    return max(1, min(CPU_COUNT, MEMORY_LIMIT // _BYTES_A_WORKER))


@contextmanager
def local_cluster(jobs: int) -> Iterator[Client]:
    """Worker processes on this machine. They listen on loopback only, and only this run has their key."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        dask.config.set(_LOCAL_CONFIGURATION | {"temporary-directory": scratch}),
        LocalCluster(
            n_workers=jobs,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            security=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            memory_limit=None,  # Dask could not spill a study's arrays, and would only pause the worker
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def existing_cluster(address: str) -> Iterator[Client]:
    try:
        asyncio.run(_shake_hands(address))
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that it prints at its"
            " start. If that begins with tls://, set DASK_DISTRIBUTED__COMM__TLS__CA_FILE and"
            " DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT to the files of its key."
        ) from error
    # If the cluster goes away, our own message says so, and Dask's log would add a traceback.
    with silence_logging_cmgr(logging.CRITICAL), client:
        yield client


async def _shake_hands(address: str) -> None:
    """A client that is refused retries and logs tracebacks, where a bare connection fails at once."""
    arguments = Security().get_connection_args("client")
    connection = await asyncio.wait_for(connect(address, _CONNECT_SECONDS, **arguments), 2 * _CONNECT_SECONDS)
    await connection.close()


def run_cohort(
    client: Client, batch: Batch, entries: Sequence[Entry], joins: Sequence[Join]
) -> Iterator[tuple[Entry | Join, Outcome]]:
    """The confirmed outcomes of the studies, and then of the joins of their views."""
    failed = set()
    for entry, reported in run_studies(client, batch, entries):
        outcome = batch.confirmed(entry, reported)
        if outcome.error:
            failed.add(entry.name)
        yield entry, outcome
    ready = []
    for join in joins:
        if lacking := sorted(failed.intersection(join.studies)):
            cause = f"Its view {lacking[0]} has no result. Mend that row, or empty its column join."
            yield join, Outcome.failure(cause, cause)
        else:
            ready.append(join)
    for entry, reported in run_studies(client, batch, ready):
        yield entry, batch.confirmed(entry, reported)


def run_studies(
    client: Client, batch: Batch, entries: Sequence[Entry | Join]
) -> Iterator[tuple[Entry | Join, Outcome]]:
    """Each study's outcome, as soon as it is there."""
    suspects = []
    for entry, outcome in _outcomes(client, batch, entries):
        if outcome.error == _DIED:
            suspects.append(entry)
        else:
            yield entry, outcome
    # Dask also blames the studies that were only queued on a dying worker, so each gets a turn alone.
    for entry in suspects:
        yield from _outcomes(client, batch, [entry])


def _outcomes(
    client: Client, batch: Batch, entries: Sequence[Entry | Join]
) -> Iterator[tuple[Entry | Join, Outcome]]:
    pending = {client.submit(batch.process, entry, pure=False): entry for entry in entries}
    ended: SimpleQueue[Future] = SimpleQueue()
    for future in pending:
        future.add_done_callback(ended.put)
    while pending:
        try:
            future = _next_ended(client, ended)
            outcome = future.result()
        except KilledWorker:
            outcome = Outcome.failure(_DIED, _DIED)
        except Exception as error:
            raise InputError(
                f"The cluster stopped serving this run ({type(error).__name__}: {error}). Check that it is"
                " up, with enough memory and this release of CardiacMotion. A rerun keeps finished studies."
            ) from error
        yield pending.pop(future), outcome


def _next_ended(client: Client, ended: SimpleQueue[Future]) -> Future:
    """Dask restarts a dead worker, but gives up on one that dies while starting, and would wait for ever."""
    while True:
        with suppress(Empty):
            return ended.get(timeout=_POLL_SECONDS)
        if client.cluster is not None:  # a cluster that is not ours may still be waiting for its machines
            client.wait_for_workers(1, timeout=_RESTART_SECONDS)
