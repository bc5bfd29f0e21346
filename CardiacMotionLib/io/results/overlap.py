"""How far a motion carries the wall and the cavity from masks that were drawn on other frames."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...anatomy.cavity import cavity_of, enclosed, is_solid, slice_axis
from ...anatomy.repair import without_skips
from ...model.annotations import Annotations, MasksAt
from ...model.errors import InputError
from ...model.grid import Grid
from ...model.mask import Mask
from ...model.motion import Motion
from ...tracking.acquisition import resolved_axes
from ...tracking.drawings import interpreted
from ...tracking.multiview.alignment import Alignment

_MARGIN_MM = 5.0  # around a mask's probes, which lie a few of its voxels apart


def compare_masks(motion: Motion, mask_at: MasksAt) -> dict[str, Any]:
    """Score the tracked wall and cavity against masks of other frames, on those masks' own voxels.

    Args:
        motion: Tracked with a mask.
        mask_at: By frame, the wall, the cavity or both. A drawing that spans under half of the ventricle is
            scored on its own slices alone. One on slices that were moved for breath-holds moves with them.

    Returns:
        Plain JSON values: `warnings`, and `masks` with an entry for each frame and `part`. That has `dice`;
        `mean_mm` and `p95_mm` between the two borders, both ways; the `tracked_ml` and `drawn_ml` volumes and
        their `difference_ml`, or in a single plane the same in `cm2`; and `untracked_dice`.

    Raises:
        InputError: If the motion has no mask, a frame was not tracked, or a mask is empty or lies elsewhere.

    Example:
        >>> scores = compare_masks(read_result("result"), {9: read_mask("end-systole.nrrd")})
        >>> [(each["part"], each["dice"]) for each in scores["masks"]]
    """
    annotations = Annotations.of(mask_at, None)
    if motion.mask is None:
        raise InputError(
            "Only points were tracked, so no mask can be compared. Track with a mask of the wall."
        )
    if not annotations:
        raise InputError("There is nothing to compare. Give `mask_at` a frame and its mask.")
    for frame, drawing in annotations.masks:
        if frame not in motion.frames:
            raise InputError(
                f"{drawing.name} is given for frame {frame}, but the frames {motion.frames[0]} to"
                f" {motion.frames[-1]} were tracked. Frames count from 0."
            )
        if not drawing.voxels.any() and (drawing.cavity is None or not drawing.cavity.any()):
            raise InputError(f"{drawing.name} is empty. Draw the wall or the cavity on it.")

    scores, warnings, alignment = [], [], Alignment(motion)
    for frame, drawing in interpreted(annotations, motion).masks:
        if frame in motion.drawn_frames:
            warnings.append(f"Frame {frame} was drawn for the tracking, so its scores are no test of it.")
        places = [motion.carry_to(motion.mask.probes, frame), motion.mask.probes]
        places += [each.probes for each in _drawn(drawing)]
        grid = _grid_over(drawing.grid, np.vstack(places), _MARGIN_MM + alignment.furthest_mm)
        centres = grid.centres() + alignment.of_voxels(drawing, grid)
        tracked = _parts(_carried(motion, frame, grid, centres))
        untracked = _parts(_carried(motion, motion.reference_frame, grid, centres))
        for part, wanted in _parts(_resampled(drawing, grid, grid.centres())).items():
            if wanted.any() and untracked[part].any():
                found = _scores(grid, wanted, tracked[part], untracked[part])
                scores.append({"frame": frame, "part": part} | found)
    if not scores:
        raise InputError("The mask and the tracked one show different tissue, or different planes.")
    return {"masks": scores, "warnings": warnings}


def _drawn(mask: Mask) -> list[Mask]:
    """The wall and, if it is labelled, the cavity."""
    return [Mask(voxels, mask.grid) for voxels in (mask.voxels, mask.cavity) if voxels is not None]


def _resampled(mask: Mask, grid: Grid, places: np.ndarray, *, fill_skips: bool = False) -> Mask:
    """On `grid`, whose voxels show the mask at `places` [z, y, x, 3]."""
    parts = [(without_skips(each) if fill_skips else each).contains(places) for each in _drawn(mask)]
    return Mask(parts[0], grid, cavity=parts[1] if parts[1:] else None)


def _carried(motion: Motion, frame: int, grid: Grid, centres: np.ndarray) -> Mask:
    """The tracked mask as it lies on `frame`, on `grid`, whose voxels show the places `centres`."""
    assert motion.mask is not None
    reach_mm = _MARGIN_MM + Alignment(motion).furthest_mm
    box = grid.box_around(motion.carry_to(motion.mask.probes, frame), reach_mm)
    centres, origins = centres[box], np.full((*grid.shape, 3), np.nan)
    origins[box] = motion.carry_back(centres.reshape(-1, 3), frame).reshape(centres.shape)
    return _resampled(motion.mask, grid, origins, fill_skips=True)


def _parts(mask: Mask) -> dict[str, np.ndarray]:
    """The wall, and the cavity that is labelled or that the wall encloses."""
    cavity = cavity_of(mask)
    if mask.cavity is not None:
        # Amid the blood nothing was tracked, and a carried voxel may have no origin.
        cavity = ndimage.binary_fill_holes(cavity, axes=(1, 2)) & ~mask.voxels
    elif is_solid(mask):
        cavity = np.zeros_like(cavity)
    elif resolved_axes(mask.grid) == 3:
        # Slices that lie oblique to the ventricle run out through its valve, and enclose too little.
        for axis in range(3):
            cavity = cavity | np.stack([enclosed(each) for each in np.moveaxis(mask.voxels, axis, 0)], axis)
    return {"wall": mask.voxels, "cavity": cavity}


def _scores(grid: Grid, wanted: np.ndarray, tracked: np.ndarray, untracked: np.ndarray) -> dict[str, Any]:
    axis = slice_axis(wanted)
    kept = _scored_slices(wanted, tracked, axis)
    tracked, untracked = tracked & kept, untracked & kept
    # Between thick or skipped slices, a border is only a step that nobody drew.
    solid = kept.all() and resolved_axes(grid) == 3
    axes = [each for each in range(3) if solid or each != axis]
    first, second = (_border(voxels, grid, axes) for voxels in (tracked, wanted))
    gaps = (
        np.concatenate([KDTree(first).query(second)[0], KDTree(second).query(first)[0]])
        if len(first)
        else None
    )

    voxel_mm3 = abs(np.linalg.det(grid.index_to_lps_matrix))
    unit, size = ("cm2", voxel_mm3 / grid.spacing[2] / 100) if grid.is_plane else ("ml", voxel_mm3 / 1000)
    values = {
        "dice": _dice(tracked, wanted),
        "mean_mm": None if gaps is None else gaps.mean(),
        "p95_mm": None if gaps is None else np.percentile(gaps, 95),
        f"tracked_{unit}": size * tracked.sum(),
        f"drawn_{unit}": size * wanted.sum(),
        f"difference_{unit}": size * (tracked.sum() - wanted.sum()),
        "untracked_dice": _dice(untracked, wanted),
    }
    rounded = {name: None if value is None else round(float(value), 4) for name, value in values.items()}
    return rounded | {"all_slices": bool(kept.all())}


def _grid_over(grid: Grid, points: np.ndarray, margin_mm: float) -> Grid:
    """The same voxels, as far as the points reach: a segmentation's file ends where its drawing does."""
    index, margin = grid.lps_to_index(points), np.ceil(margin_mm / grid.spacing)
    low, high = np.floor(index.min(axis=0)) - margin, np.ceil(index.max(axis=0)) + margin
    if grid.is_plane:
        low[2] = high[2] = 0
    return replace(grid, size=tuple((high - low + 1).astype(int)), origin=grid.index_to_lps(low))


def _scored_slices(wanted: np.ndarray, tracked: np.ndarray, axis: int) -> np.ndarray:
    """Those that were drawn and, if the drawing is whole, those beyond its ends. They broadcast."""
    across = tuple(each for each in range(3) if each != axis)
    kept = np.array(wanted.any(axis=across, keepdims=True))
    first, last = np.flatnonzero(kept)[[0, -1]]
    if 2 * (last - first + 1) > tracked.any(axis=across).sum():
        kept.flat[:first] = kept.flat[last:] = True
    return kept


def _border(voxels: np.ndarray, grid: Grid, axes: list[int]) -> np.ndarray:
    """[n, 3]: the middles of the faces between inside and outside, across those array axes."""
    faces = [np.argwhere(np.diff(voxels, axis=axis)) + np.eye(3)[axis] / 2 for axis in axes]
    return grid.index_to_lps(np.concatenate(faces)[:, ::-1])


def _dice(first: np.ndarray, second: np.ndarray) -> float:
    return float(2 * (first & second).sum() / (first.sum() + second.sum()))
