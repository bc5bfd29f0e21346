"""The views as registration sees them: cropped, filtered, and knowing what they can see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..estimation.wall import Wall
from ..model.cine import Cine
from ..model.grid import Grid
from ..model.sampling import Resampler

_ROOM_MM = 16.0  # for the wall to move in
_TAG_BLUR_MM, _CINE_BLUR_MM, _FINEST_MM = 0.65, 1.0, 0.7
_NEIGHBOURHOOD_MM = 10.0
_QUIET = 0.3  # of the typical contrast: flatter regions are not amplified further
_TAG_PERIODS_MM = (3.5, 16.0)
_TAG_STRENGTH = 0.3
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
    def prepared(cls, cine: Cine, rows: np.ndarray, places: np.ndarray) -> "View":
        spacing = cine.grid.spacing
        axes = 3 if cine.grid.size[2] > 3 and spacing[2] <= 2.01 * spacing[:2].max() else 2
        imaged = np.arange(3) < axes
        box = cine.grid.box_around(places, _ROOM_MM * imaged)
        cine = cine.cropped(box)
        voxels = cine.voxels[rows].astype(np.float32)
        finite = np.isfinite(voxels)
        voxels -= voxels.mean(where=finite, dtype=float)
        voxels[~finite] = 0
        voxels /= np.abs(voxels).max()
        voxels /= voxels.std()
        tagged = _has_tags(voxels[0], cine.grid)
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
        return _normalised(self.intensities, self.blur(_NEIGHBOURHOOD_MM))

    def unchanging_along(self, points: np.ndarray, wall: Wall) -> np.ndarray:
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


def _normalised(images: np.ndarray, local: Resampler) -> np.ndarray:
    detail = images - local(images)
    power = local(detail * detail)
    power += _QUIET**2 * power.mean(axis=(-3, -2, -1), keepdims=True) + np.float32(1e-12)
    return detail / np.sqrt(power)


def _has_tags(frame: np.ndarray, grid: Grid) -> bool:
    """Whether the frame resembles itself at some shift, and its negative at half that shift."""
    middle = slice(len(frame) // 4, 1 + 3 * len(frame) // 4)
    image = _normalised(frame, Resampler(grid, (4.0, 4.0, 0.0)))[middle]
    likeness = np.fft.irfft2(np.square(np.abs(np.fft.rfft2(image))).sum(axis=0), image.shape[1:])
    half_y, half_x = np.meshgrid(
        *(np.arange(-(count // 6), count // 6 + 1) for count in likeness.shape), indexing="ij"
    )
    period = 2 * np.hypot(half_x * grid.spacing[0], half_y * grid.spacing[1])
    swing = (likeness[2 * half_y, 2 * half_x] - likeness[half_y, half_x]) / (2 * likeness[0, 0] + 1e-12)
    return bool(
        (swing[(period >= _TAG_PERIODS_MM[0]) & (period <= _TAG_PERIODS_MM[1])] > _TAG_STRENGTH).any()
    )
