"""A four-chamber plane in cine MRI or echo, with thin right ventricular and atrial walls.

Shapes are drawn in millimetres (x towards the lateral wall, y from the apex to the base), for a contraction
from 0 at end-diastole to 1 at end-systole. The heart slides past surroundings that stand still.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import interpolate, ndimage
from scipy.spatial.transform import Rotation

from ..model.chambers import LEFT_ATRIUM, RIGHT_VENTRICLE, line_length
from ..model.cine import Cine
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.points import Points
from .phantom import BEAT_MS

END_SYSTOLE_PHASE = 0.4
DIASTASIS = 0.4
"""The contraction that is left between early filling and the atrium's own contraction."""

_COURSE = interpolate.PchipInterpolator(
    (-0.1, 0, END_SYSTOLE_PHASE, 0.64, 0.8, 1, 1.1), (0.1, 0, 1, DIASTASIS, DIASTASIS, 0, 0.1)
)
_ALONG = np.linspace(0, 1, 200)
_RV_APEX = 62  # of those points along the left ventricle's epicardium
_FINE_MM = 0.25
_CORNER_MM, _WIDTH_MM = np.array([-95.0, -30.0]), 160.0
_PROBE_MM, _SECTOR_HALF_ANGLE_DEG = np.array([-12.0, -28.0]), 48.0
_THIN_WALL_MM, _LEAFLET_MM, _GROOVE_MM = 3.0, 1.2, 4.0
_SCATTERERS_PER_WALL = 12_000


@dataclass(frozen=True)
class FourChambers:
    """The heart's shape and motion. The lengths are how far each part moves in systole."""

    tapse_mm: float = 21.0
    mapse_mm: float = 13.0
    atrial_widening_mm: float = 7.0
    leaflet_mm: float = 7.0
    """How much of each valve leaflet shows. Without any, little marks the annuli."""

    def left_ventricle(self, contraction: float) -> np.ndarray:
        """The endocardium [n, 2], from the septal annulus over the apex to the lateral one."""
        angles = np.pi * _ALONG
        radius, length = 24 - 6 * contraction, 85 - self.mapse_mm * contraction
        return np.column_stack([-radius * np.cos(angles), length * (1 - np.sin(angles))])

    def free_wall(self, contraction: float) -> np.ndarray:
        """The right ventricle's, from the tricuspid annulus to its apex."""
        annulus = np.array([-66 + 9 * contraction, 88 - self.tapse_mm * contraction])
        bulge = np.array([-74 + 14 * contraction, 40 - 6 * contraction])
        return _arc(annulus, bulge, self._epicardium(contraction)[_RV_APEX])

    def left_atrium(self, contraction: float) -> np.ndarray:
        """From the lateral annulus over the roof to the septal one."""
        radius, base = self.left_ventricle(contraction)[-1]
        angles = np.pi * _ALONG
        widths = radius + 2 * self.atrial_widening_mm * contraction * np.sin(angles)
        return np.column_stack([widths * np.cos(angles), base + (118 - base) * np.sin(angles)])

    def right_atrium(self, contraction: float) -> np.ndarray:
        """From the atrial septum over the roof to the tricuspid annulus."""
        annulus = self.free_wall(contraction)[0]
        return _arc(np.array([-27.0, 104]), np.array([-58 - 22 * contraction, 135]), annulus)

    def walls(self, contraction: float) -> list[tuple[np.ndarray, np.ndarray]]:
        """The inner and outer face of each, the left ventricle's first."""
        thin = (self.free_wall, self.left_atrium, self.right_atrium)
        faces = [(line(contraction), _THIN_WALL_MM) for line in thin]
        septal, lateral = self.left_ventricle(contraction)[[0, -1]]
        tricuspid = self.free_wall(contraction)[0]
        # The leaflets' roots point into the ventricles, most steeply while those fill.
        slope = 0.5 - 0.4 * contraction
        for hinge, side in ((septal, 1), (lateral, -1), (tricuspid, 1)):
            root = hinge + self.leaflet_mm * _ALONG[:, None] * (side * np.cos(slope), -np.sin(slope))
            faces += [(root, _LEAFLET_MM * side)] if self.leaflet_mm else []
        turn = np.column_stack([np.cos(2 * np.pi * _ALONG), np.sin(2 * np.pi * _ALONG)])
        groove = np.broadcast_to(tricuspid - (_GROOVE_MM, 0), turn.shape)
        walls = [(inner, inner + thickness * _outward(inner)) for inner, thickness in faces]
        ventricle = self.left_ventricle(contraction), self._epicardium(contraction)
        return [ventricle, *walls, (groove, groove + _GROOVE_MM * turn)]

    def cavities(self, contraction: float) -> dict[str, np.ndarray]:
        """Outlines by name. Those of the right heart reach into the septum, which is drawn over them."""
        annulus = self.left_ventricle(contraction)[0]
        return {
            "cavity": self.left_ventricle(contraction),
            LEFT_ATRIUM: self.left_atrium(contraction),
            RIGHT_VENTRICLE: np.vstack([self.free_wall(contraction), (-14, 12), annulus - (2, 0)]),
            "right_atrium": np.vstack([self.right_atrium(contraction), annulus - (2, 0)]),
        }

    def _epicardium(self, contraction: float) -> np.ndarray:
        inner = self.left_ventricle(contraction)
        return inner + (9 + 3.5 * contraction) * _outward(inner)


@dataclass(frozen=True, eq=False)
class FourChamberPhantom:
    """One `view` of `heart`, with the truth about it."""

    heart: FourChambers
    view: Cine
    contractions: np.ndarray
    """By frame."""

    def mask(self, frame: int = 0) -> Mask:
        """The left ventricle's wall, with the cavities."""
        grid, contraction = self.view.grid, self.contractions[frame]
        wall = _filled([_band(*self.heart.walls(contraction)[0])], grid) > 0.5
        cavity, atrium, right, _ = (
            (_filled([each], grid) > 0.5) & ~wall for each in self.heart.cavities(contraction).values()
        )
        return Mask(wall, grid, "the phantom's mask", cavity, right & ~cavity, atrium & ~cavity)

    def line(self, chamber: str, frame: int = 0) -> np.ndarray:
        """The true endocardial line [n, 3] of the right ventricle's free wall, or of the left atrium."""
        shape = self.heart.free_wall if chamber == RIGHT_VENTRICLE else self.heart.left_atrium
        grid = self.view.grid
        index = (shape(self.contractions[frame]) - _CORNER_MM) / grid.spacing[:2]
        return grid.index_to_lps(np.pad(index, ((0, 0), (0, 1))))

    def curve(self, chamber: str, frame: int = 0) -> Points:
        """Nine clicks along `line`."""
        return Points(tuple("123456789"), self.line(chamber, frame)[np.linspace(0, 199, 9).astype(int)])

    def strain_pct(self, chamber: str) -> np.ndarray:
        """The true Lagrangian strain by frame, from the first."""
        lengths = line_length(np.array([self.line(chamber, n) for n in range(len(self.contractions))]))
        return 100 * (lengths / lengths[0] - 1)

    def true_values(self) -> dict[str, float]:
        """Of a whole beat, by their keys in a summary."""
        systole = int(self.contractions.argmax())
        pause = int(np.abs(self.contractions - DIASTASIS).argmin())
        atrium, wall = self.strain_pct(LEFT_ATRIUM), self.line(RIGHT_VENTRICLE)
        along = (wall[-1] - wall[0]) / np.linalg.norm(wall[-1] - wall[0])
        return {
            "rv_free_wall_strain_pct": self.strain_pct(RIGHT_VENTRICLE)[systole],
            "tapse_mm": (self.line(RIGHT_VENTRICLE, systole)[0] - wall[0]) @ along,
            "la_reservoir_strain_pct": atrium[systole],
            "la_conduit_strain_pct": atrium[pause] - atrium[systole],
            "la_contraction_strain_pct": -atrium[pause],
        }


def four_chamber_phantom(
    kind: Literal["cine", "echo"],
    heart: FourChambers | None = None,
    *,
    frames: int = 25,
    beats: float = 1.0,
    seed: int = 0,
) -> FourChamberPhantom:
    """Simulate a loop that starts at end-diastole, on an oblique plane with oblong pixels.

    Args:
        kind: Bright-blood cine MRI, or log-compressed echo.
        heart: By default `FourChambers()`.
        frames: In all, evenly spaced.
        beats: How many cycles they span.
        seed: Of the textures and the noise.

    Returns:
        The images, with their masks and true lines.

    Example:
        >>> phantom = four_chamber_phantom("cine")
        >>> motion = register_views([phantom.view], phantom.mask())
    """
    heart = heart or FourChambers()
    spacing = np.array([1.4, 1.25, 6.0] if kind == "cine" else [0.6, 0.5, 1.0])
    columns, rows = (_WIDTH_MM / spacing[:2]).astype(int)
    turn = Rotation.from_euler("xyz", (35, -20, 50), degrees=True).as_matrix()
    grid = Grid((columns, rows, 1), spacing, np.array([-40.0, 25, 60]), turn)
    phases = np.arange(frames) * beats / frames
    contractions = _COURSE(phases % 1)
    simulate = _cine if kind == "cine" else _echo
    voxels = simulate(heart, contractions, grid, np.random.default_rng(seed))
    view = Cine(voxels, grid, phases * BEAT_MS, f"the four-chamber {kind} phantom")
    return FourChamberPhantom(heart, view, contractions)


def _cine(heart: FourChambers, contractions: np.ndarray, grid: Grid, rng: np.random.Generator) -> np.ndarray:
    surroundings = 80 + 35 * _texture(rng, grid, 4.0)
    frames = []
    for contraction in contractions:
        wall, blood = _shares(heart, contraction, grid)
        flow = 200 + 10 * _texture(rng, grid, 3.0)
        image = 55 * wall + flow * blood + surroundings * (1 - wall - blood)
        frames.append(ndimage.gaussian_filter(image, (0, 0.5, 0.5)) + rng.normal(0, 6, grid.shape))
    return np.array(frames, np.float32)


def _echo(heart: FourChambers, contractions: np.ndarray, grid: Grid, rng: np.random.Generator) -> np.ndarray:
    def white(*shape: int) -> np.ndarray:
        return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)) / np.sqrt(2)

    surroundings = 0.5 * white(*grid.shape) * np.exp(0.35 * _texture(rng, grid, 4.0))
    along, depth = rng.uniform(0, 1, (2, _SCATTERERS_PER_WALL))
    amplitudes = white(_SCATTERERS_PER_WALL)
    beam = np.moveaxis(np.indices(grid.shape[1:])[::-1], 0, -1) * grid.spacing[:2] + _CORNER_MM - _PROBE_MM
    sector = np.abs(np.degrees(np.arctan2(beam[..., 0], beam[..., 1]))) < _SECTOR_HALF_ANGLE_DEG
    frames = []
    for contraction in contractions:
        wall, blood = _shares(heart, contraction, grid)
        field = surroundings * (1 - wall - blood) + 0.1 * blood * white(*grid.shape)
        for faces in heart.walls(contraction):
            inner, outer = (interpolate.make_interp_spline(_ALONG, face, 1)(along) for face in faces)
            places = inner + depth[:, None] * (outer - inner)
            pixels = _filled([_band(*faces)], grid).sum()
            # A wavelength of 3 mm, as in `echo_phantom`, decorrelates the speckle under strain.
            echoes = amplitudes * np.exp(4j * np.pi / 3 * np.linalg.norm(places - _PROBE_MM, axis=1))
            x, y = np.rint((places - _CORNER_MM) / grid.spacing[:2]).astype(int).T
            np.add.at(field[0], (y, x), echoes * np.sqrt(pixels / _SCATTERERS_PER_WALL))
        envelope = np.abs(ndimage.gaussian_filter(field + 0.1 * white(*grid.shape), (0, 1.2, 1.8)))
        frames.append(np.clip(255 * (1 + 20 * np.log10(envelope) / 60), 1, 255) * sector)
    return np.array(frames).astype(np.uint8)


def _shares(heart: FourChambers, contraction: float, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """How much of each pixel is wall, and how much is blood."""
    walls = [_band(*each) for each in heart.walls(contraction)]
    wall = _filled(walls, grid)
    return wall, _filled([*walls, *heart.cavities(contraction).values()], grid) - wall


def _filled(outlines: list[np.ndarray], grid: Grid) -> np.ndarray:
    """The share of each pixel that lies within any of the outlines."""
    from PIL import Image, ImageDraw

    factors = np.ceil(grid.spacing[:2] / _FINE_MM).astype(int)
    picture = Image.new("F", tuple((grid.size[:2] * factors).tolist()))
    for outline in outlines:
        fine = ((outline - _CORNER_MM) / grid.spacing[:2] + 0.5) * factors
        ImageDraw.Draw(picture).polygon(fine.ravel().tolist(), fill=1.0)
    return np.array(picture.reduce(tuple(factors.tolist())))[None]


def _texture(rng: np.random.Generator, grid: Grid, sigma_mm: float) -> np.ndarray:
    field = ndimage.gaussian_filter(rng.standard_normal(grid.shape), sigma_mm / grid.spacing[::-1])
    return field / field.std()


def _arc(start: np.ndarray, towards: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A quadratic Bézier curve."""
    share = _ALONG[:, None]
    return (1 - share) ** 2 * start + 2 * share * (1 - share) * towards + share**2 * end


def _outward(line: np.ndarray) -> np.ndarray:
    x, y = np.gradient(line, axis=0).T
    return np.column_stack([y, -x]) / np.hypot(x, y)[:, None]


def _band(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    return np.vstack([inner, outer[::-1]])
