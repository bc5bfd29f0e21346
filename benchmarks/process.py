"""Timing a whole process."""

import subprocess
import sys
import time
from dataclasses import dataclass

# The child reports its own peak, since one inherited through fork would count the parent's memory too.
_WRAPPER = """
import atexit, runpy, sys
peak = lambda: [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")][0]
atexit.register(lambda: print(peak()))
sys.argv = sys.argv[1:]
runpy.run_module(sys.argv[0], run_name="__main__")
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def run_module(module: str, *arguments: object) -> Cost:
    """`python -m module ...`, from start to exit. Linux only."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _WRAPPER, module, *map(str, arguments)], capture_output=True, text=True
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    return Cost(seconds, int(done.stdout.split()[-1]) / 1024)
