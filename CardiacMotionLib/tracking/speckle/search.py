"""Large steps in an apical plane: a frame matched with the reference directly, on coarse images.

No speckle outlasts such a step. The walls, the blood and the valve do, and they move in few ways.
"""

from itertools import product

import numpy as np
from scipy.spatial import KDTree

from ...anatomy.outline import Outline
from ...anatomy.wall import ENDO, EPI
from ...model.sampling import Resampler, interpolate
from .lining import lines
from .pyramid import Level

_USUAL_MM = np.array([20.0, 10.0, 10.0, 3.0, 3.0, 3.0, 3.0])  # of each of `Search._ways`, in a strong beat
_FURTHEST_MM = (21, 12, 21)  # of the first three, which are tried exhaustively, in either direction
_TRIED_EVERY_MM = 3  # about a coarse pixel
_RESTRAINT = 0.03  # the correlation that a way must gain to be taken by its usual size
_BAND_MM = 12.0  # about the cavity's outline: the wall, and as much blood
_SHADING_MM = 12.0  # a blur that spans a wall; gain and attenuation vary more slowly, and stand still
_QUIET = 0.1  # of the mean power: flatter regions are not amplified further
_NARROWEST_MM = 3.0  # the cavity's radius, as taken at its tip and beyond
_BATCH = 200  # motions at a time, which bounds the memory


class Search:
    """Finds the sum of a ventricle's ways to move under which two frames correlate best."""

    def __init__(self, level: Level, section: Outline, reference: int) -> None:
        self._section, self._reference, grid = section, reference, level.grid
        self._images = _without_shading(level)
        endocardium = lines(section, ENDO, 1.0)[ENDO]
        outline = np.concatenate([endocardium, np.linspace(endocardium[0], endocardium[-1])])
        near = (KDTree(outline).query(grid.centres())[0] < _BAND_MM) & np.isfinite(self._images[reference])
        places = grid.centres()[near]
        self._template = self._images[reference][near]
        self._pixels = grid.lps_to_index(places).T[:2]
        self._pixel_ways = grid.lps_to_index_matrix[:2] @ self._ways(places).swapaxes(1, 2)

    def shifts(self, step: int, points: np.ndarray) -> np.ndarray:
        """The displacements [n, 3] of `points` from the reference to `step`."""
        from scipy import optimize

        ranges = [range(-far, far + 1, _TRIED_EVERY_MM) for far in _FURTHEST_MM]
        tried = np.pad(list(product(*ranges)), ((0, 0), (0, len(_USUAL_MM) - len(ranges))))
        costs = [self._costs(batch, step) for batch in np.array_split(tried, len(tried) // _BATCH)]
        best = optimize.minimize(
            lambda sizes_mm: self._costs(sizes_mm[None], step)[0],
            tried[np.concatenate(costs).argmin()],
            method="Powell",
            options={"xtol": 0.05, "ftol": 1e-3},
        )
        return np.tensordot(best.x, self._ways(points), 1)

    def _costs(self, sizes_mm: np.ndarray, step: int) -> np.ndarray:
        """Of the motions [motion, way]."""
        index = self._pixels + np.tensordot(sizes_mm, self._pixel_ways, 1)
        found = np.nan_to_num(interpolate(self._images[step], index.swapaxes(0, 1).astype(np.float32))[0])
        powers = np.square(found).sum(axis=1) * np.square(self._template).sum()
        correlation = found @ self._template / np.sqrt(powers + 1e-12)
        return _RESTRAINT * np.square(sizes_mm / _USUAL_MM).sum(axis=1) - correlation

    def _ways(self, points: np.ndarray) -> np.ndarray:
        """[way, n, 3]: the displacements of `points` for a millimetre of each way to move."""
        section = self._section
        assert section.plane is not None
        axis, apex = section.own_axis(), section.layers[EPI, 0, 0]
        down, across = -axis.direction, np.cross(axis.direction, section.plane.direction)
        depth = (points - apex) @ down
        basal = np.clip(depth / ((axis.origin - apex) @ down), 0, 1)

        rows = section.layers[ENDO] - apex
        depths, sides = np.maximum.accumulate((rows @ down).mean(axis=1)), rows @ across
        radii = np.ptp(sides, axis=1) / 2
        side = (points - apex) @ across - np.interp(depth, depths, sides.mean(axis=1))
        radius = np.maximum(np.interp(depth, depths, radii), _NARROWEST_MM)
        # Beyond the endocardium it falls off as in a ring that keeps its area.
        inward = -side / radii.max() * (radius / np.maximum(np.abs(side), radius)) ** 2
        ways = [
            (basal, -down),  # the base descends
            (inward, across),  # the cavity narrows
            (basal, across),  # the base swings
            (basal * inward, down),  # and tilts
            ((1 - basal) * inward, across),  # the apex narrows more
            (1 - basal, across),  # and swings
            (4 * basal * (1 - basal), across),  # the middle bows
        ]
        return np.array([np.outer(profile, direction) for profile, direction in ways])


def _without_shading(level: Level) -> np.ndarray:
    """The images less their local mean, over their local spread; NaN where nothing was imaged."""
    blur = Resampler(level.grid, _SHADING_MM)
    share = blur(np.isfinite(level.images)) + np.float32(1e-6)
    detail = level.images - blur(np.nan_to_num(level.images)) / share
    power = blur(np.nan_to_num(detail**2)) / share
    return detail / np.sqrt(power + _QUIET * power.mean() + np.float32(1e-12))
