"""The wall's nodes followed through the frames."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ..anatomy.axis import dot, length, unit
from ..anatomy.outline import Outline
from ..anatomy.wall import MID, Wall
from ..model.evidence import Quality
from ..model.motion import Motion

COMPONENTS = ("longitudinal", "circumferential", "radial", "area")

_OBSERVED = 0.7  # the least share of a direction's square that must lie in the observed ones


@dataclass(frozen=True, eq=False)
class Stretch:
    """One component at each node; arrays are [layer, row, azimuth], after any frame."""

    ratios: np.ndarray
    """[frame, ...]: to the length, thickness or area at end-diastole."""
    weights: np.ndarray
    """That length, thickness or area, so that a weighted mean is the ratio of the totals."""
    observed: np.ndarray
    """[row, azimuth]: whether the images show the motion that this component needs."""


@dataclass(frozen=True, eq=False)
class Deformation:
    wall: Wall
    positions: np.ndarray
    """[frame, layer, row, azimuth, 3]"""
    stretches: dict[str, Stretch]
    volume_ratios: np.ndarray
    """[frame, layer, row, azimuth]: det F from end-diastole; not positive where the tissue is folded."""
    quality: Quality
    """At the mid-wall's nodes, flattened."""


def deform(wall: Wall, motion: Motion, end_diastole: int, outline: Outline) -> Deformation:
    """`wall` lies in the frame `end_diastole`, and `outline` in the reference frame."""
    net = np.concatenate([wall.nodes, wall.fibres])
    origins = _carried_back(net.reshape(-1, 3), motion, end_diastole, outline).reshape(net.shape)
    paths = motion.carry(origins.reshape(-1, 3)).reshape(-1, *net.shape)
    gradients = motion.deformation_gradients(origins[:3].reshape(-1, 3)).reshape(-1, *wall.nodes.shape, 3)
    start = motion.row(end_diastole)
    back = np.linalg.pinv(gradients[start])

    def pushed(directions: np.ndarray) -> np.ndarray:
        return np.einsum("f...ij,...j->f...i", gradients, np.einsum("...ij,...j->...i", back, directions))

    meridional = unit(wall.along)
    along = pushed(meridional)
    facets = np.cross(along, pushed(np.cross(wall.normals, meridional)))
    # Only the part of a fibre across the moved wall is thickness; the rest is shear.
    thickness = dot(paths[:, 4] - paths[:, 3], unit(facets[:, MID]))
    has_thickness = thickness[start] > 0.05 * np.median(thickness[start])
    thickening = thickness / np.where(has_thickness, thickness[start], 1)

    quality = motion.evidence.near(origins[MID].reshape(-1, 3))
    seen = _observed(wall, quality)
    ring_lengths = wall.areas * length(np.cross(wall.normals, wall.axis.direction))
    stretches = {
        "longitudinal": (length(along), length(wall.along) * (wall.areas > 0)),
        "circumferential": (length(pushed(wall.around)), ring_lengths),
        "radial": (thickening[:, None], (wall.areas[MID] * thickness[start] * has_thickness)[None]),
        "area": (length(facets), wall.areas),
    }
    return Deformation(
        wall,
        paths[:, :3],
        {name: Stretch(*stretches[name], seen[name]) for name in COMPONENTS},
        dot(facets, pushed(wall.normals)),
        quality,
    )


def _observed(wall: Wall, quality: Quality) -> dict[str, np.ndarray]:
    projectors = quality.directions.reshape(*wall.nodes.shape[1:], 3)

    def shows(directions: np.ndarray) -> np.ndarray:
        return np.einsum("...i,...ij,...j", directions, projectors, directions) > _OBSERVED

    # Near the apex meridians run in the short-axis plane, but that is no sight of the long axis.
    along = shows(unit(wall.along[MID])) & shows(wall.axis.direction) & (wall.shape != "short-axis section")
    around = shows(wall.around[MID]) & (wall.shape != "long-axis section")
    return dict(zip(COMPONENTS, (along, around, shows(wall.normals[MID]), along & around), strict=True))


def _carried_back(points: np.ndarray, motion: Motion, frame: int, outline: Outline) -> np.ndarray:
    origins = motion.carry_back(points, frame)
    missed = np.isnan(origins[:, 0])
    if missed.any():  # only in a fold, which the quality then reports
        tissue = outline.layers.reshape(-1, 3)
        origins[missed] = tissue[KDTree(motion.carry_to(tissue, frame)).query(points[missed])[1]]
    return origins
