"""The wall as a closed, moving surface that carries its strain."""

from dataclasses import dataclass

import numpy as np

from ..anatomy.axis import dot
from ..anatomy.wall import ENDO, EPI, MID, Wall
from .deformation import COMPONENTS, Deformation
from .quality import Segment
from .strain import percent

_SECTION_DEPTH_MM = 4.0  # a section is given some depth, so that its outline shows in its own plane


@dataclass(frozen=True, eq=False)
class WallMesh:
    """The endocardium's vertices, then the epicardium's. Both carry the strain of the measured layer."""

    positions: np.ndarray
    """[frame, vertex, 3]"""
    faces: np.ndarray
    """[face, 4]: quadrilaterals that face outward. Those at the apex have one corner twice."""
    strain_pct: dict[str, np.ndarray]
    """[frame, vertex] by component; NaN where lost or not measured."""
    quality: dict[str, np.ndarray]
    """[frame, vertex]: match, error_mm, and volume_ratio, which is not positive in a fold."""
    segment: np.ndarray
    """[vertex]: the AHA number, or 0 where there is none."""
    reliable: np.ndarray
    """[vertex]"""


def wall_mesh(deformation: Deformation, segments: tuple[Segment, ...], layer: int, measure: str) -> WallMesh:
    wall = deformation.wall
    sheet, offsets = _sheet(wall)
    nodes = np.tile(sheet.ravel(), 2)
    frames = len(deformation.positions)
    sides = deformation.positions[:, [ENDO, EPI]].reshape(frames, 2, -1, 3)
    positions = (sides[:, :, sheet.ravel()] + offsets.reshape(-1, 3)).reshape(frames, -1, 3)

    shares = wall.membership[:, MID].reshape(len(segments), -1)[:, nodes]
    owners, drawn = shares.argmax(axis=0), shares.any(axis=0)
    reliable = np.array([segment.reliable for segment in segments])[owners] & drawn
    held = reliable & ~np.column_stack([segment.lost_frames for segment in segments])[:, owners]
    strain = {}
    for name in COMPONENTS:
        ratios = deformation.stretches[name].ratios[:, 0 if name == "radial" else layer].reshape(frames, -1)
        shown = held & np.array([name in segment.observed for segment in segments])[owners]
        strain[name] = np.where(shown, percent(ratios[:, nodes], measure, name), np.nan).astype(np.float32)

    quality = {
        "match": deformation.quality.match,
        "error_mm": deformation.quality.error_mm,
        "volume_ratio": deformation.volume_ratios[:, layer].reshape(frames, -1),
    }
    quality = {name: values[:, nodes].astype(np.float32) for name, values in quality.items()}

    faces = _faces(wall, *sheet.shape)
    a, b, c, d = np.moveaxis(positions[0, faces], 1, 0)
    outward = dot(a - positions[0].mean(axis=0), np.cross(c - a, d - b)).sum() > 0
    numbers = (owners + 1) * drawn * wall.named
    return WallMesh(
        positions.astype(np.float32), faces if outward else faces[:, ::-1], strain, quality, numbers, reliable
    )


def _sheet(wall: Wall) -> tuple[np.ndarray, np.ndarray]:
    """One side's vertices as a table of the nodes that they follow, and their offsets from those."""
    nodes = np.arange(wall.areas[MID].size).reshape(wall.areas[MID].shape)
    if wall.shape == "ventricle":
        return nodes, np.zeros((*nodes.shape, 3))
    if wall.shape == "short-axis section":
        line, normal = nodes[0], wall.axis.direction
    else:
        line, normal = np.concatenate([nodes[::-1, 0], nodes[:, 1]]), wall.around[MID, -1, 0]
    depths = np.outer((-0.5, 0.5), np.full(len(line), _SECTION_DEPTH_MM))
    return np.stack([line, line]), depths[..., None] * normal


def _faces(wall: Wall, rows: int, columns: int) -> np.ndarray:
    """Two sheets of vertices, joined along their edges."""
    inner = np.arange(rows * columns).reshape(rows, columns)
    wraps, closed = wall.shape != "long-axis section", wall.shape == "ventricle" and not wall.open_apex
    if wraps:
        inner = np.column_stack([inner, inner[:, 0]])
    if closed:
        inner[0] = 0
    outer = inner + rows * columns
    tables = [np.concatenate([inner, outer[::-1], inner[: 0 if closed else 1]])]
    if not wraps:
        tables += [np.column_stack([outer[:, 0], inner[:, 0]]), np.column_stack([inner[:, -1], outer[:, -1]])]
    return np.concatenate(
        [np.stack([t[:-1, :-1], t[1:, :-1], t[1:, 1:], t[:-1, 1:]], axis=-1).reshape(-1, 4) for t in tables]
    )
