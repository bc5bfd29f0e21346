"""The user's outlines on other frames. An outline fixes only the motion across it."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy import ndimage

from ...anatomy.anatomy import Anatomy
from ...anatomy.axis import dot
from ...anatomy.borders import Borders, End, borders_of, end_of
from ...anatomy.repair import THICK_MM
from ...model.mask import Mask
from ..constraints import Constraints, MovingBorders, quadratic_of
from ..problem import Problem
from ..solver import Quadratic

_NOISE_MM = 0.55  # of one point of an outline, whose pixels make steps
_MOST_POINTS = 2000  # of one drawing: a few to each mode of the prior
_END_NOISE_MM = 0.05  # of an end's plane as a whole
_FACING_APEX = 0.5  # a cosine; no endocardium faces the apex so squarely
_LEAST_SEEN = 0.1  # of the matched places; a stack alone has none, and one long-axis plane gives more
_PINHOLE_VOXELS = 3  # no cavity that can be outlined is as small
_OFF_SLICE = 3.0  # a way out of a drawn slice counts so many times, or the next slice's wall would meet it
_RIM_MM = 3.0  # the borders this near an end's plane go with it


def terms(problem: Problem) -> list["OutlinesTerm"]:
    return [OutlinesTerm(problem)] if problem.annotations.masks else []


@dataclass(frozen=True, eq=False)
class _Rim:
    """Some of the reference frame's borders, which keep their `heights` over a drawing's `end`."""

    members: np.ndarray
    heights: np.ndarray
    end: End


class OutlinesTerm:
    """½ Σ (n · (x + u(x) − y))² / σ², x being the border point nearest the drawn y, and n its normal."""

    name = "outlines"

    def __init__(self, problem: Problem) -> None:
        assert problem.anatomy is not None
        self._problem = problem
        self._moving = MovingBorders(problem, problem.anatomy.borders)
        self._steps = [problem.frames.index(frame) for frame, _ in problem.annotations.masks]
        self._targets = [_target(problem.anatomy, mask) for _, mask in problem.annotations.masks]
        masks = [mask for _, mask in problem.annotations.masks]
        whole = [is_whole(problem.anatomy, target) for target in self._targets]
        self._rims = [_rims(problem, mask) if each else [] for mask, each in zip(masks, whole, strict=True)]
        self.whole_frames = [problem.frames[step] for step in compress(self._steps, whole)]
        self.misses_mm = np.zeros(len(self._steps))
        """Each drawing's mean distance from the carried borders, when last linearised."""

    def near(self, weights: np.ndarray) -> Quadratic:
        moving, groups, touched = self._moving, [], []
        carried = moving.carried(self._problem.coefficients(weights)[self._steps])
        for number, (step, target) in enumerate(zip(self._steps, self._targets, strict=True)):
            positions, normals = carried[0][number], carried[1][number]
            stretch = target.sharp + _OFF_SLICE * (np.eye(3) - target.sharp)
            stretched = replace(target, positions=target.positions @ stretch)
            paired, found = moving.nearest(positions @ stretch, normals, stretched)
            residuals = dot(normals[found], positions[found] - target.positions[paired])
            precision = np.full(len(found), _NOISE_MM**-2)
            groups.append(Constraints(step, moving.values[found], normals[found], residuals, precision))
            touched.append((step, moving.borders.positions[found]))
            self.misses_mm[number] = np.abs(residuals).mean() if len(found) else np.inf
            for rim in self._rims[number]:
                count = len(rim.members)
                residuals = rim.end.height(positions[rim.members]) - rim.heights
                precision = np.full(count, _END_NOISE_MM**-2 / count)
                directions = np.tile(rim.end.normal, (count, 1))
                groups.append(Constraints(step, moving.values[rim.members], directions, residuals, precision))
        return quadratic_of(groups, weights, touched)


def _target(anatomy: Anatomy, drawing: Mask) -> Borders:
    """Its borders, without a cavity's lid: no wall lies across the valve."""
    borders, ventricle = borders_of(_without_pinholes(drawing)), anatomy.ventricle
    if not drawing.voxels.any() and ventricle and ventricle.shape != "short-axis section":
        borders = borders.part(borders.normals @ ventricle.own_axis().direction < _FACING_APEX)
    return borders.some(_MOST_POINTS)


def _without_pinholes(drawing: Mask) -> Mask:
    """A pixel that the brush missed has borders that face every way, and would pull the far border to it."""
    if not drawing.voxels.any():
        return drawing
    voxels = drawing.voxels.copy()
    (box,) = ndimage.find_objects(voxels.view(np.uint8))
    gaps = ~np.pad(voxels[box], 1)
    for axis in range(3):
        in_slice = ndimage.generate_binary_structure(3, 1)
        np.moveaxis(in_slice, axis, 0)[[0, 2]] = False
        labels, _ = ndimage.label(gaps, in_slice)
        voxels[box] |= (np.bincount(labels.ravel()) <= _PINHOLE_VOXELS)[labels[1:-1, 1:-1, 1:-1]]
    return replace(drawing, voxels=voxels)


def is_whole(anatomy: Anatomy, drawn: Borders) -> bool:
    """Whether a drawing spans over half of the ventricle's length, and so shows where that ends."""
    ventricle = anatomy.ventricle
    if ventricle is None or ventricle.shape == "short-axis section":
        return False
    axis = ventricle.own_axis()
    return bool(np.ptp(axis.height(drawn.positions)) > np.ptp(axis.height(anatomy.drawn.probes)) / 2)


def ends_are_better_tracked(drawing: Mask, seen: np.ndarray) -> bool:
    """Whether it is a stack of thick slices, through which the images show motion.

    It tells the ventricle's ends only to a slice. `seen` is the mean projector onto the observed directions.
    """
    grid = drawing.grid
    thick = grid.spacing[2] >= THICK_MM and not grid.is_plane
    return bool(thick and grid.normal @ seen @ grid.normal > _LEAST_SEEN)


def _rims(problem: Problem, mask: Mask) -> list[_Rim]:
    """The ends of a whole drawing that have no border of their own, as a wall's cut edge is."""
    anatomy = problem.anatomy
    assert anatomy is not None
    assert anatomy.ventricle is not None
    if ends_are_better_tracked(mask, problem.directions):
        return []
    borders, towards_apex = anatomy.borders, anatomy.ventricle.own_axis().direction
    ends = []
    if mask.grid.spacing[2] >= THICK_MM and not mask.grid.is_plane:
        ends = [(-towards_apex, np.ones_like(borders.endocardial)), (towards_apex, borders.endocardial)]
    elif mask.cavity is not None:
        ends = [(-towards_apex, borders.endocardial)]
    rims = []
    for outward, eligible in ends:
        before, after = end_of(anatomy.drawn, outward), end_of(mask, outward)
        if before is None or after is None:
            continue
        heights = before.height(borders.positions)
        members = np.flatnonzero((np.abs(heights) < _RIM_MM) & eligible)
        if len(members):
            rims.append(_Rim(members, heights[members], after))
    return rims
