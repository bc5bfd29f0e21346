"""The wall's mass and thickness."""

from collections.abc import Sequence

import numpy as np

from ..anatomy.repair import without_skips
from ..anatomy.wall import MID
from ..model.motion import Motion
from .deformation import Deformation
from .discs import Discs, disc_volume_ml
from .quality import Segment, weighted_mean
from .strain import Region

DENSITY_G_PER_ML = 1.05
_MOST_SAMPLES = 2000  # of the wall, for its mean change of volume


def drawn_mass_g(motion: Motion, end_diastole: int) -> float:
    """Of a whole ventricle's mask, carried to end-diastole."""
    assert motion.mask is not None
    wall = without_skips(motion.mask)
    volume_ml = wall.voxels.sum() * abs(np.linalg.det(wall.grid.index_to_lps_matrix)) / 1000
    if end_diastole != motion.reference_frame:
        samples = wall.probes[:: 1 + len(wall.probes) // _MOST_SAMPLES]
        volume_ml *= np.linalg.det(motion.deformation_gradients(samples)[motion.row(end_diastole)]).mean()
    return float(DENSITY_G_PER_ML * volume_ml)


def disc_mass_g(inner: Sequence[Discs], outer: Sequence[Discs], row: int) -> float:
    """Between the endocardium and the epicardium of one or two long-axis planes."""
    return float(DENSITY_G_PER_ML * (disc_volume_ml(outer)[row] - disc_volume_ml(inner)[row]))


def wall_thickness(deformation: Deformation, segments: tuple[Segment, ...]) -> dict[Region, np.ndarray]:
    """Millimetres by frame: the mean of each reliable segment, and 'global' over all of those."""
    wall, radial = deformation.wall, deformation.stretches["radial"]
    areas = np.where(radial.weights[0] > 0, wall.areas[MID], 0).ravel()
    at_rest = radial.weights[0].ravel() / np.where(areas > 0, areas, 1)
    by_node = radial.ratios.reshape(len(radial.ratios), -1) * at_rest
    members = wall.membership[:, MID].reshape(len(segments), -1) * areas
    kept = [index for index, segment in enumerate(segments) if segment.reliable]
    if not kept:
        return {}
    thickness: dict[Region, np.ndarray] = {"global": weighted_mean(by_node, members[kept].sum(axis=0))}
    if wall.named:
        thickness |= {index + 1: weighted_mean(by_node, members[index]) for index in kept}
    return thickness
