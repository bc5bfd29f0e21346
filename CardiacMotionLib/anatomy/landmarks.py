"""The three optional points that orient a ventricle."""

import re
from dataclasses import dataclass, fields

import numpy as np

from ..model.errors import InputError
from ..model.points import Points


@dataclass(frozen=True, eq=False)
class Landmarks:
    """The epicardial tip, the centre of the mitral annulus, and the anterior right-ventricular insertion."""

    apex: np.ndarray | None = None
    base: np.ndarray | None = None
    rv_anterior: np.ndarray | None = None

    @classmethod
    def among(cls, points: Points | None) -> "Landmarks":
        """Those of `points` that are so labelled, in any case and with spaces or hyphens.

        Without a base, the middle of the points on the annulus is the base.
        """
        if points is None:
            return cls()
        found = {}
        for label, position in zip(points.labels, points.positions, strict=True):
            name = landmark_name(label)
            if name in found:
                raise InputError(f"Two points in {points.name} are labelled {name}. Keep one.")
            if name:
                found[name] = position
        if (base := base_of_annulus(points)) is not None:
            found.setdefault("base", base)
        if len(points) and not found:
            raise InputError(f"No point in {points.name} is labelled apex, base or rv_anterior. Rename them.")
        return cls(**found)

    def given(self) -> dict[str, np.ndarray]:
        return {name: position for name, position in vars(self).items() if position is not None}

    @property
    def towards_apex(self) -> np.ndarray | None:
        return None if self.apex is None or self.base is None else self.apex - self.base


NAMES = tuple(field.name for field in fields(Landmarks))


def landmark_name(label: str) -> str | None:
    name = plain_label(label)
    return name if name in NAMES else None


def is_annulus(label: str) -> bool:
    """Whether it is annulus_1, annulus_2 and so on: where the endocardium meets the mitral annulus."""
    return bool(re.fullmatch(r"annulus_?\d+", plain_label(label)))


def base_of_annulus(points: Points) -> np.ndarray | None:
    """The middle of the points on the annulus, if there are several."""
    annulus = points.positions[[is_annulus(label) for label in points.labels]]
    return annulus.mean(axis=0) if len(annulus) > 1 else None


def plain_label(label: str) -> str:
    """The reader numbers a repeated label, as in "apex (2)"; that is still an apex."""
    return re.sub(r"[\s_-]+", "_", re.sub(r" \(\d+\)$", "", label).strip().lower())
