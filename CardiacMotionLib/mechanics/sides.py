"""On which side of a named view each wall lies, and what speaks against that."""

import numpy as np

from ..anatomy.axis import unit
from ..anatomy.orientation import seen_in
from ..anatomy.outline import Outline
from ..model.mask import Mask
from ..model.motion import Motion
from ..model.view import APICAL_WALLS
from .verdict import Doubt

# Roughly, in LPS: from the first of a view's walls to the second, and from a short axis to the apex.
_IN_PATIENT = {"a4c": (1, 1, 0), "a2c": (0, 0, 1), "a3c": (-1, -2, 1), "sax": (1, -1, -0.7)}
_OPPOSED = -0.5  # a cosine: hearts lie within 60° of those directions
_SEPTAL_WALL = {"a4c": 0, "a3c": 1}


def oriented(motion: Motion, outline: Outline, view: str, mirrored: bool | None) -> tuple[Outline, bool]:
    """The section as seen in `view`, and whether the image mirrors it.

    MRI is displayed by the patient's axes, and so either way round. Unless the user has said which, or the
    apex is at the top as in the standard view, the plane's place in the patient tells.
    """
    standard = seen_in(outline, view, False, _image_axes(motion))
    if mirrored is None:
        upright = view != "sax" and _apex_side(motion, standard) == "top"
        mirrored = not upright and _against_patient(motion, standard)
    return (seen_in(outline, view, True, _image_axes(motion)) if mirrored else standard), mirrored


def doubts_of_sides(motion: Motion, outline: Outline) -> list[Doubt]:
    mask = motion.mask
    if outline.view not in _SEPTAL_WALL or mask is None or mask.right_ventricle is None:
        return []
    blood = Mask(mask.right_ventricle, mask.grid).probes
    if not len(blood):
        return []
    beside = int((blood.mean(axis=0) - outline.axis().origin) @ _across(outline) > 0)
    if beside == _SEPTAL_WALL[outline.view]:
        return []
    text = (
        f"The right ventricle lies beside the wall that is named {APICAL_WALLS[outline.view][beside]}, so the"
        " segments' names are swapped. Change `mirrored`."
    )
    return [Doubt(text)]


def notes_on_sides(motion: Motion, outline: Outline, mirrored: bool) -> list[str]:
    """Of a section whose segments have names."""
    view, notes = outline.view, []
    if view is None or (view == "sax" and outline.landmarks.towards_apex is not None):
        return []
    if view == "sax":
        notes.append(
            f"The ring is taken as the mid level, seen from the {'base' if mirrored else 'apex'}. For"
            " another level or side, give the landmarks apex and base too."
        )
    elif (apex := _apex_side(motion, outline)) != "top":
        notes.append(
            f"The apex is at the image's {apex}, and the wall at its {_side(motion, -_across(outline))} is"
            f" taken as the {APICAL_WALLS[view][0]} one. If it is not, change `mirrored`."
        )
    if _against_patient(motion, outline):
        notes.append(
            "By the plane's place in the patient, the segments' names are swapped. Check them in the report,"
            " and change `mirrored` if so."
        )
    return notes


def _against_patient(motion: Motion, outline: Outline) -> bool:
    """Echo has no place in the patient, and a plane along the patient's axes has lost its own."""
    if motion.acquisition == "echo" or np.allclose(np.abs(_image_axes(motion)).max(axis=1), 1):
        return False
    assert outline.view is not None
    taken = outline.axis().direction if outline.view == "sax" else _across(outline)
    return bool(taken @ unit(np.array(_IN_PATIENT[outline.view])) < _OPPOSED)


def _image_axes(motion: Motion) -> np.ndarray:
    assert motion.mask is not None
    return motion.mask.grid.direction.T[:2] if motion.image_axes is None else motion.image_axes


def _across(outline: Outline) -> np.ndarray:
    """From a horseshoe's first wall, which lies at azimuth 0, to its second."""
    return -outline.axis().frame[0]


def _apex_side(motion: Motion, outline: Outline) -> str:
    return _side(motion, outline.axis().direction)


def _side(motion: Motion, direction: np.ndarray) -> str:
    right, down = _image_axes(motion) @ direction
    sides = {"top": -down, "bottom": down, "left": -right, "right": right}
    return max(sides, key=sides.__getitem__)
