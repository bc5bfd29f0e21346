"""The multi-view paper's method: every frame registered to the reference, from the solution before it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress
from typing import Any

import numpy as np

from ...model.progress import Progress
from ...model.threads import in_background, in_parallel
from ..acquisition import Acquisition
from ..checks import check_enough
from ..inputs import Inputs
from ..patches import Patches
from ..prior import COHERENT, DEEPEST_MM, UNRESOLVED_SHEAR, Prior, lattice_over
from ..problem import FEWEST_STEPS
from .breathholds import aligned, describe_shifts
from .samples import Samples
from .search import Search
from .settings import MultiviewSettings
from .sweep import Registration
from .views import View

_SAMPLES = 4000  # ten to each weight that the sweep changes
_FEWEST_PIXELS = 60  # a square centimetre
# (into the cavity, outwards). Tags lie in the wall, and its surroundings slide; plain cine has only borders,
# which thick slices blur over several millimetres.
_TAG_MARGINS_MM, _CINE_MARGINS_MM = (-0.3, -1.0), (4.0, 3.0)
_BORDERED_SHEAR = 0.5  # borders show the wall thicken, but not shear
_UNRESOLVED_DEPTH_MM = 3.0  # a thickening that rose further into the cavity would fold the wall there
_SHORT_AXIS = 0.85  # the least cosine between a slice's normal and the long axis
_TILE_MM, _TILE_SAMPLES = 5.0, 24  # about a tag period, with a sample to each mm²
# Tags run along the rows or at 45°. Tiles in step with them would all cut them alike, and share one bias.
_TILE_TURN_DEG = 22.5


class MultiviewStart:
    """Its states are the prior's weights."""

    method = "multiview"
    reach_mm = 12.0

    def __init__(self, inputs: Inputs, acquisition: Acquisition, settings: MultiviewSettings) -> None:
        assert inputs.anatomy is not None
        self._inputs, self._settings, self._sees_all = inputs, settings, acquisition.sees_all
        mask, tagged = inputs.anatomy.drawn, acquisition.kind == "tagged"
        views = in_parallel(
            lambda view: View.prepared(view[0], inputs.usable, mask.probes, tagged=view[1]),
            zip(inputs.views, acquisition.tagged_views, strict=True),
        )
        self._body, first = inputs.anatomy.body, views[0].grid
        self._region = self._body.region(*(_TAG_MARGINS_MM if tagged else _CINE_MARGINS_MM))
        self._pixels = [
            centres[self._region.contains(centres)] for centres in (view.grid.centres() for view in views)
        ]
        check_enough(sum(map(len, self._pixels)), _FEWEST_PIXELS, mask)

        planar = len(views) == 1 and first.is_plane
        self.tissue = self._pixels[0] if planar else self._body.region(0, 0).positions()
        sampled = self.tissue if planar or tagged else self._region.positions()
        lattice = lattice_over(
            np.concatenate([sampled, inputs.places]), first, settings.grid_mm, planar=planar
        )
        body = self._body if settings.wall_shear else None
        bordered = [self._shows_borders(view) for view in views]
        shear = (
            1.0 if tagged and acquisition.sees_all else _BORDERED_SHEAR if any(bordered) else UNRESOLVED_SHEAR
        )
        deepest_mm = DEEPEST_MM if tagged and acquisition.sees_all else _UNRESOLVED_DEPTH_MM
        prior = in_background(
            lambda: Prior.over(
                sampled, lattice, COHERENT, settings.coherence_mm, body, shear, deepest_mm=deepest_mm
            )
        )

        given = inputs.given_mask or inputs.mask or mask
        self._views, shifts = aligned(views, mask, given) if settings.align_slices else (views, [])
        self.cine_views = [view for view in self._views if settings.borders and not view.tagged]
        self.short_axes = list(compress(self._views, bordered))
        # Motion through the slices can be allowed for only if some view sees it, or the borders tell it.
        sliding = self._body if settings.slide and acquisition.sees_all else None
        self._slides = settings.slide and (acquisition.sees_all or (any(bordered) and not planar))
        self.samples = Samples.drawn(self._views, self._pixels, self._region.contains, sliding, _SAMPLES)
        steps = len(inputs.usable)
        self._has_large_steps = (
            len(self.cine_views) == len(views)
            and settings.refine
            and settings.warm_start
            and steps < FEWEST_STEPS
        )
        self.thumbnails = np.hstack([view.contrast[..., ::2, ::2].reshape(steps, -1) for view in self._views])
        self.findings: dict[str, Any] = {"slice_shifts": shifts}
        self.warnings = describe_shifts(shifts)
        self.prior = prior.result()

    @cached_property
    def _registration(self) -> Registration:
        return Registration(self.prior, self.samples, self._inputs.reference, self._settings)

    def sweep(self, progress: Progress) -> np.ndarray:
        if self._has_large_steps:
            search = Search(self.prior, self.samples, self._inputs.reference)
            return np.array(in_parallel(search.weights, range(len(self._inputs.usable))))
        steps = np.concatenate(self._inputs.sweeps)
        weights = np.empty((len(self._inputs.usable), self.prior.rank, 3))
        weights[steps] = list(self._swept(self._inputs.sweeps, progress))
        return weights

    def back_to_first(self, progress: Progress) -> np.ndarray:
        """The weights of the first step alone."""
        return list(self._swept(self._inputs.sweeps[1:], progress))[-1]

    def shortcut(self, state: np.ndarray, source: int, target: int) -> np.ndarray:
        return self._registration.register(target, state)

    def shifts(self, states: np.ndarray, points: np.ndarray) -> np.ndarray:
        return self.prior.at(points) @ states

    def weights(self, states: np.ndarray) -> np.ndarray:
        return states.astype(np.float32)

    def patches(self, weights: np.ndarray) -> list[Patches]:
        """Of each view that has any."""
        made = [
            self._tiles(view, pixels)
            for view, pixels in zip(self._views, self._pixels, strict=True)
            if len(pixels)
        ]
        made = [tiles for tiles in made if len(tiles)]
        check_enough(len(made), 1, self._inputs.drawn)
        return made

    def _shows_borders(self, view: View) -> bool:
        settings, anatomy = self._settings, self._inputs.anatomy
        if view.tagged or not (settings.borders and settings.refine) or not (anatomy and anatomy.ventricle):
            return False
        return bool(abs(view.grid.normal @ anatomy.ventricle.own_axis().direction) > _SHORT_AXIS)

    def _tiles(self, view: View, pixels: np.ndarray) -> Patches:
        correlates = self._settings.metric == "correlation"
        region = self._region
        if view in self.short_axes and not self._sees_all:
            # The borders hold the endocardium firmly, and its texture would only drag it.
            region = self._body.outer_region(_CINE_MARGINS_MM[1])
            pixels = view.grid.centres()[region.contains(view.grid.centres())]
        tiles = Patches.tiling(
            view.contrast,
            view.grid,
            region.contains,
            pixels,
            axes=view.axes,
            size_mm=_TILE_MM,
            samples=_TILE_SAMPLES,
            turn_deg=_TILE_TURN_DEG if view.tagged else 0.0,
        )
        along = view.unchanging_along(tiles.centres, self._body) if self._slides and view.axes == 2 else None
        return replace(tiles, along=along, edges_only=not view.tagged, centred=correlates)

    def _swept(self, sweeps: tuple[np.ndarray, ...], progress: Progress) -> Iterator[np.ndarray]:
        solutions = chain.from_iterable(
            self._registration.sweep(steps, self._inputs.clock) for steps in sweeps
        )
        for number, solution in enumerate(solutions):
            progress(number / sum(map(len, sweeps)), "Registering frames")
            yield solution
