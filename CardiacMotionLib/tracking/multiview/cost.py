"""The cost of one frame's motion: a metric between the reference and that frame, over the samples."""

from dataclasses import dataclass

import numpy as np

from ...model.sampling import interpolate
from ..metrics import Metric, local_correlation
from ..prior import Prior
from .samples import Samples

# Fewer samples make a poor estimate of entropy.
_SMALLEST_JOINT_GROUP, _SMALLEST_GROUP = 150, 60


@dataclass(frozen=True)
class _Channel:
    """One view's feature of some samples. Their index in it is `start` + `rate` @ their displacement."""

    images: np.ndarray
    members: np.ndarray
    fixed: np.ndarray
    start: np.ndarray
    rate: np.ndarray

    def moving(self, step: int, shifts: np.ndarray, *, gradient: bool) -> tuple[np.ndarray, np.ndarray]:
        """The values, and their derivatives by the displacement [n, 3] if asked for."""
        index = self.start + np.einsum("ajn,jn->an", self.rate, shifts.T[:, self.members])
        seen = interpolate(self.images[step], index, gradient=gradient)
        if not gradient:
            return seen[0], seen[1:]
        # Beyond the image the value is held, so it has no slope.
        slopes = seen[1:] * ((index >= 0) & (index <= np.array(self.images.shape[:0:-1])[:, None] - 1))
        return seen[0], np.einsum("ajn,an->nj", self.rate, slopes)


class FrameCost:
    """Weights are [mode, 3]. Samples are grouped by the views that see them near `weights`, if `joint`."""

    def __init__(
        self,
        prior: Prior,
        samples: Samples,
        metric: Metric,
        origins: np.ndarray,
        weights: np.ndarray,
        *,
        reference: int,
        joint: bool,
    ) -> None:
        self._prior, self._samples, self._metric, self._reference = prior, samples, metric, reference
        coefficients = prior.coefficients(weights)
        self.origins = (
            samples.slid(origins, prior.basis(origins) @ coefficients) if samples.along.any() else origins
        )
        self._design = prior.basis(self.origins)
        at_home = samples.home == np.arange(len(samples.views))[:, None]
        sees, slices = at_home, np.zeros(at_home.shape)
        if joint:
            carried = self.origins + self._design @ coefficients
            slices, sees = map(
                np.array, zip(*(view.slice_of(carried) for view in samples.views), strict=True)
            )
            _, groups, sizes = np.unique(sees | at_home, axis=1, return_inverse=True, return_counts=True)
            sees = at_home | (sees & (sizes[groups] >= _SMALLEST_JOINT_GROUP))
        groups = np.unique(sees, axis=1, return_inverse=True)[1] if joint else samples.home
        groups = np.where(samples.inside(self.origins), groups, -1)
        self._groups = [
            [self._channel(int(view), members, slices[view]) for view in np.flatnonzero(sees[:, members[0]])]
            for group in range(groups.max() + 1)
            if len(members := np.flatnonzero(groups == group)) >= _SMALLEST_GROUP
        ]

    def value(self, step: int, weights: np.ndarray) -> float:
        """In nats."""
        return self._evaluate(step, weights, gradient=False)[0]

    def with_gradient(self, step: int, weights: np.ndarray) -> tuple[float, np.ndarray]:
        cost, forces = self._evaluate(step, weights, gradient=True)
        return cost, self._prior.modes.T @ (self._design.T @ forces)

    def structure(self, rank: int, every: int) -> np.ndarray:
        """Σ ∇I∇Iᵀ of the reference in the first modes, from every so many samples: a rough Hessian."""
        at_rest = np.zeros(self.origins.shape, np.float32)
        total = np.zeros((3 * rank, 3 * rank))
        for channel in (channel for group in self._groups for channel in group):
            values = self._design[channel.members[::every]] @ self._prior.modes[:, :rank]
            slopes = channel.moving(self._reference, at_rest, gradient=True)[1][::every]
            jacobian = (values[..., None] * slopes[:, None]).reshape(len(values), -1)
            total += jacobian.T @ jacobian
        return total * (self._samples.independence * every)

    def appearance(self, step: int, weights: np.ndarray) -> np.ndarray:
        """What each sample looks like in its own view; NaN if it is not in the wall. Not with `joint`."""
        shifts, values = self._shifts(weights), np.full(len(self.origins), np.nan, np.float32)
        for (channel,) in self._groups:
            values[channel.members] = channel.moving(step, shifts, gradient=False)[0]
        return values

    def blend_in(self, appearance: np.ndarray, share: float) -> None:
        """Mix another frame's `appearance` into the reference's."""
        for (channel,) in self._groups:
            channel.fixed[:] += share * np.nan_to_num(appearance[channel.members] - channel.fixed)

    def _channel(self, number: int, members: np.ndarray, slices: np.ndarray) -> _Channel:
        samples, view = self._samples, self._samples.views[number]
        images = view.contrast if self._metric is local_correlation else view.intensities
        rate = np.tile(view.grid.lps_to_index_matrix, (len(members), 1, 1))
        start = fixed = view.grid.lps_to_index(self.origins[members])
        if view.axes == 2:
            own = samples.home[members] == number
            rate -= (rate @ (samples.along[members] * own[:, None])[..., None]) * view.grid.normal
            rate[:, 2] = 0  # thick slices say nothing of motion across them
            fixed[own] = view.grid.lps_to_index(samples.places[members[own]])
            start = np.column_stack([fixed[:, :2], np.where(own, fixed[:, 2], slices[members])])
        fixed, start, rate = (
            np.ascontiguousarray(np.moveaxis(each, 0, -1), np.float32) for each in (fixed, start, rate)
        )
        return _Channel(images, members, interpolate(images[self._reference], fixed)[0], start, rate)

    def _shifts(self, weights: np.ndarray) -> np.ndarray:
        return self._design @ self._prior.coefficients(weights)

    def _evaluate(self, step: int, weights: np.ndarray, *, gradient: bool) -> tuple[float, np.ndarray]:
        shifts = self._shifts(weights)
        cost, forces = 0.0, np.zeros_like(shifts)
        for group in self._groups:
            values, slopes = zip(
                *(channel.moving(step, shifts, gradient=gradient) for channel in group), strict=True
            )
            mean, by_feature = self._metric(
                np.column_stack([channel.fixed for channel in group]), np.column_stack(values)
            )
            # Each view brings samples of its own, so a place seen by several is in the sum several times.
            observations = self._samples.independence * len(values[0]) / len(group)
            cost += observations * mean
            if gradient:
                forces[group[0].members] = observations * np.einsum("nv,vnj->nj", by_feature, slopes)
        return cost, forces
