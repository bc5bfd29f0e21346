"""Views known from their headers, whose voxels are decoded only when they are used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..model.cine import Cine
from ..model.errors import InputError
from ..model.grid import Grid


@dataclass(frozen=True, eq=False)
class Source:
    """A `Cine` but for its voxels. `fault` is the message that stops its use, such as a missing phase."""

    name: str
    grid: Grid
    frame_count: int
    decode: Callable[[], np.ndarray]
    times_ms: np.ndarray | None = None
    slice_thickness_mm: float | None = None
    cycle_ms: float | None = None
    notes: tuple[str, ...] = ()
    no_spacing: str = ""
    """Why the grid's spacing is not to be used, as the rest of a sentence about the file."""
    fault: str = ""
    origins: frozenset[str] = frozenset()
    """The names of the files or nodes that it is made of."""
    has_axes: bool = False
    """Whether it is one array, of which the user can say which axis is time."""
    may_lie_in_ras: bool = False
    """Whether SlicerHeart gives it axes along R, A and S instead."""

    def noting(self, note: str) -> "Source":
        return replace(self, notes=(*self.notes, note))

    def load(self) -> Cine:
        if self.fault:
            raise InputError(self.fault)
        return Cine(
            self.decode(),
            self.grid,
            self.times_ms,
            self.name,
            self.slice_thickness_mm,
            cycle_ms=self.cycle_ms,
            notes=self.notes,
        )


@dataclass(frozen=True)
class LeftOut:
    """A file or node that is in no view. `reason` is the rest of a sentence about it."""

    name: str
    reason: str
    replaced: bool = False
    """Whether another file is used in its place."""


@dataclass
class Survey:
    views: list[Source] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def leave_out(self, names: Sequence[str | Path], reason: str, *, replaced: bool = False) -> None:
        self.left_out += [LeftOut(name, reason, replaced) for name in dict.fromkeys(map(str, names))]

    def extend(self, other: "Survey") -> None:
        self.views += other.views
        self.left_out += other.left_out
