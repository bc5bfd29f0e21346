"""A peer on one case: from its files to where its points go."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from CardiacMotionLib import read_mask, read_views

from ..cases import Case
from . import Step, elastix, flows

_ROOM_MM = 16.0
_STEPS = {
    "elastix": elastix.pairwise,
    "demons": flows.demons,
    "slice demons": flows.slice_demons,
    "DIS": flows.dis,
}


def follow(case: Case, peer: str, settings: dict[str, float]) -> np.ndarray:
    """[frame, point, 3]. With `drift`, what a direct match shows of it is taken out, as ours is."""
    wall = read_mask(case.mask, case.label) if case.mask else None
    outline = wall.probes if wall else case.scored
    views = [
        view.cropped(view.grid.box_around(outline, _ROOM_MM)) for view in read_views(*case.images, mask=wall)
    ]
    # elastix misplaces masks on oblique images, so the peers work in the first view's own axes.
    axes = views[0].grid.direction
    loops = [
        (
            view.voxels,
            replace(view.grid, origin=view.grid.origin @ axes, direction=axes.T @ view.grid.direction),
        )
        for view in views
    ]
    points, outline, reference = case.scored @ axes, outline @ axes, case.reference_frame
    if peer == "groupwise":
        return elastix.groupwise(loops[0], reference, outline, points, settings) @ axes.T
    step = _STEPS[peer](loops, **{name: value for name, value in settings.items() if name != "drift"})
    tracks = _composed(step, len(views[0].voxels), reference, outline, points, bool(settings["drift"]))
    return tracks @ axes.T


def _composed(
    step: Step, count: int, reference: int, wall: np.ndarray, points: np.ndarray, drift: bool
) -> np.ndarray:
    tracks, of_wall = np.empty((count, len(points) + len(wall), 3)), slice(len(points), None)
    tracks[reference] = np.concatenate([points, wall])
    for frames in (range(reference, count), range(reference, -1, -1)):
        for frame, following in pairwise(frames):
            tracks[following] = step(frame, following, tracks[frame, of_wall], tracks[frame])
    if drift:
        miss = tracks[-1] - step(0, count - 1, tracks[0, of_wall], tracks[0])
        tracks -= np.multiply.outer((np.arange(count) - reference) / (count - 1), miss)
    return tracks[:, : len(points)]
