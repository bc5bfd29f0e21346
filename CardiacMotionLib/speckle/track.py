"""Speckle tracking through a whole loop (the paper's Fig. 2)."""

import numpy as np
from scipy.spatial import KDTree

from ..estimation import joint
from ..estimation.assess import assess
from ..estimation.cycle import Cycle
from ..estimation.field import Field, spread_out
from ..estimation.job import Job
from ..estimation.patches import Patches
from ..estimation.wall import Wall
from ..model.cine import Cine
from ..model.errors import InputError
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.motion import Motion
from ..model.points import Points
from ..model.progress import Progress, part_of, silent
from ..model.sampling import sample
from .coherent import CoherentTracker
from .kalman import Kalman
from .pyramid import pyramid
from .settings import SpeckleSettings

_SPECKLES = 250
_INNER, _OUTER = 0.0, -1.0
_CELL, _SAMPLES = 4.0, 48
_BALL = 0.5
_FIT = 0.3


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
    settings = settings or SpeckleSettings()
    if points is None and mask is None:
        raise InputError(
            f"There is nothing to track in {cine.name}. Give points, a mask of the wall, or both."
        )
    job = Job.checked([cine], mask, points, reference_frame, frames)
    reference, clock = job.reference_step, job.clock
    progress(0.0, "Preparing the images")
    levels, kind = pyramid(job.views[0], job.usable, job.places, settings.levels, settings.grey_levels)
    finest, planar = levels[0], cine.grid.is_plane

    tissue, insides, wall = [], [], None
    lone = np.empty((0, 3)) if points is None else points.positions
    if mask is not None:
        wall = Wall(mask, job.places)
        region = wall.region(_INNER, _OUTER)
        insides.append(region.contains)
        lone = lone[~mask.contains(lone)]
        if planar:
            centres = finest.grid.centres()[0, ::2, ::2].reshape(-1, 3)
            tissue.append(centres[region.contains(centres)])
        else:
            tissue.append(region.positions())
    radius = _BALL * settings.patch_mm * (1.4 if planar else 1)
    if len(lone):
        if planar:
            lone = cine.grid.index_to_lps(cine.grid.lps_to_index(lone) * (1, 1, 0))
        ball = (
            Grid.around(
                np.zeros((1, 3)), radius / 3, (radius, radius, radius * (not planar)), cine.grid.direction
            )
            .centres()
            .reshape(-1, 3)
        )
        tissue.append((lone[:, None] + ball[np.linalg.norm(ball, axis=1) <= radius]).reshape(-1, 3))
        tree = KDTree(lone)
        insides.append(lambda places: tree.query(places, distance_upper_bound=radius)[0] < radius)

    def inside(places: np.ndarray) -> np.ndarray:
        return np.any([each(places) for each in insides], axis=0)

    speckles = lone
    if mask is not None:
        candidates = tissue[0][:: 1 + len(tissue[0]) // 6000]
        speckles = np.concatenate(
            [candidates[spread_out(candidates, _SPECKLES, settings.patch_mm / 3)], lone]
        )
    tracker = CoherentTracker(
        levels, speckles, inside if mask is not None and settings.robust else None, settings
    )
    tracks = np.empty((len(clock), *speckles.shape))
    done = 0
    for steps in (np.arange(reference, len(clock)), np.arange(reference, -1, -1)):
        kalman, found = Kalman(speckles), [speckles]
        for source, target in zip(steps[:-1], steps[1:]):
            progress(0.1 + 0.4 * done / len(clock), "Tracking speckles")
            done += 1
            expected = kalman.predict(abs(clock[target] - clock[source]))
            found.append(
                tracker.follow(source, target, found[-1], expected if settings.dynamics else found[-1])
            )
            kalman.update(found[-1])
        tracks[steps] = kalman.smoothed() if settings.dynamics else found

    coarsest = levels[-1]
    around = (
        job.places[:: 1 + len(job.places) // 3000, None]
        + np.random.default_rng(0).normal(0, 5, (1 + 3000 // len(job.places), 3))
    ).reshape(-1, 3)
    features = np.array([sample(image, coarsest.grid, around) for image in coarsest.images])
    cycle = Cycle.recognised(np.nan_to_num(features - features[reference]), reference, settings.cycle)

    def shortcut(source: int, target: int) -> np.ndarray:
        start = tracks[source]
        return tracker.follow(source, target, start, start)

    drift, closure = cycle.drift(tracks, reference, shortcut)
    tracks -= drift

    body = np.concatenate(tissue)
    field = Field(
        body,
        job.places,
        cine.grid,
        planar=planar,
        grid_mm=settings.grid_mm,
        coherence_mm=settings.coherence_mm,
    )
    refine = settings.refine and settings.coherence
    weights = field.fitted(speckles, tracks - speckles, _FIT if refine else 0.01)
    if joint.DEBUG:
        joint.DEBUG(weights, f"stage1 {kind} {cycle} speckles {len(speckles)}", field)
    patches = Patches.tiling(
        finest.images, finest.grid, inside, body, axes=2 if planar else 3, size_mm=_CELL, samples=_SAMPLES
    )
    carried = joint.Carried(field, [patches], len(clock))
    if refine:
        solid = np.empty((0, 3))
        if settings.incompressible and not planar and (wall is None or wall.is_thin()):
            solid = patches.centres[spread_out(patches.centres, 600)]
        weights, _, matches = joint.refine(
            carried,
            weights,
            reference=reference,
            clock=clock,
            solid=solid,
            dynamics=settings.dynamics,
            stiffness=settings.stiffness,
            progress=part_of(progress, 0.5, 1),
        )
    else:
        _, matches, _ = carried.match(weights.T)
    closure_mm = np.full(len(patches), np.nan)
    if closure is not None:
        closure_mm = np.linalg.norm(closure, axis=1)[KDTree(speckles).query(patches.centres)[1]]
    evidence = assess([patches], matches, len(clock), closure_mm, 8.0)
    progress(1.0, "Tracked")
    findings = {
        "grey_levels": kind,
        "speckles": len(speckles),
        "drift_removed_mm": None if closure is None else float(closure_mm.mean()),
    }
    return job.motion(
        field.lattice,
        field.coefficients(weights),
        evidence,
        cycle,
        settings,
        method="speckle",
        findings=findings,
    )
