"""Registration of a whole study."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..estimation import joint
from ..estimation.assess import assess
from ..estimation.carried import Carried
from ..estimation.checks import check_enough
from ..estimation.cycle import Cycle
from ..estimation.field import Field
from ..estimation.job import Job
from ..estimation.patches import Inside, Patches
from ..estimation.threads import in_parallel, meanwhile, own_threads
from ..estimation.wall import Wall
from ..model.cine import Cine
from ..model.errors import InputError
from ..model.mask import Mask
from ..model.motion import Motion
from ..model.points import Points
from ..model.progress import Progress, part_of, silent
from .breathholds import aligned
from .samples import Samples
from .settings import MultiviewSettings
from .sweep import Registration
from .views import View

_SAMPLES = 4000
# (into the cavity, outwards). Tags lie in the wall, and its surroundings slide; plain cine has only borders.
_TAG_MARGINS_MM, _CINE_MARGINS_MM = (-0.3, -1.0), (2.5, 1.5)
_TILE_MM, _TILE_SAMPLES = 5.0, 24
_CROSSING = 0.9  # the cosine under which two views see different directions
_REACH_MM = 12.0


@own_threads()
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
    """The motion of the wall in `mask`, from any number of tagged or plain cine MRI `views`.

    The mask and `points` were drawn on `reference_frame`, by default the first of `frames`, which by default
    are all. Frame numbers are those of the first view that crosses the mask.
    """
    settings = settings or MultiviewSettings()
    if not views:
        raise InputError("There is no view to register. Give at least one MRI sequence.")
    job = Job.checked(list(views), mask, points, reference_frame, frames)
    progress(0.0, "Preparing the images")
    wall = Wall(mask)
    prepared = in_parallel(lambda cine: View.prepared(cine, job.usable, mask.probes), job.views)
    tagged = any(view.tagged for view in prepared)
    region = wall.region(*(_TAG_MARGINS_MM if tagged else _CINE_MARGINS_MM))
    pixels = [centres[region.contains(centres)] for centres in (view.grid.centres() for view in prepared)]
    check_enough(sum(map(len, pixels)), 60, mask)
    first = prepared[0].grid
    planar = len(prepared) == 1 and first.is_plane
    sees_all = any(view.axes == 3 or abs(view.grid.normal @ first.normal) < _CROSSING for view in prepared)
    tissue = pixels[0] if planar else region.positions()
    coming_field = meanwhile(
        lambda: Field(tissue, job.places, first, wall, settings, planar=planar, resolved=tagged and sees_all)
    )
    prepared, shifts = aligned(prepared, mask) if settings.align_slices else (prepared, [])
    job.warnings.extend(_about(shifts))
    # Motion through the slices can be allowed for only if some view sees it.
    samples = Samples.drawn(prepared, pixels, region.contains, wall if sees_all else None, _SAMPLES)
    tiles = [
        _tiles(*each, region.contains, wall if sees_all else None)
        for each in zip(prepared, pixels, strict=True)
        if len(each[1])
    ]
    check_enough(sum(map(len, tiles)), 1, mask)
    field = coming_field.result()
    carried = Carried(field, [each for each in tiles if len(each)], len(job.usable), job.reference)

    opening = "correlation" if settings.warm_start else settings.metric
    finishes = opening != settings.metric
    registration = Registration(field, samples, opening, job.reference, settings)
    found = _swept(registration, job, part_of(progress, 0.1, 0.3 if finishes else 0.6))
    coarse = np.hstack([view.contrast[..., ::2, ::2].reshape(len(found), -1) for view in prepared])
    cycle = Cycle.recognised(carried.values[::4] @ found, coarse, job.reference, settings.cycle)
    drift, closure = cycle.drift(
        found, job.reference, lambda start, end: registration.register(end, found[start])
    )
    weights, matches = (found - drift).swapaxes(0, 1).astype(np.float32), None
    if joint.DEBUG:
        joint.DEBUG(weights, f"stage1 {cycle} {[view.tagged for view in prepared]}", field)
    if settings.refine and opening == "correlation":
        weights, matches = joint.refine(
            carried,
            weights,
            job.clock,
            settings,
            part_of(progress, *((0.3, 0.5) if finishes else (0.6, 1.0))),
            tissue=tissue if planar else wall.region(0, 0).positions(),
            is_wall=wall.is_thin(),
            directions=np.eye(3) - (not sees_all) * np.outer(first.normal, first.normal),
        )
    if finishes:
        final = Registration(field, samples, settings.metric, job.reference, settings)
        weights = _finished(final, weights, job.reference, part_of(progress, 0.5, 1.0))
    if matches is None or finishes:
        matches, _ = carried.match(weights.T)

    closure_mm = None if closure is None else np.linalg.norm(carried.values @ closure, axis=1)
    evidence = assess(carried, matches, closure_mm, _REACH_MM)
    progress(1.0, "Registered")
    coefficients, findings = field.coefficients(weights), {"slice_shifts": shifts}
    return job.motion(
        field.lattice, coefficients, evidence, cycle, settings, findings, method="multiview", tagged=tagged
    )


def _tiles(view: View, pixels: np.ndarray, inside: Inside, wall: Wall | None) -> Patches:
    """They slide if the `wall` is given."""
    tiles = Patches.tiling(
        view.contrast, view.grid, inside, pixels, axes=view.axes, size_mm=_TILE_MM, samples=_TILE_SAMPLES
    )
    along = view.unchanging_along(tiles.centres, wall) if wall is not None and view.axes == 2 else None
    return replace(tiles, along=along, edges_only=not view.tagged)


def _swept(registration: Registration, job: Job, progress: Progress) -> np.ndarray:
    """The weights [step, mode, 3]."""
    found: dict[int, np.ndarray] = {}
    for steps in job.sweeps:
        for step, weights in zip(steps, registration.sweep(steps, job.clock), strict=True):
            found[step] = weights
            progress(len(found) / len(job.usable), "Registering frames")
    return np.array([found[step] for step in sorted(found)])


def _finished(
    registration: Registration, weights: np.ndarray, reference: int, progress: Progress
) -> np.ndarray:
    """Each frame registered once more from its `weights` [mode, step, 3], a few at a time between reports."""
    weights = weights.copy()
    steps = np.delete(np.arange(weights.shape[1]), reference)
    for few in np.array_split(steps, 1 + len(steps) // 4):
        progress(few[0] / weights.shape[1], "Minimising the entropy")
        weights[:, few] = np.stack(
            in_parallel(lambda step: registration.register(step, weights[:, step]), few), axis=1
        )
    return weights


def _about(shifts: list[dict]) -> list[str]:
    if not shifts:
        return []
    furthest = max(float(np.linalg.norm(each["shift_lps_mm"])) for each in shifts)
    outcome = "moved back" if shifts[0]["corrected"] else "left in place, since the mask was drawn on them"
    return [
        f"Slices shifted against the other views, as by breath-holds: {len(shifts)}, by up to {furthest:.1f} mm. They were {outcome}."
    ]
