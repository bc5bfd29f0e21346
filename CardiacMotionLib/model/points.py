"""Labelled points."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Points:
    """`positions` [n, 3] in LPS mm, with a label each. `name` is for messages only."""

    labels: tuple[str, ...]
    positions: np.ndarray
    name: str = "the points"

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", tuple(self.labels))
        object.__setattr__(self, "positions", np.array(self.positions, float).reshape(len(self.labels), 3))

    def __len__(self) -> int:
        return len(self.labels)
