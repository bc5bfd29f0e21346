"""How far the base descends through a short-axis stack.

Basal slices come to look as those above them did. If the mask reaches the base, its top slices also lose
the ventricle one after another, which is the surer sign, and bounds the other.
"""

from collections.abc import Sequence

import numpy as np

from ...anatomy.cavity import enclosed
from ...model.mask import Mask
from ...model.sampling import Resampler, sample
from ..slice_walls import Outlines, SliceWall
from .flow import LEVELS_MM, shifts_in_slices

_DEEPEST_MM = 20.0
# A slice that the base leaves loses its wall, first to the outflow tract and then to the thin atrium, and its
# blood stops emptying. Between these sums of the two shares, the base passes from its top to its bottom.
_PASSAGE = (0.15, 0.65)
# The base may start so far above the top slice, besides half of a gap, and move before it shows.
_UNSEEN_MM = 1.0
# Its first signs understate the passage of a level base, by up to this factor, and for up to this far.
_UNDERSTATED, _FIRST_MM = 2.5, 10.0
_FEWEST_SLICES = 3
_PIXEL_MM = 2.5  # papillary muscles and the outflow tract, which tell slices apart, are larger
_BASAL = 0.6  # of the slices; the others move too little, and are too small, to tell


def left_by_base(outlines: Sequence[Outlines | None], depths_mm: np.ndarray) -> np.ndarray:
    """How far the base has passed through each slice, from 0 to 1. They lie `depths_mm` below the first."""
    count = len(outlines)
    middle = [each.size for each in outlines[count // 3 : 2 * count // 3 + 1] if each]
    left, above = np.zeros(count), 1.0
    for number, (each, depth_mm) in enumerate(zip(outlines[:-2], depths_mm, strict=False)):
        if depth_mm >= _DEEPEST_MM - 1:
            break
        signs = np.inf if each is None else each.missing_wall + each.size - np.median(middle or each.size)
        left[number] = min(np.interp(signs, _PASSAGE, (0, 1)), above**2)
        above = left[number]
    return left


def descents_mm(
    slices: Sequence[SliceWall], wall: Mask, reference: int, left_mm: np.ndarray, emptying: np.ndarray
) -> np.ndarray:
    """The descent in each step. Slices tell it only once it reaches them, but it keeps pace with `emptying`.

    `slices` run towards the apex, and the base has left `left_mm` of them in each step.
    """
    emptiest = int(emptying.argmax())
    if emptying[emptiest] <= 0:
        return np.zeros(len(emptying))
    course = emptying / emptying[emptiest]
    told = course * (left_mm > 0)
    least_mm = np.clip(told @ left_mm / (told @ told + 1e-9), 0, left_mm.max())
    stack = [each for each in slices if each.view is slices[0].view]
    if len(stack) < _FEWEST_SLICES:
        return least_mm * course
    view = stack[0].view
    gap_mm = max(view.grid.spacing[2] - view.thickness_mm, 0)
    above = _undrawn_above(stack, reference)
    unseen_mm = _DEEPEST_MM if above else _UNSEEN_MM + gap_mm / 2
    most_mm = unseen_mm + max(least_mm, min(_UNDERSTATED * least_mm, _FIRST_MM))
    matched_mm = _matched_mm(stack, above, wall, reference, emptiest)
    return np.clip(matched_mm, least_mm, most_mm) * course


def _undrawn_above(slices: Sequence[SliceWall], reference: int) -> list[int]:
    """The slices of the view that go on with the ventricle above `slices`, which run towards the apex."""
    top, upward = slices[0], int(np.sign(slices[0].z - slices[-1].z))
    images, above = top.view.intensities[reference], []
    for z in range(top.z + upward, len(images) if upward > 0 else -1, upward):
        outlines = top.follow(images[z], top.drawn)
        if outlines is None or outlines.missing_wall + abs(outlines.size - 1) > _PASSAGE[0]:
            break
        above.append(z)
    return above


def _matched_mm(
    slices: Sequence[SliceWall], above: list[int], wall: Mask, reference: int, step: int
) -> float:
    """The descent of the top of `wall`, by an even stretch that brings the slices to their best matches."""
    view, towards_apex = slices[0].view, np.sign(slices[-1].z - slices[0].z)
    basal = np.array([*above, *(each.z for each in slices)][: round(_BASAL * (len(above) + len(slices)))])
    level = Resampler(view.grid, (_PIXEL_MM / 2, _PIXEL_MM / 2, 0), (_PIXEL_MM, _PIXEL_MM, 0))
    grid, (before, after) = level.grid, level(view.intensities[[reference, step]])
    centres = grid.centres()
    heart = [ring | enclosed(ring) for ring in wall.contains(centres)]
    for z in above:
        heart[z] = heart[slices[0].z]

    lags = np.arange(-1, int(_DEEPEST_MM / grid.spacing[2]) + 2)
    mismatches = np.full((len(basal), len(lags)), np.nan)
    for column, lag in enumerate(lags):
        later = np.arange(len(after)) + lag * towards_apex
        pair = np.array([before, after.take(later, axis=0, mode="clip")])
        carried = sample(pair[1], grid, centres + shifts_in_slices(pair, grid, centres, LEVELS_MM[:-1]))
        for row, z in enumerate(basal):
            if 0 <= later[z] < len(after):
                correlation = np.corrcoef(before[z][heart[z]], carried[z][heart[z]])[0, 1]
                mismatches[row, column] = np.sqrt(max(1 - correlation, 0))

    shifts_mm = (lags[0] + np.array([_lowest(row) for row in mismatches])) * grid.spacing[2]
    depths = towards_apex * grid.lps_to_index(wall.probes)[:, 2]
    shares = np.isfinite(shifts_mm) * (depths.max() - towards_apex * basal) / np.ptp(depths)
    return float(np.nan_to_num(shifts_mm) @ shares / (shares @ shares + 1e-9))


def _lowest(values: np.ndarray) -> float:
    """The place of the minimum, as the tip of a V through the lowest inner value and its neighbours."""
    place = 1 + int(np.nan_to_num(values[1:-1], nan=np.inf).argmin())
    before, lowest, after = values[place - 1 : place + 2]
    return place + float(np.clip((before - after) / (2 * (max(before, after) - lowest) + 1e-9), -0.5, 0.5))
