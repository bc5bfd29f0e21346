"""What both methods return."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from .annotations import Annotations
from .bspline import basis, deformation, displacement
from .chambers import ChamberLine
from .evidence import Evidence
from .grid import Grid
from .mask import Mask
from .points import Points

_POINTS_AT_ONCE = 5_000  # bounds the memory of the sparse basis
_NEWTON_STEPS = 20
_INVERSE_TOLERANCE_MM = 1e-3

FORMAT_VERSION = 2
"""Of result folders."""

Coverage = Literal["partial", "whole", "several"]
AcquisitionKind = Literal["echo", "tagged", "cine"]


@dataclass(frozen=True, eq=False)
class Motion:
    """For each frame, a cubic B-spline map from the reference frame to that frame.

    Frame numbers are those of the images, so `frames` need not start at 0. Arrays have one row for
    each of `frames`; `row` gives a frame's.

    Attributes:
        lattice: The B-spline's control points.
        coefficients: [frame, z, y, x, 3], their LPS displacements in millimetres; zero at the lattice's rim.
        frames: Those that were followed.
        reference_frame: Where the mask and points were drawn, and the map is the identity.
        times_ms: [frame], or None where the times are unknown.
        evidence: Where the images were matched, and how well. `evidence.near(points)` tells it for points.
        mask: The tissue that was followed densely. Without one, the motion holds only at `points`.
        points: The user's own, on the reference frame.
        coverage: "partial" for less than a cycle; "whole" for one cycle, whose last frame leads back to the
            first; or "several" beats.
        repeats: With several beats, the frames in the reference frame's phase, itself included.
        acquisition: "echo", "tagged" or "cine", which decides what the images can show.
        annotations: What the user drew on other frames, and the motion was pulled onto.
        view: Of a single plane, "a4c", "a2c", "a3c" or "sax".
        mirrored: Whether the images show the mirror image of that view.
        image_axes: [2, 3], the ways to the images' right and to their bottom. By default the mask's x and y.
        chambers: The borders of the right ventricle and the left atrium, which are followed on their own.
        method: "speckle" or "multiview".
        settings: Every setting, as used.
        findings: What the method found on the way, such as the drift removed, as plain JSON values.
        warnings: Sentences for the user.
        format_version: Of the release that tracked it.

    Example:
        >>> motion = track_speckles(echo, points=points)
        >>> tracks = motion.carry(points.positions)  # [frame, n, 3]
        >>> shifts_mm = tracks[motion.row(6)] - points.positions
    """

    lattice: Grid
    coefficients: np.ndarray
    frames: range
    reference_frame: int
    times_ms: np.ndarray | None
    evidence: Evidence
    mask: Mask | None = None
    points: Points | None = None
    coverage: Coverage = "partial"
    repeats: tuple[int, ...] = ()
    acquisition: AcquisitionKind = "echo"
    annotations: Annotations = field(default_factory=Annotations)
    view: str | None = None
    mirrored: bool = False
    image_axes: np.ndarray | None = None
    chambers: tuple[ChamberLine, ...] = ()
    method: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    findings: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    format_version: int = FORMAT_VERSION

    @property
    def tagged(self) -> bool:
        """Whether the images carry tags, so that their first frame is end-diastole."""
        return self.acquisition == "tagged"

    @property
    def drawn_frames(self) -> tuple[int, ...]:
        """The reference frame and those with annotations. All others were tracked."""
        return tuple(sorted({self.reference_frame, *self.annotations.frames}))

    def row(self, frame: int) -> int:
        """The row of a frame in the motion's arrays."""
        return self.frames.index(frame)

    def carry(self, points: np.ndarray) -> np.ndarray:
        """Where `points` [n, 3] of the reference frame are in every frame: [frame, n, 3]."""
        return points + self._shifts(points, slice(None))

    def carry_to(self, points: np.ndarray, frame: int) -> np.ndarray:
        """Where `points` [n, 3] of the reference frame are in `frame`."""
        return points + self._shifts(points, self._only(frame))[0]

    def carry_back(self, points: np.ndarray, frame: int, guesses: np.ndarray | None = None) -> np.ndarray:
        """Where `points` [n, 3] of `frame` were in the reference frame; NaN where no such place is found.

        The search starts from `guesses`, or else from the points themselves.
        """
        rows = self._only(frame)
        found = np.array(points if guesses is None else guesses, float)
        pending = np.arange(len(found))
        for _ in range(_NEWTON_STEPS):
            miss = self.carry_to(found[pending], frame) - points[pending]
            far = np.linalg.norm(miss, axis=1) > _INVERSE_TOLERANCE_MM
            pending, miss = pending[far], miss[far]
            if not len(pending):
                break
            gradients = self._gradients(found[pending], rows)[0]
            gradients[np.linalg.det(gradients) < 0.05] = np.eye(3)
            step = np.linalg.solve(gradients, miss[..., None])[..., 0]
            longest = self.lattice.spacing.min()
            found[pending] -= (
                step * longest / np.maximum(np.linalg.norm(step, axis=1, keepdims=True), longest)
            )
        found[pending] = np.nan
        return found

    def deformation_gradients(self, points: np.ndarray) -> np.ndarray:
        """F = ∂(carried position)/∂(reference position) at `points`: [frame, n, 3, 3]."""
        return self._gradients(points, slice(None))

    def _only(self, frame: int) -> slice:
        return slice(self.row(frame), self.row(frame) + 1)

    def _shifts(self, points: np.ndarray, rows: slice) -> np.ndarray:
        parts = [displacement(basis(self.lattice, part), self._flat(rows)) for part in _in_parts(points)]
        return np.concatenate(parts, axis=1)

    def _gradients(self, points: np.ndarray, rows: slice) -> np.ndarray:
        bases = (basis(self.lattice, part, slopes=True) for part in _in_parts(points))
        return np.concatenate(
            [deformation(self.lattice, each, self._flat(rows))[1] for each in bases], axis=1
        )

    def _flat(self, rows: slice) -> np.ndarray:
        chosen = self.coefficients[rows]
        return chosen.reshape(len(chosen), -1, 3)


def _in_parts(points: np.ndarray) -> list[np.ndarray]:
    return np.array_split(np.asarray(points), 1 + len(points) // _POINTS_AT_ONCE)
