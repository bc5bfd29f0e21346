"""The mask as a smooth body, which tells how deep in the wall a place is and which way the wall runs."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special
from scipy.spatial.distance import cdist

from ..model.grid import TIE, Grid
from ..model.mask import Mask
from ..model.sampling import Resampler, sample
from .axis import dot, unit

_BLUR_MM = 1.5  # smooths voxels' steps, and leaves the thinnest wall a core
_ROOM_MM = 6.0  # four such blurs
_ACROSS_MM = 6.0  # a blur that spans a wall
_DEEPEST_MM = 12.0  # half of the thickest wall
_LINING_POINTS, _LINING_MM = 600, 4.0  # of the endocardium, about 4 mm apart and blended over as much
_LEANING = 0.12  # radians: the usual scatter of normals on a voxel mask


@dataclass(frozen=True)
class Region:
    """Where `level` is positive."""

    level: np.ndarray
    grid: Grid

    def contains(self, points: np.ndarray) -> np.ndarray:
        inside = sample(self.level, self.grid, points) > 0
        if self.grid.is_plane:
            inside &= np.abs((points - self.grid.origin) @ self.grid.normal) <= max(
                self.grid.spacing[2] / 2, 2.0
            )
        return inside

    def positions(self) -> np.ndarray:
        return self.grid.index_to_lps(np.argwhere(self.level > 0)[:, ::-1])


class Body:
    def __init__(self, mask: Mask) -> None:
        box = mask.grid.box_around(mask.probes, 3.0)
        tight = mask.grid.cropped(box)
        room = np.ceil(_ROOM_MM / tight.spacing - TIE).astype(int) * (1, 1, not mask.grid.is_plane)
        padded = Grid(tuple(tight.size + 2 * room), tight.spacing, tight.index_to_lps(-room), tight.direction)
        blur = Resampler(padded, _BLUR_MM, _BLUR_MM)
        self._grid = grid = blur.grid
        self._density = density = blur(np.pad(mask.voxels[box], room[::-1, None]))
        # Against the local peak, so that a thin wall keeps a core.
        peak = ndimage.maximum_filter(
            density, tuple(2 * np.ceil(3 / grid.spacing[::-1] - TIE).astype(int) + 1)
        )
        self._depth = density / np.maximum(peak, min(0.5, density.max()))
        slopes = [
            np.gradient(density, axis=axis) if density.shape[axis] > 1 else 0 * density for axis in (2, 1, 0)
        ]
        self._slope = (np.stack(slopes, axis=-1) @ grid.lps_to_index_matrix).astype(np.float32)
        self._centre = mask.probes.mean(axis=0)
        self._from_centre = (grid.centres() - self._centre).astype(np.float32)
        self._faces_cavity = np.einsum("...i,...i", self._slope, self._from_centre) > 0

    def region(self, inner_mm: float, outer_mm: float) -> Region:
        """The wall grown by about so much into the cavity, and outwards; negative values trim it."""
        inner, outer = (
            np.float32(math.erfc(margin / _BLUR_MM / 2**0.5) / 2) for margin in (inner_mm, outer_mm)
        )
        return Region(self._depth - np.where(self._faces_cavity, inner, outer), self._grid)

    def outer_region(self, outer_mm: float) -> Region:
        """The wall's outer half, grown by about so much."""
        grown = self.region(0.0, outer_mm)
        outward = (
            self.from_midwall(self._grid.centres()[grown.level > 0]) * self._from_centre[grown.level > 0]
        )
        grown.level[grown.level > 0] *= np.where(outward.sum(axis=-1) > 0, 1, -1)
        return grown

    @property
    def thickness_mm(self) -> float:
        """Twice its volume over its surface."""
        return float(2 * self._density.sum() / np.linalg.norm(self._slope, axis=-1).sum())

    def is_thin(self) -> bool:
        """Whether it is a wall and nothing more. With the cavity in it, its volume would not be constant."""
        return bool(Resampler(self._grid, _ACROSS_MM, 4.0)(self._density).max() < 0.97)

    def from_midwall(self, points: np.ndarray) -> np.ndarray:
        """The way from the middle of the wall to each point: across the wall, and longer the further off."""
        moments = np.concatenate(
            [self._density[..., None], self._density[..., None] * self._from_centre], axis=-1
        )
        nearby = self._blurred_at(points, moments, _ACROSS_MM)
        way = points - self._centre - nearby[..., 1:] / (nearby[..., :1] + 1e-9)
        return way * _DEEPEST_MM / np.maximum(np.linalg.norm(way, axis=-1, keepdims=True), _DEEPEST_MM)

    def depth_at(self, points: np.ndarray) -> np.ndarray:
        """How far each point lies outside the endocardium, which is continued straight on past the base.

        It is negative in the cavity, and zero everywhere if the body has no cavity.
        """
        lining = np.flatnonzero(self._faces_cavity & (np.abs(self._depth - 0.5) < 0.3))
        if not len(lining):
            return np.zeros(points.shape[:-1])
        lining = np.random.default_rng(0).permutation(lining)[:_LINING_POINTS]
        places, outward = self._from_centre.reshape(-1, 3)[lining], unit(self._slope.reshape(-1, 3)[lining])
        # Each gives a tangent plane. The blurred wall rises as a normal distribution across its border.
        offsets = dot(places, outward) - _BLUR_MM * special.ndtri(self._depth.ravel()[lining])
        flat = points.reshape(-1, 3) - self._centre
        # The blur rounds the rim. Planes that lean against those around them must not lead past it.
        around = unit(np.exp(_closeness(places, places, 2 * _LINING_MM)) @ outward)
        agreement = (dot(outward, around) - 1) / _LEANING**2
        shares = special.softmax(_closeness(flat, places, _LINING_MM) + agreement, axis=1)
        return (dot(flat, shares @ outward) - shares @ offsets).reshape(points.shape[:-1])

    def normals(self, points: np.ndarray) -> np.ndarray:
        """Unit vectors across the wall, of either sign."""
        tensors = (self._slope[..., None] * self._slope[..., None, :]).reshape(*self._grid.shape, 9)
        return np.linalg.eigh(self._blurred_at(points, tensors, _ACROSS_MM / 2).reshape(-1, 3, 3))[1][..., -1]

    def _blurred_at(self, points: np.ndarray, channels: np.ndarray, sigma_mm: float) -> np.ndarray:
        blur = Resampler(self._grid, sigma_mm, 3.0)
        return np.stack(
            [sample(each, blur.grid, points) for each in blur(np.moveaxis(channels, -1, 0))], axis=-1
        )


def _closeness(points: np.ndarray, others: np.ndarray, sigma_mm: float) -> np.ndarray:
    """[point, other]: the logarithm of a Gaussian of their distance."""
    return cdist(points, others, "sqeuclidean") / (-2 * sigma_mm**2)
