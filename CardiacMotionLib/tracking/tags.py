"""Recognising tags in the wall: whether a view has any, how they run, and how long they last."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from ..model.cine import Cine
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.sampling import Resampler, sample

# The wall is sampled once a millimetre, so these lengths are also numbers of samples.
_HALF_PERIODS_MM = (1.75, 6)  # tags further apart would not cross a wall
_ROOM_MM = 8
_BAND_MM = 10  # on either side of the ring that is unrolled: half of the thickest wall
_LEAST_AREA_MM2 = 300  # in less, speckle repeats by chance
_LEAST_OVERLAP = 0.2  # of the wall with itself, for a shift to count
_SHADING_MM = 4.0  # a blur that removes any tags
_CLIP = 2.0  # median deviations: more than any wave reaches
_SLICES = (0.3, 0.5, 0.7)  # along the wall, away from its ends
_DILATION = 1.2  # of the mid-wall's radius, from end-systole to end-diastole
# Periodicity is 1 for a pure wave, 0.45 to 0.7 for a fresh grid, and mostly under 0.25 without tags.
_TAGGED = 0.35
_TAGGED_IF_LIKE_ECHO = 0.45  # the few blobs that a scanner's speckle filter leaves reach 0.4 by chance
_USABLE = 0.1  # just above what noise reaches; with less, errors pass half a millimetre
_AMPLITUDE_BLURS_MM = (0.6, 2.0, 1.3)  # of noise, of the tags, and of their rectified wave


@dataclass(frozen=True, eq=False)
class Tags:
    radial: bool
    """Whether they are spokes about the cavity's middle."""
    shifts: np.ndarray
    """Which of `_periodicity`'s shifts are half of their period."""
    wall: "_WallSlices"

    def are_usable(self, row: int) -> bool:
        """Whether they stand out of noise and borders where the wall was drawn, or where it dilates to."""
        return any(
            self.wall.periodicity([row], radial=self.radial, dilation=dilation)[0, self.shifts].max()
            >= _USABLE
            for dilation in (1.0, _DILATION)
        )


def find_tags(view: Cine, rows: np.ndarray, mask: Mask, *, like_echo: bool = False) -> Tags | None:
    """The tags that the wall shows in some of the frames `rows`; only clear ones if it is `like_echo`."""
    wall = _WallSlices(view, mask)
    # Tags are at their best soon after the first frame, unless the loop starts at another phase.
    tried = np.union1d(rows[:2], rows[np.linspace(0, len(rows) - 1, 4).astype(int)]).tolist()
    straight, around = (_twice_reached(wall.periodicity(tried, radial=radial)) for radial in (False, True))
    radial = bool(around.max() > straight.max())
    by_shift = around if radial else straight
    if by_shift.max() < (_TAGGED_IF_LIKE_ECHO if like_echo else _TAGGED):
        return None
    return Tags(radial, by_shift > by_shift.max() / 2, wall)


def _twice_reached(periodicity: np.ndarray) -> np.ndarray:
    """[shift]: the mean of the two best frames. Tags outlast a frame, and chance patterns do not."""
    return np.sort(periodicity, axis=0)[-2:].mean(axis=0)


def usable_steps(tags: list[Tags], rows: np.ndarray) -> range | None:
    """The steps, into `rows`, from where tags begin until they fade, in the view with most of the wall."""
    if not tags:
        return None
    widest = max(tags, key=lambda each: each.wall.area_mm2)
    steps = range(len(rows))
    first = next(step for step in steps if widest.are_usable(rows[step]))
    if all(widest.are_usable(row) for row in rows[-2:]):
        return steps[first:]
    # Tags only fade, so what looks like them after they have gone is chance.
    faded = (step for step in steps[first:] if not widest.are_usable(rows[step]))
    return range(first, next(faded, len(rows)))


def tag_amplitude(images: np.ndarray, grid: Grid) -> np.ndarray:
    """Of `images` [frame, z, y, x], as a share of each frame's mean, so that fading does not show."""
    noise, tags, wave = (Resampler(grid, (sigma, sigma, 0)) for sigma in _AMPLITUDE_BLURS_MM)
    amplitude = wave(np.abs(noise(images) - tags(images)))
    return amplitude / (amplitude.mean(axis=(1, 2, 3), keepdims=True) + np.finfo(np.float32).tiny)


class _WallSlices:
    """A few slices through the wall, sampled on a square grid, and unrolled about the wall's middle."""

    def __init__(self, view: Cine, mask: Mask) -> None:
        z, y, x = view.grid.box_around(mask.probes, (_ROOM_MM, _ROOM_MM, 0))
        first, middle, last = (z.start + round(share * (z.stop - z.start - 1)) for share in _SLICES)
        self._view = view.cropped((slice(first, last + 1, max(middle - first, 1)), y, x))
        grid = self._view.grid
        self._blur = Resampler(grid, (0.4, 0.4, 0), (1, 1, 0))

        width, height = np.ceil(grid.size[:2] * grid.spacing[:2])
        spacing = np.array([1, 1, grid.spacing[2]])
        square = replace(grid, size=(width, height, grid.size[2]), spacing=spacing).centres()
        inside = mask.contains(square)
        self.area_mm2 = int(inside.sum())
        if self.area_mm2 < _LEAST_AREA_MM2:  # a scrap of wall is judged with its surroundings
            inside[:] = True
        crossed = inside.any(axis=(1, 2))
        square, inside = square[crossed], inside[crossed]

        middles = np.array([places[wall].mean(axis=0) for places, wall in zip(square, inside, strict=True)])
        self._middles = middles[:, None, None]
        radius = max(np.linalg.norm((square - self._middles)[inside], axis=1).mean(), 1)
        angles = np.arange(0, 2 * np.pi, 1 / radius)
        spokes = np.column_stack([np.cos(angles), np.sin(angles)]) @ grid.square_axes[:, :2].T
        radii = np.arange(max(radius - _BAND_MM, 0), radius + _BAND_MM)
        unrolled = self._middles + radii[:, None, None] * spokes
        in_ring = mask.contains(unrolled)
        is_closed = np.array([each.any(axis=0).all() for each in in_ring])
        in_ring[~is_closed] = False  # only a ring has spokes
        self._square, self._unrolled = (square, inside), (unrolled, in_ring)

    def periodicity(self, rows: list[int], *, radial: bool, dilation: float = 1.0) -> np.ndarray:
        """[row, shift], for turns about the middle if `radial`, else for straight shifts.

        `dilation` widens the wall about its middle. It leaves the unrolled ring's samples at their angles.
        """
        places, inside = self._unrolled if radial else self._square
        if inside.sum() < _LEAST_AREA_MM2:
            return np.zeros((len(rows), 1))
        if radial:
            places = self._middles + dilation * (places - self._middles)
        else:
            inside = _widened(inside, dilation)
        voxels = self._view.voxels[rows].astype(np.float32)
        voxels[~np.isfinite(voxels)] = 0
        voxels /= np.abs(voxels).max() or 1
        images = self._blur(voxels)
        samples = np.stack([sample(image, self._blur.grid, places) for image in images])
        return _periodicity(samples, inside, along_rows=radial)


def _widened(inside: np.ndarray, factor: float) -> np.ndarray:
    """Each slice of `inside` [z, y, x], magnified about its centre."""
    y, x = (np.rint((np.arange(n) - n / 2) / factor + n / 2).astype(int) for n in inside.shape[1:])
    return inside[:, y[:, None], x]


def _periodicity(images: np.ndarray, inside: np.ndarray, *, along_rows: bool) -> np.ndarray:
    """[frame, shift]: how far the pixels `inside` are opposed at a shift, and repeat at twice it.

    It is the geometric mean of those two correlations, where both have the right sign. An edge has only one.
    """
    shortest, longest = _HALF_PERIODS_MM
    shape = [fft.next_fast_len(count + 2 * longest, real=True) for count in inside.shape[1:]]

    def products(values: np.ndarray) -> np.ndarray:
        power = np.square(np.abs(fft.rfft2(values.astype(np.float32), shape)))
        return fft.irfft2(power.sum(axis=-3), shape)

    overlap = products(inside)
    covariance = products(_detail(images, inside)) / np.maximum(overlap, 1)
    correlation = covariance / (covariance[:, :1, :1] + 1e-12)
    y, x = np.mgrid[: 1 if along_rows else longest + 1, -longest : longest + 1].reshape(2, -1)
    counted = (np.hypot(x, y) >= shortest) & (np.hypot(x, y) <= longest)
    counted &= overlap[2 * y, 2 * x] > _LEAST_OVERLAP * inside.sum()
    opposed, repeated = np.maximum(-correlation[:, y, x], 0), np.maximum(correlation[:, 2 * y, 2 * x], 0)
    return np.sqrt(opposed * repeated) * counted


def _detail(images: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The pixels `inside`, less their shading, and clipped so that a rim of blood cannot outweigh them."""
    blur = Resampler(Grid(inside.shape[::-1]), (_SHADING_MM, _SHADING_MM, 0))
    detail = (images - blur(images * inside) / np.maximum(blur(inside), 1e-6)) * inside
    limit = _CLIP * np.median(np.abs(detail[:, inside]), axis=1)[:, None, None, None]
    return np.clip(detail, -limit, limit)
