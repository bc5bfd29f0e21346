"""Rotation about the long axis."""

import numpy as np
from scipy.spatial.transform import Rotation

from ..anatomy.axis import dot, length
from ..anatomy.segments import LEVELS, SECTOR_LEVELS, in_sectors
from ..anatomy.wall import MID
from ..model.motion import Motion
from .deformation import Deformation
from .quality import Segment


def shows_rotation(motion: Motion) -> bool:
    """It takes a texture that turns with the wall: speckle, or tags."""
    return motion.acquisition != "cine"


def level_rotations(
    deformation: Deformation, segments: tuple[Segment, ...], layer: int, start: int
) -> dict[str, np.ndarray]:
    """Degrees by frame from the row `start`, anticlockwise from the apex, of each level that shows it."""
    wall = deformation.wall
    if wall.cavity_length_mm is None or wall.shape == "long-axis section":
        return {}
    upright = _without_tilt(
        deformation.positions[:, layer], deformation.positions[:, MID], start, wall.axis.direction
    )
    passing = in_sectors(wall.axis.azimuth(wall.nodes[layer, -1]))
    usable = np.array([segment.reliable and "circumferential" in segment.observed for segment in segments])
    lost = np.column_stack([segment.lost_frames for segment in segments])
    rotations = {}
    for level, name in enumerate(LEVELS):
        kept = usable & (level == SECTOR_LEVELS)
        ring, reached = _ring(upright, wall.places[layer], (level + 0.5) / 3)
        counted = passing[kept].any(axis=0) & reached
        if counted.mean() < 0.5:
            continue
        spokes = (ring - ring.mean(axis=1, keepdims=True)) @ wall.axis.frame[:2].T @ (1, 1j)
        degrees = np.degrees(np.angle(spokes / spokes[start]))[:, counted].mean(axis=1)
        rotations[name] = np.where(lost[:, kept].mean(axis=1) > 0.5, np.nan, degrees)
    return rotations


def _without_tilt(nodes: np.ndarray, middle: np.ndarray, start: int, direction: np.ndarray) -> np.ndarray:
    """`nodes` [frame, row, azimuth, 3], turned the shortest way that brings the long axis back."""
    middle = middle.reshape(len(middle), -1, 3)
    middle = middle - middle.mean(axis=1, keepdims=True)
    tilted = np.array([Rotation.align_vectors(frame, middle[start])[0].apply(direction) for frame in middle])
    hinges = np.cross(tilted, direction)
    angles = np.arctan2(length(hinges), dot(tilted, direction))
    turns = Rotation.from_rotvec(hinges / np.sinc(angles / np.pi)[:, None]).as_matrix()
    return np.einsum("fij,fraj->frai", turns, nodes)


def _ring(nodes: np.ndarray, places: np.ndarray, place: float) -> tuple[np.ndarray, np.ndarray]:
    """The tissue [frame, azimuth, 3] at one place along the axis, and which meridians reach it."""
    if len(places) == 1:
        return nodes[:, 0], np.ones(places.shape[1], bool)
    columns = np.arange(places.shape[1])
    row = np.clip((places > place).sum(axis=0), 1, len(places) - 1)
    share = (places[row - 1, columns] - place) / (places[row - 1, columns] - places[row, columns])
    before, after = nodes[:, row - 1, columns], nodes[:, row, columns]
    return before + np.clip(share, 0, 1)[:, None] * (after - before), np.abs(share - 0.5) < 1.5
