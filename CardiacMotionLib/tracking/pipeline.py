"""The one way from checked input to a motion: start, cycle, solve and assessment."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from ..anatomy.anatomy import anatomy_of
from ..model.motion import Motion
from ..model.progress import Progress, part_of
from ..model.settings import TrackingSettings
from .acquisition import Acquisition, recognise
from .assessment import assess, found_again
from .cycle import Cycle
from .fit import fitted
from .inputs import Inputs
from .match_term import MatchTerm
from .multiview.settings import MultiviewSettings
from .multiview.start import MultiviewStart
from .multiview.views import View
from .patches import Patches
from .prior import Prior
from .problem import Problem
from .rebase import carried_mask, rebased
from .solver import Dynamics, Effort, solve
from .speckle.settings import SpeckleSettings
from .speckle.start import SpeckleStart
from .terms import terms_of
from .terms.borders import BordersTerm
from .untagged_frames import with_tags_from_the_start, with_untagged_start, without_faded_end
from .warp import Warp


class Start(Protocol):
    """One of the papers' methods. It follows the heart step by step, in states [step, k, 3] of its own."""

    method: str
    reach_mm: float
    """How far around it a patch speaks for the tissue."""
    tissue: np.ndarray
    thumbnails: np.ndarray
    """[step, ...]: coarse images."""
    short_axes: list[View]
    cine_views: list[View]
    findings: dict[str, Any]
    warnings: list[str]

    @property
    def prior(self) -> Prior: ...

    def sweep(self, progress: Progress) -> np.ndarray:
        """The states, still with their drift."""

    def shortcut(self, state: np.ndarray, source: int, target: int) -> np.ndarray:
        """The state at the step `target`, by a direct match from `state` at `source`."""

    def shifts(self, states: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Roughly the displacements [step, n, 3] of `points`, for a difference of states."""

    def weights(self, states: np.ndarray) -> np.ndarray: ...

    def patches(self, weights: np.ndarray) -> list[Patches]: ...


def track(inputs: Inputs, settings: TrackingSettings, progress: Progress) -> Motion:
    """The motion by the images alone."""
    progress(0.0, "Preparing the images")
    expected = "echo" if isinstance(settings, SpeckleSettings) else "cine"
    acquisition = recognise(
        inputs.views, inputs.usable, inputs.reference, inputs.anatomy, settings.acquisition, expected
    )
    inputs, fit = fitted(inputs, acquisition, trust_mask=settings.trust_mask)
    settings = _suited(settings, acquisition, inputs)
    motion = _tracked(with_tags_from_the_start(inputs, acquisition), acquisition, settings, progress)
    motion = without_faded_end(with_untagged_start(motion, inputs, acquisition), inputs, acquisition)
    return replace(motion, findings=motion.findings | {"fit": fit} | acquisition.findings(inputs.step_frames))


def _tracked(
    inputs: Inputs, acquisition: Acquisition, settings: TrackingSettings, progress: Progress
) -> Motion:
    start = _start(inputs, acquisition, settings)
    if not (acquisition.kind == "tagged" and acquisition.sees_all and inputs.reference):
        return _solved(start, inputs, acquisition, settings, progress)

    # Tags run square to the slices only when they are fresh, so the work is done from the first frame.
    assert isinstance(start, MultiviewStart)
    assert inputs.mask is not None
    to_first = start.back_to_first(part_of(progress, 0.0, 0.2))
    mask = carried_mask(inputs.mask, start.prior, to_first)
    early = replace(
        inputs,
        mask=mask,
        anatomy=anatomy_of(mask),
        places=mask.probes,
        reference_frame=inputs.step_frames[0],
        given_mask=inputs.mask,
    )
    later = part_of(progress, 0.25, 1.0)
    return rebased(
        _solved(_start(early, acquisition, settings), early, acquisition, settings, later),
        inputs,
        start.prior,
    )


def _suited(settings: TrackingSettings, acquisition: Acquisition, inputs: Inputs) -> TrackingSettings:
    """`settings`, or those of the other method if the images call for it."""
    kind = SpeckleSettings if acquisition.kind == "echo" else MultiviewSettings
    if isinstance(settings, kind) or inputs.mask is None:
        return settings
    method = "speckle tracking" if kind is SpeckleSettings else "registration"
    inputs.warnings.append(f"The images are {acquisition.kind}, so they were followed by {method}.")
    return kind(**{each.name: getattr(settings, each.name) for each in TrackingSettings.describe()})


def _start(inputs: Inputs, acquisition: Acquisition, settings: TrackingSettings) -> Start:
    if isinstance(settings, SpeckleSettings):
        return SpeckleStart(inputs, settings)
    assert isinstance(settings, MultiviewSettings)
    return MultiviewStart(inputs, acquisition, settings)


def _solved(
    start: Start, inputs: Inputs, acquisition: Acquisition, settings: TrackingSettings, progress: Progress
) -> Motion:
    reference = inputs.reference
    states = start.sweep(part_of(progress, 0.15, 0.55))
    landmarks = start.tissue[:: 1 + len(start.tissue) // 300]
    tracks = start.shifts(states - states[reference], landmarks)
    cycle = Cycle.recognised(tracks, start.thumbnails, reference, settings.cycle)
    drift, closure = cycle.drift(states, reference, lambda a, b: start.shortcut(states[a], a, b))
    weights = start.weights(states - drift)

    warp = Warp(start.prior, start.patches(weights), len(states))
    problem = Problem(
        start.prior,
        inputs.step_frames,
        reference,
        settings,
        acquisition,
        inputs.anatomy,
        start.tissue,
        warp,
        start.short_axes,
        start.cine_views,
        cycle.coverage == "whole",
        echo_border=start.border(weights) if isinstance(start, SpeckleStart) else None,
    )
    terms = terms_of(problem)
    ran: dict[str, Any] = {"terms": [], "rounds": 0}
    found = []
    if settings.refine:
        for term in terms:
            if isinstance(term, BordersTerm):
                weights = term.started(weights)
        dynamics = Dynamics(inputs.clock, reference)
        if settings.dynamics:
            dynamics = Dynamics.learning(inputs.clock, reference, warp.displace(weights).transpose(1, 2, 0))
        solution = solve(terms, weights, dynamics, warp.values, Effort(), part_of(progress, 0.55, 1.0))
        weights, ran = solution.weights, {"terms": [term.name for term in terms], "rounds": solution.rounds}
        found = solution.found
        if start.prior.lattice.is_plane:  # no image takes back what rounding moves out of the plane
            weights = (weights @ problem.directions).astype(np.float32)

    (images,) = (term for term in terms if isinstance(term, MatchTerm))
    matches = images.matches or images.match(weights)[0]
    closure_mm = (
        None if closure is None else np.linalg.norm(start.shifts(closure[None], warp.centres)[0], axis=1)
    )
    evidence = found_again(assess(warp, matches, reference, closure_mm, start.reach_mm), found, reference)
    progress(1.0, "Tracked")
    return replace(
        inputs.motion(start.prior.lattice, start.prior.coefficients(weights), evidence, cycle, settings),
        acquisition=acquisition.kind,
        method=start.method,
        findings=start.findings | {"drift_removed_mm": _mean_mm(evidence.quality.closure_mm), "solve": ran},
        warnings=tuple(dict.fromkeys(inputs.warnings + start.warnings)),
    )


def _mean_mm(lengths: np.ndarray) -> float | None:
    return round(float(lengths.mean()), 3) if np.isfinite(lengths).any() else None
