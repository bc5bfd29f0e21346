"""The checked input of a tracking run, and the way from its solution to a `Motion`."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from ..anatomy.anatomy import Anatomy, anatomy_of
from ..model.annotations import Annotations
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
from .drawings import checked_annotations, split_sequence


@dataclass(frozen=True)
class Inputs:
    """Blank frames are left out of the work, so the methods count in steps: positions in `usable`."""

    views: list[Cine]
    """Those that cross the mask, on common frames, cut to `frames`."""
    mask: Mask | None
    anatomy: Anatomy | None
    points: Points | None
    annotations: Annotations
    frames: range
    reference_frame: int
    places: np.ndarray
    """The mask's probes, and the points."""
    usable: np.ndarray
    warnings: list[str]
    reference_is_assumed: bool = False
    """Whether nothing that the user gave says which frame was drawn on."""
    given_mask: Mask | None = None
    """The user's own, where `mask` was carried from it to another frame."""

    @classmethod
    def checked(
        cls,
        views: list[Cine],
        mask: Mask | None,
        points: Points | None,
        annotations: Annotations,
        reference_frame: int | None,
        frames: range | None,
    ) -> "Inputs":
        warnings: list[str] = []
        given = views
        places = np.empty((0, 3))
        if len(views) == 1:  # early, since a wrong spacing would show as a mask outside the image
            checks.check_view(views[0])
        if mask is not None:
            checks.check_wall(mask)
            views, places = checks.views_crossing(mask, views, warnings), mask.probes
        for view in views:
            checks.check_view(view)
        if points is not None:
            checks.check_points(points, given)
            places = np.concatenate([places, points.positions])
        views = align_views(views)
        warnings += [note for view in views for note in view.notes]
        if mask is not None and mask.by_frame:
            followed = range(views[0].frame_count) if frames is None else frames
            mask, reference_frame, others = split_sequence(
                mask, views[0].frame_count, followed, reference_frame
            )
            annotations = others + annotations
            places = np.concatenate([places, mask.probes])
        assumed = reference_frame is None
        frames, reference_frame = checks.chosen_frames(views[0], frames, reference_frame)
        annotations = checked_annotations(annotations, mask, points, frames, reference_frame)
        views = [view.during(frames) for view in views]
        usable = checks.usable_rows(views, places, frames, reference_frame, warnings)
        anatomy = None if mask is None else anatomy_of(mask)
        if anatomy is not None:
            checks.check_size(anatomy, views[0])
            anatomy.begin()
        return cls(
            views,
            mask,
            anatomy,
            points,
            annotations,
            frames,
            reference_frame,
            places,
            usable,
            warnings,
            assumed,
        )

    @property
    def drawn(self) -> Mask | Points:
        """What is followed, for messages."""
        drawn = self.mask or self.points
        assert drawn is not None
        return drawn

    @property
    def step_frames(self) -> tuple[int, ...]:
        return tuple(self.frames[row] for row in self.usable)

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
    ) -> Motion:
        """From steps to frames: blank frames are bridged, and marked as lost."""
        by_row = coefficients.astype(float)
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
        return Motion(
            *faded(lattice, by_row),
            frames=self.frames,
            reference_frame=self.reference_frame,
            times_ms=self.views[0].times_ms,
            evidence=replace(evidence, quality=quality),
            mask=self.mask,
            points=self.points,
            coverage=cycle.coverage,
            repeats=tuple(self.step_frames[step] for step in cycle.repeats),
            settings=asdict(settings),
        )

    @property
    def _row_clock(self) -> np.ndarray:
        times = self.views[0].times_ms
        if times is None or not (np.diff(times) > 0).all():
            return np.arange(len(self.frames), dtype=float)
        return times / np.median(np.diff(times))
