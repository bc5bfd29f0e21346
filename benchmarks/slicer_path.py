"""What the Slicer panel costs beyond the command line, on the 20-frame echo phantom of the paper's size.

    python benchmarks/slicer_path.py [--small] [--repeats N]

The command line is `track` and then `strain`, as whole processes. The Slicer path is from a click on Apply
until the result is measured and shown, with the real panel and background job on the tests' harness. A
correction is from the drop of a point, dragged 3 mm at end-systole, until the new wall, numbers and
bull's-eye are shown. Needs the extra `test`.
"""

import argparse
import gc
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "CardiacMotion")]

import numpy as np  # noqa: E402
import psutil  # noqa: E402
import pytest  # noqa: E402
from CardiacMotionSlicer.logic import PhantomNodes  # noqa: E402
from slicer.util import arrayFromMarkupsControlPoints, arrayFromVTKMatrix  # noqa: E402

from CardiacMotionLib.phantom import PAPER_ECHO  # noqa: E402
from Testing.harness.desktop import Desktop  # noqa: E402
from Testing.harness.views import SliceView  # noqa: E402

DRAG_MM = 3.0


def command_line(phantom: PhantomNodes, folder: Path, repeats: int) -> tuple[float, float]:
    """The best seconds of `track`, and of `strain`."""
    files = {"echo.seq.nrrd": phantom.views[0], "wall.seg.nrrd": phantom.mask}
    files |= {"points.mrk.json": phantom.points, "landmarks.mrk.json": phantom.landmarks}
    for name, node in files.items():
        node.AddDefaultStorageNode()
        node.GetStorageNode().SetFileName(str(folder / name))
        node.GetStorageNode().SetUseCompression(False)
        node.GetStorageNode().WriteData(node)

    def seconds(arguments: str) -> float:
        start = time.perf_counter()
        command = [sys.executable, "-m", "CardiacMotionLib", *arguments.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.perf_counter() - start

    track = "track echo.seq.nrrd --mask wall.seg.nrrd --points points.mrk.json --output result --overwrite"
    strain = "strain result --landmarks landmarks.mrk.json"
    return min(seconds(track) for _ in range(repeats)), min(seconds(strain) for _ in range(repeats))


def panel(desktop: Desktop) -> tuple[float, float]:
    """The seconds of one run, and the megabytes by which it grew the process."""
    before, start = psutil.Process().memory_info().rss, time.perf_counter()
    desktop.click("apply")
    desktop.wait_until(lambda: not desktop.widget.panel.running.busy)
    seconds = time.perf_counter() - start
    assert not desktop.errors, desktop.errors
    gc.collect()
    return seconds, (psutil.Process().memory_info().rss - before) / 1e6


def until_updated(desktop: Desktop, act: Callable[[], None]) -> tuple[float, float]:
    """The seconds from `act` until the panel shows its outcome, and the longest that Slicer was held up."""
    before, ticks = desktop.widget.logic.results()[-1].summary, [time.perf_counter()]
    act()
    while desktop.is_updating:
        ticks.append(time.perf_counter())
        time.sleep(0.002)
        desktop.settle()
    desktop.settle()
    ticks.append(time.perf_counter())
    assert not desktop.errors, desktop.errors
    assert desktop.widget.logic.results()[-1].summary != before
    return ticks[-1] - ticks[0], float(np.diff(ticks).max())


def corrections(desktop: Desktop, view: SliceView, repeats: int) -> dict[str, list[tuple[float, float]]]:
    """`until_updated` of dragging one point after the other, and then of undoing each."""
    desktop.click("correct")
    desktop.waits_for_updates = False
    drags = []
    for number in range(repeats):
        start = arrayFromMarkupsControlPoints(desktop.widget.panel.correcting.handles.node)[number]
        view.node.JumpSliceByCentering(*start)
        desktop.settle()
        end = start + DRAG_MM * arrayFromVTKMatrix(view.node.GetSliceToRAS())[:3, 0]
        drags.append(until_updated(desktop, partial(view.drag, start, end)))
    undos = [until_updated(desktop, partial(desktop.click, "undoCorrection")) for _ in drags]
    return {"A dragged point": drags, "Undo": undos}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="the panel's own, smaller phantom")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as scratch:
        desktop = Desktop(patch, Path(scratch))
        desktop.open_panel()
        view = SliceView("Red", "Axial")
        shape = {} if options.small else PAPER_ECHO
        phantom = desktop.widget.logic.loadPhantom("speckle", **shape | {"frames": 20, "beats": 1.0})
        track, strain = command_line(phantom, Path(scratch), options.repeats)
        first = panel(desktop)
        updates = corrections(desktop, view, options.repeats)
        seconds, megabytes = zip(first, *(panel(desktop) for _ in range(options.repeats - 1)), strict=True)
        images = phantom.truth.views[0].voxels
        print(f"Images: {' × '.join(map(str, images.shape[::-1]))}, {images.nbytes / 1e6:.0f} MB")
        print(f"Command line: track {track:.1f} s, strain {strain:.1f} s")
        print("Slicer, each run in turn:", ", ".join(f"{each:.1f} s" for each in seconds))
        print(
            "Memory that each run added, the first with its imports:",
            ", ".join(f"{each:.0f} MB" for each in megabytes),
        )
        for name, times in updates.items():
            each = ", ".join(f"{took:.2f} s ({took / seconds[0]:.0%})" for took, _ in times)
            held = max(held for _, held in times)
            print(f"{name}, and its share of the first run: {each}; Slicer held up for at most {held:.2f} s")
        view.close()
        desktop.close()


if __name__ == "__main__":
    main()
