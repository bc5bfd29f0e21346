"""How time and memory grow with the job, and what the other commands take.

python -m benchmarks.speed
"""

import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from CardiacMotionLib import Cine, Grid, Points, register_views, track_speckles
from CardiacMotionLib.io.masks import write_mask
from CardiacMotionLib.io.tables import write_table
from CardiacMotionLib.phantom import echo_phantom, tagged_phantom

from .cases import PHANTOMS, save_view
from .process import run_module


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


def commands(folder: Path) -> None:
    sizes = {
        "80×76×100 × 16": {},
        "160×144×192 × 30": {"size": (160, 144, 192), "spacing_mm": 0.7, "frames": 30},
    }
    rows: dict[str, list[str]] = {}
    for shape in sizes.values():
        phantom = echo_phantom(**shape)
        image, mask, result = (
            save_view(phantom.views[0], folder / "echo.nii"),
            folder / "wall.nrrd",
            folder / "result",
        )
        write_mask(phantom.mask, mask)
        clicks = phantom.heart.surface(0, np.array([[0.1], [0.45], [0.8]]), np.arange(0, 360, 90)).reshape(
            -1, 3
        )
        marks = [*zip(phantom.landmarks.labels, phantom.landmarks.positions, strict=True), *enumerate(clicks)]
        points = folder / "points.csv"
        write_table(
            points, ["label", "x_lps_mm", "y_lps_mm", "z_lps_mm"], [[str(label), *at] for label, at in marks]
        )
        for arguments in (
            ["--help"],
            ["info", image],
            ["wall", image, "--points", points, "--output", folder / "fitted.nrrd", "--overwrite"],
            ["track", image, "--mask", mask, "--output", result, "--overwrite"],
            ["strain", result, "--landmarks", points],
        ):
            cost = min(
                (run_module("CardiacMotionLib", *arguments) for _ in range(2)), key=lambda each: each.seconds
            )
            rows.setdefault(str(arguments[0]), []).append(f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
    print(f"| Command | {' | '.join(sizes)} |\n|---|---|---|")
    for name, cells in rows.items():
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    growth()
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
