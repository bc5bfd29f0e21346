"""Which lines the user's drawings ask for, and pulling them onto labels of other frames."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...anatomy.anatomy import anatomy_of
from ...anatomy.axis import Axis
from ...model.annotations import Annotations
from ...model.chambers import (
    CHAMBER_NAMES,
    CURVE_KEYWORDS,
    RIGHT_VENTRICLE,
    ChamberLine,
    Curves,
    length_shares,
    line_length,
    points_along,
)
from ...model.cine import Cine
from ...model.errors import InputError
from ...model.grid import Grid
from ...model.motion import Motion
from ...model.points import Points
from ...model.progress import Progress
from ..acquisition import resolved_axes
from ..cycle import linear_shares
from ..inputs import Inputs
from .follow import followed
from .lines import NoLine, line_of_curve, line_of_label
from .section import Section, in_patient, in_plane, is_parallel

_OFF_PLANE_MM = 2.0  # that a click may lie beside a plane that is thinner than twice this


class _Plane(NamedTuple):
    view: int
    images: Cine
    section: Section


class Drawn(NamedTuple):
    """A line that is yet to be followed, from `start` [n, 2] in `plane`; or, without them, its refusal."""

    line: ChamberLine
    start: np.ndarray | None = None
    plane: Cine | None = None


def drawn_lines(
    inputs: Inputs,
    rv_curve: Curves,
    la_curve: Curves,
    moved: Callable[[Points], Points] = lambda curve: curve,
) -> list[Drawn]:
    """Of the curves, and of the mask's labels in the planes that have no curve. Curves are first `moved`.

    Raises:
        InputError: If a curve gives no line. A label that gives none is no error, as it has other uses.
    """
    drawn: list[Drawn] = []
    for chamber, given in zip(CHAMBER_NAMES, (rv_curve, la_curve), strict=True):
        curves = list(map(moved, _listed(given, CURVE_KEYWORDS[chamber])))
        labelled = inputs.mask is not None and chamber in inputs.mask.chambers()
        if not curves and not labelled:
            continue
        planes = _long_axis_planes(inputs)
        own = []
        for curve in curves:
            plane = _plane_of(curve, chamber, planes)
            planes.remove(plane)
            own.append(_of_curve(curve, chamber, plane))
        of_label = list(_of_label(inputs, chamber, planes)) if labelled else []
        lines = [each for each in of_label if each.start is not None]
        # Only the four-chamber plane, which cuts it longest, has the free wall.
        if chamber == RIGHT_VENTRICLE:
            lines = [] if own else sorted(lines, key=lambda each: line_length(np.asarray(each.start)))[-1:]
        drawn += own + lines or of_label[:1] or [_refused(chamber, "shows in no long-axis plane")]
    return drawn


def with_chambers(motion: Motion, drawn: Sequence[Drawn], inputs: Inputs, progress: Progress) -> Motion:
    """`motion`, with the `drawn` lines followed through its frames."""
    if not drawn:
        return motion
    lines = []
    for number, (line, start, plane) in enumerate(drawn):
        if start is None or plane is None:
            lines.append(line)
        elif motion.tagged:
            lines.append(
                replace(line, refusal=f"Tags hide the thin wall of the {line.name}. Use plain cine.")
            )
        else:
            progress(number / len(drawn), f"Following the {line.name}")
            lines.append(followed(line, start, plane, motion, inputs.usable))
    progress(1.0, "Tracked")
    return replace(motion, chambers=tuple(lines))


def pulled_onto(motion: Motion, annotations: Annotations) -> Motion:
    """`motion`, with its chambers' lines on the labels that the `annotations` have of them."""
    warnings = list(motion.warnings)
    lines = tuple(
        line if line.refusal else _pulled(line, motion, _targets(line, motion, annotations, warnings))
        for line in motion.chambers
    )
    return replace(motion, chambers=lines, warnings=tuple(dict.fromkeys(warnings)))


def _listed(given: Curves, keyword: str) -> list[Points]:
    curves = list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
    if not all(
        isinstance(each, Points) and len(each) and np.isfinite(each.positions).all() for each in curves
    ):
        raise InputError(f"`{keyword}` takes Points(labels, positions) along the border, or a list of those.")
    return curves  # type: ignore[return-value]


def _long_axis_planes(inputs: Inputs) -> list[_Plane]:
    outline = inputs.anatomy and inputs.anatomy.ventricle
    if not outline:
        return []
    return [
        _Plane(number, plane, section)
        for number, view in enumerate(inputs.views, 1)
        if resolved_axes(view.grid) == 2
        for plane in view.planes()
        if (section := Section.of(plane.grid, outline))
    ]


def _plane_of(curve: Points, chamber: str, planes: list[_Plane]) -> _Plane:
    def off_mm(plane: _Plane) -> float:
        grid = plane.images.grid
        return float(np.abs((curve.positions - grid.origin) @ grid.normal).max())

    nearest = min(planes, key=off_mm, default=None)
    if nearest is None or off_mm(nearest) > max(nearest.images.thickness_mm / 2, _OFF_PLANE_MM):
        raise InputError(
            f"{curve.name} lies in no long-axis plane of the wall's mask, or in one that has a curve"
            f" already. Give `{CURVE_KEYWORDS[chamber]}` one curve a plane, drawn on a 2D echo loop or a"
            " long-axis cine, together with a mask of the wall."
        )
    return nearest


def _of_curve(curve: Points, chamber: str, plane: _Plane) -> Drawn:
    try:
        start = line_of_curve(chamber, curve.positions, plane.section)
    except NoLine as fault:
        raise InputError(
            f"{curve.name}, the curve of the {CHAMBER_NAMES[chamber]}, {fault}. Draw"
            f" `{CURVE_KEYWORDS[chamber]}` again, as an open curve on the reference frame."
        ) from None
    return Drawn(ChamberLine(chamber, plane.view, "curve"), start, plane.images)


def _of_label(inputs: Inputs, chamber: str, planes: list[_Plane]) -> Iterator[Drawn]:
    assert inputs.mask is not None
    for view, images, section in planes:
        if inputs.mask.grid.is_plane and not is_parallel(images.grid, inputs.mask.grid.normal):
            continue
        try:
            if (start := line_of_label(chamber, inputs.mask, section)) is not None:
                yield Drawn(ChamberLine(chamber, view), start, images)
        except NoLine as fault:
            yield _refused(chamber, str(fault))


def _refused(chamber: str, why: str) -> Drawn:
    remedy = f"Draw its border on a long-axis plane, and give it as `{CURVE_KEYWORDS[chamber]}`."
    return Drawn(ChamberLine(chamber, refusal=f"The {CHAMBER_NAMES[chamber]}'s label {why}. {remedy}"))


def _pulled(line: ChamberLine, motion: Motion, targets: dict[int, np.ndarray]) -> ChamberLine:
    """The change is linear in time between the drawn frames, and stays beyond them unless a cycle closes."""
    if not targets:
        return line
    changes = {
        motion.row(frame): 0 * line.positions[0] for frame in (motion.reference_frame, *line.drawn_frames)
    }
    changes |= {motion.row(frame): at - line.positions[motion.row(frame)] for frame, at in targets.items()}
    count = len(motion.frames)
    if motion.coverage == "whole":
        changes = {row + turn * count: change for row, change in changes.items() for turn in (-1, 0, 1)}
    rows = sorted(changes)
    shares = linear_shares(np.arange(count), np.array(rows))
    return replace(
        line,
        positions=line.positions + np.tensordot(shares, np.array([changes[row] for row in rows]), 1),
        drawn_frames=tuple(sorted({*line.drawn_frames, *targets})),
    )


def _targets(
    line: ChamberLine, motion: Motion, annotations: Annotations, warnings: list[str]
) -> dict[int, np.ndarray]:
    """By frame, where the line's points lie on the labels of the `annotations`."""
    outline = motion.mask and anatomy_of(motion.mask).ventricle
    assert outline
    grid = Grid(
        (1, 1, 1), origin=line.positions[0, 0], direction=Axis.along(np.zeros(3), line.normal).frame.T
    )
    targets = {}
    for frame, mask in annotations.masks:
        if line.chamber not in mask.chambers():
            continue
        section = Section.of(grid, outline.carried(partial(motion.carry_to, frame=frame)))
        try:
            drawn = None if section is None else line_of_label(line.chamber, mask, section)
        except NoLine as fault:
            warnings.append(f"The {line.name}'s label on frame {frame} {fault}, so it was not used.")
            continue
        if drawn is not None:
            tracked = in_plane(grid, line.positions[motion.row(frame)])
            if (drawn[-1] - drawn[0]) @ (tracked[-1] - tracked[0]) < 0:
                drawn = drawn[::-1]
            targets[frame] = in_patient(grid, points_along(drawn, length_shares(tracked)))
    return targets
