"""The two methods as users call them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..model.annotations import Annotations, MasksAt, PointsAt
from ..model.chambers import Curves
from ..model.cine import Cine
from ..model.errors import InputError
from ..model.mask import Mask
from ..model.motion import Motion
from ..model.points import Points
from ..model.progress import Progress, part_of, silent
from ..model.settings import TrackingSettings
from ..model.threads import own_threads
from . import checks
from .chambers.drawings import drawn_lines, with_chambers
from .correction import corrected
from .inputs import Inputs
from .multiview.alignment import Alignment, placed
from .multiview.settings import MultiviewSettings
from .naming import view_fields
from .pipeline import track
from .speckle.settings import SpeckleSettings


@own_threads()
def track_speckles(
    cine: Cine,
    *,
    points: Points | None = None,
    mask: Mask | None = None,
    mask_at: MasksAt = None,
    points_at: PointsAt = None,
    rv_curve: Curves = None,
    la_curve: Curves = None,
    reference_frame: int | None = None,
    frames: range | None = None,
    acquisition: str | None = None,
    trust_mask: bool | None = None,
    view: str | None = None,
    mirrored: bool = False,
    settings: SpeckleSettings | None = None,
    progress: Progress = silent,
) -> Motion:
    """Follow points, the whole of a mask, or both, through a 3D or 2D echo loop.

    Args:
        cine: The loop.
        points: Fiducials on the reference frame, in LPS millimetres. They need not lie in the mask.
        mask: The wall on the reference frame. Of a label sequence, every frame that is not empty counts.
        mask_at: By frame, the wall or the cavity as drawn there. The motion is pulled onto it.
        points_at: By frame, where some of `points` lie there, by their labels.
        rv_curve, la_curve: Open curves on the reference frame, one a long-axis plane: the right ventricle's
            free wall, and the left atrium from annulus to annulus. They take the place of the mask's labels.
        reference_frame: Where the mask and points were drawn. By default the first of `frames`, or a label
            sequence's first drawn frame, or the frame that the mask clearly fits.
        frames: The consecutive frames to follow; by default all.
        acquisition: "echo", "tagged" or "cine", in place of what is recognised. It overrides `settings`.
        trust_mask: Go on with a mask that seems not to fit the images. It overrides `settings`.
        view: Of a single plane, "a4c", "a2c", "a3c" or "sax". It names the segments. With the apex at the
            top, the left wall is the inferoseptal, the inferior or the inferolateral one.
        mirrored: The image is the mirror image of that view.
        settings: By default `SpeckleSettings()`.
        progress: Called with the share done and the step's name. It cancels by raising `Cancelled`.

    Returns:
        The map from the reference frame to each frame, with the evidence for it.

    Raises:
        InputError: For input that can be mended. The message says how.

    Example:
        >>> (echo,) = read_views("echo.seq.nrrd")
        >>> motion = track_speckles(echo, mask=read_mask("wall.nrrd"))
    """
    checks.check_types([cine], mask, points)
    if mask is None and points is None:
        raise InputError(
            f"There is nothing to track in {cine.name}. Give points, a mask of the wall, or both."
        )
    inputs = Inputs.checked([cine], mask, points, Annotations.of(mask_at, points_at), reference_frame, frames)
    chosen = _overridden(settings or SpeckleSettings(), acquisition, trust_mask)
    return _follow(inputs, chosen, view_fields(inputs, view, mirrored), (rv_curve, la_curve), progress)


@own_threads()
def register_views(
    views: Sequence[Cine],
    mask: Mask,
    *,
    points: Points | None = None,
    mask_at: MasksAt = None,
    points_at: PointsAt = None,
    rv_curve: Curves = None,
    la_curve: Curves = None,
    reference_frame: int | None = None,
    frames: range | None = None,
    acquisition: str | None = None,
    trust_mask: bool | None = None,
    view: str | None = None,
    mirrored: bool = False,
    settings: MultiviewSettings | None = None,
    progress: Progress = silent,
) -> Motion:
    """Follow a wall through any number of tagged or plain cine MRI views at once.

    Args:
        views: Stacks and single planes, related by their patient geometry. Frame numbers are those of the
            first that crosses the mask.
        mask: The wall on the reference frame. Of a label sequence, every frame that is not empty counts.
        points, mask_at, points_at, rv_curve, la_curve, reference_frame, frames, acquisition, trust_mask,
            view, mirrored, progress: As in `track_speckles`.
        settings: By default `MultiviewSettings()`.

    Returns:
        The map from the reference frame to each frame, with the evidence for it. Where slices were moved
        back for breath-holds, the points and outlines that were drawn on them have moved with them.

    Raises:
        InputError: For input that can be mended. The message says how.

    Example:
        >>> wall = read_mask("wall.nrrd")
        >>> motion = register_views(read_views("dicom", mask=wall), wall)
    """
    cines: list[Cine] = [views] if isinstance(views, Cine) else list(views)
    checks.check_types(cines, mask, points)
    if not cines:
        raise InputError("There is no view to register. Give at least one MRI sequence.")
    if mask is None:
        raise InputError("Registration needs a mask of the wall.")
    inputs = Inputs.checked(cines, mask, points, Annotations.of(mask_at, points_at), reference_frame, frames)
    chosen = _overridden(settings or MultiviewSettings(), acquisition, trust_mask)
    return _follow(inputs, chosen, view_fields(inputs, view, mirrored), (rv_curve, la_curve), progress)


def _overridden(
    settings: TrackingSettings, acquisition: str | None, trust_mask: bool | None
) -> TrackingSettings:
    if acquisition is not None:
        settings = replace(settings, acquisition=acquisition)
    if trust_mask is not None:
        settings = replace(settings, trust_mask=trust_mask)
    return settings


def _follow(
    inputs: Inputs,
    settings: TrackingSettings,
    named: dict[str, Any],
    curves: tuple[Curves, Curves],
    progress: Progress,
) -> Motion:
    """`named` are the motion's fields that name its view."""
    drawn = drawn_lines(inputs, *curves)  # early, so that a faulty curve costs no tracking
    end = 0.8 if inputs.annotations else 1.0
    tracked = 0.85 * end if drawn else end
    motion = placed(track(inputs, settings, part_of(progress, 0.0, tracked)), inputs.views)
    alignment = Alignment(motion)
    motion = replace(motion, points=motion.points and alignment.points(motion.points), **named)
    if drawn and alignment:
        drawn = drawn_lines(replace(inputs, views=alignment.views(inputs.views)), *curves, alignment.points)
    motion = with_chambers(motion, drawn, inputs, part_of(progress, tracked, end))
    if not inputs.annotations:
        return motion
    return corrected(motion, alignment.annotations(inputs.annotations), part_of(progress, end, 1.0))
