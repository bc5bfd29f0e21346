"""What each part of the methods is worth: the errors on the benchmark's phantoms as settings change.

python -m benchmarks.options
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from CardiacMotionLib import Motion, MultiviewSettings, SpeckleSettings, register_views, track_speckles
from CardiacMotionLib.phantom import Phantom

from .cases import PHANTOMS

_ECHO = {
    "default": SpeckleSettings(),
    "`--no-dynamics`": SpeckleSettings(dynamics=False),
    "`--no-refine`": SpeckleSettings(refine=False),
    "`--no-coherence`": SpeckleSettings(coherence=False),
    "`--preset paper`": SpeckleSettings.preset("paper"),
}
_TAGS = {
    "default (`correlation`)": MultiviewSettings(),
    "`--no-refine`": MultiviewSettings(refine=False),
    "`--no-align-slices`": MultiviewSettings(align_slices=False),
    "`--metric alpha-je`": MultiviewSettings(metric="alpha-je"),
    "`--metric alpha-mi`": MultiviewSettings(metric="alpha-mi"),
    "`alpha-je --no-warm-start`": MultiviewSettings(metric="alpha-je", warm_start=False),
    "the same, `--no-joint-features`": MultiviewSettings(
        metric="alpha-je", warm_start=False, joint_features=False
    ),
    "`--preset paper`": MultiviewSettings.preset("paper"),
}


def _cell(phantom: Phantom, follow: Callable[[], Motion], points: np.ndarray | None = None) -> str:
    start = time.perf_counter()
    motion = follow()
    seconds = time.perf_counter() - start
    errors = phantom.errors_mm(motion, points)
    return f"{errors[1:].mean():.2f} / {errors[phantom.end_systole].mean():.2f} ({seconds:.1f} s)"


def _table(columns: list[str], rows: dict[str, list[str]]) -> None:
    print(f"| Settings | {' | '.join(columns)} |\n|---{'|---' * len(columns)}|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")
    print()


def main() -> None:
    echo = PHANTOMS["echo-paper"]()
    track = partial(track_speckles, echo.views[0])
    rows = {
        name: [
            _cell(echo, partial(track, mask=echo.mask, settings=settings)),
            _cell(echo, partial(track, points=echo.points, settings=settings), echo.points.positions),
        ]
        for name, settings in _ECHO.items()
    }
    _table(["echo-paper, mask", "echo-paper, nine fiducials"], rows)
    tags = {name: make() for name, make in PHANTOMS.items() if name.startswith("tags")}
    rows = {
        name: [
            _cell(each, partial(register_views, each.views, each.mask, settings=settings))
            for each in tags.values()
        ]
        for name, settings in _TAGS.items()
    }
    _table(list(tags), rows)


if __name__ == "__main__":
    main()
