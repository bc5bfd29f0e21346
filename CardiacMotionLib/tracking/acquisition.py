"""What the images are, and so what they can show."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from ..anatomy.anatomy import Anatomy
from ..model.cine import Cine
from ..model.grid import Grid
from ..model.motion import AcquisitionKind
from ..model.sampling import sample
from .tags import has_tags

_CROSSING = 0.9  # the cosine under which two views see different directions
_MOST_ANISOTROPY = 2.01  # slices further apart than this many pixels show no motion across them


@dataclass(frozen=True, eq=False)
class Acquisition:
    kind: AcquisitionKind
    directions: np.ndarray
    """[3, 3]: the projector onto those in which the images show motion."""
    tagged_views: tuple[bool, ...] = ()

    @property
    def sees_all(self) -> bool:
        return bool(np.trace(self.directions) > 2.5)


def resolved_axes(grid: Grid) -> int:
    """3 if the slices are thin enough to show motion across them, else 2."""
    return 3 if grid.size[2] > 3 and grid.spacing[2] <= _MOST_ANISOTROPY * grid.spacing[:2].max() else 2


def recognise(
    views: list[Cine], rows: np.ndarray, reference: int, anatomy: Anatomy | None, told: str, expected: str
) -> Acquisition:
    """From the frames `rows` of the views, unless the kind is `told`.

    Tags show in the images. Without them, blood is brighter than the wall in cine MRI, and darker in echo.
    Where there is no cavity to tell, the kind is the one `expected` of the method.
    """
    tagged = tuple(
        anatomy is not None and told in ("auto", "tagged") and has_tags(view, rows, anatomy.drawn)
        for view in views
    )
    if told != "auto":
        kind = told
    elif any(tagged):
        kind = "tagged"
    elif len(views) > 1:
        kind = "cine"
    else:
        kind = _by_blood(views[0], rows[reference], anatomy) or expected
    if kind == "tagged" and not any(tagged):
        tagged = (True,) * len(views)

    normal = views[0].grid.normal
    if kind == "echo":
        sees_all = not views[0].grid.is_plane
    else:
        sees_all = any(
            resolved_axes(view.grid) == 3 or abs(view.grid.normal @ normal) < _CROSSING for view in views
        )
    directions = np.eye(3) if sees_all else np.eye(3) - np.outer(normal, normal)
    return Acquisition(cast(AcquisitionKind, kind), directions, tagged)


def _by_blood(view: Cine, row: int, anatomy: Anatomy | None) -> str | None:
    if anatomy is None:
        return None
    wall = anatomy.drawn.probes[::10]
    middle = wall.mean(axis=0)
    blood = middle + 0.3 * (wall - middle)
    if anatomy.drawn.contains(blood).mean() > 0.2:
        return None
    part = view.cropped(view.grid.box_around(wall))
    image = part.voxels[row].astype(np.float32)
    in_wall, in_blood = (sample(image, part.grid, each) for each in (wall, blood))
    if np.nanpercentile(in_blood, 25) > np.nanpercentile(in_wall, 75):
        return "cine"
    return None
