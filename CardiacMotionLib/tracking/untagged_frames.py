"""Frames with nothing in the wall to follow: before the tagging, and after the tags have faded."""

from dataclasses import replace

import numpy as np

from ..model.errors import InputError
from ..model.motion import Motion
from .acquisition import Acquisition
from .inputs import Inputs

_LONGEST_MS = 100.0  # from end-diastole; by then the wall has done a third of its contraction


def with_tags_from_the_start(inputs: Inputs, acquisition: Acquisition) -> Inputs:
    """`inputs` with the first tagged frame in place of those before it."""
    first = _first_tagged(acquisition)
    if not first:
        return inputs
    rows, frame, times_ms = inputs.usable, inputs.step_frames[first], inputs.views[0].times_ms
    is_brief = first == 1 if times_ms is None else times_ms[rows[first]] - times_ms[rows[0]] <= _LONGEST_MS
    if not is_brief:
        raise InputError(
            f"{inputs.views[0].name} shows no tags before frame {frame}. Start `frames` there, with a mask"
            " drawn on one of those frames."
        )
    views = []
    for view, is_tagged in zip(inputs.views, acquisition.tagged_views, strict=True):
        shown = np.arange(view.frame_count)
        shown[rows[:first]] = rows[first]
        views.append(replace(view, voxels=view.voxels[shown]) if is_tagged else view)
    note = (
        f"The tags begin in frame {frame}. The motion before it is extrapolated from the frames that follow."
    )
    return replace(inputs, views=views, warnings=[*inputs.warnings, note])


def with_untagged_start(motion: Motion, inputs: Inputs, acquisition: Acquisition) -> Motion:
    """`motion` with the frames before the tags filled in.

    The wall starts from rest at end-diastole, so u(t) = u(0) + a t², with a from the first two tagged frames.
    """
    first = _first_tagged(acquisition)
    if not first or first + 1 == len(inputs.usable):
        return motion
    rows = inputs.usable[: first + 2]
    squares = np.square(inputs.clock[: first + 2] - inputs.clock[0])
    shares = (squares[:first] - squares[first]) / (squares[first + 1] - squares[first])
    coefficients = motion.coefficients.copy()
    at_first, at_next = coefficients[rows[first:]]
    coefficients[rows[:first]] = at_first + np.multiply.outer(shares, at_next - at_first)
    return replace(motion, coefficients=coefficients - coefficients[motion.row(motion.reference_frame)])


def without_faded_end(motion: Motion, inputs: Inputs, acquisition: Acquisition) -> Motion:
    """`motion` with all tissue lost after the last frame that has tags."""
    steps = acquisition.tagged_steps
    if not steps or steps.stop == len(inputs.usable):
        return motion
    quality = motion.evidence.quality
    lost = quality.lost.copy()
    lost[inputs.usable[steps.stop] :] = 1
    return replace(motion, evidence=replace(motion.evidence, quality=replace(quality, lost=lost)))


def _first_tagged(acquisition: Acquisition) -> int:
    return acquisition.tagged_steps.start if acquisition.tagged_steps else 0
