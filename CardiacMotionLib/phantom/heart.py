"""A left ventricle whose motion is known in closed form, both ways.

The heart's own axes have z from base to apex, zero at the cavity's widest, and x towards the anterior
RV insertion; angles about z rise through the septum. Scaled so that the cavity is the unit ball, each
point twists about z and then moves along its ray, from ρ to ∛(ρ³ − k). That keeps the wall's volume
however k varies with direction, so a scar, or a wall that contracts late, is only another k.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ..model.points import Points

END_SYSTOLE_PHASE = 0.4
# (phase, contraction): systole, early filling, diastasis, the atrial kick
_CONTRACTION = ((0.0, 0.0), (END_SYSTOLE_PHASE, 1.0), (0.7, 0.2), (0.8, 0.17), (1.0, 0.0))
_TWIST = ((0.0, 0.0), (END_SYSTOLE_PHASE, 1.0), (0.65, 0.15), (1.0, 0.0))
_APICAL_SPARING = 0.2  # keeps the thin apex from thickening beyond what hearts do
_ANNULUS_MM = 6.0  # tissue that moves with the wall, beyond the base of the mask


@dataclass(frozen=True)
class Heart:
    """Shape at end-diastole (phase 0), amplitudes at end-systole, and pose. A cycle is one unit of phase."""

    radius_mm: float = 24.0
    length_mm: float = 78.0
    """Of the cavity, from the base to the endocardial apex."""
    thickness_mm: float = 10.0
    apex_thickness_mm: float = 7.0
    ovality: float = 0.05
    ejection: float = 0.68
    """k at the equator; the ejection fraction is a little lower."""
    extra_shortening: float = 0.01
    base_rotation_deg: float = -5.0
    apex_rotation_deg: float = 11.0
    sway_mm: tuple[float, float, float] = (1.5, -1.0, 0.0)
    delay: float = 0.02
    """How much later than the septum the lateral wall contracts, in phase."""
    scar_deg: float | None = None
    """The scar's angle from the RV insertion: 90 is the middle of the inferoseptal wall."""
    scar_level: float = 0.5
    """The scar's centre, from 0 at the base to 1 at the cavity's apex."""
    scar_radius_mm: float = 20.0
    centre_mm: tuple[float, float, float] = (30.0, -20.0, 15.0)
    tilt_deg: tuple[float, float, float] = (115.0, 25.0, 40.0)
    """The heart's axes in the patient, as rotations about the fixed x, y and z."""

    @cached_property
    def axes(self) -> np.ndarray:
        """The heart's own axes in LPS, as columns."""
        return Rotation.from_euler("xyz", self.tilt_deg, degrees=True).as_matrix()

    def to_lps(self, own: ArrayLike) -> np.ndarray:
        return np.asarray(own) @ self.axes.T + self.centre_mm

    def to_own(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre_mm) @ self.axes

    def contraction(self, phase: ArrayLike) -> np.ndarray:
        """0 at end-diastole, 1 at end-systole."""
        return _eased(phase, _CONTRACTION)

    def carry(self, points: np.ndarray, phase: float) -> np.ndarray:
        """Where `points` [..., 3] of end-diastole are at `phase`."""
        ball = self._twisted(self.to_own(points) / self._cavity, phase)
        rho, k = self._rays(ball, phase)
        ball = ball * np.cbrt(1 - k / np.maximum(rho, 1) ** 3)[..., None]
        scale, shift = self._placement(phase)
        return self.to_lps(ball * scale + shift)

    def carry_back(self, points: np.ndarray, phase: float) -> np.ndarray:
        """Where `points` [..., 3] of `phase` were at end-diastole."""
        scale, shift = self._placement(phase)
        ball = (self.to_own(points) - shift) / scale
        rho, k = self._rays(ball, phase)
        ball = ball * np.cbrt(1 + k / np.maximum(rho * rho * rho, 1 - k))[..., None]
        return self.to_lps(self._twisted(ball, phase, sign=-1) * self._cavity)

    def in_wall(self, points: np.ndarray) -> np.ndarray:
        """Whether points of end-diastole are myocardium."""
        return self.regions(points, annulus_mm=0.0)[0]

    def regions(self, points: np.ndarray, annulus_mm: float = _ANNULUS_MM) -> tuple[np.ndarray, np.ndarray]:
        """Whether points of end-diastole are moving tissue, and whether they are blood."""
        own = self.to_own(points)
        squares = own * own
        blood = squares @ self._cavity**-2 < 1
        inside = (squares @ self._semi_axes(1.0) ** -2 <= 1) & (own[..., 2] >= self.base_z - annulus_mm)
        return inside & ~blood, blood

    def surface(self, depth: ArrayLike, level: ArrayLike, angle_deg: ArrayLike) -> np.ndarray:
        """Wall points of end-diastole; the arguments broadcast.

        `depth` is 0 on the endocardium and 1 on the epicardium. `level` is linear along the long axis,
        from 0 at the base to 1 at that layer's own apex.
        """
        depth, level, angle = np.broadcast_arrays(depth, level, np.radians(angle_deg))
        semi = self._semi_axes(depth)
        z = self.base_z + level * (semi[..., 2] - self.base_z)
        ring = np.sqrt(np.maximum(1 - (z / semi[..., 2]) ** 2, 0))
        radius = ring / np.hypot(np.cos(angle) / semi[..., 0], np.sin(angle) / semi[..., 1])
        return self.to_lps(np.stack([radius * np.cos(angle), radius * np.sin(angle), z], axis=-1))

    def wall_points(self, count: int, seed: int = 0) -> np.ndarray:
        """Points drawn evenly from the whole wall of end-diastole."""
        outer = self._semi_axes(1.0)
        candidates = self.to_lps(np.random.default_rng(seed).uniform(-outer, outer, (12 * count + 200, 3)))
        return candidates[self.in_wall(candidates)][:count]

    def landmarks(self) -> Points:
        """At end-diastole."""
        places = [self.surface(1, 1, 0), self.to_lps((0, 0, self.base_z)), self.surface(1, 0.4, 0)]
        return Points(("apex", "base", "rv_anterior"), np.array(places))

    @property
    def base_z(self) -> float:
        return -0.2 * self.length_mm

    @cached_property
    def _cavity(self) -> np.ndarray:
        return np.array(
            [self.radius_mm * (1 + self.ovality), self.radius_mm * (1 - self.ovality), 0.8 * self.length_mm]
        )

    def _semi_axes(self, depth: ArrayLike) -> np.ndarray:
        thickness = np.array([self.thickness_mm, self.thickness_mm, self.apex_thickness_mm])
        return self._cavity + np.asarray(depth)[..., None] * thickness

    def _twisted(self, ball: np.ndarray, phase: float, sign: int = 1) -> np.ndarray:
        x, y, z = np.moveaxis(ball, -1, 0)
        level = (z * self._cavity[2] - self.base_z) / self.length_mm
        degrees = self.base_rotation_deg + level * (self.apex_rotation_deg - self.base_rotation_deg)
        angle = np.radians(degrees) * (sign * _eased(phase, _TWIST))
        cos, sin = np.cos(angle), np.sin(angle)
        return np.stack([cos * x - sin * y, sin * x + cos * y, z], axis=-1)

    def _rays(self, ball: np.ndarray, phase: float) -> tuple[np.ndarray, np.ndarray]:
        """ρ, and k in each point's direction."""
        rho = np.sqrt(np.einsum("...i,...i", ball, ball)) + 1e-12
        ray = ball / rho[..., None]
        lateral = -ray @ (np.cos(np.pi / 3), np.sin(np.pi / 3), 0)
        # The delay grows from nothing at end-diastole, so that phase 0 is at rest everywhere.
        late = self.delay / 2 * lateral * np.sin(np.pi * phase) ** 2
        k = self.ejection * self.contraction(phase - late) * (1 - _APICAL_SPARING * ray[..., 2] ** 2)
        if self.scar_deg is not None:
            centre = self.to_own(self.surface(0, self.scar_level, self.scar_deg))
            centre = self._twisted(centre / self._cavity, phase) * self._cavity
            distance = np.linalg.norm(ray * self._cavity - centre, axis=-1)
            k = k * (1 - 0.9 * np.exp(-((distance / self.scar_radius_mm) ** 2)))
        return rho, k

    def _placement(self, phase: float) -> tuple[np.ndarray, np.ndarray]:
        """The scale from the ball back to millimetres, and the shift that holds the apex nearly still."""
        contraction = float(self.contraction(phase))
        length = 1 - self.extra_shortening * contraction
        scale = self._cavity * (length**-0.5, length**-0.5, length)
        tip = self._semi_axes(1.0)[2]
        k = self.ejection * contraction * (1 - _APICAL_SPARING)
        descent = tip - scale[2] * np.cbrt((tip / self._cavity[2]) ** 3 - k)
        return scale, np.array([0, 0, 0.9 * descent]) + contraction * np.array(self.sway_mm)


def _eased(phase: ArrayLike, knots: tuple[tuple[float, float], ...]) -> np.ndarray:
    """The periodic curve that rests at each knot and moves along half a cosine between them."""
    phases, values = np.array(knots).T
    place = np.interp(np.mod(phase, 1.0), phases, np.arange(len(knots)))
    whole = np.floor(place)
    return np.interp(whole + np.sin(np.pi / 2 * (place - whole)) ** 2, np.arange(len(knots)), values)
