"""A mask's voxels, made ready for fitting surfaces."""

import numpy as np
from scipy import ndimage

from ..model.grid import Grid
from ..model.mask import Mask
from .axis import Axis, unit

_MOST_VOXELS_ACROSS = 110
_SPECK_SHARE = 0.02
_FLAT_RATIO = 0.22  # of the mask's least spread to its next; two slices of a stack are flatter


def _part(mask: Mask, box: tuple[slice, ...]) -> Mask:
    z, y, x = box
    return Mask(mask.voxels[z, y, x], mask.grid.cropped((z, y, x)))


def _cropped(mask: Mask) -> Mask:
    boxes = ndimage.find_objects(mask.voxels.view(np.uint8))
    return _part(mask, boxes[0]) if boxes else mask


def tidied(mask: Mask) -> Mask:
    """Cropped, without specks, and thinned out if it is finer than a wall's shape needs."""
    mask = _cropped(mask)
    mask = _part(mask, tuple(slice(0, None, -(-count // _MOST_VOXELS_ACROSS)) for count in mask.grid.shape))
    # Grown first, so that the pieces of a thin wall, or its rings in thick slices, count as one.
    pieces, _ = ndimage.label(ndimage.maximum_filter(mask.voxels, 3))
    pieces *= mask.voxels
    sizes = np.bincount(pieces.ravel())
    return _cropped(Mask(mask.voxels & (sizes > _SPECK_SHARE * mask.voxels.sum())[pieces], mask.grid))


def section_if_flat(mask: Mask) -> Mask:
    """A mask that is one slice or a thin slab, in any orientation, as a plane."""
    if mask.grid.is_plane or not mask.voxels.any():
        return mask
    tissue = mask.positions()
    variances, axes = np.linalg.eigh(np.cov(tissue.T, bias=True))
    if variances[0] > _FLAT_RATIO**2 * variances[1]:
        return mask
    normal, centre = axes[:, 0], tissue.mean(axis=0)
    slice_normals = unit(mask.grid.lps_to_index_matrix)
    across = np.argmax(np.abs(slice_normals @ normal))
    if abs(slice_normals[across] @ normal) > 0.98:
        normal, centre = slice_normals[across], mask.grid.index_to_lps(mask.grid.lps_to_index(centre).round())
    axis = Axis.along(centre, normal, mask.grid.direction[:, across - 1])
    in_plane = tissue - axis.height(tissue)[:, None] * normal
    spacing = np.delete(mask.grid.spacing, across).min()
    grid = Grid.around(in_plane, (spacing, spacing, mask.grid.spacing[across]), 0, axis.frame.T)
    return _cropped(Mask(mask.contains(grid.centres()), grid))


def boundary(mask: Mask) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The faces between wall and other voxels: centres, outward normals, and the steps across them."""
    grid = mask.grid
    voxels = np.pad(mask.voxels, 3).astype(np.float32)
    finest = grid.spacing[: 2 if grid.is_plane else 3].min()
    blur = np.minimum(finest / grid.spacing, 1) * (1, 1, not grid.is_plane)
    smooth = ndimage.gaussian_filter(voxels, blur[::-1])
    slopes = np.stack(np.gradient(smooth)[::-1], axis=-1)
    places, outward, steps = [], [], []
    for axis in range(2 if grid.is_plane else 3):
        step = np.eye(3, dtype=int)[axis]
        before = np.argwhere(np.diff(voxels, axis=2 - axis))
        first, second = tuple(before.T), tuple((before + step[::-1]).T)
        slope = (slopes[first] + slopes[second]) / 2
        slope[:, axis] = smooth[second] - smooth[first]
        places.append(grid.index_to_lps(before[:, ::-1] - 3 + step / 2))
        outward.append(-unit(slope @ grid.lps_to_index_matrix))
        steps.append(np.tile(grid.index_to_lps_matrix[:, axis], (len(before), 1)))
    return np.concatenate(places), np.concatenate(outward), np.concatenate(steps)
