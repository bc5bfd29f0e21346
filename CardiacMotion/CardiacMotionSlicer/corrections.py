"""What the user changed on one frame of a result. Free of Slicer, for the background process."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from CardiacMotionLib.model.mask import Mask
from CardiacMotionLib.model.motion import Motion
from CardiacMotionLib.model.points import Points
from CardiacMotionLib.model.progress import Progress


@dataclass(frozen=True)
class Correction:
    frame: int
    points: Points | None = None
    """Where tracked points, by their labels, belong."""
    mask: Mask | None = None
    """A drawing of the wall or the cavity."""
    editedWall: Mask | None = None
    """The carried wall after editing. Only its edits are the user's word."""
    handle: tuple[np.ndarray, np.ndarray] | None = None
    """A place of the reference frame, and where it belongs. It becomes a tracked point."""
    aligned: bool = True
    """Whether it was drawn on slices that lie where tracking moved them, as a result's own views do."""

    def applied(self, motion: Motion, progress: Progress) -> Motion:
        from CardiacMotionLib.tracking.correction import correct
        from CardiacMotionLib.tracking.editing import edited_slices

        points, masks = [self.points], [self.mask]
        if self.handle:
            origin, place = self.handle
            motion, label = _following(motion, origin)
            points.append(Points((label,), place, "the outline"))
        if self.editedWall:
            masks += edited_slices(self.editedWall, motion, self.frame)
        return correct(
            motion,
            mask_at=[(self.frame, each) for each in masks if each],
            points_at=[(self.frame, each) for each in points if each],
            aligned=self.aligned,
            progress=progress,
        )


def _following(motion: Motion, origin: np.ndarray) -> tuple[Motion, str]:
    """The motion with a tracked point at `origin`, and that point's label."""
    tracked = motion.points or Points((), np.empty((0, 3)))
    for label, position in zip(tracked.labels, tracked.positions, strict=True):
        if np.array_equal(position, origin):  # the same handle was dragged twice before the first update
            return motion, label
    label = next(name for count in itertools.count(1) if (name := f"H{count}") not in tracked.labels)
    points = Points((*tracked.labels, label), np.vstack([tracked.positions, origin]), tracked.name)
    return replace(motion, points=points), label
