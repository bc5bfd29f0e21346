"""What a motion keeps of a single plane's view, so that its segments can be named."""

from typing import Any

import numpy as np

from ..anatomy.landmarks import Landmarks
from ..anatomy.orientation import check_view_fits, outline_for
from ..anatomy.outline import Outline
from ..anatomy.recognition import NoVentricle
from ..model.view import check_view_name
from .inputs import Inputs


def view_fields(inputs: Inputs, view: str | None, mirrored: bool) -> dict[str, Any]:
    """The motion's `view`, `mirrored` and `image_axes`. Raises InputError for a view that does not fit."""
    check_view_name(view, mirrored)
    grids = [each.grid for each in inputs.views]
    if view is not None:
        check_view_fits(view, _outline(inputs, view))
    shown = grids[0]
    if len(grids) > 1 and inputs.mask is not None:
        # Other planes may cross the one that was drawn on.
        across = np.linalg.eigh(np.cov(inputs.mask.probes.T, bias=True))[1][:, 0]
        shown = max(grids, key=lambda grid: abs(grid.normal @ across))
    return {"view": view, "mirrored": mirrored, "image_axes": shown.direction.T[:2]}


def _outline(inputs: Inputs, view: str) -> Outline | None:
    try:
        return outline_for(inputs.anatomy, Landmarks(), view) if inputs.anatomy else None
    except NoVentricle:
        return None
