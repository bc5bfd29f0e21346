"""The ventricle's long axis, and positions about it."""

from dataclasses import dataclass

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(length(vectors)[..., None], 1e-12)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", first, second)


@dataclass(frozen=True, eq=False)
class Axis:
    """A line through `origin`. The rows of `frame` are right-handed, and the last points to the apex.

    Azimuths are radians from the first row, anticlockwise as seen from the apex.
    """

    origin: np.ndarray
    frame: np.ndarray

    @classmethod
    def along(cls, origin: np.ndarray, direction: np.ndarray, zero: np.ndarray | None = None) -> "Axis":
        """The azimuth is 0 on the side to which the vector `zero` points."""
        direction = unit(direction)
        if zero is None:
            zero = np.eye(3)[np.argmin(np.abs(direction))]
        second = unit(np.cross(direction, zero))
        return cls(origin, np.array([np.cross(second, direction), second, direction]))

    @property
    def direction(self) -> np.ndarray:
        return self.frame[2]

    def height(self, points: np.ndarray) -> np.ndarray:
        """Millimetres from the origin towards the apex."""
        return (points - self.origin) @ self.direction

    def radius(self, points: np.ndarray) -> np.ndarray:
        return length((points - self.origin) @ self.frame[:2].T)

    def azimuth(self, points: np.ndarray) -> np.ndarray:
        offsets = points - self.origin
        return np.arctan2(offsets @ self.frame[1], offsets @ self.frame[0]) % (2 * np.pi)

    def polar(self, points: np.ndarray) -> np.ndarray:
        """The angle at the origin between the apex and each point."""
        return np.arctan2(self.radius(points), self.height(points))

    def rays(self, polar: np.ndarray, azimuth: np.ndarray) -> np.ndarray:
        """Unit vectors; the angles broadcast."""
        polar, azimuth = np.broadcast_arrays(polar, azimuth)
        ring = np.sin(polar)
        return np.stack([ring * np.cos(azimuth), ring * np.sin(azimuth), np.cos(polar)], -1) @ self.frame

    def nearest(self, point: np.ndarray) -> "Axis":
        """The same line, with its origin beside `point`."""
        return Axis(self.origin + self.height(point) * self.direction, self.frame)

    def polar_of_loop(self, loop: np.ndarray, azimuths: np.ndarray) -> np.ndarray:
        """The polar angles at which a closed curve [n, 3] about the axis passes `azimuths`."""
        return np.interp(azimuths, self.azimuth(loop), self.polar(loop), period=2 * np.pi)
