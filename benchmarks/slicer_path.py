"""What the Slicer panel costs beyond the command line, on the 20-frame echo phantom of the paper's size.

    python benchmarks/slicer_path.py [--small] [--repeats N]

The command line is `track` and then `strain`, as whole processes. The Slicer path is from a click on Apply
until the result is measured and shown, with the real panel and background job on the tests' harness. Needs
the extra `test`.
"""

import argparse
import gc
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "CardiacMotion")]

import psutil  # noqa: E402
import pytest  # noqa: E402
from CardiacMotionSlicer.logic import PhantomNodes  # noqa: E402

from CardiacMotionLib.phantom import PAPER_ECHO  # noqa: E402
from Testing.harness.desktop import Desktop  # noqa: E402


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="the panel's own, smaller phantom")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as scratch:
        desktop = Desktop(patch, Path(scratch))
        desktop.open_panel()
        shape = {} if options.small else PAPER_ECHO
        phantom = desktop.widget.logic.loadPhantom("speckle", **shape | {"frames": 20, "beats": 1.0})
        track, strain = command_line(phantom, Path(scratch), options.repeats)
        seconds, megabytes = zip(*(panel(desktop) for _ in range(options.repeats)), strict=True)
        images = phantom.truth.views[0].voxels
        print(f"Images: {' × '.join(map(str, images.shape[::-1]))}, {images.nbytes / 1e6:.0f} MB")
        print(f"Command line: track {track:.1f} s, strain {strain:.1f} s")
        print("Slicer, each run in turn:", ", ".join(f"{each:.1f} s" for each in seconds))
        print(
            "Memory that each run added, the first with its imports:",
            ", ".join(f"{each:.0f} MB" for each in megabytes),
        )
        desktop.close()


if __name__ == "__main__":
    main()
