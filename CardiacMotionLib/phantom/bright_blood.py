"""What plain cine shows of the phantom: its wall, valve, papillary muscles and neighbouring chambers."""

import numpy as np

from .heart import Heart

WALL = 400.0
_BLOOD, _FAT, _LEAFLET = 1200.0, 950.0, 450.0
_THIN_WALL_MM = 2.5  # of the atrium and the right ventricle
_LEAFLET_MM = 1.5
_ORIFICE = 0.45  # of the cavity's radius, which the leaflets leave open
_ATRIUM_MM = 48.0  # long
_GROOVE_MM = 10.0  # the fat around the annulus reaches so far past the base
_SEPTUM_DEG = 60.0  # its middle, from the anterior insertion
_PAPILLARY_DEG, _PAPILLARY_LEVELS, _PAPILLARY_MM = (185.0, 300.0), (0.3, 0.7), 4.5


def cine_signal(heart: Heart, places: np.ndarray, phase: float, surroundings: np.ndarray) -> np.ndarray:
    """At `places` [..., 3] of `phase`. Outside the heart it is that of the still `surroundings`."""
    at_rest = heart.carry_back(places, phase)
    own = heart.to_own(at_rest)
    radius, below_base = np.hypot(own[..., 0], own[..., 1]), own[..., 2] - heart.base_z
    wall, blood = heart.regions(at_rest, annulus_mm=0.0)
    in_ventricles = below_base >= 0

    septum = np.radians(_SEPTUM_DEG)
    right_centre = 0.9 * heart.radius_mm * np.array([np.cos(septum), np.sin(septum), 0])
    right_size = np.array([1.35 * heart.radius_mm, 1.35 * heart.radius_mm, 0.68 * heart.length_mm])
    atrium_centre = np.array([0, 0, heart.base_z - 0.3 * _ATRIUM_MM])
    atrium_size = np.array([1.05 * heart.radius_mm, 1.05 * heart.radius_mm, 0.7 * _ATRIUM_MM])
    groove = (below_base > -_GROOVE_MM) & (radius < heart.radius_mm + heart.thickness_mm)

    layers = [  # the first that holds a place counts
        (wall, WALL),
        (blood & in_ventricles & _in_papillary_muscle(heart, places, phase), WALL),
        (blood & in_ventricles, _BLOOD),
        (
            ~in_ventricles & (below_base > -_LEAFLET_MM) & blood & (radius > _ORIFICE * heart.radius_mm),
            _LEAFLET,
        ),
        (~in_ventricles & _within(own - atrium_centre, atrium_size), _BLOOD),
        (~in_ventricles & _within(own - atrium_centre, atrium_size + _THIN_WALL_MM), WALL),
        (_within(own - right_centre, right_size), _BLOOD),
        (_within(own - right_centre, right_size + _THIN_WALL_MM), WALL),
        (~in_ventricles & groove, _FAT),
    ]
    return np.select([where for where, _ in layers], [signal for _, signal in layers], surroundings)


def _within(offsets: np.ndarray, semi_axes: np.ndarray) -> np.ndarray:
    return np.square(offsets) @ semi_axes**-2 < 1


def _in_papillary_muscle(heart: Heart, places: np.ndarray, phase: float) -> np.ndarray:
    """Each is a rod that keeps its width, rooted in the wall and free at its tip."""
    inside = np.zeros(places.shape[:-1], bool)
    for angle in _PAPILLARY_DEG:
        tip, root = heart.carry(heart.surface(np.array([-0.6, -0.2]), _PAPILLARY_LEVELS, angle), phase)
        along = np.clip((places - tip) @ (root - tip) / np.square(root - tip).sum(), 0, 1)
        inside |= np.square(places - tip - along[..., None] * (root - tip)).sum(axis=-1) < _PAPILLARY_MM**2
    return inside
