"""The wall on another frame, for the user to edit; and what of the edited wall is then a drawing."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ..anatomy.anatomy import Anatomy, anatomy_of
from ..anatomy.borders import borders_of
from ..anatomy.repair import THICK_MM
from ..model.errors import InputError
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.motion import Motion
from .terms.outlines import ends_are_better_tracked, is_whole

_NODE_MM = 1.5  # between the places where the motion is inverted; the inverse bends sharply at the blood
_REACH_MM = 5.0  # around the wall's probes, which lie about 2 mm apart
_SPECK_VOXELS = 2  # a change this small comes from the rounding of a saved geometry
_SLICE_STEP = 3  # thin slices this far apart are single outlines, and no slab with cut faces


def carried_wall(motion: Motion, frame: int, grid: Grid) -> Mask:
    """The motion's mask where it is on `frame`, on the voxels of `grid`."""
    assert motion.mask is not None
    wall = anatomy_of(motion.mask).wall
    carried = motion.carry_to(wall.probes, frame)
    box = grid.box_around(carried, _REACH_MM)
    part = grid.cropped(box)
    steps = np.ceil(_NODE_MM / part.spacing[::-1] - 0.5).clip(1).astype(int)
    z, y, x = (slice(None, None, step) for step in steps)
    nodes = part.cropped((z, y, x)).centres()
    shifts = _way_back(motion, frame, nodes.reshape(-1, 3), wall.probes, carried).reshape(nodes.shape)
    between = [
        ndimage.affine_transform(each, 1 / steps, output_shape=part.shape, order=1, mode="nearest")
        for each in np.moveaxis(shifts, -1, 0)
    ]
    voxels = np.zeros(grid.shape, bool)
    voxels[box] = wall.contains(part.centres() + np.stack(between, axis=-1))
    return Mask(voxels, grid)


def _way_back(
    motion: Motion, frame: int, places: np.ndarray, tissue: np.ndarray, carried: np.ndarray
) -> np.ndarray:
    """From `places` on `frame` to the reference frame, near the `tissue` that is then at `carried`.

    Amid the blood the motion may have no inverse, or several. There the nearest tissue's way counts.
    """
    gaps, nearest = KDTree(carried).query(places)
    shifts = (tissue - carried)[nearest]
    near = np.flatnonzero(gaps < _REACH_MM)
    exact = motion.carry_back(places[near], frame, places[near] + shifts[near]) - places[near]
    found = np.linalg.norm(exact - shifts[near], axis=1) < _REACH_MM
    shifts[near[found]] = exact[found]
    return shifts


def edited_slices(edited: Mask, motion: Motion, frame: int) -> list[Mask]:
    """Drawings of the slices in which `edited` differs from the carried wall.

    The others are left out, or they would outvote the edit with what was only tracked.

    Raises:
        InputError: If nothing was edited, or a slice was erased whose loss would mislead.
    """
    assert motion.mask is not None
    changes = _without_specks(edited.voxels ^ carried_wall(motion, frame, edited.grid).voxels)
    if not changes.any():
        raise InputError(f"{edited.name} is as it was tracked. Paint or erase some of it.")
    by_slice = [np.moveaxis(changes, axis, 0).sum(axis=(1, 2)) for axis in range(3)]
    if edited.grid.is_plane or edited.grid.spacing[2] >= THICK_MM:
        axis, chosen = 0, by_slice[0] > 0
    else:
        axis = int(np.argmin([np.count_nonzero(each) for each in by_slice]))
        chosen = _most_changed(by_slice[axis])
    if np.moveaxis(edited.voxels, axis, 0)[chosen].any(axis=(1, 2)).all():
        return _drawings(edited, axis, np.flatnonzero(chosen), anatomy_of(motion.mask))

    # Only a whole drawing can say that the wall has left a slice.
    if ends_are_better_tracked(edited, motion.evidence.quality.directions.mean(axis=0)):
        raise InputError(
            f"A slice of {edited.name} was erased, but other views show better where the ventricle ends."
            " Restore that slice, and correct the end in a long-axis view."
        )
    return [edited]


def _without_specks(changes: np.ndarray) -> np.ndarray:
    labels, _ = ndimage.label(changes, np.ones((3, 3, 3)))
    return changes & (np.bincount(labels.ravel()) > _SPECK_VOXELS)[labels]


def _most_changed(counts: np.ndarray) -> np.ndarray:
    """Of the slices with `counts` of changed voxels, some that lie apart."""
    chosen = np.zeros(len(counts), bool)
    for number in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
        chosen[number] = not chosen[max(number - _SLICE_STEP + 1, 0) : number + _SLICE_STEP].any()
    return chosen


def _drawings(edited: Mask, axis: int, slices: np.ndarray, anatomy: Anatomy) -> list[Mask]:
    """Those `slices`, divided so that none seems the whole of a ventricle that has left the other slices."""
    chosen = np.isin(np.arange(edited.grid.shape[axis]), slices)
    part = replace(edited, voxels=edited.voxels & np.expand_dims(chosen, tuple({0, 1, 2} - {axis})))
    if len(slices) == 1 or not is_whole(anatomy, borders_of(part)):
        return [part]
    return [each for half in np.array_split(slices, 2) for each in _drawings(edited, axis, half, anatomy)]
