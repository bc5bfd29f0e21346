"""The wall on another frame, for the user to edit; and what of the edited wall is then a drawing."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ..anatomy.anatomy import anatomy_of
from ..anatomy.borders import borders_of
from ..anatomy.repair import THICK_MM
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.motion import Motion
from .terms.outlines import is_whole

_NODE_MM = 2.5  # between the places where the motion is inverted; about a third of the spline's cell
_SPECK_VOXELS = 2  # a change this small comes from the rounding of a saved geometry
_SLICE_STEP = 3  # thin slices this far apart are single outlines, and no slab with cut faces
_FULL_LENGTH = 0.9  # of the wall's length: slices that span this show both its ends


def carried_wall(motion: Motion, frame: int, grid: Grid) -> Mask:
    """The motion's mask where it is on `frame`, on the voxels of `grid`."""
    assert motion.mask is not None
    wall = anatomy_of(motion.mask).wall
    box = grid.box_around(motion.carry_to(wall.probes, frame), 2 * _NODE_MM)
    part = grid.cropped(box)
    steps = np.ceil(_NODE_MM / part.spacing[::-1] - 0.5).clip(1).astype(int)
    z, y, x = (slice(None, None, step) for step in steps)
    nodes = part.cropped((z, y, x)).centres()
    shifts = motion.carry_back(nodes.reshape(-1, 3), frame).reshape(nodes.shape) - nodes
    between = [
        ndimage.affine_transform(each, 1 / steps, output_shape=part.shape, order=1, mode="nearest")
        for each in np.moveaxis(shifts, -1, 0)
    ]
    voxels = np.zeros(grid.shape, bool)
    voxels[box] = wall.contains(part.centres() + np.stack(between, axis=-1))
    return Mask(voxels, grid)


def edited_slices(edited: Mask, motion: Motion, frame: int) -> Mask | None:
    """The slices in which `edited` differs from the carried wall; None if it does not.

    The others are left out, or they would outvote the edit with what was only tracked.
    """
    assert motion.mask is not None
    changes = _without_specks(edited.voxels ^ carried_wall(motion, frame, edited.grid).voxels)
    if not changes.any():
        return None
    by_slice = [np.moveaxis(changes, axis, 0).sum(axis=(1, 2)) for axis in range(3)]
    if edited.grid.is_plane or edited.grid.spacing[2] >= THICK_MM:
        axis, chosen = 0, by_slice[0] > 0
    else:
        axis = int(np.argmin([np.count_nonzero(each) for each in by_slice]))
        chosen = _most_changed(by_slice[axis])
    part = replace(edited, voxels=edited.voxels & np.expand_dims(chosen, tuple({0, 1, 2} - {axis})))
    # A slice that was erased says that the wall has left it, which only a whole drawing can show.
    erased = chosen & ~np.moveaxis(edited.voxels, axis, 0).any(axis=(1, 2))
    return edited if erased.any() or _seems_shortened(part, edited, motion.mask) else part


def _without_specks(changes: np.ndarray) -> np.ndarray:
    labels, _ = ndimage.label(changes, np.ones((3, 3, 3)))
    return changes & (np.bincount(labels.ravel()) > _SPECK_VOXELS)[labels]


def _most_changed(counts: np.ndarray) -> np.ndarray:
    """Of the slices with `counts` of changed voxels, some that lie apart."""
    chosen = np.zeros(len(counts), bool)
    for number in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
        chosen[number] = not chosen[max(number - _SLICE_STEP + 1, 0) : number + _SLICE_STEP].any()
    return chosen


def _seems_shortened(part: Mask, whole: Mask, reference: Mask) -> bool:
    """Whether `part` would be taken for a whole drawing, of a ventricle that has left the other slices."""
    anatomy = anatomy_of(reference)
    if anatomy.ventricle is None or not is_whole(anatomy, borders_of(part)):
        return False
    height = anatomy.ventricle.own_axis().height
    return bool(np.ptp(height(part.probes)) < _FULL_LENGTH * np.ptp(height(whole.probes)))
