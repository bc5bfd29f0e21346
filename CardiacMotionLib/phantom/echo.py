"""Echo of the phantom: moving scatterers seen through a fixed point-spread function."""

from typing import Any

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from ..model.cine import Cine
from ..model.grid import Grid
from .heart import Heart
from .phantom import BEAT_MS, Phantom, frame_phases

PAPER_ECHO: dict[str, Any] = {"size": (160, 144, 192), "spacing_mm": 0.7, "frames": 10, "compressed": False}
"""The arguments of `echo_phantom` for the speckle paper's images."""

_SCATTERERS_PER_MM3 = 2.0
_PROBE_TO_APEX_MM = 22.0
_SECTOR_HALF_ANGLE_DEG = 45.0
_ELEVATION_MM = 2.0  # σ of a 2D probe's beam across its plane
_BLOOD, _SURROUNDINGS = 0.1, 0.5  # echo amplitudes; the wall's is 1
_DYNAMIC_RANGE_DB, _WHITE = 60.0, 5.0


def echo_phantom(
    heart: Heart | None = None,
    *,
    size: tuple[int, int, int] = (80, 76, 100),
    spacing_mm: float = 1.1,
    frames: int = 16,
    beats: float | None = 1.0,
    start_phase: float = 0.0,
    compressed: bool = True,
    noise: float = 0.1,
    resolution_mm: tuple[float, float] = (0.6, 1.1),
    wavelength_mm: float = 3.0,
    dropout_deg: float | None = None,
    clutter: float = 0.0,
    plane_deg: float = 0.0,
    seed: int = 0,
) -> Phantom:
    """An apical 3D loop; if `size` is one slice deep, a 2D loop through the long axis.

    `beats` None is systole only. `noise` and stationary `clutter` are amplitudes beside the wall's 1.
    `resolution_mm` is the point-spread function's σ along and across the beam. The shorter
    `wavelength_mm`, the sooner speckle decorrelates under strain: 0.77 is a 2 MHz pulse. `dropout_deg`
    blanks the basal and mid wall around that angle from the RV insertion. A 2D loop has the wall at
    `plane_deg` on its right.
    """
    heart = heart or Heart()
    rng = np.random.default_rng(seed)
    phases = frame_phases(frames, beats, start_phase)
    grid, probe = _grid_and_probe(heart, size, spacing_mm, plane_deg)
    axial, lateral = resolution_mm
    if grid.is_plane:
        slab = Grid(
            (*size[:2], 9),
            np.array([spacing_mm, spacing_mm, 1.5]),
            grid.origin - 6 * grid.normal,
            grid.direction,
        )
        sigma_mm, kept = np.array([lateral, axial, _ELEVATION_MM]), slice(4, 5)
    else:
        slab, sigma_mm, kept = grid, np.array([lateral, lateral, axial]), slice(None)
    sigma = (sigma_mm / slab.spacing)[::-1]
    gain = 1 / np.linalg.norm(ndimage.gaussian_filter(np.pad([[[1.0]]], 16), sigma))

    def white() -> np.ndarray:
        return rng.standard_normal((*slab.shape, 2), np.float32).view(np.complex64)[..., 0] * np.float32(
            0.5**0.5
        )

    def blurred(field: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter(field, sigma, truncate=3)[kept] * np.float32(gain)

    centres = slab.centres()
    beam = centres[kept] - probe
    depth_axis = grid.direction[:, 1 if grid.is_plane else 2]
    sector = beam @ depth_axis > np.linalg.norm(beam, axis=-1) * np.cos(np.radians(_SECTOR_HALF_ANGLE_DEG))
    lit = _illumination(heart, centres, dropout_deg)
    surroundings = white() * _SURROUNDINGS * _patchy(rng, slab.shape, 4 / slab.spacing[::-1])
    stationary = clutter * white()
    scatterers, amplitudes = _scatterers(heart, rng)
    amplitudes /= np.sqrt(_SCATTERERS_PER_MM3 * slab.spacing.prod())
    box = slab.box_around(scatterers, 6.0)

    voxels = np.empty((frames, *grid.shape), np.uint8)
    for frame, phase in enumerate(phases):
        tissue, blood = heart.regions(heart.carry_back(centres[box], phase))
        field = surroundings.copy()
        field[box] = np.where(blood, _BLOOD * white()[box], field[box] * ~tissue)
        places = heart.carry(scatterers, phase)
        round_trip = 4 * np.pi / wavelength_mm * np.linalg.norm(places - probe, axis=1)
        field += _splat(slab, places, amplitudes * np.exp(1j * round_trip))
        envelope = np.abs(blurred(field * lit + stationary + noise * white()))
        if compressed:
            grey = 255 * (1 + 20 * np.log10(envelope / _WHITE + 1e-9) / _DYNAMIC_RANGE_DB)
        else:
            grey = 255 * envelope / _WHITE
        voxels[frame] = np.clip(np.rint(grey), 0, 255) * sector
    return Phantom(
        heart, [Cine(voxels, grid, (phases - phases[0]) * BEAT_MS, "the echo phantom")], phases, grid
    )


def _grid_and_probe(
    heart: Heart, size: tuple[int, int, int], spacing_mm: float, plane_deg: float
) -> tuple[Grid, np.ndarray]:
    """Depth runs from the apex to the base: along a volume's z, a little tilted, or a plane's y."""
    if size[2] == 1:
        turn = Rotation.from_euler("xz", (-90, plane_deg), degrees=True).as_matrix()
    else:
        turn = Rotation.from_euler("xyz", (176, 3, 20), degrees=True).as_matrix()
    direction = heart.axes @ turn
    apex, base = heart.landmarks().positions[:2]
    origin = (apex + base) / 2 - heart.axes[:, 2] * 2 - direction @ ((np.array(size) - 1) * spacing_mm / 2)
    return Grid(size, np.full(3, spacing_mm), origin, direction), apex + _PROBE_TO_APEX_MM * heart.axes[:, 2]


def _scatterers(heart: Heart, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Positions at end-diastole, and complex amplitudes of unit mean power that vary through the tissue."""
    outline = heart.surface(1, np.linspace(-0.1, 1, 12)[:, None], np.arange(0, 360, 30)).reshape(-1, 3)
    cells = Grid.around(outline, 2.0, 2.0, heart.axes)
    index = rng.uniform(0, np.array(cells.size) - 1, (int(_SCATTERERS_PER_MM3 * 8 * np.prod(cells.size)), 3))
    index = index[heart.regions(cells.index_to_lps(index))[0]]
    strength = ndimage.map_coordinates(_patchy(rng, cells.shape, np.ones(3)), index.T[::-1], order=1)
    amplitudes = strength * (rng.standard_normal(len(index)) + 1j * rng.standard_normal(len(index)))
    return cells.index_to_lps(index), amplitudes / np.sqrt(np.mean(np.abs(amplitudes) ** 2))


def _patchy(rng: np.random.Generator, shape: tuple[int, int, int], sigma: np.ndarray) -> np.ndarray:
    """Echogenicity that varies smoothly by a few decibels."""
    field = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), sigma, mode="wrap", truncate=2.5)
    return np.exp(0.35 * field / field.std())


def _illumination(heart: Heart, centres: np.ndarray, dropout_deg: float | None) -> np.ndarray:
    if dropout_deg is None:
        return np.ones((), np.float32)
    own = heart.to_own(centres)
    off_deg = np.abs((np.degrees(np.arctan2(own[..., 1], own[..., 0])) - dropout_deg + 180) % 360 - 180)
    beyond_mm = own[..., 2] - (heart.base_z + 0.7 * heart.length_mm)
    return np.clip(np.maximum((off_deg - 35) / 10, beyond_mm / 5), 0, 1).astype(np.float32)


def _splat(grid: Grid, places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value shared among the eight voxels around its place."""
    index = grid.lps_to_index(places)
    inside = ((index >= 0) & (index < np.array(grid.size) - 1)).all(axis=1)
    corner, fraction = np.divmod(index[inside, ::-1].T, 1)
    first = np.ravel_multi_index(tuple(corner.astype(int)), grid.shape)
    shares = np.stack([1 - fraction, fraction], axis=1)
    field = np.zeros(np.prod(grid.shape), np.complex64)
    for z, y, x in np.ndindex(2, 2, 2):
        share = (values[inside] * (shares[0, z] * shares[1, y] * shares[2, x])).astype(np.complex64)
        np.add.at(field, first + (z * grid.size[1] + y) * grid.size[0] + x, share)
    return field.reshape(grid.shape)
