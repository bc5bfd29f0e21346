"""Whether the drawing fits the images, and what to do if it does not. The mask is never moved."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ..model.errors import InputError
from .acquisition import Acquisition
from .inputs import Inputs
from .misfit import Finding, judge

Fit = Literal["fits", "trusted", "not checked"]

_SIDES = (
    ("right", "left"),
    ("anterior", "posterior"),
    ("inferior", "superior"),
)  # of LPS, falling and rising


def fitted(inputs: Inputs, acquisition: Acquisition, *, trust_mask: bool) -> tuple[Inputs, Fit]:
    """`inputs`, with the frame that the mask clearly belongs to if none was given.

    Raises:
        InputError: If a ventricle's mask does not fit its frame, unless `trust_mask`.
    """
    finding = _finding(inputs, acquisition)
    if finding and finding.is_frame_alone and inputs.reference_is_assumed and not inputs.annotations:
        assert finding.step is not None
        frame = inputs.step_frames[finding.step]
        note = (
            f"The mask fits frame {frame} and not frame {inputs.reference_frame}, so it is taken to be"
            f" drawn on frame {frame}. If it was drawn on another, give that as `reference_frame`."
        )
        return replace(inputs, reference_frame=frame, warnings=[*inputs.warnings, note]), "fits"

    if inputs.reference_is_assumed and inputs.frames.start:
        note = f"The mask and points are taken to be drawn on frame {inputs.frames.start}, the first tracked."
        inputs = replace(inputs, warnings=[*inputs.warnings, note])
    if finding is None:
        return inputs, "not checked"
    if finding.fits:
        return inputs, "fits"
    if trust_mask:
        return inputs, "trusted"
    raise InputError(
        f"{inputs.drawn.name} does not fit frame {inputs.reference_frame} of {inputs.views[0].name}."
        f" {_remedy(finding, inputs)} If the mask is right as it is, give `trust_mask`."
    )


def _finding(inputs: Inputs, acquisition: Acquisition) -> Finding | None:
    anatomy = inputs.anatomy
    if anatomy is None:
        return None
    sliced = bool(anatomy.wall.grid.spacing[2] < anatomy.drawn.grid.spacing[2])
    finding = judge(inputs.views, inputs.usable, inputs.reference, anatomy.wall, acquisition, sliced=sliced)
    # Only a ventricle is known to have blood inside it. Asked last, since its surfaces take time.
    if finding is not None and not finding.fits and anatomy.ventricle is None:
        return None
    return finding


def _remedy(finding: Finding, inputs: Inputs) -> str:
    frame = None if finding.step is None else inputs.step_frames[finding.step]
    if finding.shift_mm is not None:
        where = "" if frame is None else f" frame {frame}"
        return (
            f"It would fit{where} if moved by {_described(finding.shift_mm)}. Draw it on these images, and"
            " save it with its geometry."
        )
    if frame is not None:
        return f"It fits frame {frame}: if it was drawn there, give that as `reference_frame`."
    if finding.reversed:
        lines = "rows" if inputs.views[0].grid.is_plane else "slices"
        return f"It would fit with its {lines} in reverse order. Save it with the images' geometry."
    return "No other frame or place fits either. Check that it was drawn on this study."


def _described(shift_mm: np.ndarray) -> str:
    """Such as "10 mm (8 left, 6 superior)"."""
    parts = [
        f"{abs(along):.0f} {sides[int(along > 0)]}"
        for along, sides in zip(shift_mm, _SIDES, strict=True)
        if abs(along) >= 1
    ]
    return f"{np.linalg.norm(shift_mm):.0f} mm ({', '.join(parts)})"
