"""MRI of the phantom: fading tags, or plain cine, in thick noisy slices."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from ..model.cine import Cine
from ..model.grid import Grid
from .bright_blood import WALL, cine_signal
from .heart import Heart
from .phantom import BEAT_MS, Phantom, frame_phases

PAPER_TAGS: dict[str, Any] = {
    "pixel_mm": 0.78,
    "tag_mm": 5.0,
    "frames": 10,
    "beats": None,
    "long_axis": "stack",
}
"""The arguments of `tagged_phantom` for the multi-view paper's images."""

_SUBSLICES = 5
_SURROUNDINGS, _TAGGED_BLOOD = 300.0, 330.0
_WASH_OUT_MS = 25.0  # flow takes the blood's tags away


def tagged_phantom(
    heart: Heart | None = None,
    *,
    pixel_mm: float = 1.25,
    slice_mm: float = 8.0,
    gap_mm: float = 0.0,
    tag_mm: float | None = 7.0,
    frames: int = 14,
    beats: float | None = 1.0,
    long_axis: int | str = 3,
    fading_ms: float = 850.0,
    noise: float = 0.05,
    breath_hold_mm: float = 0.0,
    seed: int = 0,
) -> Phantom:
    """A short-axis stack, then `long_axis` single planes about the long axis, or a second "stack".

    `beats` None is systole only, and `tag_mm` None is plain cine. Tags fade with the time constant
    `fading_ms`. `noise` is a share of the wall's signal. Each short-axis slice is shifted in its plane
    by a normal deviate of `breath_hold_mm` along each axis.
    """
    heart = heart or Heart()
    rng = np.random.default_rng(seed)
    phases = frame_phases(frames, beats)
    outline = heart.surface(1, np.linspace(0, 1, 12)[:, None], np.arange(0, 360, 15)).reshape(-1, 3)
    scenery = Grid.around(outline, 4.0, 60.0, heart.axes)
    texture = ndimage.gaussian_filter(rng.standard_normal(scenery.shape), 2)
    organs = _SURROUNDINGS * (1 + 0.7 * np.tanh(2 * texture / texture.std()))

    def slice_image(plane: Grid) -> np.ndarray:
        across = ((np.arange(_SUBSLICES) + 0.5) / _SUBSLICES - 0.5) * slice_mm
        places = plane.centres() + across[:, None, None, None] * plane.normal
        still = ndimage.map_coordinates(
            organs, np.moveaxis(scenery.lps_to_index(places), -1, 0)[::-1], order=1
        )
        images = []
        for phase in phases:
            if tag_mm:
                signal = _tagged_signal(
                    heart, places, phase, still, plane.direction[:, :2] / tag_mm, fading_ms
                )
            else:
                signal = cine_signal(heart, places, phase, still)
            images.append(ndimage.gaussian_filter(signal.mean(axis=0), 0.5))
        real, imaginary = rng.normal(0, noise * WALL, (2, frames, *plane.shape[1:]))
        return np.hypot(images + real, imaginary)

    def view(name: str, turn_deg: tuple[float, float, float], *, stack: bool, shift_mm: float = 0.0) -> Cine:
        direction = heart.axes @ Rotation.from_euler("zxz", turn_deg, degrees=True).as_matrix()
        grid = Grid.around(outline, (pixel_mm, pixel_mm, slice_mm + gap_mm), (14, 14, 0), direction)
        if not stack:
            middle = grid.index_to_lps((0, 0, grid.lps_to_index(heart.centre_mm)[2]))
            grid = Grid((*grid.size[:2], 1), np.array([pixel_mm, pixel_mm, slice_mm]), middle, direction)
        planes = [grid.cropped(np.s_[z : z + 1, :, :]) for z in range(grid.size[2])]
        held = [
            replace(plane, origin=plane.origin + direction[:, :2] @ rng.normal(0, shift_mm, 2))
            for plane in planes
        ]
        voxels = np.stack([slice_image(plane) for plane in held], axis=1).round().astype(np.uint16)
        return Cine(voxels, grid, phases * BEAT_MS, f"the phantom's {name}", slice_mm)

    views = [view("short axis", (25, 2, 0), stack=True, shift_mm=breath_hold_mm)]
    if isinstance(long_axis, str):
        views.append(view("long axis", (35, 90, 30), stack=True))
    else:
        views += [
            view(f"long axis {n + 1}", (35, 90, 30 + 180 * n / long_axis), stack=False)
            for n in range(long_axis)
        ]
    return Phantom(heart, views, phases, Grid.around(outline, 1.25, 4.0, np.eye(3)), tagged=bool(tag_mm))


def _tagged_signal(
    heart: Heart,
    places: np.ndarray,
    phase: float,
    surroundings: np.ndarray,
    waves: np.ndarray,
    fading_ms: float,
) -> np.ndarray:
    """`waves` [3, 2] are the two directions of the grid, in tags a millimetre."""
    at_rest, since_ms = heart.carry_back(places, phase), phase % 1 * BEAT_MS
    tissue, blood = heart.regions(at_rest)
    signal = np.where(tissue, WALL, np.where(blood, _TAGGED_BLOOD, surroundings))
    tagged_at = np.where(tissue[..., None], at_rest, places) - heart.centre_mm
    stripes = np.cos(np.pi * tagged_at @ waves) ** 2
    saturation = 1 - np.prod(1 - stripes * stripes, axis=-1)
    saturation = np.where(blood, 0.6 + (saturation - 0.6) * np.exp(-since_ms / _WASH_OUT_MS), saturation)
    return signal * (1 - saturation * np.exp(-since_ms / fading_ms))
