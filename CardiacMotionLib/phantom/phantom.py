"""Simulated images together with the truth about them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from ..model.bspline import basis, faded, lattice_around
from ..model.cine import Cine
from ..model.evidence import Evidence, Quality
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.motion import Coverage, Motion
from ..model.points import Points
from .heart import END_SYSTOLE_PHASE, Heart

BEAT_MS = 900.0


def frame_phases(frames: int, beats: float | None, start: float = 0.0) -> np.ndarray:
    """Evenly spaced phases over a number of beats, or, for None, from end-diastole to end-systole."""
    if beats is None:
        return start + np.linspace(0, END_SYSTOLE_PHASE, frames)
    return start + np.arange(frames) * beats / frames


@dataclass(frozen=True, eq=False)
class Phantom:
    """Views of `heart` at `phases`. Its mask, points and landmarks are those of `reference_frame`."""

    heart: Heart
    views: list[Cine]
    phases: np.ndarray
    mask_grid: Grid
    tagged: bool = False
    reference_frame: int = 0

    def drawn_on(self, frame: int) -> "Phantom":
        """The same images with another reference frame."""
        return replace(self, reference_frame=frame)

    @property
    def end_systole(self) -> int:
        return int(np.argmax(self.heart.contraction(self.phases).round(6)))

    @cached_property
    def mask(self) -> Mask:
        at_rest = self.heart.carry_back(self.mask_grid.centres(), self._reference_phase)
        return Mask(self.heart.in_wall(at_rest), self.mask_grid, "the phantom's wall")

    @property
    def points(self) -> Points:
        """Nine mid-wall fiducials; in the plane, if the mask is one."""
        levels = np.repeat([0.15, 0.45, 0.75], 3)
        places = self.heart.surface(0.5, levels, np.arange(9) * 160.0 + 30)
        if self.mask_grid.is_plane:
            places = self.heart.surface(0.5, np.linspace(0.1, 0.85, 9), np.arange(9) * 180.0)
        places = self.heart.carry(places, self._reference_phase)
        if self.mask_grid.is_plane:
            places = self.mask_grid.index_to_lps(self.mask_grid.lps_to_index(places) * (1, 1, 0))
        return Points(tuple(f"P{number}" for number in range(1, 10)), places)

    @property
    def landmarks(self) -> Points:
        at_rest = self.heart.landmarks()
        return replace(at_rest, positions=self.heart.carry(at_rest.positions, self._reference_phase))

    def truth(self, points: np.ndarray) -> np.ndarray:
        """Where wall `points` [n, 3] of the reference frame really are in every frame: [frame, n, 3]."""
        at_rest = self.heart.carry_back(points, self._reference_phase)
        return np.stack([self.heart.carry(at_rest, phase) for phase in self.phases])

    def errors_mm(self, motion: Motion, points: np.ndarray | None = None) -> np.ndarray:
        """[frame, point]: how far `motion` is off, by default at 500 points from the whole wall.

        If the mask is a plane, only the part in that plane counts.
        """
        if points is None:
            points = np.random.default_rng(0).permutation(self.mask.positions())[:500]
        miss = motion.carry(points) - self.truth(points)[motion.frames.start : motion.frames.stop]
        if self.mask_grid.is_plane:
            miss -= (miss @ self.mask_grid.normal)[..., None] * self.mask_grid.normal
        return np.linalg.norm(miss, axis=-1)

    def exact_motion(self, spacing_mm: float = 5.0) -> Motion:
        """The true motion as a `Motion`, observed everywhere: a fine B-spline fitted to it in the wall."""
        faces = self.heart.surface(
            [[[0]], [[1]]], np.sin(np.linspace(0, np.pi / 2, 50))[:, None], np.arange(0, 360, 6)
        )
        samples = np.concatenate([self.heart.wall_points(20_000), faces.reshape(-1, 3)])
        samples = self.heart.carry(samples, self._reference_phase)
        lattice = lattice_around(
            Grid.around(samples, 1, 3, self.heart.axes).corners(), spacing_mm, self.heart.axes
        )
        design = basis(lattice, samples)
        shifts = (self.truth(samples) - samples).swapaxes(0, 1).reshape(len(samples), -1)
        normal = sparse.triu(design.T @ design + 1e-4 * _curvature(lattice), format="coo")
        reach = (normal.col - normal.row).max()
        bands = np.zeros((reach + 1, normal.shape[0]))
        bands[reach + normal.row - normal.col, normal.col] = normal.data
        fitted = linalg.solveh_banded(bands, design.T @ shifts, overwrite_ab=True, check_finite=False)
        frames = len(self.phases)
        places = samples[:3000]
        perfect = np.zeros((frames, len(places)))
        quality = Quality(np.tile(np.eye(3), (len(places), 1, 1)), perfect + 1, perfect, perfect, perfect[0])
        beats = np.ptp(self.phases) * frames / (frames - 1)
        coverage: Coverage = "partial" if beats < 0.95 else "whole" if beats < 1.2 else "several"
        in_phase = np.abs((self.phases - self._reference_phase + 0.5) % 1 - 0.5) < beats / frames / 2
        return Motion(
            *faded(lattice, fitted.reshape(-1, frames, 3).swapaxes(0, 1)),
            frames=range(frames),
            reference_frame=self.reference_frame,
            times_ms=self.views[0].times_ms,
            evidence=Evidence(places, quality, reach_mm=8.0),
            mask=self.mask,
            coverage=coverage,
            repeats=tuple(np.flatnonzero(in_phase).tolist()) if coverage == "several" else (),
            acquisition="tagged" if self.tagged else "echo",
            method="exact",
        )

    @property
    def _reference_phase(self) -> float:
        return float(self.phases[self.reference_frame])


def _curvature(lattice: Grid) -> sparse.csr_array:
    """The sum of squared second differences along each axis, as a quadratic form."""
    x, y, z = (sparse.csr_array(np.diff(np.eye(count), 2, axis=0)) for count in lattice.size)
    return sparse.kronsum(sparse.kronsum(x.T @ x, y.T @ y), z.T @ z)
