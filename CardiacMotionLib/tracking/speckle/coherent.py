"""Motion-coherent tracking of speckles from one frame to another (the paper's Fig. 1)."""

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from ...model.sampling import interpolate
from ..patches import Inside, scattered
from ..prior import Kernel, leading_modes
from . import likelihood
from .pyramid import Level
from .settings import SpeckleSettings

_MOST_STEPS, _PAPER_STEPS = 8, 100
_SETTLED = 0.04  # of a level's voxel
_SAMPLE_BUDGET = 30_000  # of all speckles together, which bounds the time
_RANK = 60  # one frame's motion is smooth; the solve over all frames adds the detail
# With `robust`, G is a sum of kernels, whose amplitudes are of one frame's motion.
_KERNELS = (Kernel(3.0, 2.0), Kernel(1.5, 0.63))
_SHARED_SLOPE = 0.7  # the rest of a patch's slopes is noise, which overstates the curvature
_OUTLIER = 4.0  # times the median χ², at which a speckle has half its weight


class CoherentTracker:
    """Velocities are [speckle, axis]: millimetres along the image's own two or three axes."""

    def __init__(
        self,
        levels: list[Level],
        speckles: np.ndarray,
        inside: Inside | None,
        trust: np.ndarray,
        settings: SpeckleSettings,
    ) -> None:
        """The finest patches keep to what is `inside`, if that is known. `trust` weighs each speckle."""
        self._levels, self._settings, self._trust = levels, settings, trust
        self._axes = 2 if levels[0].grid.is_plane else 3
        self._to_lps = levels[0].grid.square_axes[:, : self._axes]
        samples = int(np.clip(_SAMPLE_BUDGET // len(speckles), 100, 1000))
        self._shapes = []
        for level in levels:
            coarse = level is not levels[0]
            pattern = scattered(samples // (1 + coarse), self._axes)
            offsets = self._to_lps @ pattern * (settings.patch_mm + 2 * level.blur_mm * coarse)
            window = np.exp(-4 * np.square(pattern).sum(axis=0) * settings.robust)
            if inside is not None and settings.robust and not coarse:
                window = inside(speckles[:, None] + offsets.T)
            in_voxels = (level.grid.lps_to_index_matrix @ offsets)[: self._axes, None]
            self._shapes.append((in_voxels.astype(np.float32), window.astype(np.float32)))
        self._modes = self._coherent_modes(speckles) if settings.coherence else None

    def follow(
        self, source: int, target: int, positions: np.ndarray, expected: np.ndarray | None = None
    ) -> np.ndarray:
        """Where the speckles at `positions` of the step `source` are at `target`.

        The search starts from rest or from the `expected` positions, whichever fits better.
        """
        starts = [np.zeros((len(positions), self._axes))]
        if expected is not None:
            starts.append((expected - positions) @ self._to_lps)
        for level, shape in zip(self._levels[::-1], self._shapes[::-1], strict=True):
            speckles = _Speckles(level, *shape, self._to_lps, positions, source, target, self._settings)
            starts = [
                self._descend(speckles, min(starts, key=speckles.cost) if len(starts) > 1 else starts[0])
            ]
        return positions + starts[0] @ self._to_lps.T

    def correlation(self, source: int, target: int, positions: np.ndarray, found: np.ndarray) -> float:
        """Of the typical speckle at `positions` of `source` with where it was `found` at `target`."""
        level, shape = self._levels[0], self._shapes[0]
        before, after = (
            _Speckles(level, *shape, self._to_lps, places, step, step, self._settings)
            for places, step in ((positions, source), (found, target))
        )
        return float(np.median(before.correlation(after)))

    def _coherent_modes(self, speckles: np.ndarray) -> np.ndarray:
        """Those of the paper's G."""
        anchors = speckles[:: 1 + len(speckles) // 400]
        kernels = _KERNELS if self._settings.robust else (Kernel(1.0, 1.0),)

        def kernel(points: np.ndarray) -> np.ndarray:
            squares = cdist(points, anchors, "sqeuclidean") / self._settings.coherence_mm**2
            return np.sum(
                [amplitude**2 * np.exp(-squares / 2 / width**2) for width, amplitude in kernels], axis=0
            )

        rank = _RANK if self._settings.robust else len(anchors)
        return leading_modes(kernel(speckles), kernel(anchors), rank)

    def _descend(self, speckles: "_Speckles", velocities: np.ndarray) -> np.ndarray:
        """Gauss-Newton steps; the paper's plain descent is stable only with steps too small to use."""
        voxel = speckles.voxel_mm
        for _ in range(_MOST_STEPS if self._settings.robust else _PAPER_STEPS):
            pulls, curvature = speckles.quadratic(velocities)
            pulls, curvature = pulls * self._trust[:, None], curvature * self._trust[:, None, None]
            if self._modes is None:
                damping = (
                    np.eye(self._axes) * (1e-3 * np.trace(curvature, axis1=1, axis2=2) + 1e-9)[:, None, None]
                )
                change = -np.linalg.solve(curvature + damping, pulls[..., None])[..., 0].clip(-voxel, voxel)
            else:
                change = self._coherent_minimum(self._modes, pulls, curvature, velocities) - velocities
                change *= 2 * voxel / max(np.abs(change).max(), 2 * voxel)
            velocities = velocities + change
            if np.sqrt(np.mean(change**2)) < _SETTLED * voxel:
                break
        return velocities

    def _coherent_minimum(
        self, modes: np.ndarray, pulls: np.ndarray, curvature: np.ndarray, velocities: np.ndarray
    ) -> np.ndarray:
        """The velocities that minimise the likelihood's quadratic model plus λ tr(WᵀGW)."""
        axes, rank = self._axes, modes.shape[1]
        blocks = modes.T @ (curvature.reshape(len(modes), -1, 1) * modes[:, None]).reshape(len(modes), -1)
        hessian = blocks.reshape(rank, axes, axes, rank).swapaxes(0, 1).reshape(axes * rank, -1)
        hessian[np.diag_indices_from(hessian)] += 2 * self._settings.stiffness
        wanted = (np.einsum("nab,nb->an", curvature, velocities) - pulls.T) @ modes
        solution = linalg.cho_solve(
            linalg.cho_factor(hessian, check_finite=False), wanted.ravel(), check_finite=False
        )
        return modes @ solution.reshape(axes, rank).T


class _Speckles:
    """The patches of one frame at one level, to be found in another frame."""

    def __init__(
        self,
        level: Level,
        offsets: np.ndarray,
        window: np.ndarray,
        to_lps: np.ndarray,
        positions: np.ndarray,
        source: int,
        target: int,
        settings: SpeckleSettings,
    ) -> None:
        axes = len(offsets)
        self._target, self._offsets, self._robust = level.images[target], offsets, settings.robust
        self._to_index = (level.grid.lps_to_index_matrix @ to_lps)[:axes]
        self._centres = level.grid.lps_to_index(positions)[:, :axes]
        self.voxel_mm = float(level.grid.spacing[:axes].min())
        seen = interpolate(level.images[source], self._index(np.zeros(axes)), gradient=True)
        self._window = window * ~np.isnan(seen[0])
        self._total = self._window.sum(axis=1) + 1e-6
        np.nan_to_num(seen, copy=False)
        if self._robust:  # a patch may brighten as a whole
            seen -= self._mean(seen)[..., None]
        self._values = seen[0]
        # The template's slopes stand in for the target's, and are so taken only once.
        self._slopes = np.tensordot(self._to_index.T.astype(np.float32), seen[1:], 1)
        weighted = (self._slopes * self._window).swapaxes(0, 1)
        self._structure = (weighted @ self._slopes.transpose(1, 2, 0)).astype(float)
        self._contrast = self._mean(self._values**2)
        # The paper counts every voxel as an observation; `robust` counts speckles.
        cell_mm = (
            max(3.5 * level.blur_mm, 2.0) if self._robust else level.grid.spacing[:axes].prod() ** (1 / axes)
        )
        self._observations = (settings.patch_mm / cell_mm) ** axes / np.maximum(
            self._total, self._total.max() / 2
        )

    def cost(self, velocities: np.ndarray) -> float:
        difference, weights = self._difference(velocities)
        return float(np.vdot(likelihood.cost(difference), weights) / (weights.sum() + 1e-6))

    def correlation(self, other: "_Speckles") -> np.ndarray:
        """By speckle, with the same ones cut elsewhere. It is of the slopes, which borders rule less."""
        window, a, b = self._window * other._window, self._slopes, other._slopes
        cross, *powers = (np.einsum("ank,ank,nk->n", *pair, window) for pair in ((a, b), (a, a), (b, b)))
        return cross / np.sqrt(powers[0] * powers[1] + 1e-12)

    def quadratic(self, velocities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likelihood's gradient (the paper's P) and curvature for each speckle."""
        difference, weights = self._difference(velocities)
        force = likelihood.slope(difference) * weights
        pulls = np.einsum("ank,nk->na", self._slopes, force).astype(float)
        curvature = (
            self._structure * (_SHARED_SLOPE * self._mean(likelihood.curvature(difference)))[:, None, None]
        )
        weight = self._observations
        if self._robust:  # by the noise; less if it matches badly, or pulls away from the others
            misfit = np.einsum("nk,nk->n", force, difference) / self._total / 2
            correlation = np.clip(1 - misfit / (2 * self._contrast + 1e-9), 0.05, 1)
            weight = np.minimum(weight, 1) * correlation**2 / (misfit + np.median(misfit) + 1e-4)
            chi2 = (
                weight * np.einsum("na,na->n", pulls, pulls) / (np.trace(curvature, axis1=1, axis2=2) + 1e-9)
            )
            weight = weight / (1 + chi2 / (_OUTLIER * np.median(chi2) + 1e-9))
        return pulls * weight[:, None], curvature * weight[:, None, None]

    def _index(self, velocities: np.ndarray) -> np.ndarray:
        return (self._centres + velocities @ self._to_index.T).T[..., None].astype(np.float32) + self._offsets

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return np.einsum("...nk,nk->...n", values, self._window) / self._total

    def _difference(self, velocities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        difference = interpolate(self._target, self._index(velocities))[0] - self._values
        missing = np.isnan(difference)
        difference[missing] = 0
        weights = self._window * ~missing
        if self._robust:
            difference -= (np.einsum("nk,nk->n", difference, weights) / (weights.sum(axis=1) + 1e-6))[:, None]
        return difference, weights
