"""Speckle tracking through a whole loop."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from ..estimation.assess import assess
from ..estimation.carried import Carried
from ..estimation.checks import check_enough
from ..estimation.cycle import Cycle
from ..estimation.field import Field
from ..estimation.job import Job
from ..estimation.joint import refine
from ..estimation.threads import meanwhile, own_threads
from ..model.cine import Cine
from ..model.errors import InputError
from ..model.mask import Mask
from ..model.motion import Motion
from ..model.points import Points
from ..model.progress import Progress, part_of, silent
from .clutter import Clutter
from .coherent import CoherentTracker
from .kalman import Kalman
from .pyramid import pyramid
from .settings import SpeckleSettings
from .tissue import Tissue

_SPECKLE_NOISE_MM, _EXACT_MM = 0.3, 0.01
_CLUTTER_TRUST = 0.01
_REACH_MM = 8.0


@own_threads()
def track_speckles(
    cine: Cine,
    *,
    points: Points | None = None,
    mask: Mask | None = None,
    reference_frame: int | None = None,
    frames: range | None = None,
    settings: SpeckleSettings | None = None,
    progress: Progress = silent,
) -> Motion:
    """Follow `points`, the whole of a `mask`, or both, through a 3D or 2D echo loop.

    They were drawn on `reference_frame`, by default the first of `frames`, which by default are all.
    """
    settings = settings or SpeckleSettings()
    drawn = mask or points
    if drawn is None:
        raise InputError(
            f"There is nothing to track in {cine.name}. Give points, a mask of the wall, or both."
        )
    job = Job.checked([cine], mask, points, reference_frame, frames)
    progress(0.0, "Preparing the images")
    tissue = Tissue(job, settings.patch_mm)
    speckles, planar = tissue.speckles, cine.grid.is_plane
    coming_field = meanwhile(
        lambda: Field(
            tissue.places, job.places, cine.grid, tissue.wall, settings, planar=planar, resolved=not planar
        )
    )
    levels, grey_levels = pyramid(job.views[0], job.usable, job.places, settings.levels, settings.grey_levels)
    tiles = tissue.tiles(levels[0])
    check_enough(len(tiles), 1, drawn)
    coarse = np.nan_to_num(levels[-1].images - levels[-1].images[job.reference]).reshape(len(job.usable), -1)

    # A fiducial is followed as it is placed, even on what stands still.
    eligible = mask.contains(tiles.centres) if mask and settings.robust else np.zeros(len(tiles), bool)
    clutter = Clutter(tiles, coarse, eligible)
    trust = np.where(clutter.suspects[KDTree(tiles.centres).query(speckles)[1]], _CLUTTER_TRUST, 1.0)
    tracker = CoherentTracker(levels, speckles, None if mask is None else tissue.contains, trust, settings)
    tracks = _chained(tracker, speckles, job, settings.dynamics, part_of(progress, 0.2, 0.5))
    cycle = Cycle.recognised(tracks, coarse, job.reference, settings.cycle)
    drift, closure = cycle.drift(
        tracks, job.reference, lambda start, end: tracker.follow(start, end, tracks[start])
    )

    field, refines = coming_field.result(), settings.refine and settings.coherence
    weights = field.fitted(speckles, tracks - drift - speckles, _SPECKLE_NOISE_MM if refines else _EXACT_MM)
    still = clutter.confirmed(field, weights)
    carried = Carried(
        field, [replace(tiles, weights=tiles.weights * ~still[:, None])], len(job.usable), job.reference
    )
    if refines:
        weights, matches = refine(
            carried,
            weights,
            job.clock,
            settings,
            part_of(progress, 0.5, 1),
            tissue=tissue.places,
            is_wall=tissue.wall is None or tissue.wall.is_thin(),
            directions=np.eye(3) - planar * np.outer(cine.grid.normal, cine.grid.normal),
        )
    else:
        matches, _ = carried.match(weights.T)
    matches.correlation[:, still] = 0  # seen, but not the wall

    closure_mm = (
        None if closure is None else np.linalg.norm(closure, axis=1)[KDTree(speckles).query(tiles.centres)[1]]
    )
    evidence = assess(carried, matches, closure_mm, _REACH_MM)
    findings = {
        "grey_levels": grey_levels,
        "speckles": len(speckles),
        "clutter_share": round(float(still.mean()), 3),
    }
    progress(1.0, "Tracked")
    return job.motion(
        field.lattice, field.coefficients(weights), evidence, cycle, settings, findings, method="speckle"
    )


def _chained(
    tracker: CoherentTracker, speckles: np.ndarray, job: Job, dynamics: bool, progress: Progress
) -> np.ndarray:
    """The positions [step, n, 3], from frame to frame both ways from the reference (the paper's Fig. 2).

    Each template is cut where its speckle was measured: cut at the filtered position, lag would become drift.
    """
    clock, done = job.clock, 0
    tracks = np.empty((len(clock), *speckles.shape))
    for steps in job.sweeps:
        kalman, found = Kalman(speckles), [speckles]
        for source, target in pairwise(steps):
            progress(done / len(clock), "Tracking speckles")
            expected = kalman.predict(abs(clock[target] - clock[source]))
            found.append(tracker.follow(source, target, found[-1], expected if dynamics else None))
            kalman.update(found[-1])
            done += 1
        tracks[steps] = kalman.smoothed() if dynamics else found
    return tracks
