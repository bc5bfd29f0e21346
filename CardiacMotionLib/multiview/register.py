"""Registration of a whole study."""

from collections.abc import Sequence

import numpy as np

from ..estimation import joint
from ..estimation.assess import assess
from ..estimation.cycle import Cycle
from ..estimation.field import Field, spread_out
from ..estimation.job import Job
from ..estimation.patches import Patches
from ..estimation.wall import Wall
from ..model.cine import Cine
from ..model.mask import Mask
from ..model.motion import Motion
from ..model.points import Points
from ..model.progress import Progress, part_of, silent
from .metrics import local_correlation, metric_named
from .samples import Samples
from .settings import MultiviewSettings
from .sweep import Registration
from .views import View

_SAMPLES = 6000
_TAG_MARGINS = (-0.5, -1.0)
_CINE_MARGINS = (2.5, 2.0)
_CELL, _PER_PATCH = 5.0, 24


def register_views(
    views: Sequence[Cine],
    mask: Mask,
    *,
    points: Points | None = None,
    reference_frame: int | None = None,
    frames: range | None = None,
    settings: MultiviewSettings | None = None,
    progress: Progress = silent,
) -> Motion:
    settings = settings or MultiviewSettings()
    job = Job.checked(list(views), mask, points, reference_frame, frames)
    reference, clock = job.reference_step, job.clock
    progress(0.0, "Preparing the images")
    wall = Wall(mask, job.places)
    prepared = [View.prepared(cine, job.usable, job.places) for cine in job.views]
    tagged = any(view.tagged for view in prepared)
    region = wall.region(*(_TAG_MARGINS if tagged else _CINE_MARGINS))
    samples = Samples.drawn(prepared, [region.contains] * len(prepared), wall, _SAMPLES)
    planar = len(prepared) == 1 and prepared[0].grid.is_plane
    normals = np.array([view.grid.normal for view in prepared])
    sees_all = any(view.axes == 3 for view in prepared) or np.abs(normals @ normals.T).min() < 0.9
    body = samples.places if planar else region.positions()
    field = Field(
        body,
        job.places,
        prepared[0].grid,
        planar=planar,
        grid_mm=settings.grid_mm,
        coherence_mm=settings.coherence_mm,
    )
    final = metric_named(settings.metric, settings.alpha, settings.neighbours)
    first = local_correlation if settings.warm_start else final

    def registration(metric):
        return Registration(
            field,
            prepared,
            samples,
            region.contains,
            metric,
            reference=reference,
            joint=settings.joint_features,
            stiffness=settings.stiffness,
        )

    stage = registration(first)
    found = np.empty((len(clock), *stage.rest.shape))
    for steps in (np.arange(reference, len(clock)), np.arange(reference, -1, -1)):
        found[steps] = stage.sweep(
            steps, clock, settings.dynamics, lambda: progress(0.3, "Registering frames")
        )
    probe = field.at(samples.places[::10])
    cycle = Cycle.recognised((probe @ found).reshape(len(found), -1), reference, settings.cycle)
    drift, closure = cycle.drift(
        found, reference, lambda source, target: stage.register(target, found[source])
    )
    weights = (found - drift).swapaxes(0, 1).astype(np.float32)
    if joint.DEBUG:
        joint.DEBUG(weights, f"stage1 {cycle} {[view.tagged for view in prepared]}", field)

    tiles = []
    for view in prepared:
        centres = view.grid.centres().reshape(-1, 3)
        near = centres[region.contains(centres)]
        if len(near):
            patches = Patches.tiling(
                view.contrast,
                view.grid,
                region.contains,
                near,
                axes=view.axes,
                size_mm=_CELL,
                samples=_PER_PATCH,
            )
            if view.axes == 2 and not planar:
                patches = patches.sliding(view.unchanging_along(patches.centres, wall), region.contains)
            tiles += [patches] * bool(len(patches))
    carried = joint.Carried(field, tiles, len(clock))
    matches = None
    if settings.refine and first is local_correlation:
        solid = np.empty((0, 3))
        if settings.incompressible and sees_all and wall.is_thin():
            core = wall.region(-0.5, -0.5).positions()[::3]
            solid = core[spread_out(core, 600)]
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
    if final is not first:
        stage = registration(final)
        for step in range(len(clock)):
            if step != reference:
                weights[:, step] = stage.register(step, weights[:, step])
    if matches is None or final is not first:
        _, matches, _ = carried.match(weights.T)
    closure_mm = (
        np.full(len(carried.centres), np.nan)
        if closure is None
        else np.linalg.norm(carried.values @ closure, axis=1)
    )
    evidence = assess(tiles, matches, len(clock), closure_mm, 12.0)
    progress(1.0, "Registered")
    findings = {"drift_removed_mm": None if closure is None else float(closure_mm.mean())}
    return job.motion(
        field.lattice,
        field.coefficients(weights),
        evidence,
        cycle,
        settings,
        method="multiview",
        tagged=tagged,
        findings=findings,
    )
