"""Making sense of the annotations: which frames they are on, what they show, and which replace others."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ..anatomy.cavity import is_solid, slice_axis
from ..model.annotations import Annotations
from ..model.errors import InputError
from ..model.mask import Mask
from ..model.motion import Motion
from ..model.points import Points

_SAME_MM = 0.5  # two clicks this close are one
_SAME_SHARE = 0.9  # of a drawing on the reference frame, within the mask
_CLEAR_MM = 4.0  # wider than the gaps among those points, narrower than any cavity
_COVERED_SHARE = 0.7  # a cavity would have to be drawn out to near the epicardium to cover as much
_FURTHEST_MM = 20.0  # no error of tracking is as large, on average


def split_sequence(
    mask: Mask, frame_count: int, frames: range, reference: int | None
) -> tuple[Mask, int, Annotations]:
    """Of a label sequence: the reference frame's mask, that frame, and the other `frames` as annotations."""
    if mask.frame_count != frame_count:
        raise InputError(
            f"{mask.name} has {mask.frame_count} frames, and the images have {frame_count}. Give a label"
            " sequence with the images' frames, or each drawn frame on its own with `mask_at`."
        )
    drawn = {frame: each for frame, each in mask.by_frame.items() if frame in frames}
    walls = [frame for frame, each in drawn.items() if each.voxels.any()]
    reference = min(walls, default=frames.start) if reference is None else reference
    if reference not in walls:
        raise InputError(
            f"{mask.name} has no wall on frame {reference}. Give a frame that has one as `reference_frame`."
        )
    return drawn.pop(reference), reference, Annotations(tuple(drawn.items()))


def checked_annotations(
    annotations: Annotations, mask: Mask | None, points: Points | None, frames: range, reference: int
) -> Annotations:
    """Without those that repeat the reference frame's own drawing."""
    drawings: list[tuple[int, Mask | Points]] = [*annotations.masks, *annotations.points]
    for frame, drawn in drawings:
        if frame not in frames:
            raise InputError(
                f"{drawn.name} is given for frame {frame}, but the frames {frames[0]} to {frames[-1]} are"
                " followed. Frames count from 0."
            )
    for frame, drawing in annotations.masks:
        _check_mask(drawing, mask, frame == reference)
    placed = (
        {}
        if points is None
        else {(reference, label): at for label, at in zip(points.labels, points.positions, strict=True)}
    )
    for frame, moved in annotations.points:
        if not len(moved):
            raise InputError(f"{moved.name} holds no points. Place at least one, or leave it out.")
        for label, position in zip(moved.labels, moved.positions, strict=True):
            if (reference, label) not in placed:
                raise InputError(
                    f"{moved.name} has a point {label!r}, but no point on the reference frame has that label."
                    " Give each moved point the label of a tracked one."
                )
            apart = np.linalg.norm(placed.setdefault((frame, label), position) - position)
            if not apart <= _SAME_MM:
                raise InputError(
                    f"The annotations contradict each other: the point {label} has two places on frame"
                    f" {frame}, {apart:.1f} mm apart. Keep one, or check the frame of {moved.name}."
                )
    return Annotations(
        tuple(each for each in annotations.masks if each[0] != reference),
        tuple(each for each in annotations.points if each[0] != reference),
    )


def _check_mask(drawing: Mask, mask: Mask | None, on_reference: bool) -> None:
    if mask is None:
        raise InputError(
            f"{drawing.name} is a later outline of the wall, but no mask of the reference frame is given."
        )
    if not len(_filled(drawing).probes):
        raise InputError(f"{drawing.name} is empty. Draw the wall or the cavity on it, or leave it out.")
    if on_reference and not (len(drawing.probes) and mask.contains(drawing.probes).mean() > _SAME_SHARE):
        raise InputError(
            f"The annotations contradict each other: {drawing.name} is given for the reference frame, where"
            f" {mask.name} says otherwise. Check both frames."
        )


def interpreted(annotations: Annotations, motion: Motion) -> Annotations:
    """With each solid that lies amid the wall, and not in it, taken for the cavity."""
    masks = []
    for frame, drawing in annotations.masks:
        assert motion.mask is not None
        wall, drawn = motion.carry_to(motion.mask.probes[::10], frame), _filled(drawing).probes[::10]
        gap_mm = KDTree(wall).query(drawn)[0].mean()
        if gap_mm > _FURTHEST_MM:
            raise InputError(
                f"{drawing.name} lies {gap_mm:.0f} mm from the wall on frame {frame}. Draw it on these"
                " images, and save it with its geometry."
            )
        if (
            drawing.cavity is None
            and is_solid(drawing)
            and _surrounds(wall, drawn)
            and not is_solid(motion.mask)
            and not _covers(drawing, wall)
        ):
            drawing = replace(drawing, voxels=np.zeros_like(drawing.voxels), cavity=drawing.voxels)
        masks.append((frame, drawing))
    return replace(annotations, masks=tuple(masks))


def superseded(earlier: Annotations, new: Annotations) -> tuple[Annotations, Annotations]:
    """Of the `earlier` annotations, those that stay on record, and those of them that still bind.

    A point is replaced by its new place. A new outline may be of one slice only, so the old one is kept.
    """
    moved = {(frame, label) for frame, points in new.points for label in points.labels}
    points = []
    for frame, each in earlier.points:
        stays = [number for number, label in enumerate(each.labels) if (frame, label) not in moved]
        if stays:
            points.append(
                (frame, Points(tuple(each.labels[n] for n in stays), each.positions[stays], each.name))
            )
    binding = tuple(each for each in earlier.masks if each[0] not in new.frames)
    return Annotations(earlier.masks, tuple(points)), Annotations(binding, tuple(points))


def _filled(drawing: Mask) -> Mask:
    return drawing if drawing.cavity is None else Mask(drawing.voxels | drawing.cavity, drawing.grid)


def _covers(drawing: Mask, wall: np.ndarray) -> bool:
    """Whether most of the wall's points in its slices lie in it, as in a thick wall around a tiny cavity."""
    axis = slice_axis(drawing.voxels)
    painted = drawing.voxels.any(axis=tuple({0, 1, 2} - {axis}))
    layers = np.rint(drawing.grid.lps_to_index(wall)[:, 2 - axis])
    beside = wall[np.isin(layers, np.flatnonzero(painted))]
    return bool(drawing.contains(beside).sum() > _COVERED_SHARE * len(beside))


def _surrounds(wall: np.ndarray, drawn: np.ndarray) -> bool:
    """Whether the middle of `drawn` lies clear of the wall's points, as that of a piece of wall does not."""
    return bool(np.linalg.norm(wall - drawn.mean(axis=0), axis=1).min() > _CLEAR_MM)
