"""Work on several cores. NumPy releases the interpreter's lock, so threads suffice."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_MOST_THREADS = 4  # beyond this they mostly wait for the interpreter


def in_parallel(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """`function` of each item, in order. OMP_NUM_THREADS limits the threads, as it does NumPy's."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    with ThreadPoolExecutor(
        int(limit) if limit.isdigit() else min(os.cpu_count() or 1, _MOST_THREADS)
    ) as pool:
        return list(pool.map(function, items))
