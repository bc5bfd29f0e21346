"""Work on several cores. NumPy releases the interpreter's lock, so threads suffice."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_SMALL = 40_000
_MOST_THREADS = 4  # more would only wait for the interpreter


@contextmanager
def own_threads() -> Iterator[None]:
    """Keep BLAS to one thread. Its own would fight ours, and make results depend on the number of cores."""
    from threadpoolctl import threadpool_limits  # Slicer opens the panel before this is installed

    with threadpool_limits(1, "blas"):
        yield


def in_parallel(
    function: Callable[[_Item], _Result], items: Iterable[_Item], size: float = math.inf
) -> list[_Result]:
    """`function` of each item, in order. OMP_NUM_THREADS limits the threads, as it does NumPy's.

    `size` is that of the arrays that `function` works on. On small ones, threads only wait for each other.
    """
    limit = os.environ.get("OMP_NUM_THREADS", "")
    count = int(limit) if limit.isdigit() else min(os.cpu_count() or 1, _MOST_THREADS)
    if count <= 1 or size < _SMALL:
        return [function(item) for item in items]
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(function, items))


def in_background(function: Callable[[], _Result]) -> Future[_Result]:
    """Start `function` on a thread that ends with it."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(function)
    pool.shutdown(wait=False)
    return future
