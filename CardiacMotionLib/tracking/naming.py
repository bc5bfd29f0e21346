"""What a motion keeps of a single plane's view, so that its segments can be named."""

from typing import Any

import numpy as np

from ..anatomy.orientation import check_view_fits
from ..model.view import check_view_name
from .inputs import Inputs


def view_fields(inputs: Inputs, view: str | None, mirrored: bool) -> dict[str, Any]:
    """The motion's `view`, `mirrored` and `image_axes`. Raises InputError for a view that does not fit."""
    check_view_name(view, mirrored)
    grids = [each.grid for each in inputs.views]
    if view is not None:
        check_view_fits(view, inputs.anatomy.ventricle if inputs.anatomy else None)
    shown = grids[0]
    if len(grids) > 1 and inputs.mask is not None:
        # Other planes may cross the one that was drawn on.
        across = np.linalg.eigh(np.cov(inputs.mask.probes.T, bias=True))[1][:, 0]
        shown = max(grids, key=lambda grid: abs(grid.normal @ across))
    return {"view": view, "mirrored": mirrored, "image_axes": shown.direction.T[:2]}
