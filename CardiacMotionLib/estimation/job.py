"""The checked input of a tracking run, and the way from its solution to a `Motion`."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline

from ..model.bspline import faded
from ..model.cine import Cine
from ..model.errors import InputError
from ..model.evidence import Evidence
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.motion import Motion
from ..model.points import Points
from ..model.settings import Settings
from ..model.timing import align_views
from .cycle import Cycle

_LPS_TO_RAS = np.array([-1.0, -1.0, 1.0])
_FLIP_HINT = " It would fit with x and y negated, so LPS and RAS were probably mixed up when it was saved."


@dataclass
class Job:
    """Blank frames are left out of the work, so the methods count in steps: positions in `usable`."""

    views: list[Cine]
    """Those that cross the mask, cut to `frames`."""
    mask: Mask | None
    points: Points | None
    frames: range
    reference_frame: int
    places: np.ndarray
    """Up to some thousand positions of the mask, and the points."""
    usable: np.ndarray
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def checked(
        cls,
        views: list[Cine],
        mask: Mask | None,
        points: Points | None,
        reference_frame: int | None,
        frames: range | None,
    ) -> "Job":
        warnings: list[str] = []
        places = np.empty((0, 3))
        if points is not None:
            _check_points(points, views)
            places = points.positions
        if mask is not None:
            views = _crossing(views, mask, warnings)
            places = np.concatenate([mask.probes, places])
        for view in views:
            if view.frame_count < 2:
                raise InputError(
                    f"{view.name} has only one frame. Motion needs a sequence: export the whole loop."
                )
        views = align_views(views)
        warnings += dict.fromkeys(note for view in views for note in view.notes)
        frames, reference_frame = _checked_frames(views[0], frames, reference_frame, warnings)
        views = [view.during(frames) for view in views]
        usable = _usable_rows(views, places, frames, reference_frame, warnings)
        return cls(views, mask, points, frames, reference_frame, places, usable, warnings)

    @property
    def reference_step(self) -> int:
        return int(np.searchsorted(self.usable, self.frames.index(self.reference_frame)))

    @property
    def clock(self) -> np.ndarray:
        """Each step's time, in typical frame intervals."""
        return self._row_clock[self.usable]

    def motion(
        self,
        lattice: Grid,
        coefficients: np.ndarray,
        evidence: Evidence,
        cycle: Cycle,
        settings: Settings,
        **rest: Any,
    ) -> Motion:
        """From `coefficients` [control point, step, 3]. Blank frames are bridged, and marked as lost."""
        clock = np.clip(self._row_clock, *self.clock[[0, -1]])
        bridged = make_interp_spline(self.clock, coefficients.swapaxes(0, 1).astype(float), k=1)(clock)

        def by_row(values: np.ndarray, blank: float) -> np.ndarray:
            rows = np.full((len(self.frames), values.shape[1]), blank, np.float32)
            rows[self.usable] = values
            return rows

        by_step = evidence.quality
        quality = replace(
            by_step,
            match=by_row(by_step.match, np.nan),
            error_mm=by_row(by_step.error_mm, np.nan),
            lost=by_row(by_step.lost, 1.0),
        )
        return Motion(
            *faded(lattice, bridged),
            frames=self.frames,
            reference_frame=self.reference_frame,
            times_ms=self.views[0].times_ms,
            evidence=replace(evidence, quality=quality),
            mask=self.mask,
            points=self.points,
            coverage=cycle.coverage,
            repeats=tuple(self.frames[self.usable[step]] for step in cycle.repeats),
            settings=asdict(settings),
            warnings=tuple(self.warnings),
            **rest,
        )

    @property
    def _row_clock(self) -> np.ndarray:
        times = self.views[0].times_ms
        if times is None or not (np.diff(times) > 0).all():
            return np.arange(len(self.frames), dtype=float)
        return times / np.median(np.diff(times))


def _checked_frames(
    view: Cine, frames: range | None, reference: int | None, warnings: list[str]
) -> tuple[range, int]:
    count = view.frame_count
    frames = range(count) if frames is None else frames
    if frames.step != 1 or len(frames) < 2 or frames.start < 0 or frames.stop > count:
        raise InputError(
            f"The frames {frames.start}:{frames.stop} do not fit {view.name}, which has the frames 0:{count}."
            " Choose at least two consecutive ones; the second number is the first frame left out."
        )
    if reference is None and frames.start:
        warnings.append(
            f"The mask and points are taken to be drawn on frame {frames.start}, the first tracked."
        )
    reference = frames.start if reference is None else reference
    if reference not in frames:
        raise InputError(
            f"The reference frame {reference} is not among the frames {frames[0]} to {frames[-1]} of {view.name}."
            " Give the frame on which the mask and points were drawn, counting from 0."
        )
    return frames, int(reference)


def _in_any(views: list[Cine], positions: np.ndarray) -> np.ndarray:
    return np.any([view.grid.contains(positions) for view in views], axis=0)


def _check_points(points: Points, views: list[Cine]) -> None:
    if not len(points):
        raise InputError(f"{points.name} holds no points. Place at least one on the wall.")

    def inside(positions: np.ndarray) -> np.ndarray:
        """Between the slices of several views counts as inside too."""
        corners = np.concatenate([view.grid.corners() for view in views])
        between = Grid.around(corners, 1.0, 0.0, views[0].grid.direction).contains(positions)
        return _in_any(views, positions) | (between & (len(views) > 1))

    outside = [
        label for label, within in zip(points.labels, inside(points.positions), strict=True) if not within
    ]
    if outside:
        named = ", ".join(outside[:5]) + (f" and {len(outside) - 5} more" if len(outside) > 5 else "")
        hint = _FLIP_HINT if inside(points.positions * _LPS_TO_RAS).all() else ""
        raise InputError(
            f"{points.name}: {named} {'lies' if len(outside) == 1 else 'lie'} outside {views[0].name}.{hint}"
            " Place the points on this image, and give them in LPS millimetres."
        )


def _crossing(views: list[Cine], mask: Mask, warnings: list[str]) -> list[Cine]:
    wall = mask.probes
    if not len(wall):
        raise InputError(
            f"{mask.name} is empty. Paint the wall on the reference frame, or choose another label."
        )
    crossing = [view for view in views if mask.crosses(view.grid)]
    seen, seen_flipped = _in_any(views, wall).mean(), _in_any(views, wall * _LPS_TO_RAS).mean()
    flipped = seen_flipped > 0.9 and seen < 0.5
    if not crossing or flipped:
        raise InputError(
            f"{mask.name} lies {'mostly ' * bool(crossing)}outside {views[0].name}"
            f"{' and the other views' * (len(views) > 1)}.{_FLIP_HINT * bool(seen_flipped > seen)}"
            " Draw the mask on these images, and save it with its geometry."
        )
    warnings += [
        f"View {n} does not cross the mask, and was left out."
        for n, v in enumerate(views, 1)
        if v not in crossing
    ]
    return crossing


def _usable_rows(
    views: list[Cine], places: np.ndarray, frames: range, reference: int, warnings: list[str]
) -> np.ndarray:
    blank, repeated = np.zeros(len(frames), bool), np.ones(len(frames) - 1, bool)
    gaps = False
    for view in views:
        z, y, x = view.grid.box_around(places, 5.0)
        around = view.voxels[:, z, y.start : y.stop : 2, x.start : x.stop : 2].reshape(len(frames), -1)
        if around.dtype.kind == "f":
            gaps |= not np.isfinite(around).all()
        blank |= ~(np.fmax.reduce(around, axis=1) > np.fmin.reduce(around, axis=1))
        repeated &= (around[1:] == around[:-1]).all(axis=1)
    if blank[frames.index(reference)] or (~blank).sum() < 2:
        which = f"The reference frame {reference}" if blank[frames.index(reference)] else "Every other frame"
        raise InputError(
            f"{which} of {views[0].name} is blank where the mask or points lie."
            " Choose a frame and a place that show the wall."
        )
    for rows, what in (
        (np.flatnonzero(blank), "are blank; the motion is bridged over them and marked as lost"),
        (np.flatnonzero(repeated & ~blank[1:]) + 1, "repeat the frame before them"),
    ):
        if len(rows):
            warnings.append(f"The frames {', '.join(str(frames[row]) for row in rows)} {what}.")
    if gaps:
        warnings.append("Some voxels are NaN or infinite; they were left out of the matching.")
    return np.flatnonzero(~blank)
