"""The blood that a drawn wall encloses."""

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from ..model.grid import TIE
from ..model.mask import Mask

_PIXEL_CORNERS = np.array([(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)])
_SOLID_SHARE = 0.12  # the thickest hypertrophic wall still encloses more than this share of its own size


def enclosed(wall: np.ndarray) -> np.ndarray:
    """In one slice: the largest space within the wall's convex hull, as in a ring, a C or a horseshoe."""
    cavity = np.zeros_like(wall)
    if not wall.any():
        return cavity
    (box,) = ndimage.find_objects(wall.view(np.uint8))
    # The hull is shrunk by a pixel's width, which cuts off the slivers along a ragged outline.
    core = convex_hull(wall[box], -1.0) & ~wall[box]
    spaces, count = ndimage.label(core)
    if count:
        largest = spaces == 1 + np.bincount(spaces.ravel())[1:].argmax()
        cavity[box] = ndimage.binary_dilation(largest, mask=convex_hull(wall[box]) & ~wall[box])
    return cavity


def convex_hull(region: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """The pixels within the convex hull of those of `region`, grown by a margin in pixels."""
    rows = np.flatnonzero(region.any(axis=1))
    first, last = region[rows].argmax(axis=1), region.shape[1] - 1 - region[rows, ::-1].argmax(axis=1)
    ends = np.column_stack([np.tile(rows, 2), np.concatenate([first, last])])
    by_y, by_x, offset = ConvexHull((ends[:, None] + _PIXEL_CORNERS).reshape(-1, 2)).equations.T
    # Each edge bounds each row from one side: by_x · x ≤ room.
    room = margin - 0.5 + TIE - offset - np.arange(len(region))[:, None] * by_y
    with np.errstate(divide="ignore", invalid="ignore"):
        limits = room / by_x
    low = np.where(by_x < -TIE, limits, -np.inf).max(axis=1)
    high = np.where(by_x > TIE, limits, np.inf).min(axis=1)
    within = (room[:, np.abs(by_x) <= TIE] >= 0).all(axis=1)
    columns = np.arange(region.shape[1])
    return within[:, None] & (columns >= low[:, None]) & (columns <= high[:, None])


def slice_axis(voxels: np.ndarray) -> int:
    """The array axis across the slices that were painted: that with by far the fewest, or else z."""
    counts = [np.moveaxis(voxels, axis, 0).any(axis=(1, 2)).sum() for axis in range(3)]
    fewest = int(np.argmin(counts))
    return fewest if 2 * counts[fewest] < counts[0] else 0


def cavity_of(mask: Mask) -> np.ndarray:
    """The cavity that was drawn, or else what the wall encloses slice by slice."""
    if mask.cavity is not None:
        return mask.cavity
    axis = slice_axis(mask.voxels)
    return np.stack([enclosed(each) for each in np.moveaxis(mask.voxels, axis, 0)], axis)


def is_solid(mask: Mask) -> bool:
    """Whether its voxels are a body without a cavity, and so no wall."""
    return bool(cavity_of(mask).sum() < _SOLID_SHARE * mask.voxels.sum())
