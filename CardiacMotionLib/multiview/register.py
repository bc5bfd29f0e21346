"""Registration of a whole study."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ..estimation.assess import assess
from ..estimation.carried import Carried
from ..estimation.cycle import Cycle
from ..estimation.job import Job
from ..estimation.joint import refine
from ..estimation.threads import in_parallel, own_threads
from ..model.cine import Cine
from ..model.errors import InputError
from ..model.mask import Mask
from ..model.motion import Motion
from ..model.points import Points
from ..model.progress import Progress, part_of, silent
from .breathholds import describe_shifts
from .rebase import carried_mask, rebased
from .settings import MultiviewSettings
from .study import Study
from .sweep import Registration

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
    study = Study(job, mask, settings)
    if not (study.tagged and study.sees_all and job.reference):
        return _registered(study, settings, progress)
    # Tags run square to the slices only when they are fresh, so the work is done from the first frame.
    back = Registration(study.field, study.samples, _opening(settings), job.reference, settings)
    *_, to_first = _reported(
        back.sweep(job.sweeps[1], job.clock), job.reference + 1, part_of(progress, 0, 0.2)
    )
    early_mask = carried_mask(mask, study.field, to_first)
    early_job = replace(
        job, mask=early_mask, places=early_mask.probes, reference_frame=job.frames[job.usable[0]]
    )
    early = _registered(Study(early_job, early_mask, settings), settings, part_of(progress, 0.25, 1))
    return rebased(early, job, study.field)


def _opening(settings: MultiviewSettings) -> str:
    return "correlation" if settings.warm_start else settings.metric


def _registered(study: Study, settings: MultiviewSettings, progress: Progress) -> Motion:
    job, field, opening = study.job, study.field, _opening(settings)
    finishes = opening != settings.metric
    swept, refined = (0.3, 0.5) if finishes else (0.6, 1.0)
    carried = Carried(field, study.tiles(), len(job.usable), job.reference)

    registration = Registration(field, study.samples, opening, job.reference, settings)
    steps = np.concatenate(job.sweeps)
    sweeps = chain.from_iterable(registration.sweep(each, job.clock) for each in job.sweeps)
    found = np.empty((len(job.usable), field.modes.shape[1], 3))
    found[steps] = list(_reported(sweeps, len(steps), part_of(progress, 0.1, swept)))
    coarse = np.hstack([view.contrast[..., ::2, ::2].reshape(len(found), -1) for view in study.views])
    cycle = Cycle.recognised(carried.values[::4] @ found, coarse, job.reference, settings.cycle)
    drift, closure = cycle.drift(
        found, job.reference, lambda start, end: registration.register(end, found[start])
    )
    weights, matches = (found - drift).swapaxes(0, 1).astype(np.float32), None
    if settings.refine and opening == "correlation":
        weights, matches = refine(
            carried,
            weights,
            job.clock,
            settings,
            part_of(progress, swept, refined),
            tissue=study.tissue,
            is_wall=study.wall.is_thin(),
            directions=study.directions,
        )
    if finishes:
        final = Registration(field, study.samples, settings.metric, job.reference, settings)
        weights = _finished(final, weights, job.reference, part_of(progress, refined, 1))
    if matches is None or finishes:
        matches, _ = carried.match(weights.T)

    closure_mm = None if closure is None else np.linalg.norm(carried.values @ closure, axis=1)
    evidence = assess(carried, matches, closure_mm, _REACH_MM)
    progress(1.0, "Registered")
    coefficients, findings = field.coefficients(weights), {"slice_shifts": study.slice_shifts}
    job = replace(job, warnings=job.warnings + describe_shifts(study.slice_shifts))
    return job.motion(
        field.lattice,
        coefficients,
        evidence,
        cycle,
        settings,
        findings,
        method="multiview",
        tagged=study.tagged,
    )


def _reported(solutions: Iterable[np.ndarray], count: int, progress: Progress) -> Iterator[np.ndarray]:
    for number, solution in enumerate(solutions):
        progress(number / count, "Registering frames")
        yield solution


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
