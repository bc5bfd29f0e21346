"""The views as registration sees them: cropped, filtered, and knowing what they can see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...anatomy.body import Body
from ...model.cine import Cine
from ...model.grid import Grid
from ...model.sampling import Resampler, locally_normalised
from ..acquisition import resolved_axes

_ROOM_MM = 16.0  # for the wall to move in
_TAG_BLUR_MM, _CINE_BLUR_MM, _FINEST_MM = 0.65, 1.0, 0.7
_NEIGHBOURHOOD_MM = 10.0  # wider than a tag, narrower than a coil's shading
_WIDEST_GAP = 0.3  # of the slice thickness, still to be interpolated across
_STEEPEST = 0.6  # where the wall leans more, a thick slice no longer shows a border


@dataclass(frozen=True, eq=False)
class View:
    intensities: np.ndarray
    """[step, z, y, x], float32, standardised."""
    grid: Grid
    thickness_mm: float
    axes: int
    """3 if its slices are thin enough to show motion across them, else 2."""
    tagged: bool
    first_slice: int
    """The number that its first slice had before cropping."""

    @classmethod
    def prepared(cls, cine: Cine, rows: np.ndarray, places: np.ndarray, *, tagged: bool) -> "View":
        axes = resolved_axes(cine.grid)
        imaged = np.arange(3) < axes
        # In plain cine, the slices above a mask that ends below the base show how that descends.
        across_mm = 0.0 if tagged else _ROOM_MM
        box = cine.grid.box_around(places, np.where(imaged, _ROOM_MM, across_mm))
        cine = cine.cropped(box)
        voxels = cine.voxels[rows].astype(np.float32)
        finite = np.isfinite(voxels)
        voxels -= voxels.mean(where=finite, dtype=float)
        voxels[~finite] = 0
        voxels /= np.abs(voxels).max()
        voxels /= voxels.std()
        blur = Resampler(cine.grid, (_TAG_BLUR_MM if tagged else _CINE_BLUR_MM) * imaged, _FINEST_MM * imaged)
        return cls(
            blur(voxels),
            blur.grid,
            cine.thickness_mm,
            axes,
            tagged,
            int(box[0].start),
        )

    def blur(self, sigma_mm: float) -> Resampler:
        return Resampler(self.grid, sigma_mm * (np.arange(3) < self.axes))

    @cached_property
    def contrast(self) -> np.ndarray:
        """Intensities less their local mean, over their local spread."""
        return locally_normalised(self.intensities, self.blur(_NEIGHBOURHOOD_MM))

    def unchanging_along(self, points: np.ndarray, wall: Body) -> np.ndarray:
        """At `points`, the way out of the slice along which its image stays the same, per mm of its normal.

        Tags are laid down square to the slice. Without them the wall's borders are all that shows, and
        those run on along the wall.
        """
        normal = self.grid.normal
        if self.tagged:
            return np.tile(normal, (len(points), 1))
        across = wall.normals(points)
        lean = (across @ normal)[:, None]
        sideways = -lean * (across - lean * normal) / np.maximum(1 - lean**2, 1e-6)
        return normal + sideways / np.maximum(np.linalg.norm(sideways, axis=1, keepdims=True) / _STEEPEST, 1)

    def slice_of(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The z index at which the view shows each point, and whether it shows it at all."""
        index = self.grid.lps_to_index(points)
        last = np.array(self.grid.size) - 1
        within = ((index[:, :2] >= 0) & (index[:, :2] <= last[:2])).all(axis=1)
        z = np.clip(index[:, 2], 0, last[2])
        if self.grid.spacing[2] > (1 + _WIDEST_GAP) * self.thickness_mm:
            z = np.rint(z)
        return z, within & (np.abs(index[:, 2] - z) * self.grid.spacing[2] <= self.thickness_mm / 2)
