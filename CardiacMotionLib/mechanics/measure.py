"""From a motion to the numbers that a cardiologist reads."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from ..anatomy.anatomy import anatomy_of
from ..anatomy.insertion import rv_anterior
from ..anatomy.landmarks import Landmarks
from ..anatomy.orientation import check_view_fits, outline_for
from ..anatomy.outline import Outline
from ..anatomy.recognition import NoVentricle
from ..anatomy.segments import sectors_of, segments_in
from ..anatomy.wall import ENDO, EPI, LAYERS, MID, Wall, lay_out
from ..model.errors import InputError
from ..model.motion import Motion
from ..model.points import Points
from ..model.view import check_view_name
from .annulus import annulus_descent_mm
from .biplane import disc_planes
from .cavity import cavity_size
from .chambers import with_chamber_strains
from .deformation import deform
from .discs import disc_volume_ml, discs_in
from .explanations import TOPICS, explained, why_no_volume, why_not_whole
from .measurements import Measurements, Options
from .mesh import wall_mesh
from .muscle import disc_mass_g, drawn_mass_g, wall_thickness
from .phases import find_phases
from .quality import judge_segments, weighted_mean
from .rotation import level_rotations, shows_rotation
from .sides import doubts_of_sides, notes_on_sides, oriented
from .strain import MEASURES, strain_curves
from .uncertainty import uncertainty_of
from .verdict import doubts_of_points, doubts_of_wall
from .withholding import withheld


def measure(
    motion: Motion,
    *,
    landmarks: Points | None = None,
    end_diastole: int | None = None,
    end_systole: int | None = None,
    beat: int | None = None,
    layer: str = "mid",
    measure: str = "lagrangian",
    rejected: Iterable[int] = (),
    view: str | None = None,
    mirrored: bool | None = None,
) -> Measurements:
    """Strain, twist, volumes and their quality; without a ventricle's mask, only the points' measures.

    Args:
        motion: From `track_speckles`, `register_views`, `correct` or `read_result`.
        landmarks: Points of the reference frame labelled apex, base and rv_anterior. Each is optional, and
            other labels are ignored. A right ventricle in the mask stands in for rv_anterior.
        end_diastole, end_systole: Frames. By default those of the largest and the smallest cavity, which
            the frames must then show the wall turning at.
        beat: Which whole beat of a longer loop, from 0. By default that of the reference frame.
        layer: "endo", "mid" or "epi".
        measure: "lagrangian" or "green-lagrange".
        rejected: The numbers of segments to leave out.
        view, mirrored: Of a single plane, in place of those that it was tracked with.

    Returns:
        Curves, values and the verdict. What cannot be measured, or is in doubt, is NaN or None.

    Raises:
        InputError: If an option does not fit the motion.

    Example:
        >>> summary = measure(motion, layer="endo").summary()
        >>> summary["verdict"], summary["gls_pct"], summary["uncertainty"]["gls_pct"]
    """
    if not isinstance(landmarks, Points | None):
        raise InputError(
            "The `landmarks` must be Points(labels, positions), labelled apex, base and rv_anterior."
        )
    marks = Landmarks.among(landmarks)
    given = marks.given()
    kept = Points(tuple(given), np.array(list(given.values()))) if given else None
    options = Options(
        kept, end_diastole, end_systole, beat, layer, measure, tuple(sorted(set(rejected))), view, mirrored
    )
    view = view or motion.view
    mirrored = True if mirrored is None and motion.mirrored else mirrored
    check_view_name(view, bool(mirrored))
    _check_choice("layer", layer, LAYERS)
    _check_choice("strain measure", measure, MEASURES)
    for number in options.rejected:
        _check_choice("segment", number, range(1, len(sectors_of(view)) + 1))
    if motion.mask is None:
        return _points_only(motion, options, "Only points were tracked. Track with a mask of the wall.")
    try:
        outline = outline_for(anatomy_of(motion.mask), marks, view)
    except NoVentricle as sign:
        return _points_only(motion, options, f"The mask is not the wall of a left ventricle: {sign}.")
    if outline.shape == "short-axis section" and marks.rv_anterior is not None and marks.towards_apex is None:
        view = view or "sax"
    if view is not None:
        outline, mirrored = oriented(motion, outline, view, mirrored)
    if marks.rv_anterior is None:
        outline = outline.marked(replace(marks, rv_anterior=rv_anterior(motion.mask, outline)))
    return _measure_wall(motion, outline, options, bool(mirrored))


def _check_choice(what: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise InputError(f"There is no {what} {value!r}; choose one of {', '.join(map(str, choices))}.")


def _points_only(motion: Motion, options: Options, reason: str) -> Measurements:
    if options.view is not None:
        check_view_fits(options.view, None)
    phases = find_phases(motion, None, options.end_diastole, options.end_systole, options.beat)
    note = f"With no cavity to show end-diastole, strain is measured from frame {phases.end_diastole}."
    notes = (note,) if options.end_diastole is None else ()
    doubts = tuple(doubts_of_points(motion, reason))
    return Measurements(
        motion, options, phases, missing=dict.fromkeys(TOPICS, reason), notes=notes, doubts=doubts
    )


def _measure_wall(motion: Motion, outline: Outline, options: Options, mirrored: bool) -> Measurements:
    held_cavity = _held_cavity(motion, outline)
    phases = find_phases(motion, held_cavity, options.end_diastole, options.end_systole, options.beat)
    wall = lay_out(outline.carried(lambda points: motion.carry_to(points, phases.end_diastole)))
    _check_rejected(options.rejected, wall)
    deformation = deform(wall, motion, phases.end_diastole, outline)
    shadows = motion.acquisition == "echo" and motion.format_version > 1
    sectors = judge_segments(deformation, phases, options.rejected, shadows=shadows)
    layer = LAYERS.index(options.layer)

    seen = sum(bool(sector.observed) for sector in sectors)
    lost = sum(sector.lost_frames for sector in sectors) > seen / 2
    cavity = np.where(lost, np.nan, cavity_size(wall.shape, deformation.positions[:, ENDO]))
    rotations = level_rotations(deformation, sectors, layer, phases.cycle[0])
    planes = disc_planes(deformation, motion.evidence)
    sized, whole = not why_no_volume(wall, sectors, planes), not why_not_whole(wall)
    inner, outer = (discs_in(planes, deformation.positions[:, side]) for side in (ENDO, EPI))
    volume, mass = None, None
    if wall.shape == "ventricle":
        volume, mass = cavity, drawn_mass_g(motion, phases.end_diastole)
    if planes:
        volume = np.where(lost, np.nan, disc_volume_ml(inner))
        mass = mass or disc_mass_g(inner, outer, phases.cycle[0])
    measured = Measurements(
        motion,
        options,
        phases,
        wall.shape,
        strain_curves(deformation, sectors, options.measure),
        sectors,
        wall.named,
        outline.view,
        mirrored,
        rotation_deg=rotations if shows_rotation(motion) else {},
        cavity_length_mm=wall.cavity_length_mm,
        mesh=wall_mesh(deformation, sectors, layer, options.measure),
        disc_planes=planes,
        discs=(inner, outer),
        mass_g=mass if whole else None,
        thickness_mm=wall_thickness(deformation, sectors),
        annulus_descent_mm=annulus_descent_mm(deformation, sectors, phases.cycle[0]) if whole else None,
        volume_ml=volume if sized and whole else None,
        cavity_area_cm2=cavity if sized and wall.shape != "ventricle" else None,
    )
    missing, notes = explained(measured, wall)
    thickening_pct = float(measured.strain("radial")[phases.systole[-1]])
    stated = options.end_diastole is not None, options.end_systole is not None
    measured = replace(
        measured,
        missing=missing,
        notes=(*notes, *(notes_on_sides(motion, outline, mirrored) if wall.named else ())),
        doubts=(
            *doubts_of_wall(motion, phases, held_cavity, sectors, thickening_pct, stated),
            *doubts_of_sides(motion, outline),
        ),
        beats=tuple(
            find_phases(motion, held_cavity, None, None, beat) for beat in range(phases.beat_count or 0)
        ),
    )
    if motion.format_version == 1:  # what users stored keeps its values, and holds too little for an interval
        return withheld(measured, only=("mass", "thickness", "mapse", *(["volume"] if planes else [])))
    measured = withheld(measured)
    return with_chamber_strains(replace(measured, uncertainty=uncertainty_of(measured, deformation)))


def _check_rejected(rejected: tuple[int, ...], wall: Wall) -> None:
    if rejected and not wall.named:
        remedy = "`view`" if wall.shape == "long-axis section" else "the landmark rv_anterior"
        raise InputError(f"Segments can be rejected only once they are named. Give {remedy}.")
    own = segments_in(wall.view)
    if own and (others := sorted(set(rejected) - set(own))):
        raise InputError(
            f"The {wall.view} view has the segments {', '.join(map(str, own))}, but {others[0]} is rejected."
            " Reject some of those, or forget earlier rejections with `fresh`."
        )


def _held_cavity(motion: Motion, outline: Outline) -> np.ndarray:
    """The cavity's size by frame; NaN in single frames in which most of the wall was lost."""
    endocardium = outline.layers[ENDO]
    paths = motion.carry(endocardium.reshape(-1, 3)).reshape(-1, *endocardium.shape)
    sizes = cavity_size(outline.shape, paths)
    tissue = outline.layers[MID].reshape(-1, 3)[::5]
    lost = weighted_mean(motion.evidence.near(tissue).lost, np.ones(len(tissue))) > 0.5
    # Only stray frames are passed over: if a whole phase was lost, the rest holds no end-systole.
    stray = lost & ~np.roll(lost, 1) & ~np.roll(lost, -1)
    return np.where(stray & (len(sizes) > 3), np.nan, sizes)
