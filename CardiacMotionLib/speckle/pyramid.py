"""Echo as the logarithm of its envelope, in nepers, at several resolutions."""

from dataclasses import dataclass

import numpy as np

from ..estimation.threads import in_parallel
from ..model.cine import Cine
from ..model.grid import Grid
from ..model.sampling import Resampler

_ROOM_MM = 18.0  # for the wall to move in
_FINEST_VOLUME_MM, _FINEST_PLANE_MM = 0.8, 0.4
_COARSE_SIGMA_MM = 1.2
_SPECKLE_NEPERS = 0.64  # the spread of the logarithm of a Rayleigh variable
_BLUR = 0.4
_FLOOR = 0.1


@dataclass(frozen=True, eq=False)
class Level:
    images: np.ndarray
    """[step, z, y, x], float32. NaN outside the sector, under overlays and at the rim."""
    grid: Grid
    blur_mm: float


def pyramid(
    cine: Cine, rows: np.ndarray, places: np.ndarray, levels: int, grey_levels: str
) -> tuple[list[Level], str]:
    """The frames `rows` around `places`, finest level first, and the kind of grey levels they have."""
    cine = cine.cropped(cine.grid.box_around(places, _ROOM_MM))
    imaged = _imaged(cine.voxels, rows)
    darkest = float(np.nanmin(np.where(np.isfinite(cine.voxels[rows[0]]), cine.voxels[rows[0]], np.nan)))
    kind, scale = _grey_levels(cine, rows[0], imaged, darkest, places, grey_levels)
    finest = _FINEST_PLANE_MM if cine.grid.is_plane else _FINEST_VOLUME_MM
    blurs = [_BLUR * finest] + [_COARSE_SIGMA_MM * 2**level for level in range(levels - 1)]
    spacings = [finest] + [1.25 * blur for blur in blurs[1:]]
    resamplers, shares, grid = [], [imaged.astype(np.float32)], cine.grid
    for blur, spacing in zip(blurs, spacings, strict=True):
        resamplers.append(Resampler(grid, blur, spacing))
        grid = resamplers[-1].grid
        shares.append(resamplers[-1](shares[-1]))
    gains = [_rimmed(np.where(share > 0.5, 1 / np.maximum(share, 0.5), np.nan)) for share in shares[1:]]
    made = [
        Level(np.empty((len(rows), *each.grid.shape), np.float32), each.grid, blur)
        for each, blur in zip(resamplers, blurs, strict=True)
    ]

    def fill(step: int) -> None:
        image = cine.voxels[rows[step]].astype(np.float32)
        gaps = None if cine.voxels.dtype.kind != "f" else ~np.isfinite(image)
        if gaps is not None:
            image[gaps] = darkest
        image -= darkest
        image /= scale
        if kind == "envelope":
            np.log(np.maximum(image, 0) + np.float32(_FLOOR), out=image)
        image *= imaged
        for level, resampler, gain in zip(made, resamplers, gains, strict=True):
            image = resampler(image)
            np.multiply(image, gain, out=level.images[step])
        if gaps is not None and gaps.any():
            made[0].images[step][resamplers[0](gaps) > 0.1] = np.nan

    in_parallel(fill, range(len(rows)))
    return made, kind


def _imaged(voxels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Where the loop changes: not outside the sector, nor under burned-in text."""
    low, high = voxels[rows[0]].copy(), voxels[rows[0]].copy()
    for row in rows:
        np.fmin(low, voxels[row], out=low)
        np.fmax(high, voxels[row], out=high)
    changes = high > low
    lit = high > np.nanmin(low)
    # A loop in which hardly anything changes is of something at rest.
    return changes if changes.sum() > 0.25 * lit.sum() else lit


def _rimmed(gain: np.ndarray) -> np.ndarray:
    """With a rim of NaN, so that samples beyond the image are left out rather than clamped."""
    for axis in np.flatnonzero(np.array(gain.shape) > 4):
        gain.swapaxes(0, axis)[[0, -1]] = np.nan
    return gain


def _grey_levels(
    cine: Cine, row: int, imaged: np.ndarray, darkest: float, places: np.ndarray, told: str
) -> tuple[str, float]:
    """The kind, and its scale: a typical envelope, or the grey levels a neper.

    Speckle multiplies the envelope, so there its contrast grows with the brightness; in the logarithm
    it is the same everywhere, and known.
    """
    image = np.nan_to_num(cine.voxels[row].astype(np.float32) - darkest, posinf=0, neginf=0) * imaged
    local = Resampler(cine.grid, 2.0, 4.0)
    share, mean, square = local(imaged), local(image), local(image * image)
    whole = (share > 0.95) & (mean > 0)
    if whole.sum() < 10:
        return "log" if told == "auto" else told, float(image.std()) + 1e-12
    mean = mean[whole] / share[whole]
    spread = np.sqrt(np.maximum(square[whole] / share[whole] - mean**2, 0))
    bright = mean >= np.median(mean)
    if told == "auto":
        # A Rayleigh envelope's spread is 0.52 of its mean; a logarithm's would need a range under 25 dB for that.
        told = "envelope" if np.median(spread[bright] / mean[bright]) > 0.38 else "log"
    if told == "envelope":
        return told, float(np.median(mean[bright]))
    return told, float(np.median(spread[bright])) / _SPECKLE_NEPERS + 1e-12
