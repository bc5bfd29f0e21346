"""Volumes from long-axis planes, by the method of discs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..anatomy.axis import dot, length, unit

_DISC_COUNT = 20  # as scanners use


class Discs(NamedTuple):
    """What one plane shows of a stack of equally thick discs, from the annulus to the apex."""

    diameters_mm: np.ndarray
    """[frame, disc]"""
    length_mm: np.ndarray
    """[frame]: from the middle of the annulus to the furthest point of the border."""


def discs_in(planes: Sequence[tuple[int, int]], layer: np.ndarray) -> list[Discs]:
    """Of a layer's nodes [frame, row, azimuth, 3], in the planes of these pairs of opposite azimuths."""
    return [_discs_of(layer[:, :, list(sides)]) for sides in planes]


def _discs_of(border: np.ndarray) -> Discs:
    """Of nodes [frame, row, side, 3], in rows from the apex to the base."""
    loop = np.concatenate([border[:, ::-1, 0], border[:, :, 1]], axis=1)
    loop = loop - (loop[:, :1] + loop[:, -1:]) / 2
    tips = loop[np.arange(len(loop)), length(loop).argmax(axis=1)]
    along = unit(tips)[:, None]
    annulus = loop[:, :1]
    across = unit(annulus - dot(annulus, along)[..., None] * along)
    offsets = dot(loop, across)[:, None]
    middles = (np.arange(_DISC_COUNT)[:, None] + 0.5) / _DISC_COUNT
    heights = dot(loop, along)[:, None] - middles * length(tips)[:, None, None]

    # A closed line passes each height going up on one side, and coming down on the other.
    next_offsets, next_heights = np.roll(offsets, -1, axis=2), np.roll(heights, -1, axis=2)
    passes = (next_heights > 0).astype(int) - (heights > 0)
    shares = heights / np.where(passes, heights - next_heights, 1)
    crossings = offsets + shares * (next_offsets - offsets)
    return Discs(np.abs((passes * crossings).sum(axis=2)), length(tips))


def disc_volume_ml(planes: Sequence[Discs]) -> np.ndarray:
    """By frame. The discs are circles in one plane, and ellipses in two, along the longer of their axes."""
    first, second = planes[0], planes[-1]
    areas = np.pi / 4 * first.diameters_mm * second.diameters_mm
    return areas.mean(axis=1) * np.maximum(first.length_mm, second.length_mm) / 1000
