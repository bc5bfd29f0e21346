"""Reference values from exact surfaces and maps, which share no code with the measurement."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from CardiacMotionLib import Grid, Mask, Motion, Points
from CardiacMotionLib.model.evidence import Evidence, Quality
from CardiacMotionLib.phantom import Heart, tagged_phantom

DEPTHS = {"endo": 0.0, "mid": 0.5, "epi": 1.0}
# Written out from the AHA's figure: (level, first degree, last degree).
SEGMENTS = {
    **{n: (0, a, a + 60) for n, a in zip((2, 3, 4, 5, 6, 1), range(0, 360, 60), strict=True)},
    **{n: (1, a, a + 60) for n, a in zip((8, 9, 10, 11, 12, 7), range(0, 360, 60), strict=True)},
    **{n: (2, a, a + 90) for n, a in zip((14, 15, 16, 13), range(15, 360, 90), strict=True)},
    17: (3, 0, 360),
}


def _lengths(curves, axis):
    return np.linalg.norm(np.diff(curves, axis=axis), axis=-1)


def _facets(net):
    return np.cross(net[1:, 1:] - net[:-1, :-1], net[1:, :-1] - net[:-1, 1:]) / 2


@dataclass
class Truth:
    """The definitions, applied to fine polylines on the phantom's own surfaces."""

    heart: Heart
    phase: float
    layer: str = "mid"

    def strain(self, component, segment=None):
        heart, depth = self.heart, DEPTHS[self.layer]
        level, first, last = (None, 0, 360) if segment is None else SEGMENTS[segment]
        tip = (heart.length_mm + depth * heart.apex_thickness_mm) / heart.length_mm
        bounds = np.array([0, 1 / 3, 2 / 3, 1, tip]) / tip
        low, high = (0, 1) if level is None else bounds[level : level + 2]
        # Rings are evenly spaced; meridians get more points near the apex, where they turn.
        steps = (np.arange(150) + 0.5) / 150
        if component != "circumferential":
            steps = np.sin(np.linspace(0, np.pi / 2, 150))
        rest = heart.surface(depth, low + (high - low) * steps[:, None], np.linspace(first, last, 121))
        moved = heart.carry(rest, self.phase)
        if component == "radial":
            return self._thickening(rest, moved)
        if component == "area":
            before, after = (np.linalg.norm(_facets(net), axis=-1).sum() for net in (rest, moved))
        else:
            before, after = (
                _lengths(net, int(component == "circumferential")).sum() for net in (rest, moved)
            )
        return 100 * (after / before - 1)

    def _thickening(self, rest, moved):
        facets, turned = _facets(rest), _facets(moved)
        areas = np.linalg.norm(facets, axis=-1)
        centres = (rest[1:, 1:] + rest[:-1, :-1]) / 2
        normals = facets / areas[..., None]
        ends = []
        for sign in (1, -1):
            inside, outside = np.zeros(areas.shape), np.full(areas.shape, sign * self.heart.thickness_mm)
            for _ in range(14):
                half = (inside + outside) / 2
                within = self.heart.regions(centres + half[..., None] * normals)[0]
                inside, outside = np.where(within, half, inside), np.where(within, outside, half)
            ends.append(centres + inside[..., None] * normals)
        before = ((ends[0] - ends[1]) * normals).sum(axis=-1)
        fibres = self.heart.carry(ends[0], self.phase) - self.heart.carry(ends[1], self.phase)
        after = (fibres * turned).sum(axis=-1) / np.linalg.norm(turned, axis=-1)
        return 100 * ((after * areas).sum() / (before * areas).sum() - 1)

    def rotation(self, place):
        heart = self.heart
        level = place * heart.length_mm / (heart.length_mm + DEPTHS[self.layer] * heart.apex_thickness_mm)
        rest = heart.surface(DEPTHS[self.layer], level, np.arange(360))
        before, after = (
            heart.to_own(ring)[:, :2] @ (1, 1j) for ring in (rest, heart.carry(rest, self.phase))
        )
        return np.degrees(np.angle((after - after.mean()) / (before - before.mean()))).mean()

    def twist(self):
        return self.rotation(5 / 6) - self.rotation(1 / 6)

    def volume(self, phase=None):
        lining = self.heart.surface(0, np.sin(np.linspace(0, np.pi / 2, 60))[:, None], np.arange(0, 360, 3))
        moved = self.heart.carry(lining, self.phase if phase is None else phase)
        if self.heart.scar_deg is None:
            return ConvexHull(moved.reshape(-1, 3)).volume / 1000
        closed = np.concatenate([moved, moved[:, :1]], axis=1) - moved[0].mean(axis=0)
        return abs((_facets(closed) * closed[1:, 1:]).sum()) / 3000

    def ejection_fraction(self):
        return 100 * (1 - self.volume() / self.volume(0.0))


@pytest.fixture(scope="session")
def truth():
    """For a phantom, at a frame that is by default its end-systole."""

    def of(phantom, layer="mid", frame=None):
        return Truth(phantom.heart, phantom.phases[phantom.end_systole if frame is None else frame], layer)

    return of


class _SampledToItsSurfaces(Heart):
    """The exact motion is a spline fitted to these points, and thickness is read on the very surfaces."""

    def wall_points(self, count, seed=0):
        depth, level, turn = np.random.default_rng(seed).random((3, count // 3))
        on_surfaces = self.surface(depth.round(), level, 360 * turn)
        return np.vstack([super().wall_points(count - count // 3, seed), on_surfaces])


@pytest.fixture(scope="session")
def imageless():
    """A phantom of a heart at some phases, with a 1.5 mm mask on an oblique grid, for its exact motion."""
    blank = tagged_phantom(pixel_mm=6, frames=2, long_axis=0)

    def of(heart=None, phases=np.arange(10) / 10):  # noqa: B008
        heart = _SampledToItsSurfaces(**asdict(heart or Heart()))
        axes = Rotation.from_euler("xyz", (20, -35, 50), degrees=True).as_matrix()
        grid = Grid.around(heart.wall_points(3000), (1.3, 1.5, 1.7), 6, axes)
        view = blank.views[0]
        view = replace(view, voxels=view.voxels[[0] * len(phases)], times_ms=900 * (phases - phases[0]))
        return replace(blank, heart=heart, views=[view], phases=phases, mask_grid=grid, tagged=False)

    return of


@pytest.fixture(scope="session")
def healthy(imageless):
    """A phantom and its exact motion."""
    phantom = imageless()
    return phantom, phantom.exact_motion()


@pytest.fixture(scope="session")
def moving():
    """A mask's motion under smooth maps, one a frame, seen everywhere and in all directions.

    The maps need be no heartbeat. So it is of format version 1, which keeps its values whatever the verdict.
    """

    def of(mask, maps, **fields):
        tissue = mask.positions()
        lattice = Grid.around(tissue, np.ptp(tissue, axis=0).max() / 12, np.ptp(tissue) / 2, np.eye(3))
        nodes = lattice.centres()
        coefficients = np.array([carry(nodes) - nodes for carry in maps])
        for axis in (1, 2, 3):
            coefficients = ndimage.spline_filter1d(coefficients, axis=axis, mode="nearest")
        places = np.random.default_rng(0).permutation(tissue)[:2500]
        zeros = np.zeros((len(maps), len(places)))
        quality = Quality(np.tile(np.eye(3), (len(places), 1, 1)), zeros + 1, zeros, zeros, zeros[0])
        evidence = Evidence(places, quality, 8.0)
        return Motion(
            lattice, coefficients, range(len(maps)), 0, None, evidence, mask, format_version=1, **fields
        )

    return of


@dataclass(frozen=True)
class Cup:
    """Between two ellipsoids, apex up, and sheared by `bend`, which keeps volumes. Its own axes are LPS."""

    radii: tuple = (25.0, 25.0, 62.0)
    thickness: float = 9.0
    base: float = -18.0
    bend: float = 0.0
    tilt_deg: float = 0.0
    ragged: float = 0.0
    notch: float = 0.0
    top: float = np.inf

    def _inside(self, points, margin):
        x, y, z = np.moveaxis(points, -1, 0)
        straight = np.stack([x - self.bend * (z / self.radii[2]) ** 2, y, z], axis=-1)
        within = ((straight / (np.array(self.radii) + margin)) ** 2).sum(axis=-1) < 1
        return within & (z > self.base + np.tan(np.radians(self.tilt_deg)) * y) & (z < self.top)

    def mask(self, spacing=1.5, axes=None):
        corner = np.array(self.radii) + self.thickness + (abs(self.bend), 0, 0)
        box = Grid((2, 2, 2), 2 * corner, -corner).corners()
        grid = Grid.around(box, spacing, 2 * np.max(spacing), np.eye(3) if axes is None else axes)
        return self.on(grid)

    def on(self, grid):
        points = grid.centres()
        angle = np.arctan2(points[..., 1], points[..., 0])
        edge = self.ragged * (np.sin(7 * angle) + np.sin(12 * angle + 1)) / 2 + self.notch * (
            abs(angle - 1) < 0.6
        )
        cut = replace(self, base=self.base + edge)
        return Mask(cut._inside(points, self.thickness) & ~cut._inside(points, 0), grid)

    def cavity_ml(self):
        corner = np.array(self.radii) + (abs(self.bend), 0, 0)  # noqa: RUF005
        points = np.random.default_rng(0).uniform(-corner, corner, (1_000_000, 3))
        return self._inside(points, 0).mean() * np.prod(2 * corner) / 1000

    def landmarks(self):
        apex = (self.bend, 0, self.radii[2] + self.thickness)
        places = [apex, (0, 0, self.base), (self.radii[0] + self.thickness, 0, 5)]
        return Points(("apex", "base", "rv_anterior"), places)


@pytest.fixture(scope="session")
def cup():
    return Cup
