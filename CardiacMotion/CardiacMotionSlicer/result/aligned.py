"""Copies of the views whose slices were moved back for breath-holds: only on those does the result fit."""

from typing import TYPE_CHECKING

from ..nodes.images import viewsOf
from ..nodes.scene import Node
from ..nodes.sequences import addView
from .playing import ownWithProxy
from .result import ALIGNED, MotionResult

if TYPE_CHECKING:
    from CardiacMotionLib.model.motion import Motion


def addAlignedViews(result: MotionResult, motion: "Motion | None" = None) -> None:
    """Gives it those copies to play with, unless it has them. `motion` saves unpacking its own."""
    if result.isAligned or not result.browser:
        return
    from CardiacMotionLib.io.results import make_previews, pack_result
    from CardiacMotionLib.tracking.multiview.alignment import Alignment, placed

    motion = motion or result.motion
    if Alignment(motion).is_unplaced and result.images:
        views = [view.load() for node in result.images for view in viewsOf(node)]
        known = placed(motion, [view for view in views if motion.mask and motion.mask.crosses(view.grid)])
        if known is not motion:
            motion = known
            result.store(motion, pack_result(motion, make_previews(motion, views)))
    alignment = Alignment(motion)
    if alignment and result.images:  # without images it plays with its previews, which are aligned
        sequences: list[Node] = result.acquiredViews
        acquired = [viewsOf(sequence)[0].load() for sequence in sequences]
        clock = result.browser.GetMasterSequenceNode()
        for number, (before, after) in enumerate(zip(acquired, alignment.views(acquired), strict=True)):
            if after is not before and sequences[number] not in result.alignedViews:
                copy = addView(after, f"{result.name} view {number + 1} aligned", clock)
                ownWithProxy(result, f"{ALIGNED}{number}", copy)
                result.standIn(copy, sequences[number])
    result.note(aligned_views=None if alignment.is_unplaced else len(result.alignedViews))
    result.showAligned(result.isVisible)
