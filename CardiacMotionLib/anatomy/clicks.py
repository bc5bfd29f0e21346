"""The clicks that a wall is fitted to: what their labels mean, and whether they can outline a ventricle."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..model.errors import InputError
from ..model.grid import Grid
from ..model.points import Points
from .axis import Axis, length
from .landmarks import Landmarks, is_annulus, landmark_name, plain_label

_FEWEST_UNSEEN = 4  # endocardial points, where no image helps
_WIDEST_GAP_DEG = 150
_ON_SLICE_MM = 2.0  # a landmark this near a slice's middle was clicked on that slice
_SHORT_AXIS = 0.85  # the cosine between a short-axis stack's normal and the long axis, at least
_ANNULUS_WIDTHS = (0.12, 1.2)  # of the ventricle's length
_ANNULUS_TILT = 0.75  # the sine, at most
_RING_LENGTH = 3.5  # of its radius: the ventricle that a short-axis ring is taken to be part of
_RING_LEVEL = 0.25  # of that length, where the wall runs along the axis
_RING_OVALITY = 0.2  # of the radius: how far a ring's points may lie off a circle


@dataclass(frozen=True, eq=False)
class Clicks:
    """Points by their role. The origin of `axis` is the centre of the annulus."""

    axis: Axis
    apex: np.ndarray
    """The epicardial tip."""
    annulus: Points
    endocardium: Points
    epicardium: Points
    base_normal: np.ndarray
    """Of the plane in which the wall ends, where no points on the annulus say otherwise."""
    in_stack: bool = False
    """Whether they lie on thick slices, which breath-holds may have shifted against each other."""

    @classmethod
    def among(cls, points: Points, grids: Sequence[Grid]) -> "Clicks":
        """From `points` that were placed on views with these `grids`.

        Raises:
            InputError: If the apex or the base is missing, or a point lies outside the images.
        """
        annulus = _chosen(points, [is_annulus(label) for label in points.labels])
        epicardium = _chosen(points, [is_epicardial(label) for label in points.labels])
        marked = [label for label in points.labels if landmark_name(label) or is_annulus(label)]
        others = {*marked, *epicardium.labels}
        endocardium = _chosen(points, [label not in others for label in points.labels])
        for border in (annulus, endocardium, epicardium):
            _check_inside(border, grids)

        marks = Landmarks.among(points) if marked else Landmarks()
        is_plane = len(grids) == 1 and grids[0].is_plane
        if is_plane and marks.apex is None and marks.base is None and (ring := _ring(endocardium, grids[0])):
            axis, apex = ring
            return cls(axis, apex, annulus, endocardium, epicardium, axis.direction)
        if marks.apex is None or marks.base is None:
            raise InputError(
                f"A wall needs points labelled apex (the epicardial tip) and base (the centre of the mitral"
                f" annulus) in {points.name}. Add them. In a long-axis plane, annulus_1 and annulus_2 take"
                " the place of base. A short-axis slice needs only three or more points round the cavity."
            )
        if length(marks.apex - marks.base) < grids[0].spacing[:2].max():
            raise InputError(f"There is no room in {points.name} between its apex and base. Check those two.")
        axis = Axis.along(marks.base, marks.apex - marks.base)
        return cls(axis, marks.apex, annulus, endocardium, epicardium, axis.direction)

    @property
    def name(self) -> str:
        return self.endocardium.name

    @property
    def length_mm(self) -> float:
        return float(self.axis.height(self.apex))

    @property
    def lining(self) -> Points:
        """All points on the endocardium, which ends at the annulus."""
        positions = np.vstack([self.annulus.positions, self.endocardium.positions])
        return Points((*self.annulus.labels, *self.endocardium.labels), positions, self.name)

    def on_slices(self, stack: Grid) -> "Clicks":
        """For a lone stack of thick short-axis slices, in which a slice either has the wall or has not.

        The wall ends parallel to the slices. A slice on which the apex or base was clicked counts whole.
        """
        normal = stack.normal * np.sign(stack.normal @ self.axis.direction)
        if len(self.annulus) or normal @ self.axis.direction < _SHORT_AXIS:
            return self

        def to_face(point: np.ndarray, outward: np.ndarray) -> np.ndarray:
            index = stack.lps_to_index(point)
            middle = stack.index_to_lps((*index[:2], np.rint(index[2])))
            if length(middle - point) > _ON_SLICE_MM:
                return point
            return middle + stack.spacing[2] / 2 * outward

        base, apex = to_face(self.axis.origin, -normal), to_face(self.apex, normal)
        return replace(self, axis=Axis.along(base, apex - base), apex=apex, base_normal=normal, in_stack=True)

    def check_order(self, cavity_length_mm: float) -> None:
        """Raises InputError unless the points lie as a ventricle's do, with a cavity of that length."""
        self._check_annulus()
        lining = self.lining.positions
        heights, radii = self.axis.height(lining), self.axis.radius(lining)
        if (
            cavity_length_mm <= radii.max(initial=0)
            or (heights < -0.25 * cavity_length_mm)[len(self.annulus) :].any()
            or (heights > 1.25 * cavity_length_mm).any()
        ):
            raise InputError(
                f"The endocardial points in {self.name} do not lie between its apex and base. Check those"
                " two, and the thickness."
            )
        if (
            len(self.endocardium) >= _FEWEST_UNSEEN
            and np.ptp(heights) > cavity_length_mm / 2
            and np.polyfit(heights / cavity_length_mm, radii / radii.max(), 1)[0] > 0.2
        ):
            raise InputError(f"The cavity in {self.name} widens towards the apex. Are apex and base swapped?")

    def are_enough_alone(self, *, in_plane: bool) -> bool:
        """Whether the points outline the cavity without the help of an image."""
        lining = self.lining.positions
        if len(lining) < _FEWEST_UNSEEN:
            return False
        radii = self.axis.radius(lining)
        gap = _widest_gap_deg(self.axis, lining[radii > 0.3 * radii.max()])
        return 0 < gap < (270 if in_plane else _WIDEST_GAP_DEG)

    def check_enough_alone(self, *, in_plane: bool) -> None:
        """Raises InputError unless they `are_enough_alone`."""
        lining = self.lining
        if len(lining) < _FEWEST_UNSEEN:
            raise InputError(
                f"There are {len(lining)} endocardial points in {self.name}. Place about a dozen, and at"
                f" least {_FEWEST_UNSEEN}; or give the images too."
            )
        if not self.are_enough_alone(in_plane=in_plane):
            remedy = "on both walls" if in_plane else "in two long-axis planes, or around short-axis ones"
            raise InputError(f"The points in {self.name} do not surround the cavity. Place them {remedy}.")

    def _check_annulus(self) -> None:
        if not len(self.annulus):
            return
        offsets = self.annulus.positions - self.annulus.positions.mean(axis=0)
        reach = length(offsets).max()
        narrowest, widest = _ANNULUS_WIDTHS
        is_square = np.abs(offsets @ self.axis.direction).max() <= _ANNULUS_TILT * reach
        if not is_square or not narrowest < 2 * reach / self.length_mm < widest:
            raise InputError(
                f"The points on the annulus in {self.name} do not lie across from each other, at the far end"
                " from the apex. Check their labels, and put one on each hinge of the mitral valve."
            )


def is_epicardial(label: str) -> bool:
    """Such as epi, epi_2 or "epicardium 3"."""
    return bool(re.fullmatch(r"epi(cardium|cardial)?(_?\d+)?", plain_label(label)))


def _chosen(points: Points, which: list[bool]) -> Points:
    labels = [label for label, chosen in zip(points.labels, which, strict=True) if chosen]
    return Points(tuple(labels), points.positions[np.array(which, bool)], points.name)


def _check_inside(points: Points, grids: Sequence[Grid]) -> None:
    def shown(positions: np.ndarray) -> np.ndarray:
        return np.any([grid.contains(positions) for grid in grids], axis=0)

    if not shown(points.positions).all():
        label = points.labels[np.argmin(shown(points.positions))]
        flipped = shown(points.positions * (-1, -1, 1)).all()
        hint = "They would fit with LPS and RAS swapped." if flipped else "Place them on this image."
        raise InputError(f"The point {label} in {points.name} lies outside the image. {hint}")


def _widest_gap_deg(axis: Axis, positions: np.ndarray) -> float:
    azimuths = np.sort(np.degrees(axis.azimuth(positions)))
    return float(np.diff(azimuths, append=azimuths[:1] + 360).max(initial=0))


def _ring(points: Points, plane: Grid) -> tuple[Axis, np.ndarray] | None:
    """The axis and apex that stand for a short-axis slice; None unless the points lie round a circle."""
    if len(points) < 3:
        return None
    middle, axes = points.positions.mean(axis=0), plane.square_axes[:, :2]
    flat = (points.positions - middle) @ axes
    terms = np.column_stack([2 * flat, np.ones(len(flat))])
    centre = middle + axes @ np.linalg.lstsq(terms, (flat**2).sum(axis=1))[0][:2]
    radii = length(points.positions - centre)
    length_mm = _RING_LENGTH * radii.mean()
    axis = Axis.along(centre - _RING_LEVEL * length_mm * plane.normal, plane.normal)
    is_round = np.abs(radii - radii.mean()).max() < _RING_OVALITY * radii.mean()
    if not is_round or _widest_gap_deg(axis, points.positions) > _WIDEST_GAP_DEG:
        return None
    return axis, axis.origin + length_mm * axis.direction
