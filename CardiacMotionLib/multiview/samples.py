"""Samples of the wall in every view, and the cost of one frame's motion at them."""

from dataclasses import dataclass

import numpy as np

from ..estimation.field import Field
from ..estimation.patches import Inside
from ..estimation.wall import Wall
from ..model.sampling import interpolate
from .metrics import Metric
from .views import View

_SMALLEST_GROUP = 150  # fewer samples make a poor estimate of entropy
_CELL_MM = 3.0  # samples further apart than this have independent noise


@dataclass(frozen=True)
class Samples:
    """Pixel centres in the wall of the reference frame."""

    places: np.ndarray
    home: np.ndarray
    """The view that each is a pixel of."""
    along: np.ndarray
    """`View.unchanging_along`; zero in a volume, where nothing has to slide."""
    worth: float
    """How many independent observations one sample is."""

    @classmethod
    def drawn(cls, views: list[View], insides: list[Inside], wall: Wall, count: int) -> "Samples":
        found, cells = [], []
        for view, inside in zip(views, insides, strict=True):
            centres = view.grid.centres().reshape(-1, 3)
            found.append(centres[inside(centres)])
            cells.append(np.full(len(found[-1]), (view.grid.spacing[: view.axes] / _CELL_MM).prod()))
        home = np.repeat(np.arange(len(views)), [len(each) for each in found])
        chosen = np.sort(np.random.default_rng(0).permutation(len(home))[:count])
        places, home = np.concatenate(found)[chosen], home[chosen]
        along = np.zeros_like(places)
        for number, view in enumerate(views):
            if view.axes == 2:
                along[home == number] = view.unchanging_along(places[home == number], wall)
        return cls(places, home, along, min(np.concatenate(cells).sum() / max(len(chosen), 1), 1.0))


@dataclass(frozen=True)
class _Channel:
    """One view's feature of some samples. Its index is `start` + `rate` @ their displacement."""

    images: np.ndarray
    members: np.ndarray
    start: np.ndarray
    rate: np.ndarray
    fixed_index: np.ndarray

    def moving(self, step: int, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values, and their derivatives by the displacement [n, 3]."""
        index = self.start + np.einsum("ajn,jn->an", self.rate, shifts.T[:, self.members])
        seen = interpolate(self.images[step], index, gradient=True)
        # Beyond the image the value is held, so it has no slope.
        slopes = seen[1:] * ((index >= 0) & (index <= np.array(self.images.shape[:0:-1])[:, None] - 1))
        return seen[0], np.einsum("ajn,an->nj", self.rate, slopes)


class FrameCost:
    """The metric between the reference and one frame, over the samples as they lie under `weights`.

    A sample slides along its line, from `origins`, until the motion brings it into its own slice. So
    tissue that moves through a slice is neither dropped nor matched with other tissue.
    """

    def __init__(
        self,
        field: Field,
        views: list[View],
        images: list[np.ndarray],
        samples: Samples,
        inside: Inside,
        origins: np.ndarray,
        weights: np.ndarray,
        *,
        reference: int,
        joint: bool,
    ) -> None:
        self._field, self._worth = field, samples.worth
        normals = np.array([view.grid.normal for view in views])[samples.home]
        coefficients = field.coefficients(weights)
        off_plane = np.einsum(
            "ni,ni->n", origins + field.basis(origins) @ coefficients - samples.places, normals
        )
        self.origins = origins - off_plane[:, None] * samples.along
        self._design = field.basis(self.origins)
        carried = self.origins + self._design @ coefficients

        slices, sees = np.zeros((len(views), len(origins))), samples.home == np.arange(len(views))[:, None]
        for number, view in enumerate(views):
            own = sees[number].copy()
            if joint:
                slices[number], sees[number] = view.slice_of(carried)
            slices[number, own], sees[number, own] = view.grid.lps_to_index(samples.places[own])[:, 2], True
        groups = samples.home
        if joint:
            _, groups, sizes = np.unique(sees, axis=1, return_inverse=True, return_counts=True)
            sees &= (sizes[groups] >= _SMALLEST_GROUP) | (samples.home == np.arange(len(views))[:, None])
            groups = np.unique(sees, axis=1, return_inverse=True)[1]
        groups = np.where(inside(self.origins), groups, -1)

        def channel(number: int, members: np.ndarray) -> _Channel:
            view, origins = views[number], self.origins[members]
            rate = np.tile(view.grid.lps_to_index_matrix, (len(members), 1, 1))
            start = fixed = view.grid.lps_to_index(origins)
            if view.axes == 2:
                own = samples.home[members] == number
                along = samples.along[members] * own[:, None]
                rate -= (rate @ along[..., None]) * view.grid.normal
                rate[:, 2] = 0  # thick slices say nothing of motion across them
                fixed[own] = view.grid.lps_to_index(samples.places[members[own]])
                start = np.column_stack([fixed[:, :2], slices[number, members]])
            as_rows = (
                np.ascontiguousarray(each, np.float32) for each in (start.T, rate.transpose(1, 2, 0), fixed.T)
            )
            return _Channel(images[number], members, *as_rows)

        self._groups = []
        for group in np.unique(groups[groups >= 0]):
            members = np.flatnonzero(groups == group)
            if len(members) > 60:
                self._groups.append(
                    [channel(number, members) for number in np.flatnonzero(sees[:, members[0]])]
                )
        self._fixed = [
            np.column_stack([interpolate(each.images[reference], each.fixed_index)[0] for each in group])
            for group in self._groups
        ]

    def blend_in(self, remembered: np.ndarray, share: float) -> None:
        """Mix into the reference what each sample looked like in its own view of late; NaN for unknown."""
        for (channel,), fixed in zip(self._groups, self._fixed, strict=True):
            fixed[:, 0] += share * np.nan_to_num(remembered[channel.members] - fixed[:, 0])

    def appearance(self, step: int, weights: np.ndarray) -> np.ndarray:
        shifts, values = self._shifts(weights), np.full(len(self.origins), np.nan, np.float32)
        for (channel,) in self._groups:
            values[channel.members] = channel.moving(step, shifts)[0]
        return values

    def __call__(self, metric: Metric, step: int, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The cost in nats, and its gradient by `weights` [mode, 3]."""
        shifts = self._shifts(weights)
        cost, forces = 0.0, np.zeros_like(shifts)
        for group, fixed in zip(self._groups, self._fixed, strict=True):
            values, slopes = zip(*(channel.moving(step, shifts) for channel in group), strict=True)
            mean, by_feature = metric(fixed, np.column_stack(values))
            observations = self._worth * len(fixed) / len(group)
            cost += observations * mean
            forces[group[0].members] = observations * np.einsum("nv,vnj->nj", by_feature, slopes)
        return cost, self._field.modes[:, : len(weights)].T @ (self._design.T @ forces)

    def curvature(self, step: int, weights: np.ndarray, every: int) -> np.ndarray:
        """Σ ∇I∇Iᵀ in the modes, [mode × 3]², from every so many samples: the cost's Hessian but for a factor."""
        shifts = self._shifts(weights)
        rows = [np.zeros((0, weights.size), np.float32)]
        for channel in (channel for group in self._groups for channel in group):
            values = self._design[channel.members[::every]] @ self._field.modes[:, : len(weights)]
            rows.append(
                (values[..., None] * channel.moving(step, shifts)[1][::every, None]).reshape(len(values), -1)
            )
        jacobian = np.concatenate(rows)
        return (jacobian.T @ jacobian) * (self._worth * every)

    def _shifts(self, weights: np.ndarray) -> np.ndarray:
        return self._design @ self._field.coefficients(weights)
