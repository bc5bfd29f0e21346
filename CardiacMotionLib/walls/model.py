"""The walls that a ventricle may have: both surfaces, as linear functions of weights with a unit prior."""

import numpy as np

from ..anatomy.clicks import Clicks
from ..anatomy.wall import APEX_THICKNESS
from .cup import Cup, on_net
from .modes import Modes, Variation
from .surfaces import Surfaces, rim_of

_ADULT_MM = 70.0  # a short adult ventricle. In a shorter one, all lengths shrink in proportion
_SHAPE = (
    Variation(0.45, (3.0, 2.5, 1.5, 0.6)),  # width, bend and ovality
    Variation(0.16, (1.0, 0.9, 0.7, 0.5, 0.35, 0.3, 0.2)),  # bulges
    Variation(0.06, (0.5, 1.0, 0.3)),  # slices from different breath-holds
    Variation(0.1, (1.5, 1.0, 0.7), start=1.0),  # the wall curves in to the annulus
)
_LOCAL_THICKNESS = Variation(0.18, (1.0, 0.65, 0.5, 0.35, 0.25))
_THICKNESS = (Variation(1.0, (3.5, 2.0, 1.2)), _LOCAL_THICKNESS)
_LINING = (Variation(0.2, (1.35, 0.9, 0.6, 0.45)),)  # the endocardium is the rougher surface
_EDGE_BIAS_MM = 0.7  # between the image's edge and where this user puts the endocardium
_THINNING_FROM = 0.3  # of the cavity's length
_THINNEST = 0.3  # of the usual thickness


def scale_of(clicks: Clicks) -> float:
    """The ventricle's size as a share of an adult's, at most 1."""
    return min(clicks.length_mm / _ADULT_MM, 1.0)


class WallModel:
    """inner = usual + shape + lining, and outer = usual + shape + usual thickness + thickness.

    The last weight is the bias of the image's edges, which no surface shows.
    """

    def __init__(self, clicks: Clicks, thickness_mm: float, *, is_fixed: bool) -> None:
        """The wall is usually `thickness_mm` thick. If that `is_fixed`, only epicardial clicks change it.

        Raises:
            InputError: If the clicks do not lie as a ventricle's do.
        """
        cavity_length_mm = clicks.length_mm - APEX_THICKNESS * thickness_mm
        clicks.check_order(cavity_length_mm)
        self.cup = cup = Cup.through(clicks, cavity_length_mm)
        self.scale, self.is_fixed = scale_of(clicks), is_fixed
        self._rim = rim_of(clicks, cup)
        by_clicks = (_LOCAL_THICKNESS,) if len(clicks.epicardium) else ()
        self._shape = Modes(cup, _SHAPE, self.scale)
        self._thickness = Modes(cup, by_clicks if is_fixed else _THICKNESS, self.scale)
        self._lining = Modes(cup, () if is_fixed else _LINING, self.scale)
        levels = cup.axis.height(cup.surface(cup.usual_radii)) / cavity_length_mm
        thinning = (1 - APEX_THICKNESS) * np.interp(levels, (_THINNING_FROM, 1), (0, 1)) ** 2
        self._usual_thickness = thickness_mm * (1 - thinning) * cup.obliquity(cup.usual_radii)

    def __len__(self) -> int:
        return len(self._shape) + len(self._thickness) + len(self._lining) + 1

    def design(
        self, along: np.ndarray, around: np.ndarray, is_outer: np.ndarray | bool, *, is_edge: bool = False
    ) -> np.ndarray:
        """[place, weight]: the mm by which a surface moves or, if `is_edge`, its edge in the image."""
        outer = np.broadcast_to(is_outer, len(along))[:, None]
        columns = (
            self._shape.at(along, around),
            self._thickness.at(along, around) * outer,
            self._lining.at(along, around) * ~outer,
            np.float32(self.scale * _EDGE_BIAS_MM if is_edge else 0) * ~outer,
        )
        return np.hstack(columns)

    def usual(self, along: np.ndarray, around: np.ndarray, is_outer: np.ndarray) -> np.ndarray:
        """The radii at those places with all weights zero."""
        inner = on_net(self.cup.usual_radii, along, around)
        return inner + is_outer * on_net(self._usual_thickness, along, around)

    def edge_bias(self, weights: np.ndarray) -> float:
        """In an adult's mm."""
        return float(_EDGE_BIAS_MM * weights[-1])

    def surfaces(self, weights: np.ndarray) -> Surfaces:
        shape, thickness, lining = np.split(weights[:-1], np.cumsum([len(self._shape), len(self._thickness)]))
        common = self.cup.usual_radii + self._shape.on_net(shape)
        inner = np.maximum(common + self._lining.on_net(lining), 0.5 * self.scale)
        outer = common + self._usual_thickness + self._thickness.on_net(thickness)
        outer = np.maximum(outer, inner + _THINNEST * self._usual_thickness)
        return Surfaces(self.cup, inner, outer, self._rim)
