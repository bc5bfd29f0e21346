"""The search for each peer's best settings on a kind of case."""

from collections.abc import Callable

Settings = dict[str, float]

_GRID_MM, _LEVELS, _DRIFT = (4, 6, 8, 10, 16, 24, 32, 48, 64), (1, 2, 3, 4, 5), (0, 1)
_MARGIN_MM = (-3, -1.5, 0, 3, 6, 10, 16)
_DEMONS = {
    "drift": _DRIFT,
    "smoothing": (0.1, 0.25, 0.35, 0.5, 0.7, 1, 1.5, 2.5, 4, 6, 9, 14),
    "levels": _LEVELS,
    "iterations": (5, 10, 20, 40, 80, 160, 320),
    "diffeomorphic": (0, 1),
}
LADDERS = {
    "elastix": {
        "drift": _DRIFT,
        "bending": (0, 0.1, 1, 10, 100, 1000, 10_000),
        "grid_mm": _GRID_MM,
        "margin_mm": _MARGIN_MM,
        "levels": _LEVELS,
        "iterations": (128, 256, 500, 1000),
    },
    "groupwise": {
        "pca": (0, 1),
        "grid_mm": _GRID_MM,
        "margin_mm": _MARGIN_MM,
        "levels": _LEVELS,
        "iterations": (256, 500, 1000),
    },
    "demons": _DEMONS,
    "slice demons": _DEMONS,
    "DIS": {
        "drift": _DRIFT,
        "finest": (0, 1, 2, 3),
        "patch": (4, 6, 8, 12, 16, 24),
        "refinement": (0, 5, 20, 60),
    },
}
_GAIN = 0.99  # a step that gains less than a hundredth is not worth the peer's time


def climbed(peer: str, start: Settings, error: Callable[[Settings], float]) -> Settings:
    """Each setting in turn is moved up its ladder, or else down, for as long as that lowers the error."""
    best, lowest = start, error(start)
    for name, ladder in LADDERS[peer].items():
        rung = ladder.index(best[name])
        for values in (ladder[rung + 1 :], ladder[:rung][::-1]):
            for value in values:
                found = error(best | {name: value})
                if not found < _GAIN * lowest:
                    break
                best, lowest = best | {name: value}, found
            if best[name] != ladder[rung]:
                break
    return best
