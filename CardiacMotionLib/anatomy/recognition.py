"""Telling a left ventricle from other masks, and its landmarks from misplaced points."""

import numpy as np
from scipy import ndimage

from ..model.errors import InputError
from ..model.mask import Mask
from .axis import Axis, length
from .outline import Outline

CLOSED = "it is closed all round (erase the part that lies across the mitral valve)"

_LONGEST_MM = 100.0
_WIDEST_ARTERY_MM = 45.0
_UNLESS = "(if it is part of a ventricle, give the apex and base landmarks)"


class NoVentricle(Exception):
    """The mask is not the wall of one ventricle. The message says what shows that."""


def check_one_cavity(wall: Mask, axis: Axis, tissue: np.ndarray) -> None:
    heights = [0.0] if wall.grid.is_plane else np.quantile(axis.height(tissue), np.linspace(0.2, 0.7, 6))
    across = np.linspace(-1.1, 1.1, 120) * axis.radius(tissue).max()
    divided = []
    for height in heights:
        plane = axis.origin + np.stack(np.broadcast_arrays(across, across[:, None], height), -1) @ axis.frame
        holes = np.sort(np.bincount(ndimage.label(~wall.contains(plane))[0].ravel())[2:])  # 1 is the outside
        divided.append(len(holes) > 1 and holes[-2] > max(0.15 * holes[-1], len(across)))
    if np.mean(divided) >= 0.5:
        raise NoVentricle("it surrounds more than one cavity (choose the left ventricle's label alone)")


def check_shape(outline: Outline) -> None:
    if outline.shape != "short-axis section":
        _check_cup(outline)
    else:
        least, most = np.sqrt(np.linalg.eigvalsh(np.cov(outline.layers[1][outline.drawn].T))[1:])
        if most > 1.6 * least:
            raise NoVentricle("it is a closed loop too long for a short-axis ring; leave the valve out of it")
    if outline.landmarks.towards_apex is None:
        _check_muscular(outline)


def _check_cup(outline: Outline) -> None:
    inner, middle, outer = outline.layers
    axis = outline.own_axis()
    widths = _diameters(middle)
    widest = widths[np.argmax(widths.mean(axis=1))]
    slenderness = np.ptp(axis.height(middle).mean(axis=1)) / widest.mean()
    if widest.min() < 0.5 * widest.max():
        raise NoVentricle("it is far from round in cross-section")
    if np.ptp(axis.height(middle[-1])) > 0.6 * slenderness * widest.mean():
        raise NoVentricle("it is open down one side")
    if slenderness > 4:
        raise NoVentricle("it is a long, narrow tube")
    thickness = length(outer - inner).mean() / widest.mean()
    if thickness > 0.8:
        raise NoVentricle("it has next to no cavity")
    if outline.landmarks.towards_apex is not None:
        return
    opening = widths[0].mean() / widest.mean()
    if outline.open_apex and opening > min(0.8, 0.75 * slenderness):
        raise NoVentricle(f"it is a tube, open at both ends like a vessel {_UNLESS}")
    if slenderness < 0.45:
        raise NoVentricle("it is too shallow for its width")


def _check_muscular(outline: Outline) -> None:
    """Only a dilated ventricle has a wall as thin, for its width, as an artery's."""
    inner, middle, outer = outline.layers
    width = _diameters(middle).mean(axis=1).max()
    if width < _WIDEST_ARTERY_MM and np.median(length(outer - inner)) < 0.125 * width:
        raise NoVentricle(f"it is as narrow and thin-walled as a vessel {_UNLESS}")


def _diameters(layer: np.ndarray) -> np.ndarray:
    return length(layer - np.roll(layer, layer.shape[1] // 2, axis=1))


def check_landmarks(outline: Outline) -> None:
    marks, outer = outline.landmarks, outline.layers[2].reshape(-1, 3)
    centre = outer.mean(axis=0)
    size = length(outer - centre).max()
    remedy = "Place the landmarks on the reference frame, and check whether their file is in LPS or RAS."
    # A whole ventricle is about its own radius from every landmark; a part of one may be further.
    limit = 1.6 * size + outline.open_apex * max(size, _LONGEST_MM)
    for name, position in marks.given().items():
        if length(position - centre) > limit:
            distance = length(outer - position).min()
            raise InputError(f"The landmark {name} lies {distance:.0f} mm from the wall. {remedy}")
    if marks.towards_apex is not None and length(marks.towards_apex) < 0.7 * size:
        raise InputError(f"The landmarks apex and base are too close to be the ventricle's ends. {remedy}")
    axis = outline.own_axis()
    if marks.rv_anterior is not None and axis.radius(marks.rv_anterior) < 0.3 * axis.radius(outer).max():
        raise InputError(f"The landmark rv_anterior lies near the long axis, not outside the wall. {remedy}")
    if outline.shape == "short-axis section" and marks.base is not None and marks.towards_apex is not None:
        line = Axis.along(marks.base, marks.towards_apex)
        fits = abs(line.direction @ axis.direction) > 0.7 and line.radius(centre) < size
    else:
        fits = outline.shape == "short-axis section" or outline.axis().direction @ axis.direction > np.cos(
            0.6
        )
    if not fits:
        raise InputError(f"The landmarks apex and base are swapped, or far off the mask's own ends. {remedy}")
