"""The inner and outer surface of a wall mask."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from ..model.grid import Grid
from ..model.mask import Mask
from .axis import Axis, dot, length, unit
from .surface import Chart, Surface, midway

_MOST_VOXELS_ACROSS = 110
_MOST_SAMPLES = 12_000
_SPECK_SHARE = 0.02
_FLAT_RATIO = 0.22  # of the mask's least spread to its next; two slices of a stack are flatter
_FACING = 0.7  # the cosine within which a boundary is a side of the wall, not its cut edge
_STIFFNESS = 3e-6
_EXPLAINED_SHARE = 0.85

CLOSED = "it is closed all round (erase the part that lies across the mitral valve)"


class NoVentricle(Exception):
    """The mask is not the wall of one ventricle. The message says what shows that."""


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
    """`towards_apex` decides which end is which of a tube whose ends are alike."""
    drawn = _section_if_flat(_tidied(mask))
    wall = _without_gaps(drawn)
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
    _check_one_cavity(wall, Axis.along(chart.centre, pole), tissue)

    places, outward, steps = _boundary(drawn)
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


def _check_one_cavity(wall: Mask, axis: Axis, tissue: np.ndarray) -> None:
    heights = [0.0] if wall.grid.is_plane else np.quantile(axis.height(tissue), np.linspace(0.2, 0.7, 6))
    across = np.linspace(-1.1, 1.1, 120) * axis.radius(tissue).max()
    divided = []
    for height in heights:
        plane = axis.origin + np.stack(np.broadcast_arrays(across, across[:, None], height), -1) @ axis.frame
        holes = np.sort(np.bincount(ndimage.label(~wall.contains(plane))[0].ravel())[2:])  # 1 is the outside
        divided.append(len(holes) > 1 and holes[-2] > max(0.15 * holes[-1], len(across)))
    if np.mean(divided) >= 0.5:
        raise NoVentricle("it surrounds more than one cavity (choose the left ventricle's label alone)")


def _check_explains(inner: Surface, outer: Surface, mask: Mask) -> None:
    tissue = _some(mask.positions())
    slack = mask.grid.spacing.min()
    between = (inner.distance(tissue) > -slack) & (outer.distance(tissue) < slack)
    between &= inner.excess(tissue) > outer.excess(tissue)
    if between.mean() < _EXPLAINED_SHARE:
        raise NoVentricle(f"only {between.mean():.0%} of it lies in one smooth wall around one cavity")


def _some(points: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(points)[:_MOST_SAMPLES]


def _part(mask: Mask, box: tuple[slice, ...]) -> Mask:
    z, y, x = box
    return Mask(mask.voxels[z, y, x], mask.grid.cropped((z, y, x)))


def _cropped(mask: Mask) -> Mask:
    boxes = ndimage.find_objects(mask.voxels.view(np.uint8))
    if not boxes:
        raise NoVentricle("it is empty")
    return _part(mask, boxes[0])


def _tidied(mask: Mask) -> Mask:
    mask = _cropped(mask)
    mask = _part(mask, tuple(slice(0, None, -(-count // _MOST_VOXELS_ACROSS)) for count in mask.grid.shape))
    # Grown first, so that the pieces of a thin wall, or its rings in thick slices, count as one.
    pieces, _ = ndimage.label(ndimage.maximum_filter(mask.voxels, 3))
    pieces *= mask.voxels
    sizes = np.bincount(pieces.ravel())
    return _cropped(Mask(mask.voxels & (sizes > _SPECK_SHARE * mask.voxels.sum())[pieces], mask.grid))


def _without_gaps(mask: Mask) -> Mask:
    voxels = mask.voxels
    for axis in range(3):
        empty = ~np.moveaxis(voxels, axis, 0).any(axis=(1, 2))
        nearest = ndimage.distance_transform_edt(empty, return_distances=False, return_indices=True)[0]
        voxels = voxels.take(nearest, axis)
    return replace(mask, voxels=voxels)


def _section_if_flat(mask: Mask) -> Mask:
    """A mask that is one slice or a thin slab, in any orientation, as a plane."""
    if mask.grid.is_plane:
        return mask
    tissue = mask.positions()
    variances, axes = np.linalg.eigh(np.cov(tissue.T, bias=True))
    if variances[0] > _FLAT_RATIO**2 * variances[1]:
        return mask
    normal, centre = axes[:, 0], tissue.mean(axis=0)
    slice_normals = unit(mask.grid.lps_to_index_matrix)
    across = np.argmax(np.abs(slice_normals @ normal))
    if abs(slice_normals[across] @ normal) > 0.98:
        normal, centre = slice_normals[across], mask.grid.index_to_lps(mask.grid.lps_to_index(centre).round())
    axis = Axis.along(centre, normal, mask.grid.direction[:, across - 1])
    in_plane = tissue - axis.height(tissue)[:, None] * normal
    spacing = np.delete(mask.grid.spacing, across).min()
    grid = Grid.around(in_plane, (spacing, spacing, mask.grid.spacing[across]), 0, axis.frame.T)
    return _cropped(Mask(mask.contains(grid.centres()), grid))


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
    base, *others = (unit(rays.mean(axis=0)) for rays in openings)
    apex = next((other for other in others if other @ base < -0.75), None)
    if apex is None:
        return -base, False
    alike = len(openings[1]) > 0.6 * len(openings[0])
    return (base if alike and towards_apex is not None and towards_apex @ base > 0 else apex), True


def _boundary(mask: Mask) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The faces between wall and other voxels: centres, outward normals, and the steps across them."""
    grid = mask.grid
    voxels = np.pad(mask.voxels, 3).astype(np.float32)
    finest = grid.spacing[: 2 if grid.is_plane else 3].min()
    blur = np.minimum(finest / grid.spacing, 1) * (1, 1, not grid.is_plane)
    smooth = ndimage.gaussian_filter(voxels, blur[::-1])
    slopes = np.stack(np.gradient(smooth)[::-1], axis=-1)
    places, outward, steps = [], [], []
    for axis in range(2 if grid.is_plane else 3):
        step = np.eye(3, dtype=int)[axis]
        before = np.argwhere(np.diff(voxels, axis=2 - axis))
        first, second = tuple(before.T), tuple((before + step[::-1]).T)
        slope = (slopes[first] + slopes[second]) / 2
        slope[:, axis] = smooth[second] - smooth[first]
        places.append(grid.index_to_lps(before[:, ::-1] - 3 + step / 2))
        outward.append(-unit(slope @ grid.lps_to_index_matrix))
        steps.append(np.tile(grid.index_to_lps_matrix[:, axis], (len(before), 1)))
    return np.concatenate(places), np.concatenate(outward), np.concatenate(steps)
