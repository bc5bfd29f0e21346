"""The anterior insertion of the right ventricle, from its label."""

import numpy as np
from scipy.spatial import KDTree

from ..model.mask import Mask
from .axis import Axis
from .outline import Outline

_SEPTAL_MM = 6.0  # blood this near the epicardium lines the septum
_LEVELS = (0.25, 0.75)  # of the wall's height: below the outflow tract, and above the RV's tip
_FEWEST_VOXELS = 20
_SQUARE = np.cos(np.radians(25))  # no heart's long axis lies this near one of the patient's axes


def has_lost_orientation(mask: Mask, axis: Axis) -> bool:
    """Whether its slices lie exactly along the patient's axes, with the ventricle square to them."""
    along_axes = np.allclose(np.abs(mask.grid.direction).max(axis=0), 1, atol=1e-6)
    return bool(along_axes and abs(axis.direction @ mask.grid.normal) > _SQUARE)


def rv_anterior(mask: Mask, outline: Outline) -> np.ndarray | None:
    """The epicardial point at which the septum begins, going anticlockwise as seen from the apex.

    None unless the mask has a right ventricle, and the way to the apex is known.
    """
    is_ring = outline.shape == "short-axis section"
    marked = outline.landmarks.towards_apex is not None if is_ring else outline.shape == "ventricle"
    directed = outline.view == "sax" or (marked and not has_lost_orientation(mask, outline.axis()))
    if mask.right_ventricle is None or not directed:
        return None
    axis, epicardium = outline.axis(), outline.layers[2].reshape(-1, 3)
    blood = Mask(mask.right_ventricle, mask.grid).probes
    septal = KDTree(epicardium).query(blood)[0] < _SEPTAL_MM
    low, high = np.interp(_LEVELS, (0, 1), np.sort(axis.height(epicardium))[[0, -1]])
    if not is_ring:
        septal &= (axis.height(blood) > low) & (axis.height(blood) < high)
    if septal.sum() < _FEWEST_VOXELS:
        return None
    turns = np.exp(1j * axis.azimuth(blood[septal]))
    middle = turns.mean()
    start = np.angle(middle) + np.percentile(np.angle(turns / middle), 1)
    radius = np.median(axis.radius(epicardium))
    return axis.origin + (low + high) / 2 * axis.direction + radius * axis.rays(np.array(np.pi / 2), start)
