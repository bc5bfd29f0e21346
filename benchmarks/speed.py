"""How time and memory grow with the job, and what the other commands take.

    python -m benchmarks.speed [--baseline CHECKOUT]

With a baseline, it times only the commands, of this checkout and that one in turn.
"""

import resource
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
from scipy import ndimage

from CardiacMotionLib import Cine, Grid, Points, correct, register_views, track_speckles
from CardiacMotionLib.cli.examples import write_phantom
from CardiacMotionLib.io.tables import write_table
from CardiacMotionLib.phantom import Phantom, echo_phantom, tagged_phantom

from .cases import PHANTOMS
from .process import run_module

_HERE = Path(__file__).parents[1]
_REPEATS = 3


def _seconds(call: Callable[[], object], repeats: int = 2) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def _megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _finer(view: Cine, factors: tuple[float, float, float]) -> Cine:
    voxels = np.array([ndimage.zoom(frame, factors[::-1], order=1) for frame in view.voxels])
    size = np.array(voxels.shape[:0:-1])
    spacing = view.grid.spacing * np.maximum(np.array(view.grid.size) - 1, 1) / np.maximum(size - 1, 1)
    return replace(
        view, voxels=voxels, grid=Grid(tuple(size), spacing, view.grid.origin, view.grid.direction)
    )


def _longer(view: Cine) -> Cine:
    """Ten beats, each with noise of its own."""
    voxels = np.tile(view.voxels, (10, 1, 1, 1))
    return replace(
        view,
        voxels=voxels ^ np.random.default_rng(0).integers(0, 8, voxels.shape, voxels.dtype),
        times_ms=None,
    )


def growth() -> None:
    echo, tags = echo_phantom(frames=12), tagged_phantom(frames=12)
    view = echo.views[0]
    track, register = partial(track_speckles, mask=echo.mask), partial(register_views, mask=tags.mask)
    few, many = (Points([str(n) for n in range(count)], echo.heart.wall_points(count)) for count in (30, 300))
    jobs = {
        "echo voxels": (partial(track, view), partial(track, _finer(view, (10 ** (1 / 3),) * 3))),
        "echo frames": (partial(track, view), partial(track, _longer(view))),
        "fiducials": (partial(track_speckles, view, points=few), partial(track_speckles, view, points=many)),
        "MRI pixels": (
            partial(register, tags.views),
            partial(register, [_finer(v, (10**0.5, 10**0.5, 1)) for v in tags.views]),
        ),
        "MRI frames": (
            partial(register, tags.views),
            partial(register, [_longer(each) for each in tags.views]),
        ),
    }
    print("| Ten times the | Seconds | Factor | Working memory, MB | Factor |\n|---|---|---|---|---|")
    for name, calls in jobs.items():
        (small, large), (light, heavy) = map(_seconds, calls), map(_megabytes, calls)
        times, memory = f"{small:.1f} → {large:.1f} | {large / small:.1f}", f"{light:.0f} → {heavy:.0f}"
        print(f"| {name} | {times} | {memory} | {heavy / light:.1f} |")
    paper = PHANTOMS["echo-paper"]()
    nine = _seconds(partial(track_speckles, paper.views[0], points=paper.points), 5)
    print(f"\nNine fiducials on echo-paper, once loaded: {nine:.2f} s\n")


def corrections() -> None:
    print("| Case | First solve, s | A point, s | Ratio | A whole outline, s | Ratio |\n" + "|---" * 6 + "|")
    for name in ("echo-human", "echo-2d", "tags-planes", "untagged"):
        phantom = PHANTOMS[name]()
        frame, later = phantom.end_systole, phantom.drawn_on(phantom.end_systole)
        outline, moved = later.mask, Points(later.points.labels[:1], later.points.positions[:1])
        follow = (
            partial(track_speckles, phantom.views[0])
            if name.startswith("echo")
            else partial(register_views, phantom.views)
        )
        start = time.perf_counter()
        motion = follow(mask=phantom.mask, points=phantom.points)
        first = time.perf_counter() - start
        cells = [name, f"{first:.2f}"]
        for drawn in ({"points_at": {frame: moved}}, {"mask_at": {frame: outline}}):
            seconds = _seconds(partial(correct, motion, **drawn))
            cells += [f"{seconds:.2f}", f"{seconds / first:.2f}"]
        print(f"| {' | '.join(cells)} |")
    print()


def _commands(phantom: Phantom, folder: Path) -> dict[str, list[object]]:
    """By name, in an order in which they can run, the arguments for the phantom's files in `folder`."""
    cells = write_phantom(folder, "heart", phantom)
    images = [folder / name for name in cells["images"].split("|")]
    clicks = phantom.heart.surface(0, np.array([[0.1], [0.45], [0.8]]), np.arange(0, 360, 90)).reshape(-1, 3)
    marks = [*zip(phantom.landmarks.labels, phantom.landmarks.positions, strict=True), *enumerate(clicks)]
    points, result = folder / "clicks.csv", folder / "result"
    rows = [[str(label), *at] for label, at in marks]
    write_table(points, ["label", "x_lps_mm", "y_lps_mm", "z_lps_mm"], rows)
    drawn = ["--mask", folder / cells["mask"], "--points", folder / cells["points"]]
    return {
        "--help": [],
        "info": [*images],
        "wall": [images[0], "--points", points, "--output", folder / "fitted.nrrd", "--overwrite"],
        cells["method"]: [*images, *drawn, "--output", result, "--overwrite"],
        "strain": [result, "--landmarks", points],
        "compare": [result, "--reference", folder / "heart-truth.csv"],
    }


def _cost(checkout: Path, *arguments: object) -> tuple[float, float, float]:
    """Seconds of CPU, which other work on the machine hardly changes; seconds on the clock; and megabytes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with chdir(checkout):  # Python imports from the working directory first
        cost = run_module("CardiacMotionLib", *arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, cost.seconds, cost.megabytes


def commands(baseline: Path | None) -> None:
    phantoms = {
        "echo, 80×76×100 × 16": echo_phantom,
        "echo, 160×144×192 × 30": partial(echo_phantom, size=(160, 144, 192), spacing_mm=0.7, frames=30),
        "tagged MRI, 4 views": tagged_phantom,
    }
    checkouts = [_HERE, baseline] if baseline else [_HERE]
    headings = ["Input", "Command", "CPU s", "Clock s", "MB"]
    if baseline:
        headings += ["Baseline's CPU s", "Clock s", "CPU ratio", "Clock ratio"]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for title, make in phantoms.items():
        phantom = make()
        with tempfile.TemporaryDirectory() as scratch:
            # A folder each, since a release may not read the other's results.
            plans = [_commands(phantom, Path(tempfile.mkdtemp(dir=scratch))) for _ in checkouts]
            for name in plans[0]:
                turns = [
                    [
                        _cost(checkout, name, *plan[name])
                        for checkout, plan in zip(checkouts, plans, strict=True)
                    ]
                    for _ in range(_REPEATS)
                ]
                least = np.min(turns, axis=0)
                cpu, clock, megabytes = least[0]
                cells = [title, f"`{name}`", f"{cpu:.2f}", f"{clock:.2f}", f"{megabytes:.0f}"]
                if baseline:
                    cells += [f"{value:.2f}" for value in (*least[1, :2], *(least[0, :2] / least[1, :2]))]
                print(f"| {' | '.join(cells)} |")


@click.command(help=__doc__)
@click.option(
    "--baseline", type=click.Path(exists=True, resolve_path=True, path_type=Path), metavar="CHECKOUT"
)
def main(baseline: Path | None) -> None:
    if not baseline:
        growth()
        corrections()
    commands(baseline)


if __name__ == "__main__":
    main()
