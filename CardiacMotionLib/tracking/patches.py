"""Small patches that tile the tissue in one view and deform with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..model.grid import TIE, Grid
from ..model.sampling import interpolate
from .sliding import LEAST_STRETCH, slid

Inside = Callable[[np.ndarray], np.ndarray]
"""Whether each of some points [..., 3] of the reference frame is tissue to follow."""

_LEAST_FILLED = 0.25  # of a cell, for it to become a patch


class Sampled(NamedTuple):
    """One frame carried back to the patches, in units of its spread; zero where it is not seen."""

    values: np.ndarray
    """[n, sample]"""
    slopes: np.ndarray
    """[axis, n, sample], per voxel of the reference frame."""
    seen: np.ndarray
    """[n, sample]: 1 or 0."""
    centres: np.ndarray
    """[axis, n]: where the patches lie in this frame, in voxels."""
    affine: np.ndarray
    """[n, axis, axis]: from offsets in the reference frame to those in this one."""


def scattered(count: int, axes: int) -> np.ndarray:
    """Evenly scattered points [axes, count] in the unit cell about 0, by an additive recurrence.

    They fall at every fraction of a voxel, so interpolation favours no displacement over another.
    """
    root = {2: 1.324717957244746, 3: 1.2207440846057595}[axes]  # of x^(axes + 1) = x + 1
    return (0.5 + root ** -np.arange(1.0, axes + 1)[:, None] * np.arange(1, count + 1)) % 1 - 0.5


@dataclass(frozen=True, eq=False)
class Patches:
    """Cubes in a volume, or squares in slices, which may slide."""

    images: np.ndarray
    """[step, z, y, x], float32; NaN where nothing was imaged."""
    grid: Grid
    centres: np.ndarray
    """[n, 3] in the reference frame."""
    offsets: np.ndarray
    """[n, axes, sample] from the centres, in voxels; two axes for squares."""
    tissue: np.ndarray
    """[n, sample]: 1 for tissue."""
    inside: Inside
    along: np.ndarray | None = None
    """[n, 3], per mm of the slices' normal; None if nothing is to slide."""
    edges_only: bool = False
    """Whether the tissue has no pattern of its own, so that only its borders show."""
    centred: bool = True
    """Whether each patch has its own mean taken away, or keeps its grey levels beside the others'."""

    @classmethod
    def tiling(
        cls,
        images: np.ndarray,
        grid: Grid,
        inside: Inside,
        near: np.ndarray,
        *,
        axes: int,
        size_mm: float,
        samples: int,
        turn_deg: float = 0.0,
    ) -> "Patches":
        """The cells of `size_mm` that hold enough tissue, among those that hold one of the points `near`.

        They are turned by `turn_deg` from the rows, in the slices' plane.
        """
        tiled = np.arange(3) < axes
        cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
        turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        edges = turn * np.where(tiled, size_mm / grid.spacing, 1.0)
        index = grid.lps_to_index(near)
        anchor = tiled * index.mean(axis=0)
        cells = np.rint((index - anchor) @ np.linalg.inv(edges) + TIE).astype(int)
        low = cells.min(axis=0)
        occupied = np.zeros(cells.max(axis=0) - low + 1, bool)
        occupied[tuple((cells - low).T)] = True
        middles = anchor + (np.argwhere(occupied) + low) @ edges
        pattern = scattered(samples, axes).T @ edges[:axes]
        places = grid.index_to_lps(middles)[:, None] + pattern @ grid.index_to_lps_matrix.T
        tissue = (inside(places) & grid.contains(grid.index_to_lps(middles))[:, None]).astype(np.float32)
        filled = tissue.mean(axis=1) >= _LEAST_FILLED
        middles, tissue = middles[filled], tissue[filled]
        centroids = tissue @ pattern / tissue.sum(axis=1, keepdims=True)
        offsets = (pattern.T - centroids[..., None])[:, :axes].astype(np.float32)
        return cls(images, grid, grid.index_to_lps(middles + centroids), offsets, tissue, inside)

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def axes(self) -> int:
        return self.offsets.shape[1]

    def reference_to_patch(self) -> np.ndarray:
        """[n, axes, 3]: how a small move of the tissue in the reference frame shifts a patch, in voxels."""
        rows = np.broadcast_to(self.grid.lps_to_index_matrix[: self.axes], (len(self), self.axes, 3))
        if self.along is None:
            return rows
        return rows - (rows @ self.along[..., None]) * self.grid.normal

    def slid(self, origins: np.ndarray, shifts: np.ndarray, gradients: np.ndarray) -> np.ndarray:
        """A Newton step from `origins` to the places whose tissue the motion brings into the slices."""
        if self.along is None:
            return origins
        stretch = np.einsum("nj,nj->n", self.grid.normal @ gradients, self.along)
        return slid(self.centres, self.grid.normal, self.along, origins, shifts, stretch)

    def sample(self, step: int, origins: np.ndarray, shifts: np.ndarray, gradients: np.ndarray) -> Sampled:
        """`shifts` and deformation `gradients` are the motion's at `origins`."""
        strides = np.broadcast_to(self.grid.index_to_lps_matrix[:, : self.axes], (len(self), 3, self.axes))
        tissue, places = self.tissue, origins + shifts
        if self.along is not None:
            # Tilt each square in the reference frame, so that all of it lands in its slice.
            closer, rise = self.slid(origins, shifts, gradients), self.grid.normal @ gradients
            places = places + np.einsum("nij,nj->ni", gradients, closer - origins)
            stretch = np.maximum(np.einsum("nj,nj->n", rise, self.along), LEAST_STRETCH)
            strides = strides - self.along[..., None] * ((rise / stretch[:, None])[:, None] @ strides)
            tissue = self.inside(closer[:, None] + (strides @ self.offsets).swapaxes(1, 2))
        affine = (self.grid.lps_to_index_matrix[: self.axes] @ gradients @ strides).astype(np.float32)
        index = np.empty((self.axes, *tissue.shape), np.float32)
        np.matmul(affine, self.offsets, out=index.swapaxes(0, 1))
        middles = self.grid.lps_to_index(places).T[: self.axes].astype(np.float32)
        index += middles[..., None]
        slices = np.rint(self.grid.lps_to_index(self.centres)[:, 2:]).astype(int) if self.axes == 2 else 0
        channels = interpolate(self.images[step], index, slices=slices, gradient=True)
        imaged = ~np.isnan(channels[0])
        if not imaged.all():
            channels[:, ~imaged] = 0
        seen = (tissue * imaged).astype(np.float32, copy=False)

        total = max(seen.sum(), 1)
        if self.centred:
            channels -= (np.einsum("cnk,nk->cn", channels, seen) / np.maximum(seen.sum(axis=1), 1))[..., None]
        else:
            channels[0] -= np.vdot(channels[0], seen) / total
        channels[1:] = (affine.swapaxes(1, 2) @ channels[1:].swapaxes(0, 1)).swapaxes(0, 1)
        channels *= seen
        channels /= np.sqrt(np.vdot(channels[0], channels[0]) / total) + np.float32(1e-12)
        return Sampled(channels[0], channels[1:], seen, middles, affine)

    def sample_at_rest(self, step: int) -> Sampled:
        """As if nothing had moved."""
        unmoved = np.broadcast_to(np.eye(3), (len(self), 3, 3))
        return self.sample(step, self.centres, 0 * self.centres, unmoved)
