"""The size of the cavity."""

import numpy as np

from ..anatomy.axis import dot, length
from ..anatomy.outline import Shape


def cavity_size(shape: Shape, endocardium: np.ndarray) -> np.ndarray:
    """By frame, of nodes [frame, row, azimuth, 3]: millilitres or, of a section, square centimetres.

    The base, and an open apex, are closed by a fan from the centre of the rim.
    """
    nodes = endocardium - endocardium.mean(axis=(1, 2), keepdims=True)
    if shape != "ventricle":
        is_ring = shape == "short-axis section"
        loop = nodes[:, 0] if is_ring else np.concatenate([nodes[:, ::-1, 0], nodes[:, :, 1]], axis=1)
        return length(np.cross(loop, np.roll(loop, 1, axis=1)).sum(axis=1)) / 2 / 100
    tip, base = (
        np.broadcast_to(nodes[:, [row]].mean(axis=2, keepdims=True), nodes[:, :1].shape) for row in (0, -1)
    )
    closed = np.concatenate([tip, nodes, base], axis=1)
    beside = np.roll(closed, 1, axis=2)
    diagonals = np.cross(closed[:, :-1], beside[:, 1:])
    return np.abs(dot(diagonals, closed[:, 1:] - beside[:, :-1]).sum(axis=(1, 2))) / 6 / 1000
