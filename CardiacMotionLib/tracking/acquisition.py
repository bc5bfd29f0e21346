"""What the images are, and so what they can show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast

import numpy as np

from ..anatomy.anatomy import Anatomy
from ..anatomy.repair import THICK_MM
from ..model.cine import Cine
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.motion import AcquisitionKind
from ..model.sampling import sample
from .tags import find_tags, usable_steps

_CROSSING = 0.9  # the cosine under which two views see different directions
_MOST_ANISOTROPY = 2.01  # slices further apart than this many pixels show no motion across them
_CORE = 0.3  # of the wall's size: blood, even at end-systole or with the mask a centimetre off
# Blood less wall, over their spread. Cine has over 1, and echo under -0.4 even through heavy clutter.
_BRIGHT_BLOOD, _DARK_BLOOD = 0.6, -0.25
# Spokes show motion across themselves alone: rotation, but nothing of how far the wall moves in.
_UNSEEN_BY_RADIAL_TAGS = ("longitudinal", "circumferential", "radial", "area", "volume")


class Slices(Protocol):
    """What a view's header tells."""

    @property
    def grid(self) -> Grid: ...

    @property
    def slice_thickness_mm(self) -> float | None: ...


@dataclass(frozen=True, eq=False)
class Acquisition:
    kind: AcquisitionKind
    directions: np.ndarray
    """[3, 3]: the projector onto those in which the images show motion."""
    tagged_views: tuple[bool, ...] = ()
    appearances: tuple[str, ...] = ()
    """The kind that each view looks like, whatever the user said."""
    unobserved: tuple[str, ...] = ()
    """The quantities that the tags' pattern cannot show."""
    tagged_steps: range | None = None
    """From the first to the last step whose tags can be followed; None where none were seen."""

    @property
    def sees_all(self) -> bool:
        return bool(np.trace(self.directions) > 2.5)

    def findings(self, step_frames: tuple[int, ...]) -> dict[str, Any]:
        """What limits the measurements, for `Motion.findings`."""
        findings: dict[str, Any] = {}
        if self.unobserved:
            findings["unobserved"] = list(self.unobserved)
        if self.tagged_steps and self.tagged_steps.stop < len(step_frames):
            findings["tags_last_frame"] = step_frames[self.tagged_steps[-1]]
        return findings


def resolved_axes(grid: Grid) -> int:
    """3 if the slices are thin enough to show motion across them, else 2."""
    return 3 if grid.size[2] > 3 and grid.spacing[2] <= _MOST_ANISOTROPY * grid.spacing[:2].max() else 2


def laid_out_as_mri(views: Sequence[Slices]) -> bool:
    """Whether they have what echo has not: a stated slice thickness, thick slices, or planes at an angle."""
    first = views[0]
    angled = any(abs(view.grid.normal @ first.grid.normal) < _CROSSING for view in views)
    return bool(first.slice_thickness_mm or first.grid.spacing[2] >= THICK_MM or angled)


def recognise(
    views: list[Cine], rows: np.ndarray, reference: int, anatomy: Anatomy | None, told: str, expected: str
) -> Acquisition:
    """From the frames `rows` of the views, unless the kind is `told`.

    Tags show in the wall. Without them, several views or MRI's slices are cine MRI. Otherwise blood is
    brighter than the wall in cine, and darker in echo. Where that does not tell, the kind is as `expected`.
    """
    mask = None if anatomy is None else anatomy.drawn
    seems = "cine" if len(views) > 1 or laid_out_as_mri(views) else _by_blood(views[0], rows[reference], mask)
    tags = [
        None if mask is None else find_tags(view, rows, mask, like_echo=seems == "echo") for view in views
    ]
    found = [each for each in tags if each]
    untagged = seems or (expected if told == "auto" else told)
    appearances = tuple("tagged" if each or (told == "tagged" and not found) else untagged for each in tags)
    kind = told if told != "auto" else "tagged" if found else untagged
    directions = _directions(views, kind)
    if kind != "tagged":
        return Acquisition(cast(AcquisitionKind, kind), directions, (False,) * len(views), appearances)

    tagged = tuple(each == "tagged" for each in appearances)
    unobserved = _UNSEEN_BY_RADIAL_TAGS if found and all(each.radial for each in found) else ()
    return Acquisition("tagged", directions, tagged, appearances, unobserved, usable_steps(found, rows))


def _directions(views: list[Cine], kind: str) -> np.ndarray:
    normal = views[0].grid.normal
    if kind == "echo":
        sees_all = not views[0].grid.is_plane
    else:
        sees_all = any(
            resolved_axes(view.grid) == 3 or abs(view.grid.normal @ normal) < _CROSSING for view in views
        )
    return np.eye(3) if sees_all else np.eye(3) - np.outer(normal, normal)


def _by_blood(view: Cine, row: int, mask: Mask | None) -> str | None:
    if mask is None:
        return None
    wall = mask.probes[:: 1 + len(mask.probes) // 2000]
    middle = wall.mean(axis=0)
    blood = middle + _CORE * (wall - middle)
    if mask.contains(blood).mean() > 0.2:
        return None
    part = view.cropped(view.grid.box_around(wall))
    image = part.voxels[row].astype(np.float32)
    image[~np.isfinite(image)] = 0
    in_wall, in_blood = (sample(image, part.grid, each).astype(float) for each in (wall, blood))
    brightness = (np.median(in_blood) - np.median(in_wall)) / (np.hypot(in_blood.std(), in_wall.std()) or 1)
    return "cine" if brightness > _BRIGHT_BLOOD else "echo" if brightness < _DARK_BLOOD else None
