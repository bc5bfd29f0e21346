"""Slices shifted by breath-holds, found where other views cross them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import ndimage

from ...model.grid import Grid
from ...model.mask import Mask
from ...model.sampling import interpolate
from .alignment import PARALLEL_COSINE, lies_on_slices
from .views import View

_FURTHEST_MM = 8
_LEAST_SHIFT_MM = 1.5
_LEAST_MATCH, _LEAST_GAIN = 0.6, 0.03
_COST_PER_MM2 = 0.0005  # so that a direction which no line tells about stays unshifted
_FRAMES, _LINES = 3, 4
_BLUR_MM, _TAG_BLUR_MM = 1.5, 2.8
_LEAST_SINE = 0.5


@dataclass(frozen=True)
class _Slice:
    view: int
    z: int
    grid: Grid
    thickness_mm: float


def aligned(views: list[View], mask: Mask, given: Mask) -> tuple[list[View], list[dict[str, Any]]]:
    """The views with the largest family of parallel slices moved onto the others, and the shifts found.

    `mask` is the wall on the reference step, and `given` the user's own drawing of it. One that was drawn on
    those very slices has their shifts in it, so then they are only reported.
    """
    slices = [
        _Slice(number, z, plane, view.thickness_mm)
        for number, view in enumerate(views)
        for z in range(view.grid.size[2] * (view.axes == 2))
        if mask.crosses(plane := view.grid.cropped(np.s_[z : z + 1, :, :]))
    ]
    normals = np.array([each.grid.normal for each in slices]).reshape(-1, 3)
    cosines = np.abs(normals @ normals.T)
    if (
        not len(slices)
        or (family := cosines[(cosines > PARALLEL_COSINE).sum(axis=1).argmax()]).min() ** 2
        > 1 - _LEAST_SINE**2
    ):
        return views, []
    moving = [slices[number] for number in np.flatnonzero(family > PARALLEL_COSINE)]
    fixed = [slices[number] for number in np.flatnonzero(family**2 <= 1 - _LEAST_SINE**2)]
    if len(moving) < 3:
        return views, []
    centre = mask.probes.mean(axis=0)
    fixed = sorted(fixed, key=lambda each: abs((each.grid.origin - centre) @ each.grid.normal))[:_LINES]
    drawn_on_them = lies_on_slices(given, moving[0].grid.normal, moving[0].thickness_mm)

    looks = [_anatomy(view) for view in views]
    images, report = [view.intensities for view in views], []
    for each in moving:
        if (shift := _shift(each, fixed, looks, mask.probes)) is None:
            continue
        report.append(
            {
                "view": each.view + 1,
                "slice": views[each.view].first_slice + each.z,
                "shift_lps_mm": (-each.grid.direction[:, :2] @ shift).round(1).tolist(),
                "corrected": not drawn_on_them,
            }
        )
        if not drawn_on_them:
            if images[each.view] is views[each.view].intensities:
                images[each.view] = images[each.view].copy()
            for frame in images[each.view][:, each.z]:
                frame[:] = ndimage.shift(frame, -(shift / each.grid.spacing[:2])[::-1], mode="nearest")
    return [
        view if new is view.intensities else replace(view, intensities=new)
        for view, new in zip(views, images, strict=True)
    ], report


def describe_shifts(shifts: list[dict[str, Any]]) -> list[str]:
    if not shifts:
        return []
    furthest = max(float(np.linalg.norm(each["shift_lps_mm"])) for each in shifts)
    outcome = "left in place, since the mask was drawn on them"
    if shifts[0]["corrected"]:
        outcome = "moved back, with any points and outlines that were drawn on them"
    found = f"Slices shifted against the other views, as by breath-holds: {len(shifts)}"
    return [f"{found}, by up to {furthest:.1f} mm. They were {outcome}."]


def _anatomy(view: View) -> np.ndarray:
    """[kind, frame, z, y, x]: what two views agree on, though their tags differ.

    That is the brightness, and how strong the tags are, which tells the wall from blood.
    """
    frames = view.intensities[
        np.linspace(0, len(view.intensities) - 1, _FRAMES + 2)[1:-1].round().astype(int)
    ]
    blur = view.blur(_TAG_BLUR_MM if view.tagged else _BLUR_MM)
    brightness = blur(frames)
    return np.array([brightness, np.sqrt(blur(np.square(frames - brightness))) * view.tagged])


def _shift(
    moving: _Slice, fixed: list[_Slice], looks: list[np.ndarray], wall: np.ndarray
) -> np.ndarray | None:
    """How far along its x and y the slice shows the anatomy from where the others do; None if not clearly."""
    offsets = np.arange(-_FURTHEST_MM, _FURTHEST_MM + 1.0)
    tried = np.array(np.meshgrid(offsets, offsets, indexing="ij")).reshape(2, -1)
    scores = []
    for other in fixed:
        line = _crossing(moving.grid, other.grid, wall)
        line = line[moving.grid.contains(line) & other.grid.contains(line)]
        if len(line) < 15:
            continue
        through = (
            line + np.array([-1 / 3, 0, 1 / 3])[:, None, None] * moving.thickness_mm * moving.grid.normal
        )
        theirs = _profiles(
            looks[other.view], other.z, np.moveaxis(other.grid.lps_to_index(through), -1, 0)[:2]
        )
        theirs = theirs.mean(axis=2, keepdims=True)
        index = (
            moving.grid.lps_to_index(line).T[:2, None] + (tried / moving.grid.spacing[:2, None])[..., None]
        )
        ours = _profiles(looks[moving.view], moving.z, index)
        ours, theirs = (each - each.mean(axis=-1, keepdims=True) for each in (ours, theirs))
        cross, own, their = (
            (a * b).sum(axis=(1, 3)) for a, b in ((ours, theirs), (ours, ours), (theirs, theirs))
        )
        scores += list((cross / np.sqrt(own * their + 1e-12))[(own.max(axis=1) > 0) & (their[:, 0] > 0)])
    if not scores:
        return None
    score = (np.mean(scores, axis=0) - _COST_PER_MM2 * np.square(tried).sum(axis=0)).reshape(len(offsets), -1)
    x, y = np.unravel_index(score.argmax(), score.shape)
    if {x, y} & {0, len(offsets) - 1} or score[x, y] < max(
        _LEAST_MATCH, score[_FURTHEST_MM, _FURTHEST_MM] + _LEAST_GAIN
    ):
        return None
    before, peak, after = np.array([score[x - 1 : x + 2, y], score[x, y - 1 : y + 2]]).T
    shift = offsets[[x, y]] + (after - before) / (2 * (2 * peak - before - after) + 1e-12)
    return shift if np.linalg.norm(shift) >= _LEAST_SHIFT_MM else None


def _crossing(one: Grid, other: Grid, wall: np.ndarray) -> np.ndarray:
    """Points on the line where two planes meet, as far as the wall reaches and a little more."""
    along = np.cross(one.normal, other.normal)
    along /= np.linalg.norm(along)
    foot = np.linalg.solve(
        [one.normal, other.normal, along], [one.normal @ one.origin, other.normal @ other.origin, 0]
    )
    return foot + np.arange((wall @ along).min() - 6, (wall @ along).max() + 6, 1.5)[:, None] * along


def _profiles(looks: np.ndarray, z: int, index: np.ndarray) -> np.ndarray:
    """[kind, frame, line, point]."""
    index = np.ascontiguousarray(index, np.float32)
    return np.array([[interpolate(frame, index, slices=z)[0] for frame in kind] for kind in looks])
