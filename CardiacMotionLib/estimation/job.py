"""The checked input of a tracking run, and the way from its solution to a `Motion`."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ..model.bspline import faded
from ..model.cine import Cine
from ..model.evidence import Evidence
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.motion import Motion
from ..model.points import Points
from ..model.settings import TrackingSettings
from ..model.timing import align_views
from . import checks
from .cycle import Cycle, linear_shares


@dataclass(frozen=True)
class Job:
    """Blank frames are left out of the work, so the methods count in steps: positions in `usable`."""

    views: list[Cine]
    """Those that cross the mask, on common frames, cut to `frames`."""
    mask: Mask | None
    points: Points | None
    frames: range
    reference_frame: int
    places: np.ndarray
    """The mask's probes, and the points."""
    usable: np.ndarray
    warnings: list[str]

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
        given = views
        places = np.empty((0, 3))
        if len(views) == 1:  # early, since a wrong spacing would show as a mask outside the image
            checks.check_view(views[0])
        if mask is not None:
            views, places = checks.views_crossing(mask, views, warnings), mask.probes
        for view in views:
            checks.check_view(view)
        if points is not None:
            checks.check_points(points, given)
            places = np.concatenate([places, points.positions])
        views = align_views(views)
        warnings += [note for view in views for note in view.notes]
        frames, reference_frame = checks.chosen_frames(views[0], frames, reference_frame, warnings)
        views = [view.during(frames) for view in views]
        usable = checks.usable_rows(views, places, frames, reference_frame, warnings)
        return cls(views, mask, points, frames, reference_frame, places, usable, warnings)

    @property
    def reference(self) -> int:
        """The reference frame's step."""
        return int(np.searchsorted(self.usable, self.frames.index(self.reference_frame)))

    @property
    def clock(self) -> np.ndarray:
        """Each step's time, in typical frame intervals."""
        return self._row_clock[self.usable]

    @property
    def sweeps(self) -> tuple[np.ndarray, np.ndarray]:
        """The steps from the reference to the last, and from it to the first."""
        return np.arange(self.reference, len(self.usable)), np.arange(self.reference, -1, -1)

    def motion(
        self,
        lattice: Grid,
        coefficients: np.ndarray,
        evidence: Evidence,
        cycle: Cycle,
        settings: TrackingSettings,
        findings: dict[str, Any],
        **rest: Any,
    ) -> Motion:
        """From `coefficients` [control point, step, 3]. Blank frames are bridged, and marked as lost."""
        by_row = coefficients.swapaxes(0, 1).astype(float)
        if len(self.usable) < len(self.frames):
            by_row = np.tensordot(linear_shares(self._row_clock, self.clock), by_row, 1)

        def with_blanks(values: np.ndarray, blank: float) -> np.ndarray:
            rows = np.full((len(self.frames), values.shape[1]), blank, np.float32)
            rows[self.usable] = values
            return rows

        by_step = evidence.quality
        quality = replace(
            by_step,
            match=with_blanks(by_step.match, np.nan),
            error_mm=with_blanks(by_step.error_mm, np.nan),
            lost=with_blanks(by_step.lost, 1.0),
        )
        closed = np.isfinite(quality.closure_mm).any()
        return Motion(
            *faded(lattice, by_row),
            frames=self.frames,
            reference_frame=self.reference_frame,
            times_ms=self.views[0].times_ms,
            evidence=replace(evidence, quality=quality),
            mask=self.mask,
            points=self.points,
            coverage=cycle.coverage,
            repeats=tuple(self.frames[self.usable[step]] for step in cycle.repeats),
            settings=asdict(settings),
            findings=findings
            | {"drift_removed_mm": round(float(quality.closure_mm.mean()), 3) if closed else None},
            warnings=tuple(dict.fromkeys(self.warnings)),
            **rest,
        )

    @property
    def _row_clock(self) -> np.ndarray:
        times = self.views[0].times_ms
        if times is None or not (np.diff(times) > 0).all():
            return np.arange(len(self.frames), dtype=float)
        return times / np.median(np.diff(times))
