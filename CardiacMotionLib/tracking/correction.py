"""Pulling an earlier solution onto what the user drew.

The correction is a displacement of its own, added to the earlier one. It needs no images: it is free near
the drawings and where tracking was lost, and held to zero where the evidence bears the motion out.
Near an outline, which leaves much unsaid, the tracked wall holds on until the outline insists.
"""

from dataclasses import fields, replace

import numpy as np
from scipy.spatial import KDTree

from ..anatomy.anatomy import anatomy_of
from ..anatomy.borders import borders_of
from ..model.annotations import Annotations, MasksAt, PointsAt
from ..model.bspline import faded, unfaded
from ..model.errors import InputError
from ..model.motion import FORMAT_VERSION, Motion
from ..model.progress import Progress, part_of, silent
from ..model.settings import TrackingSettings
from ..model.threads import own_threads
from .acquisition import Acquisition
from .assessment import found_again
from .chambers.drawings import pulled_onto
from .drawings import checked_annotations, interpreted, superseded
from .holding import HoldingTerm
from .multiview.alignment import Alignment
from .prior import Kernel, Prior
from .problem import Problem
from .solver import Dynamics, Effort, smooth_in_time, solve, time_course
from .terms import terms_of
from .terms.outlines import OutlinesTerm
from .terms.points import origins_of

# Errors of tracking are more local than the heart's motion, and as large across the wall as along it.
_KERNELS = (Kernel(2.5, 3.0), Kernel(1.2, 2.0), Kernel(0.55, 1.0))
_POINTS_KERNELS = _KERNELS[:2]  # a point says nothing of finer detail
_POINTS_RANK, _OUTLINES_RANK = 100, 400
_FREE_MM = 18.0  # around a drawing the evidence does not count; twice as far off it counts in full
_HELD_MM = 1.0  # how surely one matched place holds its tissue
# In time an error mostly grows with the motion. Besides, as shares of that: a smooth part, and any.
_SMOOTH_SHARE, _WHITE_SHARE = 0.2, 0.01
_SMOOTH_WIDTH = 0.1  # of the frames of one beat
_POINTS_EFFORT = Effort(least_rounds=1, most_rounds=6, cg_steps=15, settled_mm=0.1)
_OUTLINES_EFFORT = Effort(least_rounds=5, most_rounds=8, cg_steps=30, settled_mm=0.2)
_MOST_MISS_MM = 1.5  # what is left of a drawing that can be met is about a third of this


@own_threads()
def correct(
    motion: Motion,
    *,
    mask_at: MasksAt = None,
    points_at: PointsAt = None,
    aligned: bool = False,
    progress: Progress = silent,
) -> Motion:
    """Pull a motion onto outlines and points drawn on other frames, smoothly and without folds.

    Args:
        motion: From `track_speckles`, `register_views`, `read_result` or an earlier correction.
        mask_at: By frame, the wall or the cavity as drawn there. One slice is enough.
        points_at: By frame, where some of `motion.points` lie there, by their labels.
        aligned: They were drawn on the slices as tracking moved them back for breath-holds, as Slicer and
            the report show them. By default, what lies on such a slice is moved with it.
        progress: Called with the share done and the step's name. It cancels by raising `Cancelled`.

    Returns:
        A new motion. It keeps to the earlier annotations too, unless these replace them.

    Raises:
        InputError: If the annotations do not fit the motion, or contradict each other.

    Example:
        >>> better = correct(motion, mask_at={9: read_mask("end-systole.nrrd")})
    """
    annotations = Annotations.of(mask_at, points_at)
    if annotations and not aligned:
        alignment = Alignment(motion)
        annotations = alignment.annotations(annotations)
        motion = replace(motion, warnings=tuple(dict.fromkeys([*motion.warnings, *alignment.doubts])))
    annotations = checked_annotations(
        annotations, motion.mask, motion.points, motion.frames, motion.reference_frame
    )
    return corrected(motion, annotations, progress) if annotations else motion


def corrected(motion: Motion, annotations: Annotations, progress: Progress) -> Motion:
    progress(0.0, "Correcting")
    annotations = interpreted(annotations, motion)
    kept, binding = superseded(motion.annotations, annotations)
    binding += annotations
    problem = _problem(motion, binding, annotations)
    terms = terms_of(problem)
    if binding.masks:
        terms.append(HoldingTerm(problem, motion.evidence))
    start = np.zeros((len(motion.frames), problem.prior.rank, 3))
    probes = problem.prior.at(problem.tissue[::10])
    effort = _OUTLINES_EFFORT if binding.masks else _POINTS_EFFORT
    solution = solve(
        terms, start, _dynamics(motion, problem.tissue[::20]), probes, effort, part_of(progress, 0.2, 1)
    )

    coefficients = faded(problem.prior.lattice, problem.coefficients(solution.weights))[1]
    ran = {"terms": [term.name for term in terms], "rounds": solution.rounds}
    outlines = next((term for term in terms if isinstance(term, OutlinesTerm)), None)
    whole = {*motion.findings.get("whole_drawings", ()), *(outlines.whole_frames if outlines else ())}
    findings = {
        "corrections": [*motion.findings.get("corrections", ()), ran],
        "whole_drawings": sorted(whole),
    }
    better = replace(
        motion,
        coefficients=coefficients,
        annotations=kept + annotations,
        findings=motion.findings | findings,
        format_version=FORMAT_VERSION,
    )
    if outlines:
        outlines.near(solution.weights)
    _check_met(better, binding, outlines, problem)
    better = pulled_onto(better, annotations)
    progress(1.0, "Corrected")
    thickness_mm = problem.anatomy.body.thickness_mm if outlines and problem.anatomy else 0.0
    evidence = found_again(motion.evidence, solution.found, problem.reference, thickness_mm)
    return replace(better, evidence=evidence)


def _problem(motion: Motion, binding: Annotations, new: Annotations) -> Problem:
    seen = motion.evidence.quality.directions.mean(axis=0)
    lattice, earlier = unfaded(motion.lattice, motion.coefficients)
    known = {each.name for each in fields(TrackingSettings)}
    settings = TrackingSettings(**{name: value for name, value in motion.settings.items() if name in known})
    anatomy = anatomy_of(motion.mask) if motion.mask is not None and binding.masks else None

    tissue = motion.evidence.positions
    if motion.mask is not None:
        tissue = np.concatenate([(anatomy.wall if anatomy else motion.mask).probes[::4], tissue])
    kernels, rank = (_KERNELS, _OUTLINES_RANK) if binding.masks else (_POINTS_KERNELS, _POINTS_RANK)
    prior = Prior.over(tissue, lattice, kernels, settings.coherence_mm, rank=rank)
    prior = prior.held_at(motion.evidence.positions, _holding(motion, new))
    return Problem(
        prior,
        tuple(motion.frames),
        motion.row(motion.reference_frame),
        settings,
        Acquisition(motion.acquisition, seen),
        anatomy,
        tissue,
        earlier=earlier,
        points=motion.points,
        annotations=binding,
    )


def _holding(motion: Motion, new: Annotations) -> np.ndarray:
    """The precision with which each place of the evidence stays where it is."""
    places = motion.evidence.positions
    drawn = [(frame, borders_of(mask).some(1000).positions) for frame, mask in new.masks]
    gaps = [KDTree(positions).query(motion.carry_to(places, frame))[0] for frame, positions in drawn]
    gaps += [KDTree(origins_of(points, motion.points)).query(places)[0] for _, points in new.points]
    away = np.clip(np.min(gaps, axis=0) / _FREE_MM - 1, 0, 1)
    found = 1 - np.nan_to_num(motion.evidence.quality.lost, nan=1.0).mean(axis=0)
    return (away * found**2 / _HELD_MM) ** 2


def _dynamics(motion: Motion, tissue: np.ndarray) -> Dynamics:
    count, reference = len(motion.frames), motion.row(motion.reference_frame)
    beat = np.median(np.diff(motion.repeats)) if len(motion.repeats) > 1 else count
    clock = np.arange(count, dtype=float)
    smooth = smooth_in_time(clock, _SMOOTH_WIDTH * beat)
    smooth -= np.outer(smooth[reference], smooth[reference])  # given that the reference is at rest
    course = time_course(motion.carry(tissue) - tissue)
    return Dynamics(clock, reference, course + _SMOOTH_SHARE * smooth + _WHITE_SHARE * np.eye(count))


def _check_met(
    motion: Motion, annotations: Annotations, outlines: OutlinesTerm | None, problem: Problem
) -> None:
    misses = []
    outlined = [frame for frame, _ in annotations.masks]
    for frame, points in annotations.points:
        apart = motion.carry_to(origins_of(points, motion.points), frame) - points.positions
        if problem.prior.lattice.is_plane:
            apart = apart @ problem.directions
        distances = np.linalg.norm(apart, axis=1)
        misses.append(
            (distances.max(), frame, f"the point {points.labels[distances.argmax()]} of {points.name}")
        )
    if outlines:
        misses += [
            (miss, frame, mask.name)
            for (frame, mask), miss in zip(annotations.masks, outlines.misses_mm, strict=True)
        ]
    miss, frame, name = max(misses)
    tissue = problem.tissue[::3]
    if motion.mask is not None:  # the spline goes on past the drawn wall, where a fold harms no result
        tissue = tissue[motion.mask.contains(tissue)]
    folds = bool((np.linalg.det(motion.deformation_gradients(tissue)) <= 0).any())
    # Two outlines of one frame that differ each miss by only half of that.
    if miss * min(max(outlined.count(frame), 1), 2) > _MOST_MISS_MM or folds:
        raise InputError(
            f"The annotations contradict each other: no motion meets them all without a fold. The worst"
            f" is {name}, on frame {frame}, by {miss:.1f} mm. Check its frame and its place, or leave it out."
        )
