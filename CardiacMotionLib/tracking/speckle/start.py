"""The speckle paper's method: motion-coherent tracking from frame to frame."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...model.progress import Progress
from ...model.threads import in_background
from ..checks import check_enough
from ..inputs import Inputs
from ..multiview.views import View
from ..patches import Patches
from ..prior import COHERENT, INCOHERENT, UNRESOLVED_SHEAR, Prior, lattice_over
from .clutter import Clutter
from .coherent import CoherentTracker
from .kalman import Kalman
from .lining import border_patches, long_axis_section
from .pyramid import pyramid
from .search import Search
from .settings import SpeckleSettings
from .shadows import StillEdges
from .tissue import Tissue

# Of a speckle's track, for fitting the spline to it: as a start for the solve, or as the result.
_START_NOISE_MM, _RESULT_NOISE_MM = 0.3, 0.01
_FEWEST_STEPS = 10  # with fewer, the base may move by more than a patch's width in one
_SEARCH_LEVEL = 2  # blurred by 2.4 mm, which leaves no speckle
_LEAST_CORRELATION = 0.1  # of speckles with their matches; chance gives up to 0.08
_CLUTTER_TRUST = 0.01  # not zero, since the suspicion is confirmed only later


class SpeckleStart:
    """Its states are the speckles' positions."""

    method = "speckle"
    reach_mm = 8.0

    def __init__(self, inputs: Inputs, settings: SpeckleSettings) -> None:
        self._inputs, self._settings = inputs, settings
        tissue = Tissue(inputs, settings.patch_mm)
        self.tissue, self._speckles = tissue.places, tissue.speckles
        self._prior = in_background(self._built_prior)
        levels, grey_levels = pyramid(
            inputs.views[0], inputs.usable, inputs.places, settings.levels, settings.grey_levels
        )
        searches = len(inputs.clock) < _FEWEST_STEPS and len(levels) > _SEARCH_LEVEL
        section = long_axis_section(inputs.anatomy) if searches else None
        # Before any edges are blanked: a border may well be steep in the same place in so few frames.
        self._search = Search(levels[_SEARCH_LEVEL], section, inputs.reference) if section else None
        self._edges = (
            StillEdges(levels, self.tissue)
            if inputs.anatomy and settings.robust and len(levels) > 1
            else None
        )
        self._tiles = tiles = tissue.tiles(levels[0])
        check_enough(len(tiles), 1, inputs.drawn)
        coarsest = levels[-1].images
        self.thumbnails = np.nan_to_num(coarsest - coarsest[inputs.reference]).reshape(len(coarsest), -1)

        # A fiducial is followed as it is placed, even on what stands still.
        eligible = np.zeros(len(tiles), bool)
        if inputs.anatomy and settings.robust:
            eligible = inputs.anatomy.wall.contains(tiles.centres)
        self._clutter = Clutter(tiles, self.thumbnails, eligible)
        suspect = self._clutter.suspects[KDTree(tiles.centres).query(self._speckles)[1]]
        trust = np.where(suspect, _CLUTTER_TRUST, 1.0)
        inside = tissue.contains if inputs.anatomy else None
        self._tracker = CoherentTracker(levels, self._speckles, inside, trust, settings)
        self._blurred = levels[1] if settings.borders and len(levels) > 1 else None
        self.findings: dict[str, Any] = {"grey_levels": grey_levels, "speckles": len(self._speckles)}
        self.warnings: list[str] = []
        self.short_axes: list[View] = []
        self.cine_views: list[View] = []

    @property
    def prior(self) -> Prior:
        return self._prior.result()

    def sweep(self, progress: Progress) -> np.ndarray:
        """From frame to frame, both ways from the reference (the paper's Fig. 2).

        Each template is cut where its speckle was measured: at the filtered position, lag would become drift.
        """
        clock, dynamics, done = self._inputs.clock, self._settings.dynamics, 0
        tracks = np.empty((len(clock), *self._speckles.shape))
        for steps in self._inputs.sweeps:
            kalman, found = Kalman(self._speckles), [self._speckles]
            for source, target in pairwise(steps):
                progress(done / len(clock), "Tracking speckles")
                expected = kalman.predict(abs(clock[target] - clock[source]))
                found.append(self._next(source, target, found[-1], expected if dynamics else None))
                kalman.update(found[-1])
                done += 1
            tracks[steps] = kalman.smoothed() if dynamics else found
        return tracks

    def shortcut(self, state: np.ndarray, source: int, target: int) -> np.ndarray:
        return self._tracker.follow(source, target, state)

    def shifts(self, states: np.ndarray, points: np.ndarray) -> np.ndarray:
        return states[:, KDTree(self._speckles).query(points)[1]]

    def weights(self, states: np.ndarray) -> np.ndarray:
        noise_mm = _START_NOISE_MM if self._settings.refine else _RESULT_NOISE_MM
        return self.prior.fitted(self._speckles, states - self._speckles, noise_mm)

    def patches(self, weights: np.ndarray) -> list[Patches]:
        if self._edges:
            self._edges.restore_borders(self.prior, weights)
        cluttered = self._clutter.confirmed(self.prior, weights)
        self.findings["clutter_share"] = round(float(cluttered.mean()), 3)
        return [replace(self._tiles, tissue=self._tiles.tissue * ~cluttered[:, None])]

    def border(self, weights: np.ndarray) -> Patches | None:
        """For `Problem.echo_border`."""
        section = long_axis_section(self._inputs.anatomy)
        if section is None or self._blurred is None:
            return None
        return border_patches(section, self._blurred, self.prior, weights)

    def _next(self, source: int, target: int, state: np.ndarray, expected: np.ndarray | None) -> np.ndarray:
        """By the speckle or, if that is not found again, by a direct match with the reference."""
        found = self._tracker.follow(source, target, state, expected)
        if self._search and self._tracker.correlation(source, target, state, found) < _LEAST_CORRELATION:
            return self._speckles + self._search.shifts(target, self._speckles)
        return found

    def _built_prior(self) -> Prior:
        inputs, settings, grid = self._inputs, self._settings, self._inputs.views[0].grid
        covered = np.concatenate([self.tissue, inputs.places])
        lattice = lattice_over(covered, grid, settings.grid_mm, planar=grid.is_plane)
        if not settings.coherence:
            return Prior.over(self.tissue, lattice, INCOHERENT, settings.coherence_mm)
        body = inputs.anatomy.body if inputs.anatomy and settings.wall_shear else None
        shear = UNRESOLVED_SHEAR if grid.is_plane else 1.0
        return Prior.over(self.tissue, lattice, COHERENT, settings.coherence_mm, body, shear)
