"""The borders of the right ventricle and the left atrium, as lines in long-axis planes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .points import Points

RIGHT_VENTRICLE, LEFT_ATRIUM = "right_ventricle", "left_atrium"
CHAMBER_NAMES = {RIGHT_VENTRICLE: "right ventricle", LEFT_ATRIUM: "left atrium"}
CURVE_KEYWORDS = {RIGHT_VENTRICLE: "rv_curve", LEFT_ATRIUM: "la_curve"}

Curves = Points | Sequence[Points] | None
"""Open curves along a chamber's border, one for each plane."""


@dataclass(frozen=True, eq=False)
class ChamberLine:
    """One chamber's endocardial line in one plane. Arrays have a row for each of the motion's frames.

    The right ventricle's runs along the free wall, from the tricuspid annulus to the apex. The atrium's runs
    from one side of the mitral annulus to the other.
    """

    chamber: str
    """`RIGHT_VENTRICLE` or `LEFT_ATRIUM`."""
    view: int | None = None
    """From 1, among the views that cross the mask."""
    source: str = "label"
    """What was drawn: a cavity's 'label', or a 'curve'."""
    refusal: str = ""
    """Why it was not followed. The arrays are then empty."""
    normal: np.ndarray = field(default_factory=lambda: np.zeros(3))
    """Of its plane."""
    positions: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 3)))
    """[frame, n, 3]"""
    disagreement: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 3)))
    """[frame, n, 3]: the line as followed forward in time, less that followed backward, where both count."""
    match: np.ndarray = field(default_factory=lambda: np.empty(0))
    """[frame]: the correlation with the neighbouring frame along the line's worst third; NaN if blank."""
    outside: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    """[frame]: whether it reaches the edge of the image, or of the echo's sector."""
    sameness: float = 0.0
    """How well the annulus correlates with the border beside it. Near 1, it cannot be told from that."""
    drawn_frames: tuple[int, ...] = ()
    """The frames other than the reference on which it was pulled onto a label."""

    @property
    def name(self) -> str:
        return CHAMBER_NAMES[self.chamber]

    @property
    def annuli(self) -> list[int]:
        """Which of its points lie on a valve's annulus."""
        return [0, -1] if self.chamber == LEFT_ATRIUM else [0]


def line_length(lines: np.ndarray) -> np.ndarray:
    """Of polylines [..., n, axes]."""
    return np.linalg.norm(np.diff(lines, axis=-2), axis=-1).sum(axis=-1)


def length_shares(line: np.ndarray) -> np.ndarray:
    """How far along a polyline [n, axes] each of its points lies, from 0 to 1."""
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(line, axis=0), axis=1)))
    return along / along[-1]


def points_along(line: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The points at those `shares` of a polyline's length."""
    own = length_shares(line)
    return np.column_stack([np.interp(shares, own, column) for column in line.T])
