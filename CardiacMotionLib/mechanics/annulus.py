"""How far the mitral annulus moves towards the apex."""

import numpy as np

from ..anatomy.wall import ENDO, MID
from .deformation import Deformation
from .quality import Segment
from .strain import shown

_LEAST_FOLLOWED = 0.75  # of the rim; the walls differ by millimetres, so one side of a plane is not enough
_LEAST_SEEN = 0.3  # of the rim, as one long-axis view through a whole ventricle shows two segments of six


def annulus_descent_mm(
    deformation: Deformation, segments: tuple[Segment, ...], start: int
) -> np.ndarray | None:
    """By frame, from the row `start`: the mean over the endocardium's basal rim, along the long axis.

    None unless the images show that motion, and the basal segments that show it were followed.
    """
    wall = deformation.wall
    if not shown("longitudinal", segments):
        return None
    basal = [index for index, segment in enumerate(segments) if segment.level == 0]
    rims = wall.membership[basal, MID].sum(axis=1) > 0
    seen = np.array(["longitudinal" in segments[index].observed for index in basal])
    followed = seen & [segments[index].reliable for index in basal]
    in_sight, counted = rims[seen].any(axis=0), rims[followed].any(axis=0)
    if in_sight.mean() < _LEAST_SEEN or counted.sum() < _LEAST_FOLLOWED * in_sight.sum():
        return None
    heights = wall.axis.height(deformation.positions[:, ENDO, -1, counted]).mean(axis=1)
    lost = np.mean([segments[index].lost_frames for index in np.compress(followed, basal)], axis=0)
    return np.where(lost > 1 - _LEAST_FOLLOWED, np.nan, heights - heights[start])
