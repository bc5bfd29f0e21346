"""What the page's script needs to play the tracked wall over the images."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np

from ..io.results.tissue import tissue_samples
from ..mechanics.measurements import GLOBAL_NAMES, Measurements
from ..mechanics.mesh import WallMesh
from ..model.cine import Cine
from ..model.grid import Grid
from .style import LIMITS_PCT, colours

_MOST_FRAMES = 60
_SHADES = 63
_SUBPIXELS = 16
_NEAR_MM = 2.5


def player_data(measured: Measurements, previews: Sequence[Cine]) -> dict[str, Any]:
    """Plain JSON. A line is x₀, y₀, x₁, y₁ and a shade for each component; a dot is x, y and its kind."""
    motion, phases, mesh = measured.motion, measured.phases, measured.mesh
    rows = np.arange(len(motion.frames)) if phases.beat is None else np.sort(phases.cycle)
    rows = rows[:: -(-len(rows) // _MOST_FRAMES)]
    components = [name for name in GLOBAL_NAMES if name not in measured.missing]
    own = np.empty((0, 3)) if motion.points is None else motion.points.positions
    tissue = tissue_samples(motion, 1500) if mesh is None and motion.mask is not None else own[:0]
    dots = motion.carry(np.concatenate([own, tissue]))
    marks = {phases.end_diastole: "end-diastole", phases.end_systole: "end-systole"} if mesh else {}
    return {
        "subpixels": _SUBPIXELS,
        "frames": [
            {
                "number": motion.frames[row],
                "ms": None if motion.times_ms is None else round(motion.times_ms[row]),
                "mark": marks.get(motion.frames[row], ""),
            }
            for row in rows
        ],
        "components": components,
        "palettes": [_palette(name) for name in components],
        "planes": [
            {
                "size": plane.grid.size[:2],
                "mm": (plane.grid.spacing * plane.grid.size)[:2].tolist(),
                "film": _film(plane.voxels[rows, 0]),
                "lines": [_packed(_cut(mesh, row, plane.grid, components)) if mesh else "" for row in rows],
                "dots": [_packed(_dots(dots[row], len(own), plane.grid, mesh is None)) for row in rows],
            }
            for plane in previews
        ],
    }


def _palette(component: str) -> list[str]:
    """Its last colour is that of no value."""
    values = np.append(np.linspace(-1, 1, _SHADES) * LIMITS_PCT[component], np.nan)
    return ["#" + bytes(rgb).hex() for rgb in (255 * colours(component, values)[:, :3]).astype(np.uint8)]


def _shades(component: str, strain_pct: np.ndarray) -> np.ndarray:
    """Places in the component's palette."""
    limit = LIMITS_PCT[component]
    return np.nan_to_num(np.interp(strain_pct, (-limit, limit), (0, _SHADES - 1)), nan=_SHADES)


def _film(frames: np.ndarray) -> str:
    """The frames [frame, y, x] one below the other, as the address of a picture."""
    from PIL import Image

    picture = BytesIO()
    Image.fromarray(np.concatenate(list(frames))).save(picture, "JPEG", quality=85)
    return "data:image/jpeg;base64," + b64encode(picture.getvalue()).decode()


def _packed(rows: np.ndarray) -> str:
    return b64encode(rows.round().clip(-32768, 32767).astype("<i2").tobytes()).decode()


def _on_canvas(grid: Grid, points: np.ndarray) -> np.ndarray:
    return (grid.lps_to_index(points)[..., :2] + 0.5) * _SUBPIXELS


def _cut(mesh: WallMesh, row: int, grid: Grid, components: list[str]) -> np.ndarray:
    """A line for each face that the plane crosses."""
    heights = (mesh.positions[row] - grid.origin) @ grid.normal
    above = (heights > 0)[mesh.faces]
    crossing = above != np.roll(above, -1, axis=1)
    face, corner = np.nonzero(crossing & (crossing.sum(axis=1) == 2)[:, None])
    start, end = mesh.faces[face, corner], mesh.faces[face, (corner + 1) % 4]
    share = (heights[start] / (heights[start] - heights[end]))[:, None]
    ends = _on_canvas(grid, (1 - share) * mesh.positions[row, start] + share * mesh.positions[row, end])
    shades = [_shades(name, mesh.strain_pct[name][row, start[::2]]) for name in components]
    return np.column_stack([ends.reshape(-1, 4), *shades])


def _dots(points: np.ndarray, own_count: int, grid: Grid, with_distant: bool) -> np.ndarray:
    """Kind 0 is a sample of the mask, 1 a user's point in the plane, and 2 one projected onto it."""
    near = np.abs((points - grid.origin) @ grid.normal) < _NEAR_MM
    own = np.arange(len(points)) < own_count
    return np.column_stack([_on_canvas(grid, points), own * (2 - near)])[near | (own & with_distant)]
