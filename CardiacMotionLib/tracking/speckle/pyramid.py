"""Echo as the logarithm of its envelope, in nepers, at several resolutions."""

from dataclasses import dataclass

import numpy as np

from ...model.cine import Cine
from ...model.grid import Grid
from ...model.sampling import Resampler
from ...model.threads import in_parallel

_ROOM_MM = 18.0  # for the wall to move in
_FINEST_VOLUME_MM, _FINEST_PLANE_MM = 0.8, 0.4
_FINEST_BLUR = 0.7  # voxels: softens the logarithm's deep nulls, which are mostly noise
_COARSE_BLUR_MM = 1.2
_SPECKLE_NEPERS = 0.64  # the spread of the logarithm of a Rayleigh variable
# A Rayleigh envelope's spread is 0.52 of its mean, also in even tissue.
# A logarithm's gets this high only at borders.
_ENVELOPE_SPREAD = 0.33
_NOISE_FLOOR = 0.1  # of a typical envelope


@dataclass(frozen=True, eq=False)
class Level:
    images: np.ndarray
    """[step, z, y, x], float32. NaN outside the sector, under overlays and at the rim."""
    grid: Grid
    blur_mm: float


def pyramid(
    cine: Cine, rows: np.ndarray, places: np.ndarray, count: int, grey_levels: str
) -> tuple[list[Level], str]:
    """The frames `rows` around `places`, finest level first, and the kind of grey levels they have."""
    cine = cine.cropped(cine.grid.box_around(places, _ROOM_MM))
    imaged, darkest = imaged_part(cine.voxels, rows)

    def frame(row: int) -> tuple[np.ndarray, np.ndarray | None]:
        image = np.subtract(cine.voxels[row], darkest, dtype=np.float32)
        if cine.voxels.dtype.kind != "f" or (finite := np.isfinite(image)).all():
            return image, None
        return np.where(finite, image, 0), ~finite

    kind, scale = _grey_levels(frame(rows[0])[0], cine.grid, imaged, grey_levels)
    finest = _FINEST_PLANE_MM if cine.grid.is_plane else _FINEST_VOLUME_MM
    coarse = [_COARSE_BLUR_MM * 2**number for number in range(count - 1)]
    levels, stages = [], []
    grid, share = cine.grid, imaged.astype(np.float32)
    for blur, spacing in [
        (_FINEST_BLUR * max(finest, cine.grid.spacing[:2].min()), finest),
        *((blur, 1.25 * blur) for blur in coarse),
    ]:
        resampler = Resampler(grid, blur, spacing)
        grid, share = resampler.grid, resampler(share)
        # Dividing by the share that was imaged keeps the sector's edge from showing as a still border.
        stages.append((resampler, _rimmed(np.where(share > 0.5, 1 / np.maximum(share, 0.5), np.nan))))
        levels.append(Level(np.empty((len(rows), *grid.shape), np.float32), grid, blur))
    scales = imaged / np.float32(scale)

    def fill(step: int) -> None:
        image, gaps = frame(rows[step])
        image *= scales
        if kind == "envelope":
            image = np.log1p(image / np.float32(_NOISE_FLOOR), out=image)
        for level, (resampler, gain) in zip(levels, stages, strict=True):
            image = resampler(image)
            np.multiply(image, gain, out=level.images[step])
            if gaps is not None:
                gaps = resampler(gaps)
                level.images[step] = np.where(
                    gaps < 0.5, level.images[step] / np.maximum(1 - gaps, 0.5), np.nan
                )

    in_parallel(fill, range(len(rows)))
    return levels, kind


def imaged_part(voxels: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, float]:
    """Where the loop changes, unlike outside the sector and under burned-in text; and its darkest value."""
    low, high = voxels[rows[0]].copy(), voxels[rows[0]].copy()
    for row in rows:
        np.fmin(low, voxels[row], out=low)
        np.fmax(high, voxels[row], out=high)
    darkest = float(low.min(where=np.isfinite(low), initial=np.nanmax(low)))
    changes, lit = high > low, high > darkest
    # A loop in which hardly anything changes is of something at rest.
    return (changes if np.count_nonzero(changes) > 0.25 * np.count_nonzero(lit) else lit), darkest


def _rimmed(gain: np.ndarray) -> np.ndarray:
    """With a rim of NaN, so that samples beyond the image are left out rather than clamped."""
    for axis in np.flatnonzero(np.array(gain.shape) > 4):
        gain.swapaxes(0, axis)[[0, -1]] = np.nan
    return gain


def _grey_levels(image: np.ndarray, grid: Grid, imaged: np.ndarray, told: str) -> tuple[str, float]:
    """The kind, and its scale: a typical envelope, or the grey levels a neper.

    Speckle multiplies the envelope, so its contrast there grows with the brightness. In the logarithm
    it is the same everywhere, and known.
    """
    unit = float(image.max()) or 1.0
    image = image * imaged / np.float32(unit)
    local = Resampler(grid, 2.0, 4.0)
    share, mean, square = local(imaged), local(image), local(image * image)
    whole = (share >= 0.95 * share.max()) & (mean > 0)
    if not whole.any():
        return "log", unit
    mean, square = mean[whole] / share[whole], square[whole] / share[whole]
    bright = mean >= np.median(mean)
    mean, spread = mean[bright], np.sqrt(np.maximum(square - mean**2, 0))[bright]
    if told == "envelope" or (told == "auto" and np.percentile(spread / mean, 15) > _ENVELOPE_SPREAD):
        return "envelope", unit * float(np.median(mean))
    return "log", unit * max(float(np.median(spread)), 1e-3) / _SPECKLE_NEPERS
