"""Which wall is which in a single plane, by the view that it was named as."""

from dataclasses import replace

import numpy as np

from ..model.errors import InputError
from ..model.view import APICAL_WALLS
from .anatomy import Anatomy
from .axis import Axis, length
from .landmarks import Landmarks
from .outline import Outline

_LEAST_VALVE = 0.08  # of the way round; a smaller gap is a flaw in a ring


def outline_for(anatomy: Anatomy, landmarks: Landmarks, view: str | None) -> Outline:
    """As `Anatomy.outline`, but an apical view says that a round wall with a gap is a horseshoe."""
    outline = anatomy.outline(landmarks)
    is_open_ring = outline.shape == "short-axis section" and (~outline.drawn).mean() > _LEAST_VALVE
    if view not in APICAL_WALLS or not is_open_ring or landmarks.towards_apex is not None:
        return outline
    base = outline.layers[1][~outline.drawn].mean(axis=0)
    apex = max(outline.layers[2][outline.drawn], key=lambda point: float(length(point - base)))
    return anatomy.outline(Landmarks(apex, base)).marked(landmarks)


def check_view_fits(view: str, outline: Outline | None) -> None:
    """`outline` is None where there is no ventricle's mask."""
    if outline is None:
        raise InputError(
            "`view` names the segments of a left ventricle's wall, but there is no mask of one."
            " Give such a mask, or leave `view` out."
        )
    if outline.shape == "ventricle":
        raise InputError(
            "`view` is for a single plane, but the mask is a whole ventricle. Leave `view` out, and name"
            " the segments by the landmark rv_anterior."
        )
    if (view in APICAL_WALLS) != (outline.shape == "long-axis section"):
        drawn, fitting = (
            ("a closed ring", "sax") if view in APICAL_WALLS else ("a horseshoe", "a4c, a2c or a3c")
        )
        raise InputError(f"The view is given as {view}, but the mask is {drawn}. Give {fitting} as `view`.")


def seen_in(outline: Outline, view: str, mirrored: bool, image_axes: np.ndarray) -> Outline:
    """A section whose plane's direction points at a viewer who sees it in the standard way.

    A ring is then seen from the apex, and a horseshoe has its left wall at azimuth 0.

    Args:
        outline: The section.
        view: One of `VIEWS`.
        mirrored: Whether the image shows the mirror image of the standard view.
        image_axes: [2, 3]: the ways to the image's right and to its bottom.
    """
    check_view_fits(view, outline)
    assert outline.plane is not None
    away = np.cross(*image_axes) * (-1 if mirrored else 1)
    normal = outline.plane.direction
    facing = Axis.along(outline.plane.origin, -normal if normal @ away > 0 else normal)
    return replace(outline, plane=facing, view=view)
