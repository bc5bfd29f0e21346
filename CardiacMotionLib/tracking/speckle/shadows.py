"""The edges of acoustic shadows, which stand still while the wall moves across them.

Such an edge is stronger than any speckle, so it would hold the wall beside it at rest.
"""

import numpy as np
from scipy import ndimage

from ...model.bspline import displacement
from ...model.grid import TIE
from ...model.mask import Mask
from ..prior import Prior
from .pyramid import Level

_STEEPEST_SPECKLE = 0.31  # nepers a mm, at the second level: a step of about 10 dB
_FRAMES = 6  # spread over the loop; a moving wall's own border is elsewhere in some of them
_BAND_MM = 1.5  # beyond where the edge is that steep, its blur still shows
_MOST_SHARE = 0.3  # of the tissue; a shadow's edge takes a tenth, and more are borders that hardly move
_LEAST_TRAVEL_MM = 3.0  # across an edge, for it to be no border of the tissue there


class StillEdges:
    """Blanks, in all `levels`, the steep edges that are the same throughout the loop."""

    def __init__(self, levels: list[Level], tissue: np.ndarray) -> None:
        self._finest, self._grid = levels[0], levels[1].grid
        self._steps = np.linspace(0, len(levels[1].images), _FRAMES, endpoint=False).astype(int)
        images = levels[1].images[self._steps]
        axes = [axis for axis in range(3) if self._grid.size[axis] > 1]
        slopes = np.array(
            [np.gradient(images, float(self._grid.spacing[axis]), axis=3 - axis) for axis in axes]
        )
        mean = slopes.mean(axis=1)
        across = mean / (np.linalg.norm(mean, axis=0) + np.float32(1e-6))
        self._still = np.einsum("atzyx,azyx->tzyx", slopes, across).min(axis=0) > _STEEPEST_SPECKLE
        if Mask(self._band(self._still, levels[1]), self._grid).contains(tissue).mean() > _MOST_SHARE:
            self._still[:] = False
        self._normals = across[:, self._still].T @ self._grid.direction[:, axes].T
        self._blanked = self._band(self._still, self._finest)
        self._hidden = self._finest.images[:, self._blanked]
        for level in levels:
            level.images[:, self._band(self._still, level)] = np.nan

    def restore_borders(self, prior: Prior, weights: np.ndarray) -> None:
        """Give the finest level back the edges that the tracked tissue does not cross, as at a still apex."""
        places = self._grid.index_to_lps(np.argwhere(self._still)[:, ::-1])
        shifts = displacement(prior.basis(places), prior.coefficients(weights[self._steps]))
        crossed = self._still.copy()
        crossed[self._still] = (
            np.ptp(np.einsum("tni,ni->tn", shifts, self._normals), axis=0) > _LEAST_TRAVEL_MM
        )
        self._hidden[:, self._band(crossed, self._finest)[self._blanked]] = np.nan
        self._finest.images[:, self._blanked] = self._hidden

    def _band(self, edges: np.ndarray, level: Level) -> np.ndarray:
        """The voxels of `level` around `edges`."""
        coarse, fine = self._grid, level.grid
        band = ndimage.binary_dilation(edges, iterations=max(round(_BAND_MM / coarse.spacing[0]), 1))
        first, step = coarse.lps_to_index(fine.origin), fine.spacing / coarse.spacing
        nearest = [
            np.rint(first[axis] + step[axis] * np.arange(fine.size[axis]) + TIE).clip(
                0, coarse.size[axis] - 1
            )
            for axis in (2, 1, 0)
        ]
        return band[np.ix_(*(index.astype(int) for index in nearest))]
