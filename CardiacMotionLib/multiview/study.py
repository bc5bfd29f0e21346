"""A study made ready for registration: its views, what they can see, and where they are sampled."""

from dataclasses import replace

import numpy as np

from ..estimation.checks import check_enough
from ..estimation.field import Field
from ..estimation.job import Job
from ..estimation.patches import Patches
from ..estimation.threads import in_parallel, meanwhile
from ..estimation.wall import Wall
from ..model.mask import Mask
from .breathholds import aligned
from .samples import Samples
from .settings import MultiviewSettings
from .views import View

_SAMPLES = 4000
# (into the cavity, outwards). Tags lie in the wall, and its surroundings slide; plain cine has only borders.
_TAG_MARGINS_MM, _CINE_MARGINS_MM = (-0.3, -1.0), (2.5, 1.5)
_TILE_MM, _TILE_SAMPLES = 5.0, 24
_CROSSING = 0.9  # the cosine under which two views see different directions


class Study:
    def __init__(self, job: Job, mask: Mask, settings: MultiviewSettings) -> None:
        self.job, self._mask = job, mask
        coming_wall = meanwhile(lambda: Wall(mask))
        views = in_parallel(lambda cine: View.prepared(cine, job.usable, mask.probes), job.views)
        self.wall, first = coming_wall.result(), views[0].grid
        self.tagged = any(view.tagged for view in views)
        self.sees_all = any(
            view.axes == 3 or abs(view.grid.normal @ first.normal) < _CROSSING for view in views
        )
        self.directions = np.eye(3) - (not self.sees_all) * np.outer(first.normal, first.normal)
        """The projector onto those in which motion shows."""

        self._region = self.wall.region(*(_TAG_MARGINS_MM if self.tagged else _CINE_MARGINS_MM))
        self._pixels = [
            centres[self._region.contains(centres)] for centres in (view.grid.centres() for view in views)
        ]
        check_enough(sum(map(len, self._pixels)), 60, mask)
        planar, resolved = len(views) == 1 and first.is_plane, self.tagged and self.sees_all
        self.tissue = self._pixels[0] if planar else self.wall.region(0, 0).positions()
        sampled = self.tissue if planar or self.tagged else self._region.positions()
        coming_field = meanwhile(
            lambda: Field(sampled, job.places, first, self.wall, settings, planar=planar, resolved=resolved)
        )
        self.views, self.slice_shifts = aligned(views, mask) if settings.align_slices else (views, [])
        # Motion through the slices can be allowed for only if some view sees it.
        sliding = self.wall if self.sees_all else None
        self.samples = Samples.drawn(self.views, self._pixels, self._region.contains, sliding, _SAMPLES)
        self.field = coming_field.result()

    def tiles(self) -> list[Patches]:
        """Of each view that has any."""
        made = []
        for view, pixels in zip(self.views, self._pixels, strict=True):
            if not len(pixels):
                continue
            tiles = Patches.tiling(
                view.contrast,
                view.grid,
                self._region.contains,
                pixels,
                axes=view.axes,
                size_mm=_TILE_MM,
                samples=_TILE_SAMPLES,
            )
            along = (
                view.unchanging_along(tiles.centres, self.wall) if self.sees_all and view.axes == 2 else None
            )
            if len(tiles):
                made.append(replace(tiles, along=along, edges_only=not view.tagged))
        check_enough(len(made), 1, self._mask)
        return made
