"""How a surface may differ from the usual one: a Gaussian process, as modes with independent unit weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .cup import ALONG, AROUND, Cup

_END = 1.1  # a little past the base
_BUMPS_PER_WIDTH = 0.8  # nearer bumps add no shape


class Variation(NamedTuple):
    """Waves round the axis, whose height changes along the wall."""

    width: float
    """Over which it changes, as a share of the way from apex to base."""
    spreads_mm: Sequence[float]
    """The standard deviation with 0, 1, 2, ... waves to a turn."""
    start: float = 0.0
    """The share of that way from which on it applies."""


class Modes:
    """Each is a Gaussian bump along the wall times a wave round it. Waves die away smoothly at the apex."""

    def __init__(self, cup: Cup, variations: Sequence[Variation], scale: float) -> None:
        self._cup = cup
        modes = []
        for width, spreads_mm, start in variations:
            centres = np.linspace(start, _END, int(np.ceil((_END - start) * _BUMPS_PER_WIDTH / width)) + 1)
            overlap = np.sqrt(np.exp(-(((centres - centres.mean()) / width) ** 2)).sum())
            for waves, spread_mm in enumerate(spreads_mm):
                phases = (0, np.pi / 2) if waves else (0,)
                height_mm = scale * spread_mm / overlap
                modes += [
                    (at, width, waves, phase, height_mm) for at in centres for phase in phases if height_mm
                ]
        self._centres, self._widths, self._waves, self._phases, self._heights_mm = (
            np.array(modes, np.float32).reshape(-1, 5).T
        )
        self._along_net, self._around_net = self._along(ALONG[:, 0]), self._around(AROUND)

    def __len__(self) -> int:
        return len(self._centres)

    def at(self, along: np.ndarray, around: np.ndarray) -> np.ndarray:
        """[place, mode], in millimetres."""
        return self._along(along) * self._around(around)

    def on_net(self, weights: np.ndarray) -> np.ndarray:
        """Their sum [row, column]."""
        return (self._along_net * weights) @ self._around_net.T

    def _along(self, along: np.ndarray) -> np.ndarray:
        along = along.astype(np.float32)[:, None]
        bumps = np.exp(-0.5 * np.minimum(((along - self._centres) / self._widths) ** 2, 40))
        taper = np.sin(self._cup.polar(along)).astype(np.float32) ** (2 * (self._waves > 0))
        return self._heights_mm * bumps * taper

    def _around(self, around: np.ndarray) -> np.ndarray:
        return np.cos(around.astype(np.float32)[:, None] * self._waves - self._phases)
