"""A regular grid placed in the patient."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

TIE = 1.3e-4
"""Of a voxel. Added before rounding, so that the last bits of a file's geometry decide nothing."""


@dataclass(frozen=True, eq=False)
class Grid:
    """The places of an image's voxels in the patient. Its arrays are indexed [z, y, x].

    Attributes:
        size: The numbers of voxels along (x, y, z).
        spacing: [3], the distances between their centres in millimetres.
        origin: [3], the first voxel's centre in LPS millimetres.
        direction: [3, 3], whose columns are the axes' unit vectors in LPS. They may be left-handed.

    Example:
        >>> Grid(size=(80, 60, 1), spacing=(0.5, 0.5, 1)).index_to_lps((10, 4, 0)).tolist()
        [5.0, 2.0, 0.0]
    """

    size: tuple[int, int, int]
    spacing: np.ndarray = field(default_factory=lambda: np.ones(3))
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))
    direction: np.ndarray = field(default_factory=lambda: np.eye(3))

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", tuple(int(count) for count in self.size))
        object.__setattr__(self, "spacing", np.array(self.spacing, float).reshape(3))
        object.__setattr__(self, "origin", np.array(self.origin, float).reshape(3))
        object.__setattr__(self, "direction", np.array(self.direction, float).reshape(3, 3))

    @classmethod
    def around(
        cls, points: np.ndarray, spacing: ArrayLike, margin_mm: ArrayLike, direction: np.ndarray
    ) -> "Grid":
        """The smallest grid along the axes `direction` that is centred on `points` and has that margin."""
        along = points @ np.linalg.inv(direction).T
        low, high = along.min(axis=0), along.max(axis=0)
        step = np.broadcast_to(np.asarray(spacing, float), 3)
        cells = np.ceil((high - low + 2 * np.asarray(margin_mm)) / step - TIE).astype(int)
        return cls(tuple(cells + 1), step, direction @ ((low + high - cells * step) / 2), direction)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of its arrays: [z, y, x]."""
        return self.size[2], self.size[1], self.size[0]

    @property
    def is_plane(self) -> bool:
        return self.size[2] == 1

    @cached_property
    def normal(self) -> np.ndarray:
        """The unit normal of its slices, on the side of rising z."""
        normal = np.linalg.inv(self.direction)[2]
        return normal / np.linalg.norm(normal)

    @cached_property
    def square_axes(self) -> np.ndarray:
        """`direction` without its shear."""
        axes, triangle = np.linalg.qr(self.direction)
        return axes * np.sign(np.diag(triangle))

    @property
    def index_to_lps_matrix(self) -> np.ndarray:
        """The linear part, 3 × 3: its columns are one voxel's steps."""
        return self.direction * self.spacing

    @cached_property
    def lps_to_index_matrix(self) -> np.ndarray:
        return np.linalg.inv(self.index_to_lps_matrix)

    def index_to_lps(self, index: ArrayLike) -> np.ndarray:
        return np.asarray(index) @ self.index_to_lps_matrix.T + self.origin

    def lps_to_index(self, points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) - self.origin) @ self.lps_to_index_matrix.T

    def contains(self, points: ArrayLike) -> np.ndarray:
        """Whether each point lies in some voxel."""
        index = self.lps_to_index(points)
        return ((index >= -0.5) & (index <= np.array(self.size) - 0.5)).all(axis=-1)

    def centres(self) -> np.ndarray:
        """Every voxel's position, [z, y, x, 3]."""
        return self.index_to_lps(np.moveaxis(np.indices(self.shape, float)[::-1], 0, -1))

    def corners(self) -> np.ndarray:
        """The centres of the eight corner voxels."""
        return self.index_to_lps(list(product(*[(0, count - 1) for count in self.size])))

    def box_around(self, points: np.ndarray, margin_mm: ArrayLike = 0.0) -> tuple[slice, slice, slice]:
        """The [z, y, x] slices of the voxels within a margin of the points' bounds; never empty."""
        index = self.lps_to_index(points)
        margin = np.asarray(margin_mm) / self.spacing
        last = np.array(self.size) - 1
        low = np.clip(np.floor(index.min(axis=0) - margin + TIE), 0, last).astype(int)
        high = np.clip(np.ceil(index.max(axis=0) + margin - TIE), 0, last).astype(int) + 1
        return slice(low[2], high[2]), slice(low[1], high[1]), slice(low[0], high[0])

    def cropped(self, box: tuple[slice, slice, slice]) -> "Grid":
        """The grid of `voxels[box]`; the slices may have steps."""
        x, y, z = (range(*part.indices(count)) for part, count in zip(box[::-1], self.size, strict=True))
        return replace(
            self,
            size=(len(x), len(y), len(z)),
            spacing=self.spacing * (x.step, y.step, z.step),
            origin=self.index_to_lps((x.start, y.start, z.start)),
        )
