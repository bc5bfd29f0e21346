"""Motion-coherent tracking of speckles from one frame to another (the paper's Fig. 1)."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from ..estimation.patches import Inside, scattered
from ..model.sampling import interpolate
from . import likelihood
from .pyramid import Level
from .settings import SpeckleSettings

_MOST_STEPS = 8
_SETTLED = 0.04  # of a level's voxel
_SAMPLE_BUDGET = 30_000
_RANK = 60
_SPEED_MM = 2.0
_GROW = 2.0
_BROAD = 1.5


@dataclass
class _Templates:
    """One level's patches of the earlier frame."""

    values: np.ndarray
    slopes: np.ndarray
    weights: np.ndarray


class CoherentTracker:
    def __init__(
        self, levels: list[Level], speckles: np.ndarray, inside: Inside | None, settings: SpeckleSettings
    ) -> None:
        self._levels, self._settings = levels, settings
        grid = levels[0].grid
        self._axes = 2 if grid.is_plane else 3
        self._frame = np.linalg.qr(grid.direction)[0][:, : self._axes]
        samples = int(np.clip(_SAMPLE_BUDGET // len(speckles), 100, 1000))
        self._offsets, self._windows = [], []
        for number, level in enumerate(levels):
            width = settings.patch_mm + _GROW * level.blur_mm * (number > 0)
            pattern = scattered(samples // (1 + (number > 0)), self._axes)
            offsets = self._frame @ pattern * width
            self._offsets.append(
                (level.grid.lps_to_index_matrix @ offsets)[: self._axes, None].astype(np.float32)
            )
            if inside is not None and number == 0:
                window = inside(speckles[:, None] + offsets.T)
            else:
                window = np.exp(-4 * settings.robust * np.square(pattern).sum(axis=0))
            self._windows.append(
                np.broadcast_to(window, (len(speckles), pattern.shape[1])).astype(np.float32)
            )
        self._modes = self._coherent_modes(speckles) if settings.coherence else None

    def follow(self, source: int, target: int, positions: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Where the speckles at `positions` of the step `source` are at `target`."""
        guesses = [np.zeros((len(positions), self._axes))]
        if expected is not positions:
            guesses.append((expected - positions) @ self._frame)
        for number in reversed(range(len(self._levels))):
            guesses = [self._descend(number, source, target, positions, guesses)]
        return positions + guesses[0] @ self._frame.T

    def _coherent_modes(self, speckles: np.ndarray) -> np.ndarray:
        """Φ with ΦΦᵀ ≈ G, so that V = GW is V = Φz, and tr(WᵀGW) is |z|²."""
        squares = cdist(speckles, speckles, "sqeuclidean") / self._settings.coherence_mm**2
        kernel = np.exp(-squares / 2)
        if self._settings.robust:
            kernel = _SPEED_MM**2 * (
                np.exp(-squares / 2 / (2 * _BROAD) ** 2) + 0.1 * np.exp(-squares / 2 / _BROAD**2)
            )
        variances, vectors = linalg.eigh(kernel, driver="evd")
        return (vectors * np.sqrt(np.maximum(variances, 0)))[:, -_RANK:]

    def _descend(
        self, number: int, source: int, target: int, positions: np.ndarray, guesses: list[np.ndarray]
    ) -> np.ndarray:
        level, robust = self._levels[number], self._settings.robust
        to_index = (level.grid.lps_to_index_matrix @ self._frame)[: self._axes]
        centres = level.grid.lps_to_index(positions)[:, : self._axes]

        def cut(step: int, velocities: np.ndarray, gradient: bool = False) -> np.ndarray:
            index = (centres + velocities @ to_index.T).T[..., None].astype(np.float32) + self._offsets[
                number
            ]
            return interpolate(level.images[step], index, gradient=gradient)

        template = cut(source, 0 * guesses[0], gradient=True)
        window = self._windows[number] * ~np.isnan(template[0])
        np.nan_to_num(template, copy=False)
        total = window.sum(axis=1) + 1e-6
        slopes = np.tensordot(to_index.T.astype(np.float32), template[1:], 1)
        if robust:  # a patch may brighten as a whole
            slopes -= (np.einsum("ank,nk->an", slopes, window) / total)[..., None]
        structure = (slopes * window).swapaxes(0, 1) @ slopes.transpose(1, 2, 0)
        contrast = (
            np.einsum(
                "nk,nk->n",
                window,
                np.square(template[0] - (np.einsum("nk,nk->n", window, template[0]) / total)[:, None]),
            )
            / total
        )

        def differences(velocities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            difference = cut(target, velocities)[0] - template[0]
            missing = np.isnan(difference)
            difference[missing] = 0
            weights = window * ~missing
            if robust:
                difference -= (np.einsum("nk,nk->n", difference, weights) / (weights.sum(axis=1) + 1e-6))[
                    :, None
                ]
            return difference, weights

        tried = [differences(guess) for guess in guesses]
        best = (
            int(np.argmin([np.vdot(likelihood.cost(e), w) / (w.sum() + 1e-6) for e, w in tried]))
            if len(tried) > 1
            else 0
        )
        velocities, (difference, weights) = guesses[best], tried[best]
        voxel = float(level.grid.spacing[: self._axes].min())
        for step in range(_MOST_STEPS if robust else 100):
            if step:
                difference, weights = differences(velocities)
            force = likelihood.slope(difference)
            pulls = np.einsum("ank,nk->na", slopes, force * weights).astype(float)
            bend = 2 - np.einsum("nk,nk->n", force * force, weights) / total / 2
            curvature = structure * bend[:, None, None].astype(float)
            if robust:
                misfit = np.einsum("nk,nk->n", force * difference, weights) / total / 2
                trust = self._trust(level, misfit, contrast, pulls, curvature, total)
                pulls, curvature = pulls * trust[:, None], curvature * trust[:, None, None]
            else:
                pulls, curvature = (
                    each
                    * self._settings.patch_mm**self._axes
                    / level.grid.spacing[: self._axes].prod()
                    / window.shape[1]
                    for each in (pulls, curvature)
                )
            change = self._newton(pulls, curvature * _SHARED, velocities, voxel) - velocities
            velocities = (
                velocities + change * min(1.0, 2 * voxel / (np.abs(change).max() + 1e-9))
                if self._modes is not None
                else velocities + change.clip(-voxel, voxel)
            )
            if np.sqrt(np.mean(change**2)) < _SETTLED * voxel:
                break
        return velocities

    def _trust(
        self,
        level: Level,
        misfit: np.ndarray,
        contrast: np.ndarray,
        pulls: np.ndarray,
        curvature: np.ndarray,
        total: np.ndarray,
    ) -> np.ndarray:
        """Each speckle's weight: its independent samples over their noise, less if it matches badly or pulls away."""
        cell = max(3.5 * level.blur_mm, 2.0)
        independent = np.minimum(
            (self._settings.patch_mm / cell) ** self._axes / np.maximum(total, total.max() / 2), 1
        )
        likeness = np.clip(1 - misfit / (2 * contrast + 1e-9), 0.05, 1)
        trust = independent * likeness**2 / (misfit + np.median(misfit) + 1e-4)
        chi2 = trust * np.einsum("na,na->n", pulls, pulls) / (np.trace(curvature, axis1=1, axis2=2) + 1e-9)
        return trust / (1 + chi2 / (4 * np.median(chi2) + 1e-9))

    def _newton(
        self, pulls: np.ndarray, curvature: np.ndarray, velocities: np.ndarray, voxel: float
    ) -> np.ndarray:
        """The velocities that minimise the quadratic model of the likelihood plus λ tr(WᵀGW)."""
        wanted = np.einsum("nab,nb->na", curvature, velocities) - pulls
        if self._modes is None:
            damping = (
                np.eye(self._axes) * (1e-3 * np.trace(curvature, axis1=1, axis2=2) + 1e-9)[:, None, None]
            )
            return velocities - np.linalg.solve(curvature + damping, pulls[..., None])[..., 0]
        modes = self._modes
        rank = modes.shape[1]
        blocks = modes.T @ (curvature.reshape(len(modes), -1, 1) * modes[:, None]).reshape(len(modes), -1)
        hessian = (
            blocks.reshape(rank, self._axes, self._axes, rank)
            .transpose(1, 0, 2, 3)
            .reshape(self._axes * rank, -1)
        )
        hessian[np.diag_indices_from(hessian)] += 2 * self._settings.stiffness
        solution = linalg.cho_solve(
            linalg.cho_factor(hessian, check_finite=False), (wanted.T @ modes).ravel(), check_finite=False
        )
        return modes @ solution.reshape(self._axes, rank).T


_SHARED = 0.7
