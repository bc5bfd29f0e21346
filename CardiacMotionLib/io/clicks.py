"""A file of clicks together with the views that they were placed on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..model.cine import Cine
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.points import Points
from .files import AnyPath
from .points import read_points
from .views import survey, views_of

_STEPS = 30  # of the box round the clicks, along their longest extent


def read_clicks(path: AnyPath, images: Sequence[AnyPath], **reading: Any) -> tuple[Points, list[Cine]]:
    """The points, and those views in `images` that pass near them. `reading` is as in `read_views`."""
    views = survey(*images, **reading).views
    points = read_points(path, views)
    extent_mm = max(float(np.ptp(points.positions, axis=0).max()), 1.0)
    box = Grid.around(points.positions, extent_mm / _STEPS, extent_mm / 4, np.eye(3))
    near = Mask(np.ones(box.shape, bool), box)
    return points, [view.load() for view in views_of(near, views, images)]
