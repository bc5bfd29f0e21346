"""Labelled points."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Points:
    """Labelled points of one frame.

    Attributes:
        labels: One for each point.
        positions: [n, 3], in LPS millimetres.
        name: For messages only.

    Raises:
        ValueError: If there are not three coordinates for each label.

    Example:
        >>> len(Points(["apex", "base"], [[61, -76, -12], [23, -7, 21]]))
        2
    """

    labels: tuple[str, ...]
    positions: np.ndarray
    name: str = "the points"

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", tuple(self.labels))
        object.__setattr__(self, "positions", np.array(self.positions, float).reshape(len(self.labels), 3))

    def __len__(self) -> int:
        return len(self.labels)
