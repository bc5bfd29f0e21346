"""The long-axis planes in which a wall's volumes are taken by discs."""

import numpy as np

from ..model.evidence import Evidence
from ..model.view import APICAL_WALLS
from .deformation import Deformation

Planes = tuple[tuple[int, int], ...]
"""For each plane, the wall's two opposite meridians that lie in it."""

_MOST_TILT = np.sin(np.radians(25))  # of a long-axis plane against the axis
_SAME_PLANE = np.cos(np.radians(10))
_LEAST_APART = np.cos(np.radians(40))  # the standard views are about 60° apart
_LEAST_SHARE = 0.1  # of the matched places, for a view that runs through the wall's length
_LEAST_SEEN = 0.7  # of a meridian


def disc_planes(deformation: Deformation, evidence: Evidence) -> Planes:
    """An apical view's own; of a whole ventricle, two long-axis planes if only those show it; else none."""
    wall = deformation.wall
    if wall.shape != "ventricle":
        return ((0, 1),) if wall.view in APICAL_WALLS else ()
    normals = _plane_normals(evidence)
    if len(normals) != 2 or abs(normals[0] @ normals[1]) > _LEAST_APART:
        return ()
    if np.abs(normals @ wall.axis.direction).max() > _MOST_TILT:
        return ()
    spokes = wall.axis.rays(np.array(np.pi / 2), wall.axis.azimuth(wall.nodes[0, -1]))
    count = len(spokes)
    firsts = np.abs(normals @ spokes.T).argmin(axis=1)
    planes = tuple((int(first), int(first + count // 2) % count) for first in firsts)
    seen = deformation.stretches["radial"].observed[:, np.ravel(planes)].mean(axis=0)
    return planes if seen.min() >= _LEAST_SEEN else ()


def _plane_normals(evidence: Evidence) -> np.ndarray:
    """[n, 3]: of the planes in which much of the wall was matched. Empty if a volume shows it."""
    shares, axes = np.linalg.eigh(evidence.quality.directions)
    pending = axes[shares[:, 0] < 0.5, :, 0]
    least, normals = _LEAST_SHARE * len(shares), []
    if len(pending) < len(shares) - least:
        return np.empty((0, 3))
    while len(pending) >= least:
        alike = np.abs(pending @ pending[0]) > _SAME_PLANE
        if alike.sum() >= least:
            normals.append(pending[0])
        pending = pending[~alike]
    return np.reshape(normals, (-1, 3))
