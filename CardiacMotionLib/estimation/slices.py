"""A wall painted on a few thick slices, filled in between them."""

import math
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from ..model.grid import TIE
from ..model.mask import Mask

_COARSE_MM, _STEP_MM = 4.0, 2.0
_BEYOND = 0.75  # of the slice distance: the wall ends somewhere before the first slice without it


def filled_in(mask: Mask) -> Mask:
    """Its outline and its cavity each change smoothly from slice to slice, and go on so past the last.

    Left as steps, it would cut across the wall in every view that crosses the slices.
    """
    painted = np.flatnonzero(mask.voxels.any(axis=(1, 2)))
    if mask.grid.spacing[2] < _COARSE_MM or len(painted) < 2:
        return mask
    _, y, x = mask.grid.box_around(mask.probes, 8.0)
    box = (slice(painted[0], painted[-1] + 1), y, x)
    grid, slices = mask.grid.cropped(box), mask.voxels[box]
    depths = np.array([_depths(each, grid.spacing[1::-1]) for each in slices])
    parts = math.ceil(grid.spacing[2] / _STEP_MM - TIE)
    beyond = round(_BEYOND * parts + TIE)
    places = np.arange(-beyond, (len(slices) - 1) * parts + beyond + 1) / parts
    before = np.clip(places.astype(int), 0, len(slices) - 2)
    share = (places - before)[:, None, None, None]
    outline, cavity = ((1 - share) * depths[before] + share * depths[before + 1]).swapaxes(0, 1)
    finer = replace(
        grid,
        size=(*grid.size[:2], len(places)),
        spacing=grid.spacing / (1, 1, parts),
        origin=grid.index_to_lps((0, 0, places[0])),
    )
    return Mask((outline > TIE) & (cavity < TIE), finer, mask.name)


def _depths(wall: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """How far each pixel is inside the wall's convex outline, and inside the cavity; negative outside."""
    if not wall.any():
        return np.full((2, *wall.shape), -spacing.max())
    corners = np.argwhere(wall)[:, None] + [(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)]
    edges = ConvexHull(corners.reshape(-1, 2) * spacing).equations
    outline = -(np.moveaxis(np.indices(wall.shape), 0, -1) * spacing @ edges[:, :2].T + edges[:, 2]).max(
        axis=-1
    )
    cavity = (outline > spacing.max() + TIE) & ~wall
    if not cavity.any():  # as at the apex, where it closes in the middle
        return np.array([outline, outline - outline.max() - _STEP_MM])
    inside, outside = (ndimage.distance_transform_edt(each, spacing) for each in (cavity, ~cavity))
    return np.array([outline, inside - outside])
