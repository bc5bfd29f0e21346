"""The wall of an apical plane as lines, and the patches along its cavity's outline."""

from dataclasses import replace

import numpy as np

from ...anatomy.anatomy import Anatomy
from ...anatomy.axis import length, unit
from ...anatomy.outline import Outline
from ...anatomy.wall import ENDO
from ..cycle import linear_shares
from ..patches import Patches, scattered
from ..prior import Prior
from ..warp import Warp
from .pyramid import Level

_PATCH_MM = 7.0  # spans the blurred edge, and keeps clear of most trabeculae; neighbours overlap by half
_SAMPLES = 48
_LEAFLET_MM = (3.0, 6.0, 9.0)  # from each hinge; further out, a leaflet swings by itself
_CORE = 0.3  # of the outline's size: blood, even at end-systole
_QUIET_BLOOD = 25  # the percentile of its contrast that is speckle alone, without chords or shading
_LEAST_CONTRAST = 2.0  # times that, for a patch to show an edge
_LEAST_SHARE = 0.3  # of the patches; fewer are the brightest of some clutter, and no border


def long_axis_section(anatomy: Anatomy | None) -> Outline | None:
    """The ventricle, if it was drawn in one plane through its long axis."""
    ventricle = anatomy.ventricle if anatomy and anatomy.drawn.grid.is_plane else None
    return ventricle if ventricle and ventricle.shape == "long-axis section" else None


def lines(section: Outline, layer: int, step_mm: float) -> np.ndarray:
    """All layers [3, n, 3] from base to base, in even steps along `layer`."""
    sides = []
    for side in section.layers.transpose(2, 0, 1, 3):
        along_mm = np.append(0, np.cumsum(length(np.diff(side[layer], axis=0))))
        even_mm = np.linspace(0, along_mm[-1], max(round(along_mm[-1] / step_mm), 1) + 1)
        sides.append(linear_shares(even_mm, along_mm) @ side)
    return np.concatenate([sides[0][:, :0:-1], sides[1]], axis=1)


def border_patches(section: Outline, level: Level, prior: Prior, weights: np.ndarray) -> Patches | None:
    """The patches of the coarse `level` that show an edge, when carried by `weights`; None if few do.

    They straddle the endocardium, and the roots of the mitral leaflets, which tell how far the base descends.
    """
    endocardium = lines(section, ENDO, _PATCH_MM / 2)[ENDO]
    hinges = endocardium[[0, -1]]
    inward = unit(hinges[::-1] - hinges)
    leaflets = (hinges + np.multiply.outer(_LEAFLET_MM, inward)).reshape(-1, 3)
    centres = np.concatenate([endocardium, leaflets])
    along = np.concatenate([unit(np.gradient(endocardium, axis=0)), np.tile(inward, (len(_LEAFLET_MM), 1))])

    middle = endocardium.mean(axis=0)
    blood = middle + _CORE * (centres - middle)
    with_blood = _squares(level, np.concatenate([centres, blood]), np.tile(along, (2, 1)))
    (steps,), _ = Warp(prior, [with_blood], len(weights)).sample(weights)
    power = np.sum([np.square(step.values).sum(axis=1) for step in steps], axis=0)
    seen = np.sum([step.seen.sum(axis=1) for step in steps], axis=0)
    contrast, of_blood = np.split(np.sqrt(power / np.maximum(seen, 1)), 2)
    edges = contrast > _LEAST_CONTRAST * np.percentile(of_blood, _QUIET_BLOOD)
    if edges.mean() < _LEAST_SHARE:
        return None
    return replace(_squares(level, centres[edges], along[edges]), edges_only=True)


def _squares(level: Level, centres: np.ndarray, along: np.ndarray) -> Patches:
    """With one side in the unit directions `along`."""
    sides = _PATCH_MM * np.stack([along, np.cross(along, level.grid.normal)], axis=-1)
    offsets = (level.grid.lps_to_index_matrix[:2] @ sides @ scattered(_SAMPLES, 2)).astype(np.float32)
    whole = np.ones((len(centres), _SAMPLES), np.float32)
    return Patches(level.images, level.grid, centres, offsets, whole, level.grid.contains)
