"""From the slices as they were acquired to where tracking moved them, which is where the motion lies.

Whatever is drawn on the acquired slices, and whatever shows them under the motion, goes through here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import ndimage

from ...model.annotations import Annotations
from ...model.cine import Cine
from ...model.errors import InputError
from ...model.grid import Grid
from ...model.mask import Mask
from ...model.motion import Motion
from ...model.points import Points

PARALLEL_COSINE = 0.999
_ON_PLANE_MM = 0.1  # a click lies in its slice's plane, but for the rounding of a file
_IN_PLANE_MM = 0.3  # and so does a shift, which is stored to 0.1 mm, in a drawing's nearly parallel plane
_FINER = 3  # a moved drawing's pixels are split so, since a shift is no whole number of them
_USUAL_THICKNESS_MM = 8.0  # of cine MRI, for a result that does not say


@dataclass(frozen=True, eq=False)
class _Stack:
    """The planes of one view, each being the x with `normal` · x = its offset, and their `shifts` [z, 3]."""

    normal: np.ndarray
    offsets_mm: np.ndarray
    thickness_mm: float
    shifts: np.ndarray

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each of `points` [n, 3], how far off the nearest plane is, and that plane's shift."""
        gaps = np.abs((points @ self.normal)[:, None] - self.offsets_mm)
        return gaps.min(axis=1), self.shifts[gaps.argmin(axis=1)]


class Alignment:
    """The slices that were moved in their planes for one motion. False if none was."""

    def __init__(self, motion: Motion) -> None:
        self._moved = [each for each in motion.findings.get("slice_shifts", ()) if each["corrected"]]
        self._stacks = []
        for number, view in enumerate(motion.findings.get("view_planes", ()), 1):
            shifts = np.zeros((len(view["offsets_mm"]), 3))
            for each in self._moved:
                if each["view"] == number:
                    shifts[each["slice"]] = each["shift_lps_mm"]
            normal, offsets = np.array(view["normal_lps"]), np.array(view["offsets_mm"])
            self._stacks.append(_Stack(normal, offsets, view["thickness_mm"], shifts))

    def __bool__(self) -> bool:
        return bool(self._moved)

    @property
    def furthest_mm(self) -> float:
        return max((float(np.linalg.norm(each["shift_lps_mm"])) for each in self._moved), default=0.0)

    @property
    def is_unplaced(self) -> bool:
        """Whether slices were moved, and only the images can tell where those lie."""
        return bool(self._moved and not self._stacks)

    @property
    def doubts(self) -> list[str]:
        """For whoever lays the motion over the acquired slices."""
        if not self.is_unplaced:
            return []
        return [
            "This result does not say where the slices lie that were moved back for breath-holds. On them,"
            f" pictures and points are off by up to {self.furthest_mm:.1f} mm. Track again to mend that."
        ]

    def views(self, views: Sequence[Cine]) -> list[Cine]:
        """Each view, or part of one, as it was tracked: the very same object if none of its slices moved."""
        unused, aligned = list(self._stacks), []
        for view in views:
            centres = _slice_origins(view.grid)
            # Two series of the same slices have their own shifts, and keep their order.
            stack = next((each for each in unused if _holds(each, view.grid.normal, centres)), None)
            if stack:
                unused.remove(stack)
            aligned.append(_shifted(view, stack.nearest(centres)[1]) if stack else view)
        return aligned

    def of_clicks(self, positions: np.ndarray) -> np.ndarray:
        """The shifts [n, 3] of the slices in whose planes `positions` lie.

        Unless most lie in some view's planes, they are no clicks, and only by chance is any in a plane.
        """
        if not self._stacks or not len(positions):
            return np.zeros_like(positions)
        gaps, shifts = map(np.array, zip(*(each.nearest(positions) for each in self._stacks), strict=True))
        clicked = gaps.min(axis=0) <= _ON_PLANE_MM
        nearest = shifts[gaps.argmin(axis=0), np.arange(len(positions))]
        return nearest * (clicked & (clicked.mean() >= 0.5))[:, None]

    def of_voxels(self, drawing: Mask, grid: Grid) -> np.ndarray:
        """The shifts of the slices that `drawing` was made on, for a `grid` with the same layers.

        They broadcast to [z, y, x, 3].

        Raises:
            InputError: If it may lie on moved slices whose places are not known.
        """
        if self.is_unplaced:
            self._check_clear_of(drawing)
        stacks = [each for each in self._stacks if lies_on_slices(drawing, each.normal, each.thickness_mm)]
        if not stacks:
            return np.zeros((1, 1, 1, 3))
        axis = _axis_across(grid, stacks[0].normal)
        index = np.tile((np.array(grid.size) - 1) / 2, (grid.size[axis], 1))
        index[:, axis] = np.arange(grid.size[axis])
        gaps, shifts = zip(*(each.nearest(grid.index_to_lps(index)) for each in stacks), strict=True)
        within = np.array(gaps) <= np.array([[each.thickness_mm / 2] for each in stacks])
        by_layer = (np.array(shifts) * within[..., None])[np.argmin(gaps, axis=0), np.arange(len(index))]
        return np.expand_dims(by_layer, tuple({0, 1, 2} - {2 - axis}))

    def points(self, points: Points) -> Points:
        shifts = self.of_clicks(points.positions)
        return replace(points, positions=points.positions + shifts) if shifts.any() else points

    def mask(self, drawing: Mask) -> Mask:
        """On finer pixels if any of it moves, and else the very same object."""
        moves = self.of_voxels(drawing, drawing.grid).any(axis=-1)
        parts = {"voxels": drawing.voxels} | drawing.chambers()
        if not moves.any() or not ((painted := np.any(list(parts.values()), axis=0)) & moves).any():
            return drawing
        stack = next(each for each in self._stacks if lies_on_slices(drawing, each.normal, each.thickness_mm))
        in_plane = np.arange(3) != _axis_across(drawing.grid, stack.normal)
        grid = _finer_around(Mask(painted, drawing.grid), in_plane, self.furthest_mm)
        index = drawing.grid.lps_to_index(grid.centres() - self.of_voxels(drawing, grid))
        index = np.moveaxis(np.where(in_plane, index, np.rint(index)), -1, 0)[::-1]
        shares = [
            ndimage.map_coordinates(each, index, np.float32, order=1, mode="grid-constant")
            for each in (voxels.view(np.uint8) for voxels in parts.values())
        ]
        labels = np.argmax([*shares, 1 - np.sum(shares, axis=0)], axis=0)
        moved: dict[str, Any] = {name: labels == number for number, name in enumerate(parts)}
        return Mask(grid=grid, name=drawing.name, **moved)

    def annotations(self, drawn: Annotations) -> Annotations:
        return Annotations(
            tuple((frame, self.mask(mask)) for frame, mask in drawn.masks),
            tuple((frame, self.points(points)) for frame, points in drawn.points),
        )

    def _check_clear_of(self, drawing: Mask) -> None:
        normal = drawing.grid.normal
        in_its_plane = all(abs(normal @ each["shift_lps_mm"]) < _IN_PLANE_MM for each in self._moved)
        if in_its_plane and lies_on_slices(drawing, normal, _USUAL_THICKNESS_MM):
            raise InputError(
                f"{drawing.name} seems drawn on slices that were moved back for breath-holds, by up to"
                f" {self.furthest_mm:.1f} mm, and this result does not say where those lie. Track again."
            )


def placed(motion: Motion, views: Sequence[Cine]) -> Motion:
    """`motion`, knowing the planes of the `views` that it was tracked in, if it moved any of their slices.

    They are those that cross the mask, in their order. Others, that do not fit the shifts, change nothing.
    """
    if not Alignment(motion).is_unplaced:
        return motion
    for each in motion.findings["slice_shifts"]:
        grid = views[each["view"] - 1].grid if each["view"] <= len(views) else None
        if (
            not grid
            or each["slice"] >= grid.size[2]
            or abs(grid.normal @ each["shift_lps_mm"]) > _IN_PLANE_MM
        ):
            return motion
    planes = [
        {
            "normal_lps": view.grid.normal.tolist(),
            "offsets_mm": (_slice_origins(view.grid) @ view.grid.normal).round(4).tolist(),
            "thickness_mm": float(view.thickness_mm),
        }
        for view in views
    ]
    return replace(motion, findings=motion.findings | {"view_planes": planes})


def lies_on_slices(drawing: Mask, normal: np.ndarray, thickness_mm: float) -> bool:
    """Whether it was drawn slice by slice on such slices, and so has their shifts in it.

    Its layers are then parallel to them, and either as thick, or painted only here and there.
    """
    grid = drawing.grid
    axis = _axis_across(grid, normal)
    across = grid.lps_to_index_matrix[axis]
    if abs(across @ normal) <= PARALLEL_COSINE * np.linalg.norm(across):
        return False
    if grid.spacing[axis] > thickness_mm / 2:
        return True
    solid = drawing.voxels if drawing.cavity is None else drawing.voxels | drawing.cavity
    runs, _ = ndimage.label(np.moveaxis(solid, 2 - axis, 0).any(axis=(1, 2)))
    return bool(np.bincount(runs)[1:].max(initial=0) * grid.spacing[axis] <= thickness_mm)


def _axis_across(grid: Grid, normal: np.ndarray) -> int:
    """Of x, y and z, the one whose layers are most nearly square to `normal`."""
    return int(np.abs(grid.spacing * (grid.lps_to_index_matrix @ normal)).argmax())


def _slice_origins(grid: Grid) -> np.ndarray:
    return grid.index_to_lps(np.outer(np.arange(grid.size[2]), (0, 0, 1)))


def _holds(stack: _Stack, normal: np.ndarray, origins: np.ndarray) -> bool:
    return abs(stack.normal @ normal) > PARALLEL_COSINE and stack.nearest(origins)[0].max() <= _ON_PLANE_MM


def _shifted(view: Cine, shifts: np.ndarray) -> Cine:
    if not shifts.any():
        return view
    voxels = view.voxels.copy()
    for z in np.flatnonzero(shifts.any(axis=1)):
        x, y, _ = view.grid.lps_to_index_matrix @ shifts[z]
        for frame in voxels[:, z]:
            frame[:] = ndimage.shift(frame, (y, x), order=1, mode="nearest")
    return replace(view, voxels=voxels)


def _finer_around(drawing: Mask, in_plane: np.ndarray, margin_mm: float) -> Grid:
    """The same layers, with finer pixels along the axes `in_plane`, as far as the drawing may move."""
    grid, index = drawing.grid, np.argwhere(drawing.voxels)[:, ::-1]
    margin = np.ceil(margin_mm / grid.spacing) + 1
    low = np.where(in_plane, index.min(axis=0) - margin, 0)
    high = np.where(in_plane, index.max(axis=0) + margin, np.array(grid.size) - 1)
    parts = np.where(in_plane, _FINER, 1)
    return Grid(tuple((high - low) * parts + 1), grid.spacing / parts, grid.index_to_lps(low), grid.direction)
