"""How plainly the images show a border between wall and blood where a mask has its endocardium."""

from dataclasses import dataclass, replace

import numpy as np

from ..anatomy.borders import borders_of
from ..model.cine import Cine
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.sampling import Resampler
from .acquisition import resolved_axes
from .tags import tag_amplitude

REACH_MM = 20.0
"""How far a mask may be shifted in looking for its place."""

# Lengths are for an adult, and shrink with a smaller heart.
_ADULT_MM = 25.0  # a small adult wall's root mean square distance from its middle
# [(wall, blood), sample]: distances from the endocardium. Speckle and tags blur it more than cine does, and
# only the deeper samples tell blood from a dark wall beside a bright pericardium.
_SHARP_BANDS_MM = np.array([[-2.5, -1.5, -0.5], [0.5, 1.5, 2.5]])
_BLURRED_BANDS_MM = np.array([[-5.0, -3.0, -1.0], [1.5, 5.0, 9.0]])
_PATCH_MM = 14.0  # a radius over which gain and coil sensitivity hardly change
_BORDER_STEP_MM = 2.0
_PATCH_POINTS, _MOST_PATCHES = 16, 40  # the latter of each view
_IN_SLICE_MM = 1.3  # half the distance between the border's points, at most
_FACING = 0.7  # of a border's normal within a slice; where it leans more, the slice smears it
_BLUR_MM, _PIXEL_MM = 0.8, 1.0


@dataclass(frozen=True, eq=False)
class Endocardium:
    """Points [n, 3] with normals into the cavity."""

    positions: np.ndarray
    normals: np.ndarray
    scale: float
    """The heart's size as a share of an adult's, at most 1."""

    @classmethod
    def of(cls, wall: Mask, *, sliced: bool) -> "Endocardium":
        """`sliced` is as in `borders_of`."""
        scale = min(float(np.sqrt(wall.probes.var(axis=0).sum())) / _ADULT_MM, 1.0)
        strides = np.maximum(np.rint(scale * _BORDER_STEP_MM / wall.grid.spacing[::-1]), 1).astype(int)
        z, y, x = (slice(None, None, stride) for stride in strides)
        coarse = wall.cropped((z, y, x))
        if not coarse.voxels.any():
            return cls(np.empty((0, 3)), np.empty((0, 3)), scale)
        borders = borders_of(coarse, sliced=sliced)
        return cls(borders.positions[borders.endocardial], borders.normals[borders.endocardial], scale)

    def reversed_along(self, grid: Grid, axis: int) -> "Endocardium":
        """Where it would lie if the voxels of `grid` ran the other way along x, y or z."""

        def mirrored(points: np.ndarray) -> np.ndarray:
            index = grid.lps_to_index(points)
            index[:, axis] = grid.size[axis] - 1 - index[:, axis]
            return grid.index_to_lps(index)

        positions = mirrored(self.positions)
        return replace(self, positions=positions, normals=mirrored(self.positions + self.normals) - positions)


@dataclass(frozen=True, eq=False)
class WallImage:
    """A view in which wall and blood differ in level: its intensities, or the amplitude of its tags."""

    voxels: np.ndarray
    """[frame, z, y, x]"""
    grid: Grid
    sliced: bool
    polarity: int
    """1 if the wall is above the blood, else -1."""

    @classmethod
    def of(cls, view: Cine, kind: str, endocardium: Endocardium) -> "WallImage":
        sliced = resolved_axes(view.grid) == 2
        polarity = -1 if kind == "cine" else 1
        if kind != "tagged" and not sliced:  # read as it is: filtering a whole volume costs too much
            return cls(view.voxels, view.grid, sliced, polarity)
        y, x = view.grid.box_around(endocardium.positions, REACH_MM + np.abs(_BLURRED_BANDS_MM).max())[1:]
        part = view.cropped((slice(None), y, x))
        in_plane = np.array([1, 1, 0]) * endocardium.scale
        blur = Resampler(part.grid, _BLUR_MM * in_plane, _PIXEL_MM * in_plane)
        voxels = (
            part.voxels
            if part.voxels.dtype.kind != "f"
            else np.where(np.isfinite(part.voxels), part.voxels, 0)
        )
        if kind == "tagged":
            voxels = tag_amplitude(voxels, part.grid)
        return cls(blur(voxels), blur.grid, sliced, polarity)


class Contrast:
    """In each patch of the endocardium, wall less blood over their spread.

    That is (μ_wall − μ_blood) / √(σ²_wall + σ²_blood) for a band on either side, with each patch's variance
    pooled with the view's, so that a flat patch does not count as a sharp one.
    """

    def __init__(self, images: list[WallImage], endocardium: Endocardium) -> None:
        self._scale = endocardium.scale
        patches = [(image, *_patches(image, endocardium)) for image in images]
        self._patches = [each for each in patches if len(each[1])]

    def __len__(self) -> int:
        return sum(len(positions) for _, positions, _ in self._patches)

    def at(self, row: int, shifts: np.ndarray, inset_mm: float = 0.0) -> np.ndarray:
        """[shift, patch] in one frame, with the border moved by `shifts` [shift, 3] and into the cavity."""
        contrasts = []
        for bands in self._bands(row, shifts, inset_mm):
            means = bands.mean(axis=-1)
            bands -= means[..., None]
            variance = np.einsum("sbpi,sbpi->sp", bands, bands) / bands.shape[-1]
            pooled = (variance + variance.mean(axis=1, keepdims=True)) / 2
            contrasts.append((means[:, 0] - means[:, 1]) / np.sqrt(pooled + np.finfo(np.float32).tiny))
        return np.hstack(contrasts)

    def filling(self, row: int) -> float:
        """A level that rises as the wall closes in over the border."""
        return float(sum(bands.sum() for bands in self._bands(row, np.zeros((1, 3)), 0.0)))

    def _bands(self, row: int, shifts: np.ndarray, inset_mm: float) -> list[np.ndarray]:
        """Of each view, [shift, (wall, blood), patch, sample], from the nearest voxels."""
        found = []
        for image, positions, normals in self._patches:
            distances = (
                self._scale * (_SHARP_BANDS_MM if image.polarity < 0 else _BLURRED_BANDS_MM) + inset_mm
            )
            points = positions[:, None] + distances[:, None, :, None, None] * normals[:, None]
            index = image.grid.lps_to_index(points).reshape(2, len(positions), -1, 3)
            steps = shifts @ image.grid.lps_to_index_matrix.T
            flat = np.zeros((len(shifts), *index.shape[:-1]), np.int32)
            for axis in (2, 1, 0):
                along = index[..., axis].astype(np.float32) + steps[:, axis, None, None, None].astype(
                    np.float32
                )
                flat *= image.grid.size[axis]
                flat += np.clip(along + 0.5, 0, image.grid.size[axis] - 1).astype(np.int32)
            values = image.voxels[row].take(flat).astype(np.float32)
            values[~np.isfinite(values)] = 0
            found.append(image.polarity * values)
        return found


def _patches(image: WallImage, endocardium: Endocardium) -> tuple[np.ndarray, np.ndarray]:
    """The positions and normals [patch, point, 3] of the border that a view shows."""
    grid, positions, normals = image.grid, endocardium.positions, endocardium.normals
    shown = grid.contains(positions)
    if image.sliced:
        z = grid.lps_to_index(positions)[:, 2]
        nearest = np.clip(np.rint(z), 0, grid.size[2] - 1)
        normals = normals - np.outer(normals @ grid.normal, grid.normal)
        lengths = np.linalg.norm(normals, axis=1)
        positions = positions + np.outer(nearest - z, grid.index_to_lps_matrix[:, 2])
        normals = normals / np.maximum(lengths, _FACING)[:, None]
        shown = grid.contains(positions) & (np.abs(z - nearest) * grid.spacing[2] < _IN_SLICE_MM)
        shown &= lengths > _FACING
    positions, normals = positions[shown], normals[shown]

    radius_mm = endocardium.scale * _PATCH_MM
    uncovered_mm = np.full(len(positions), np.inf)
    members: list[np.ndarray] = []
    while uncovered_mm.max(initial=0) > radius_mm and len(members) < _MOST_PATCHES:
        distances = np.linalg.norm(positions - positions[uncovered_mm.argmax()], axis=1)
        uncovered_mm = np.minimum(uncovered_mm, distances)
        near = np.flatnonzero(distances <= radius_mm)
        members.append(near[np.linspace(0, len(near), _PATCH_POINTS, endpoint=False).astype(int)])
    chosen = np.array(members, int).reshape(-1, _PATCH_POINTS)
    return positions[chosen], normals[chosen]
