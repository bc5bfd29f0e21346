"""The inner and outer surface of a wall mask."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..model.mask import Mask
from .axis import Axis, dot, length, unit
from .recognition import CLOSED, NoVentricle, check_one_cavity
from .repair import without_skips
from .surface import Chart, Surface, midway
from .voxels import boundary, section_if_flat, tidied

_MOST_SAMPLES = 12_000
_FACING = 0.7  # the cosine within which a boundary is a side of the wall, not its cut edge
_STIFFNESS = 3e-6
_EXPLAINED_SHARE = 0.85


@dataclass(frozen=True, eq=False)
class Shell:
    """Surfaces fitted to a mask. They go on smoothly where it ends; `wall` says where that is."""

    inner: Surface
    outer: Surface
    wall: Mask
    """The mask, cropped, without specks, and with the slices filled that were skipped in drawing."""
    towards_apex: np.ndarray | None
    """Roughly, from the chart's centre; None if the wall is closed all round."""
    open_apex: bool

    @property
    def middle(self) -> Surface:
        return midway(self.inner, self.outer)

    @property
    def flat(self) -> bool:
        return self.wall.grid.is_plane


def fit_shell(mask: Mask, towards_apex: np.ndarray | None = None) -> Shell:
    """`towards_apex` tells the base where the mask's openings leave doubt."""
    drawn = section_if_flat(tidied(mask))
    wall = without_skips(drawn)
    flat = wall.grid.is_plane
    tissue = _some(wall.positions())
    if len(tissue) < 30:
        raise NoVentricle("it has too few voxels")
    if wall.contains(tissue.mean(axis=0)):
        raise NoVentricle("it is solid in the middle, where a wall has its cavity")
    towards_apex, open_apex = _ends(_openings(wall, tissue), towards_apex)
    pole = wall.grid.normal if flat else towards_apex
    if pole is None:
        raise NoVentricle(CLOSED)
    chart = Chart.of(tissue, pole, flat=flat)
    check_one_cavity(wall, Axis.along(chart.centre, pole), tissue)

    places, outward, steps = boundary(drawn)
    # An edge within a thick slice shows the way it faces only in that slice.
    sharpness = np.minimum(length(steps)[:, None] / drawn.grid.spacing, 1) ** 2

    def sides_by(guide: Surface) -> tuple[np.ndarray, np.ndarray]:
        directions = (
            unit(each @ drawn.grid.direction * sharpness) for each in (outward, guide.normals(places))
        )
        facing = dot(*directions)
        if min(np.mean(facing < -_FACING), np.mean(facing > _FACING)) < 0.08:
            raise NoVentricle("it does not surround a cavity")
        return facing < -_FACING, facing > _FACING

    # A surface through all voxels curls in where a thick wall is cut; one through its lining does not.
    lining = sides_by(Surface.fit(chart, _some(drawn.positions()), 30 * _STIFFNESS))[0]
    guide = Surface.fit(chart, places[lining], 100 * _STIFFNESS)
    # A boundary lies anywhere between two voxels: across thick slices it says little.
    weights = 1 / (dot(steps, guide.normals(places)) ** 2 + drawn.grid.spacing.min() ** 2) ** 2
    # Nor may the surface follow the steps between slices, or those of a single line of pixels.
    coarseness = length(steps).max() / length(tissue - chart.centre).mean()
    stiffness = _STIFFNESS * max(coarseness / 0.12, 1) ** 2 * (10 if flat else 1)
    inner, outer = (
        Surface.fit(chart, places[side], stiffness, weights[side], robust=True) for side in sides_by(guide)
    )
    _check_explains(inner, outer, drawn)
    return Shell(inner, outer, wall, towards_apex, open_apex)


def _check_explains(inner: Surface, outer: Surface, mask: Mask) -> None:
    tissue = _some(mask.positions())
    slack = mask.grid.spacing.min()
    between = (inner.distance(tissue) > -slack) & (outer.distance(tissue) < slack)
    between &= inner.excess(tissue) > outer.excess(tissue)
    if between.mean() < _EXPLAINED_SHARE:
        raise NoVentricle(f"only {between.mean():.0%} of it lies in one smooth wall around one cavity")


def _some(points: np.ndarray) -> np.ndarray:
    return points[np.random.default_rng(0).permutation(len(points))[:_MOST_SAMPLES]]


def _openings(wall: Mask, tissue: np.ndarray) -> list[np.ndarray]:
    """The parts of the sky that the wall leaves open, seen from the cavity: rays [n, 3], the widest first."""
    sky = Axis.along(tissue.mean(axis=0), wall.grid.normal)
    if wall.grid.is_plane:
        rays = sky.rays(np.array(np.pi / 2), np.radians(np.arange(360)))
    else:
        count = np.arange(2000) + 0.5
        rays = sky.rays(np.arccos(1 - 2 * count / len(count)), np.pi * (1 + 5**0.5) * count)
    reach = np.linspace(0, length(tissue - sky.origin).max(), 150)
    escaping = rays[~wall.contains(sky.origin + reach[:, None, None] * rays).any(axis=0)]
    count, parts = csgraph.connected_components(sparse.csr_array(escaping @ escaping.T > np.cos(0.12)))
    openings = sorted((escaping[parts == part] for part in range(count)), key=len, reverse=True)
    return [opening for opening in openings if len(opening) >= 8]


def _ends(openings: list[np.ndarray], towards_apex: np.ndarray | None) -> tuple[np.ndarray | None, bool]:
    """The direction of the apex, if the wall is open at a base, and whether it is open there too."""
    if not openings:
        return None, False
    if towards_apex is not None:  # a hole in the side of the wall may be wider than the base
        along = [rays for rays in openings if abs(unit(rays.mean(axis=0)) @ unit(towards_apex)) > 0.6]
        openings = along or openings
    base, *others = (unit(rays.mean(axis=0)) for rays in openings)
    apex = next((other for other in others if other @ base < -0.75), None)
    alike = len(openings) > 1 and len(openings[1]) > 0.6 * len(openings[0])
    if apex is None:
        if alike and towards_apex is None:
            raise NoVentricle("two wide openings could each be its base (give the apex and base landmarks)")
        return -base, False
    return (base if alike and towards_apex is not None and towards_apex @ base > 0 else apex), True
