"""One line through all frames of its plane, forward and backward in time."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import ndimage

from ...anatomy.cavity import convex_hull
from ...model.chambers import ChamberLine
from ...model.cine import Cine
from ...model.grid import Grid
from ...model.motion import Motion
from ...model.sampling import sample
from ..cycle import linear_shares
from .border import REACH_MM, WINDOW_MM, Border
from .section import in_patient, in_plane

_PIXEL_MM = {"echo": 0.75, "cine": 1.0}  # fine enough for speckle, and for the thinnest wall in MRI
_FURTHEST_MM = 30.0  # that a border moves in a beat
_EDGE_MM = 1.5  # a label this near the image's edge was cut off by it
_BLACK = 0.02  # of the range of grey, which compression leaves around a sector
_HANDOVER_POWER = 4  # each sweep has nine tenths of the say for the first 37% of the way
_LETTER_MM = 2.0  # wider than the strokes of burned-in text


def followed(
    line: ChamberLine, start: np.ndarray, plane: Cine, motion: Motion, usable: np.ndarray
) -> ChamberLine:
    """`line`, with its arrays. It lies at `start` [n, 2] on the reference frame. `usable` are not blank."""
    border, corner = _border(plane, start, usable, _PIXEL_MM[motion.acquisition])
    frames = [motion.frames[row] for row in usable]
    reference = frames.index(motion.reference_frame)
    repeats = [frames.index(frame) for frame in motion.repeats]
    tracks, disagreement, matches = _both_ways(border, start - corner, reference, repeats, motion.coverage)

    shares = linear_shares(np.arange(len(motion.frames)), usable)
    positions = in_patient(plane.grid, np.tensordot(shares, tracks, 1) + corner)
    match = np.full(len(motion.frames), np.nan)
    match[usable] = np.sort(matches, axis=1)[:, : len(start) // 3].mean(axis=1)
    return replace(
        line,
        normal=plane.grid.normal,
        positions=positions,
        disagreement=np.tensordot(shares, disagreement, 1) @ plane.grid.square_axes[:, :2].T,
        match=match,
        outside=at_edge(positions, plane, motion.acquisition == "echo"),
        sameness=float(border.sameness(start - corner, reference)[line.annuli].max()),
    )


def at_edge(lines: np.ndarray, plane: Cine, in_sector: bool) -> np.ndarray:
    """Whether each of `lines` [..., n, 3] reaches the edge of what the plane shows."""
    spacing = plane.grid.spacing[1::-1]
    shown = np.ones(plane.grid.shape[1:], bool)
    if in_sector:
        brightest = np.nan_to_num(np.fmax.reduce(plane.voxels[:, 0]).astype(float), posinf=0, neginf=0)
        lit = brightest > brightest.min() + _BLACK * np.ptp(brightest)
        parts, count = ndimage.label(ndimage.minimum_filter(lit, np.ceil(_LETTER_MM / spacing).astype(int)))
        if count:  # a sector is convex, and its blood may be as black as what lies around it
            core = parts == 1 + np.bincount(parts.ravel())[1:].argmax()
            shown = convex_hull(ndimage.maximum_filter(core, np.ceil(_LETTER_MM / spacing).astype(int)))
    depth_mm = ndimage.distance_transform_edt(np.pad(shown, 1), spacing)
    index = np.moveaxis(plane.grid.lps_to_index(lines)[..., 1::-1], -1, 0) + 1
    return ndimage.map_coordinates(depth_mm, index, order=1).min(axis=-1) < _EDGE_MM + spacing.min() / 2


def _border(plane: Cine, line: np.ndarray, rows: np.ndarray, pixel_mm: float) -> tuple[Border, np.ndarray]:
    """The images around the line, and where their first pixel lies in the plane."""
    margin_mm = _FURTHEST_MM + WINDOW_MM + REACH_MM
    grid = Grid.around(
        in_patient(plane.grid, line), pixel_mm, (margin_mm, margin_mm, 0), plane.grid.square_axes
    )
    part = plane.cropped(plane.grid.box_around(grid.corners()))
    voxels = np.nan_to_num(part.voxels[rows].astype(np.float32), posinf=0, neginf=0)
    # Finer pixels are blurred, so that their speckle does not alias.
    spacing = part.grid.spacing[1::-1]
    sigma = np.where(spacing < pixel_mm, 2 / 3 * pixel_mm / spacing, 0)
    voxels = ndimage.gaussian_filter(voxels, sigma, axes=(2, 3))
    centres = grid.centres()[0]
    images = np.array([sample(frame, part.grid, centres) for frame in voxels])
    return Border((images - images.mean()) / (images.std() or 1), pixel_mm), in_plane(plane.grid, grid.origin)


def _both_ways(
    border: Border, line: np.ndarray, reference: int, repeats: list[int], coverage: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By step: the line, how far the two directions of time disagree on it, and its points' matches.

    The line is known on the reference frame and, by a direct match, on those in its phase. Between two of
    them, the forward sweep hands over to the backward one. Beyond them, the way back is only a check.
    """
    count = len(border.images)
    known = {step: border.sweep(line, np.array([reference, step]))[0][1] for step in repeats}
    known[reference] = line
    if coverage == "whole":
        known[reference + count] = line
    tracks, disagreement = np.zeros((2, count, *line.shape))
    matches = np.ones((count, len(line)))
    tracks[reference] = line

    for first, last in pairwise(sorted(known)):
        steps = np.arange(first, last + 1) % count
        forward, match = border.sweep(known[first], steps)
        backward = border.sweep(known[last], steps[::-1])[0][::-1]
        share = _handover(forward, backward)[:, None, None]
        tracks[steps] = (1 - share) * forward + share * backward
        # Near a known frame, the sweep that has come the long way round hardly counts.
        disagreement[steps] = 4 * share * (1 - share) * (forward - backward)
        matches[steps[1:]] = match[1:]

    ends = (np.arange(min(known), -1, -1), np.arange(max(known), count)) if coverage != "whole" else ()
    for steps in (each for each in ends if len(each) > 1):
        tracks[steps], match = border.sweep(known[steps[0]], steps)
        miss = tracks[steps[0]] - border.sweep(tracks[steps[-1]], steps[::-1])[0][-1]
        disagreement[steps] = np.linspace(0, 1, len(steps))[:, None, None] * miss
        matches[steps[1:]] = match[1:]
    return tracks, disagreement, matches


def _handover(forward: np.ndarray, backward: np.ndarray) -> np.ndarray:
    """By step, the share of the `backward` sweep: it rises about the middle of the line's way.

    A sweep holds while the wall contracts. When the cavity opens again, it may stay on the trabeculae.
    """
    moves = np.linalg.norm(np.diff(forward + backward, axis=0), axis=-1).mean(axis=1) + 1e-6
    way = np.append(0, np.cumsum(moves)) / moves.sum()
    return way**_HANDOVER_POWER / (way**_HANDOVER_POWER + np.abs(1 - way) ** _HANDOVER_POWER)
