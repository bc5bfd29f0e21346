"""Which of a result's previews show the wall, what they are called, and where they cut it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..anatomy.outline import AZIMUTHS
from ..anatomy.segments import LEVELS, SECTOR_LEVELS, SECTORS
from ..mechanics.measurements import Measurements
from ..mechanics.mesh import WallMesh
from ..model.cine import Cine
from ..model.grid import Grid
from ..model.view import APICAL_WALLS, VIEWS

SHORT_AXIS, LONG_AXIS, OBLIQUE = "Short axis", "Long axis", "Oblique"

_LEAST_CUT = 0.15  # of the longest cut of the endocardium; an apical ring has about twice that
_TILT_DEG = 25  # beyond this, a plane shows the wall a tenth too thick
_WALLS = [sector.name.split()[1] for sector in SECTORS[:6]]


@dataclass(frozen=True, eq=False)
class Plane:
    images: Cine
    name: str
    detail: str = ""
    """The level, or the two walls, that it crosses at end-diastole."""
    view: str = ""
    """The apical view that it shows."""


class Cut(NamedTuple):
    """A line for each face that a plane crosses."""

    ends: np.ndarray
    """[line, 2, 3]"""
    vertices: np.ndarray
    """[line]: a vertex of that face."""


def cut(mesh: WallMesh, row: int, grid: Grid) -> Cut:
    positions = mesh.positions[row]
    heights = positions @ grid.normal - grid.origin @ grid.normal
    above = (heights > 0)[mesh.faces.T]
    edges = above != np.roll(above, -1, axis=0)
    crossed = np.flatnonzero(edges.sum(axis=0, dtype=np.uint8) == 2)
    line, corner = np.nonzero(edges[:, crossed].T)
    start, end = mesh.faces[crossed[line], corner], mesh.faces[crossed[line], (corner + 1) % 4]
    share = (heights[start] / (heights[start] - heights[end]))[:, None]
    ends = (1 - share) * positions[start] + share * positions[end]
    return Cut(ends.reshape(-1, 2, 3), start[::2])


def choose_planes(measured: Measurements, previews: Sequence[Cine]) -> list[Plane]:
    """Those that cut the cavity at end-diastole and at end-systole: short axes first, from the base on."""
    mesh = measured.mesh
    if mesh is None or not previews:
        return _numbered([Plane(images, "Plane") for images in previews])
    instants = measured.phases.systole[[0, -1]]
    lengths = [min(_endocardium_mm(mesh, row, images.grid) for row in instants) for images in previews]
    kept = [each for each, mm in zip(previews, lengths, strict=True) if mm >= _LEAST_CUT * max(lengths)]
    if measured.view in APICAL_WALLS:
        own = previews[int(np.argmax(lengths))]
        return [
            Plane(
                own, VIEWS[measured.view].capitalize(), _first_wall(measured, mesh, own.grid), measured.view
            )
        ]
    if measured.shape != "ventricle":
        name = LONG_AXIS if measured.shape == "long-axis section" else SHORT_AXIS
        return _numbered([Plane(images, name if max(lengths) else "Plane") for images in kept])

    rings = np.split(mesh.positions[instants[0]], 2)[0].reshape(-1, len(AZIMUTHS), 3)
    apex, base = rings[[0, -1]].mean(axis=1)
    axis = (apex - base) / np.linalg.norm(apex - base)
    planes = [
        _named(images, axis, mesh.segment[cut(mesh, instants[0], images.grid).vertices]) for images in kept
    ]

    def order(plane: Plane) -> tuple[int, float]:
        grid = plane.images.grid
        depth_mm = (
            (grid.origin - base) @ grid.normal / (axis @ grid.normal) if plane.name == SHORT_AXIS else 0
        )
        return (SHORT_AXIS, LONG_AXIS, OBLIQUE).index(plane.name), depth_mm

    return _numbered(sorted(planes, key=order))


def _first_wall(measured: Measurements, mesh: WallMesh, grid: Grid) -> str:
    """Where an apical view's first wall lies in the picture, so that a reader can check its sides."""
    wall = APICAL_WALLS[measured.view or ""][0]
    inside = np.isin(
        mesh.segment, [each.number for each in measured.segments if each.name.endswith(f" {wall}")]
    )
    places = mesh.positions[measured.phases.systole[0]]
    right, down = (places[inside].mean(axis=0) - places.mean(axis=0)) @ grid.direction[:, :2]
    sides = {"left": -right, "right": right, "top": -down, "bottom": down}
    return f"{wall} at the {max(sides, key=sides.__getitem__)}"


def _endocardium_mm(mesh: WallMesh, row: int, grid: Grid) -> float:
    ends, vertices = cut(mesh, row, grid)
    inner = ends[vertices < len(mesh.segment) / 2]
    return float(np.linalg.norm(inner[:, 1] - inner[:, 0], axis=-1).sum())


def _named(images: Cine, axis: np.ndarray, segments: np.ndarray) -> Plane:
    """`segments` are the numbers along the plane's cut, with 0 where there is none."""
    tilt_deg = np.degrees(np.arccos(min(abs(images.grid.normal @ axis), 1)))
    sectors = segments[segments > 0] - 1
    if tilt_deg < _TILT_DEG:
        levels = np.bincount(SECTOR_LEVELS[sectors].clip(max=len(LEVELS) - 1))
        return Plane(images, SHORT_AXIS, LEVELS[levels.argmax()] if len(sectors) else "")
    if tilt_deg > 90 - _TILT_DEG:
        return Plane(images, LONG_AXIS, _two_walls(sectors))
    return Plane(images, OBLIQUE)


def _two_walls(sectors: np.ndarray) -> str:
    count = len(_WALLS)
    lines = np.bincount(sectors[SECTOR_LEVELS[sectors] < 2] % count, minlength=count)
    first = int(lines.argmax())
    second = max(((first + step) % count for step in (3, 2, 4)), key=lambda wall: lines[wall])
    return "–".join(_WALLS[wall] for wall in sorted((first, second))) if lines[second] else ""


def _numbered(planes: list[Plane]) -> list[Plane]:
    """Planes that would share a name get numbers."""
    totals, seen = Counter(plane.name for plane in planes), Counter[str]()
    numbered = []
    for plane in planes:
        seen[plane.name] += 1
        name = f"{plane.name} {seen[plane.name]}" if totals[plane.name] > 1 else plane.name
        numbered.append(Plane(plane.images, name, plane.detail))
    return numbered
