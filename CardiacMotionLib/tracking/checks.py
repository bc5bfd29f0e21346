"""What both methods ask of their input."""

import numpy as np

from ..anatomy.anatomy import Anatomy
from ..model.cine import Cine
from ..model.errors import InputError
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.points import Points

_LPS_TO_RAS = np.array([-1.0, -1.0, 1.0])
_FLIP_HINT = " It would fit with x and y negated, so LPS and RAS were probably mixed up when it was saved."
_FINEST_MM, _NARROWEST_MM, _COARSEST_MM = 0.25, 45.0, 8.0
# Outer sizes, with room to spare: a preterm newborn's ventricle is 15 mm wide, the most dilated 135 by 115.
_SHORTEST_HEART_MM, _LONGEST_HEART_MM, _WIDEST_HEART_MM = 10.0, 160.0, 135.0


def check_types(views: list[Cine], mask: Mask | None, points: Points | None) -> None:
    """A bare array does not say where its voxels lie, nor in which order its axes are."""
    remedies = {
        Cine: "Cine(voxels, grid), with voxels as [frame, z, y, x]",
        Mask: "Mask(voxels, grid), with voxels as [z, y, x]",
        Points: "Points(labels, positions), with positions in LPS millimetres",
    }
    for given, kind in [*((view, Cine) for view in views), (mask, Mask), (points, Points)]:
        if not isinstance(given, kind) and (given is not None or kind is Cine):
            raise InputError(
                f"A {type(given).__name__} is given for a {kind.__name__}. Give {remedies[kind]}."
            )


def check_view(view: Cine) -> None:
    if view.frame_count < 2:
        raise InputError(f"{view.name} has only one frame. Motion needs a sequence: export the whole loop.")
    pixel, width = view.grid.spacing[:2].max(), (view.grid.spacing * view.grid.size)[:2].max()
    if pixel > _COARSEST_MM or (pixel < _FINEST_MM and width < _NARROWEST_MM):
        raise InputError(
            f"{view.name} is {width:.3g} mm wide, with pixels of {pixel:.3g} mm, and the methods are made"
            " for hearts of about human size. If its spacing is wrong or in another unit, give it in"
            " millimetres with `spacing`."
        )


def check_size(anatomy: Anatomy, view: Cine) -> None:
    """A ventricle of no possible size means that the files' spacing is wrong."""
    offsets = anatomy.drawn.probes - anatomy.drawn.probes.mean(axis=0)
    principal_axes = np.linalg.eigh(offsets.T @ offsets)[1]
    _, width, length = np.sort(np.ptp(offsets @ principal_axes, axis=0))
    possible = _SHORTEST_HEART_MM <= length <= _LONGEST_HEART_MM and width <= _WIDEST_HEART_MM
    if not possible and anatomy.ventricle is not None:
        raise InputError(
            f"{anatomy.drawn.name} measures {length:.0f} by {width:.0f} mm, and no human ventricle is so"
            f" {'small' if length < _SHORTEST_HEART_MM else 'large'}. {view.name} has pixels of"
            f" {view.grid.spacing[0]:.3g} mm. If that is wrong, give it in millimetres with `spacing`."
        )


def chosen_frames(view: Cine, frames: range | None, reference: int | None) -> tuple[range, int]:
    count = view.frame_count
    frames = range(count) if frames is None else frames
    if frames.step != 1 or len(frames) < 2 or frames.start < 0 or frames.stop > count:
        raise InputError(
            f"The frames {frames.start}:{frames.stop} do not fit {view.name}, which has the frames 0:{count}."
            " Choose at least two consecutive ones; the second number is the first frame left out."
        )
    reference = frames.start if reference is None else reference
    if reference not in frames:
        raise InputError(
            f"The reference frame {reference} is not among the frames {frames[0]} to {frames[-1]} of"
            f" {view.name}. Give the frame on which the mask and points were drawn, counting from 0."
        )
    return frames, int(reference)


def check_points(points: Points, views: list[Cine]) -> None:
    if not len(points):
        raise InputError(f"{points.name} holds no points. Place at least one on the wall.")
    corners = np.concatenate([view.grid.corners() for view in views])
    between_views = Grid.around(corners, 1.0, 0.0, views[0].grid.direction)

    def inside(positions: np.ndarray) -> np.ndarray:
        return _in_any(views, positions) | (between_views.contains(positions) & (len(views) > 1))

    outside = [points.labels[number] for number in np.flatnonzero(~inside(points.positions))]
    if outside:
        named = ", ".join(outside[:5]) + (f" and {len(outside) - 5} more" if len(outside) > 5 else "")
        hint = _FLIP_HINT if inside(points.positions * _LPS_TO_RAS).all() else ""
        raise InputError(
            f"{points.name}: {named} {'lies' if len(outside) == 1 else 'lie'} outside {views[0].name}.{hint}"
            " Place the points on this image, and give them in LPS millimetres."
        )


def check_wall(mask: Mask) -> None:
    if not len(mask.probes):
        holds = "is empty" if mask.cavity is None else "has no label of the wall, only a cavity"
        raise InputError(
            f"{mask.name} {holds}. Paint the wall on the reference frame, or choose another `label`."
        )


def views_crossing(mask: Mask, views: list[Cine], warnings: list[str]) -> list[Cine]:
    crossing = [view for view in views if mask.crosses(view.grid)]
    seen, seen_flipped = (_in_any(views, each).mean() for each in (mask.probes, mask.probes * _LPS_TO_RAS))
    if not crossing or (seen < 0.5 and seen_flipped > 0.9):
        raise InputError(
            f"{mask.name} lies {'mostly ' * bool(crossing)}outside {views[0].name}"
            f"{' and the other views' * (len(views) > 1)}.{_FLIP_HINT * bool(seen_flipped > seen)}"
            " Draw the mask on these images, and save it with its geometry."
        )
    for number, view in enumerate(views, 1):
        if view not in crossing:
            warnings.append(f"View {number} does not cross the mask, and was left out.")
    return crossing


def usable_rows(
    views: list[Cine], places: np.ndarray, frames: range, reference: int, warnings: list[str]
) -> np.ndarray:
    """The rows of the frames that show something at `places` in every view."""
    blank, repeated = np.zeros(len(frames), bool), np.ones(len(frames) - 1, bool)
    for view in views:
        z, y, x = view.grid.box_around(places, 5.0)
        around = view.voxels[:, z, y.start : y.stop : 2, x.start : x.stop : 2].reshape(len(frames), -1)
        if around.dtype.kind == "f" and not np.isfinite(around).all():
            warnings.append("Some voxels are NaN or infinite; they were left out of the matching.")
        blank |= ~(np.fmax.reduce(around, axis=1) > np.fmin.reduce(around, axis=1))
        repeated &= (around[1:] == around[:-1]).all(axis=1)
        if blank[frames.index(reference)] or (~blank).sum() < 2:
            which = (
                f"The reference frame {reference}" if blank[frames.index(reference)] else "Every other frame"
            )
            raise InputError(
                f"{which} of {view.name} is blank where the mask or points lie."
                " Choose a frame and a place that show the wall."
            )
    for rows, what in (
        (np.flatnonzero(blank), "Blank frames, over which the motion is bridged and marked as lost"),
        (np.flatnonzero(repeated & ~blank[1:]) + 1, "Frames that repeat the one before them"),
    ):
        if len(rows):
            warnings.append(f"{what}: {', '.join(str(frames[row]) for row in rows)}.")
    return np.flatnonzero(~blank)


def check_enough(found: int, needed: int, drawn: Mask | Points) -> None:
    if found < needed:
        raise InputError(
            f"{drawn.name} covers too little of the images to follow."
            " Mark a piece of wall at least a centimetre across."
        )


def _in_any(views: list[Cine], positions: np.ndarray) -> np.ndarray:
    return np.any([view.grid.contains(positions) for view in views], axis=0)
