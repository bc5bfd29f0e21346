"""Whether a named view's walls lie on the sides that they were taken for."""

import numpy as np

from ..anatomy.axis import unit
from ..anatomy.wall import MID, Wall
from ..model.mask import Mask
from ..model.motion import Motion
from ..model.view import APICAL_WALLS
from .verdict import Doubt

# Roughly, in LPS: from the first of a view's walls to the second, and from a short axis to the apex.
_IN_PATIENT = {"a4c": (1, 1, 0), "a2c": (0, 0, 1), "a3c": (-1, -2, 1), "sax": (1, -1, -0.7)}
_OPPOSED = -0.5  # a cosine; hearts lie within 60° of those directions
_SEPTAL_WALL = {"a4c": 0, "a3c": 1}


def image_axes(motion: Motion) -> np.ndarray:
    """[2, 3]: the ways to the images' right and to their bottom."""
    assert motion.mask is not None
    return motion.mask.grid.direction.T[:2] if motion.image_axes is None else motion.image_axes


def doubts_of_sides(motion: Motion, wall: Wall) -> list[Doubt]:
    mask = motion.mask
    if wall.view not in _SEPTAL_WALL or mask is None or mask.right_ventricle is None:
        return []
    blood = Mask(mask.right_ventricle, mask.grid).probes
    if not len(blood):
        return []
    beside = int((blood.mean(axis=0) - wall.axis.origin) @ _across(wall) > 0)
    if beside == _SEPTAL_WALL[wall.view]:
        return []
    text = (
        f"The right ventricle lies beside the wall that is named {APICAL_WALLS[wall.view][beside]}, so the"
        " segments' names are swapped. Change `mirrored`."
    )
    return [Doubt(text)]


def notes_on_sides(motion: Motion, wall: Wall, mirrored: bool) -> list[str]:
    if wall.view is None or not wall.named or (wall.view == "sax" and wall.cavity_length_mm is not None):
        return []
    notes, axes = [], image_axes(motion)
    if wall.view == "sax":
        notes.append(
            f"The ring is taken as the mid level, seen from the {'base' if mirrored else 'apex'}. For"
            " another level or side, give the landmarks apex and base too."
        )
    elif (apex := _side(wall.axis.direction, axes)) != "top":
        notes.append(
            f"The apex is at the image's {apex}, and the wall at its {_side(-_across(wall), axes)} is"
            f" taken as the {APICAL_WALLS[wall.view][0]} one. If it is not, change `mirrored`."
        )
    taken = wall.axis.direction if wall.view == "sax" else _across(wall)
    in_patient = motion.acquisition != "echo" and not np.allclose(np.abs(axes).max(axis=1), 1)
    if in_patient and taken @ unit(np.array(_IN_PATIENT[wall.view])) < _OPPOSED:
        notes.append(
            "By the plane's place in the patient, the segments' names are swapped. Check them in the report,"
            " and change `mirrored` if so."
        )
    return notes


def _across(wall: Wall) -> np.ndarray:
    """From a horseshoe's first wall to its second, square to the long axis."""
    first, second = wall.nodes[MID].mean(axis=0)
    return unit(second - first - (second - first) @ wall.axis.direction * wall.axis.direction)


def _side(direction: np.ndarray, axes: np.ndarray) -> str:
    right, down = axes @ direction
    sides = {"top": -down, "bottom": down, "left": -right, "right": right}
    return max(sides, key=sides.__getitem__)
