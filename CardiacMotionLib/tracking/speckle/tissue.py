"""What is to be followed: the mask, and a ball about each point that lies outside it."""

from functools import partial

import numpy as np
from scipy.spatial import KDTree

from ...anatomy.body import Region
from ...model.grid import TIE, Grid
from ...model.spreading import spread_out
from ..checks import check_enough
from ..inputs import Inputs
from ..patches import Patches
from .pyramid import Level

# Blood is noise and drags nothing, but still surroundings do.
_INNER_MM, _OUTER_MM = 0.5, -0.3
# A border's blur does not stretch as the wall thickens, so its blood side seems to lag. The solve's tiles
# stop at the endocardium in a volume. In a plane the speckle leaves, and the border is what can be followed.
_TILED_INNER_MM = 0.0
_LEAST_THICKNESS_MM = 6.5  # a thinner mask holds too little speckle, and is widened
_SPECKLES = 250
# (width in mm, samples) of a square and of a cube: a few speckles, and a sample to about each voxel.
_TILES = {2: (4.0, 48), 3: (4.5, 60)}
_MOST_TILES = 3000
_BALL = 0.7  # its radius, in patch widths


class Tissue:
    def __init__(self, inputs: Inputs, patch_mm: float) -> None:
        grid = inputs.views[0].grid
        self._axes = 2 if grid.is_plane else 3
        self._radius = _BALL * patch_mm
        self._region = self._tiled = None
        if inputs.anatomy is not None:
            lacking = max(_LEAST_THICKNESS_MM - inputs.anatomy.body.thickness_mm, 0)
            self._region = inputs.anatomy.body.region(_INNER_MM + lacking, _OUTER_MM + lacking)
            inner_mm = _INNER_MM if grid.is_plane else _TILED_INNER_MM
            self._tiled = inputs.anatomy.body.region(inner_mm + lacking, _OUTER_MM + lacking)

        lone = np.empty((0, 3)) if inputs.points is None else inputs.points.positions
        if grid.is_plane:
            lone = grid.index_to_lps(grid.lps_to_index(lone) * (1, 1, 0))
        seeds = wall = np.empty((0, 3))
        if inputs.mask is not None and self._region is not None:
            lone = lone[~inputs.mask.contains(lone)]
            wall = self._region.positions()
            if grid.is_plane:
                wall = (
                    grid.cropped(grid.box_around(inputs.mask.probes, 2.0))
                    .centres()[0, ::2, ::2]
                    .reshape(-1, 3)
                )
            wall = wall[self._region.contains(wall) & grid.contains(wall)]
            check_enough(len(wall), 10, inputs.mask)
            seeds = spread_out(wall, _SPECKLES, patch_mm / 3)
        self._lone = KDTree(lone)
        reach = self._radius * (np.arange(3) < self._axes)
        cube = Grid.around(np.zeros((1, 3)), self._radius / 3, reach, grid.direction).centres().reshape(-1, 3)
        balls = lone[:, None] + cube[np.linalg.norm(cube, axis=1) <= 0.99 * self._radius]
        self.places = np.concatenate([wall, balls.reshape(-1, 3)])
        self.speckles = np.concatenate([seeds, lone])

    def contains(self, points: np.ndarray) -> np.ndarray:
        return self._within(self._region, points)

    def _within(self, region: Region | None, points: np.ndarray) -> np.ndarray:
        inside = np.zeros(points.shape[:-1], bool) if region is None else region.contains(points)
        if self._lone.n:
            inside |= self._lone.query(points, distance_upper_bound=self._radius)[0] < self._radius
        return inside

    def tiles(self, level: Level) -> Patches:
        """Larger ones for a large mask, so that the work has a bound."""
        size_mm, samples = _TILES[self._axes]
        cells = np.floor(level.grid.lps_to_index(self.places) * level.grid.spacing / size_mm + TIE)
        size_mm *= max(1, len(np.unique(cells @ (1, 1e3, 1e6))) / _MOST_TILES) ** (1 / self._axes)
        return Patches.tiling(
            level.images,
            level.grid,
            partial(self._within, self._tiled),
            self.places,
            axes=self._axes,
            size_mm=size_mm,
            samples=samples,
        )
