"""What the page's script needs to play the tracked wall over the images."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np

from ..io.results.tissue import tissue_samples
from ..io.results.trajectories import Trajectories
from ..mechanics.joined import JoinedViews
from ..mechanics.measurements import Measurements
from ..mechanics.mesh import WallMesh
from ..model.grid import Grid
from ..model.motion import Motion
from .chambers import chamber_edges
from .corrections import corrected_frames, drawn_borders, drawn_points
from .planes import Plane, cut
from .plots import frame_places_px
from .style import LIMITS_PCT, colour_code, colours

_MOST_FRAMES = 60  # a beat looks smooth with these, and the page stays within a few megabytes
_MOST_SAMPLES = 1500
_SHADES = 63
_SUBPIXELS = 16
_NEAR_MM = 2.5  # half a thin slice


class _Dots(NamedTuple):
    """The user's points come first, and then any samples of the mask."""

    paths: np.ndarray
    """[frame, dot, 3]"""
    lost: np.ndarray
    """[frame, dot]"""
    own_count: int


def player_data(measured: Measurements, planes: Sequence[Plane], components: list[str]) -> dict[str, Any]:
    """Plain JSON, with rows of 16-bit numbers packed for each frame. Places are in `subpixels`.

    A line of the outline is x₀, y₀, x₁, y₁, its segment, whether that is reliable, and a shade for each
    component. A dot is x, y, its point or -1, whether it is off the plane, and whether it is lost.
    What the user drew has `borders` of x₀, y₀, x₁, y₁, and `marks` of x, y and whether off the plane.
    A piece of the other `chambers` is x₀, y₀, x₁, y₁, and whether its line gave values.
    """
    motion, phases = measured.motion, measured.phases
    beat = (
        np.arange(len(motion.frames)) if phases.beat is None and not measured.views else np.sort(phases.cycle)
    )
    instants = {"end-diastole": phases.end_diastole if measured.shape else None}
    instants["end-systole"] = phases.end_systole
    marks = {frame: name for name, frame in instants.items() if frame is not None}
    drawn = [frame for frame in corrected_frames(motion) if not measured.views or motion.row(frame) in beat]
    rows = sorted({*_thinned(beat.tolist()), *map(motion.row, [*marks, *_thinned(drawn)])})
    places = frame_places_px(measured)
    return {
        "subpixels": _SUBPIXELS,
        "frames": [
            {
                "number": motion.frames[row],
                "ms": None if motion.times_ms is None else round(motion.times_ms[row]),
                "mark": marks.get(motion.frames[row], ""),
                "drawn": motion.frames[row] in drawn,
                "plays": row in beat,
                "plotPx": places[row],
            }
            for row in rows
        ],
        "scales": [
            {"name": name, "limit": LIMITS_PCT[name], "palette": _palette(name)} for name in components
        ],
        "planes": _planes_data(measured, planes, rows, components),
    }


def _planes_data(
    measured: Measurements, planes: Sequence[Plane], rows: list[int], components: list[str]
) -> list[dict[str, Any]]:
    """Of joined views, each plane plays its own frames in the phases of `rows`."""
    if not isinstance(measured, JoinedViews):
        dots = _followed_dots(measured)
        return [_plane_data(measured, plane, rows, components, dots) for plane in planes]
    found = []
    for plane in planes:
        own, phasing = measured.views[plane.view], measured.phasings[plane.view]
        found.append(
            _plane_data(own, plane, list(map(phasing.nearest_row, rows)), components, _followed_dots(own))
        )
    return found


def _thinned(values: list[int]) -> list[int]:
    return values[:: 1 + (len(values) - 1) // _MOST_FRAMES] if values else []


def _followed_dots(measured: Measurements) -> _Dots:
    motion = measured.motion
    paths, lost = np.empty((len(motion.frames), 0, 3)), np.empty((len(motion.frames), 0), bool)
    if motion.points is not None:
        own = Trajectories.of(motion)
        paths, lost = own.positions, own.columns()["reliable"] == 0
    own_count = lost.shape[1]
    if measured.mesh is None and motion.mask is not None:
        samples = tissue_samples(motion, _MOST_SAMPLES)[own_count:]
        paths = np.hstack([paths, motion.carry(samples)])
        lost = np.hstack([lost, motion.evidence.near(samples).lost > 0.5])
    return _Dots(paths, lost, own_count)


def _plane_data(
    measured: Measurements, plane: Plane, rows: list[int], components: list[str], dots: _Dots
) -> dict[str, Any]:
    motion, mesh, grid = measured.motion, measured.mesh, plane.images.grid
    frames = [motion.frames[row] for row in rows]
    return {
        "name": plane.name,
        "detail": plane.detail,
        "size": grid.size[:2],
        "mm": (grid.spacing * grid.size)[:2].tolist(),
        "film": _film(plane.images.voxels[rows, 0]),
        "lines": [_packed(_lines(mesh, row, grid, components)) if mesh else "" for row in rows],
        "chambers": [_packed(_chambers(measured, row, grid)) for row in rows],
        "dots": [_packed(_dots(dots, row, grid, with_distant=mesh is None)) for row in rows],
        "borders": [_packed(_SUBPIXELS * drawn_borders(motion, frame, grid)) for frame in frames],
        "marks": [_packed(_marks(motion, frame, grid)) for frame in frames],
    }


def _palette(component: str) -> list[str]:
    """Its last colour is that of no value."""
    values = np.append(np.linspace(-1, 1, _SHADES) * LIMITS_PCT[component], np.nan)
    return [colour_code(rgba) for rgba in colours(component, values)]


def _shades(component: str, strain_pct: np.ndarray) -> np.ndarray:
    """Places in the component's palette."""
    limit = LIMITS_PCT[component]
    return np.interp(strain_pct, (-limit, limit), (0, _SHADES - 1))


def _film(frames: np.ndarray) -> str:
    """The frames [frame, y, x] one below the other, as the address of a picture."""
    from PIL import Image

    picture = BytesIO()
    Image.fromarray(np.concatenate(list(frames))).save(picture, "JPEG", quality=85)
    return "data:image/jpeg;base64," + b64encode(picture.getvalue()).decode()


def _packed(rows: np.ndarray) -> str:
    return b64encode(rows.round().clip(-32768, 32767).astype("<i2").tobytes()).decode()


def _on_plane(grid: Grid, points: np.ndarray) -> np.ndarray:
    return (grid.lps_to_index(points)[..., :2] + 0.5) * _SUBPIXELS


def _off_plane(grid: Grid, points: np.ndarray) -> np.ndarray:
    return np.abs((points - grid.origin) @ grid.normal) >= _NEAR_MM


def _lines(mesh: WallMesh, row: int, grid: Grid, components: list[str]) -> np.ndarray:
    ends, vertices = cut(mesh, row, grid)
    shades = [_shades(name, mesh.strain_pct[name][row, vertices]) for name in components]
    columns = [_on_plane(grid, ends).reshape(-1, 4), mesh.segment[vertices], mesh.reliable[vertices], *shades]
    lines = np.column_stack(columns)
    return np.where(np.isnan(lines), _SHADES, lines)


def _chambers(measured: Measurements, row: int, grid: Grid) -> np.ndarray:
    ends, held = chamber_edges(measured, row, grid)
    return np.column_stack([_on_plane(grid, ends).reshape(-1, 4), held])


def _dots(dots: _Dots, row: int, grid: Grid, *, with_distant: bool) -> np.ndarray:
    places = dots.paths[row]
    index = np.arange(len(places))
    own, off = index < dots.own_count, _off_plane(grid, places)
    columns = [_on_plane(grid, places), np.where(own, index, -1), off, dots.lost[row]]
    return np.column_stack(columns)[~off | (own & with_distant)]


def _marks(motion: Motion, frame: int, grid: Grid) -> np.ndarray:
    places = drawn_points(motion, frame)
    return np.column_stack([_on_plane(grid, places), _off_plane(grid, places)])
