"""Filling in a mask between the slices that it was painted on."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import ndimage

from ..model.grid import TIE
from ..model.mask import Mask
from .cavity import enclosed

THICK_MM = 4.0
"""From this distance between slices, their steps would cut across a wall."""
_STEP_MM = 2.0  # between the slices that are put in
_BEYOND = 0.75  # of the slice distance: the wall ends somewhere before the first slice without it
_WIDEST_SKIP_MM = 40.0  # half a ventricle; across more, the shape would be invented
_LEAST_OVERLAP = 0.1  # of the larger of two slices' outlines; with less they are different things


def without_skips(mask: Mask) -> Mask:
    """`mask` with the slices that were skipped in painting interpolated, along any axis of a volume."""
    if mask.grid.is_plane or not mask.voxels.any():
        return mask
    voxels = mask.voxels
    for axis, step_mm in enumerate(mask.grid.spacing[::-1]):
        painted = np.flatnonzero(np.moveaxis(voxels, axis, 0).any(axis=(1, 2)))
        skips = [
            (low, high) for low, high in pairwise(painted) if 1 < high - low <= _WIDEST_SKIP_MM / step_mm
        ]
        if not skips:
            continue
        voxels = voxels.copy()
        slices = np.moveaxis(voxels, axis, 0)
        spacing = np.delete(mask.grid.spacing[::-1], axis)
        for low, high in skips:
            depths = np.array([_depths(slices[end], spacing) for end in (low, high)])
            outlines = depths[:, 0] > 0
            if outlines.all(axis=0).sum() > _LEAST_OVERLAP * outlines.sum(axis=(1, 2)).max():
                slices[low + 1 : high] = _between(depths, np.arange(1, high - low) / (high - low))[0]
    return mask if voxels is mask.voxels else Mask(voxels, mask.grid, mask.name)


def on_thin_slices(mask: Mask) -> Mask:
    """A mask on thick slices, with an outline and a cavity that change smoothly, and go on past the last."""
    painted = np.flatnonzero(mask.voxels.any(axis=(1, 2)))
    if mask.grid.spacing[2] < THICK_MM or len(painted) < 2:
        return mask
    _, y, x = mask.grid.box_around(mask.probes, 8.0)
    part = mask.cropped((slice(painted[0], painted[-1] + 1), y, x))
    grid = part.grid
    depths = np.array([_depths(each, grid.spacing[1::-1]) for each in part.voxels])
    parts = math.ceil(grid.spacing[2] / _STEP_MM - TIE)
    beyond = round(_BEYOND * parts + TIE)
    places = np.arange(-beyond, (len(depths) - 1) * parts + beyond + 1) / parts
    finer = replace(
        grid,
        size=(*grid.size[:2], len(places)),
        spacing=grid.spacing / (1, 1, parts),
        origin=grid.index_to_lps((0, 0, places[0])),
    )
    wall, cavity = _between(depths, places)
    return Mask(wall, finer, mask.name, cavity)


def _between(depths: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The wall and the cavity at `places`, which count the slices of `depths` and may lie past their ends."""
    before = np.clip(places.astype(int), 0, len(depths) - 2)
    share = (places - before)[:, None, None, None]
    outline, cavity = ((1 - share) * depths[before] + share * depths[before + 1]).swapaxes(0, 1) > TIE
    return outline & ~cavity, outline & cavity


def _depths(wall: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """[2, y, x]: how far each pixel is inside the wall's outline, and inside the cavity; negative outside.

    Across the opening of a C both borders coincide, so no wall appears there.
    """
    if not wall.any():
        return np.full((2, *wall.shape), -spacing.max())
    cavity = enclosed(wall)
    outline = signed_distance(wall | cavity, spacing)
    if not cavity.any():  # as at the apex, where it closes in the middle
        return np.array([outline, outline - outline.max() - _STEP_MM])
    return np.array([outline, signed_distance(cavity, spacing)])


def signed_distance(region: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Millimetres inside its border, which lies between pixels."""
    padded = np.pad(region, 1)
    inside, outside = (ndimage.distance_transform_edt(each, spacing) for each in (padded, ~padded))
    return (inside - outside - np.where(padded, 0.5, -0.5) * spacing.min())[1:-1, 1:-1]
