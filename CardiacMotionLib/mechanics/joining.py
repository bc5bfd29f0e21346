"""Joining one to three apical views of a heart by cardiac phase."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, cast

import numpy as np

from ..anatomy.segments import APICAL_SECTORS, segments_in
from ..model.errors import InputError
from ..model.motion import Motion
from ..model.view import APICAL_WALLS
from .chambers import joined_chambers
from .deformation import COMPONENTS
from .discs import Discs, disc_volume_ml
from .joined import JoinedViews
from .measure import measure
from .measurements import Measurements, Options
from .muscle import disc_mass_g
from .phasing import Phasing, leading
from .strain import Curves, Region
from .uncertainty import Uncertainty
from .withholding import withheld

Views = dict[str, Measurements]
"""By name, in the order of `APICAL_WALLS`."""

_FORESHORTENED = 0.1  # of the longest axis
_BY_DISCS = ("edv_ml", "esv_ml", "stroke_volume_ml", "ef_pct", "lv_mass_g")


def join_views(views: Sequence[Measurements]) -> JoinedViews:
    """Measure the apical views of one heart together, whatever their heart rates.

    Global strain is the mean of the views'. Volumes and mass are by the discs of two planes: the four- and
    the two-chamber one, if both are given. What a view lacks, or withholds, the whole lacks too.

    Args:
        views: One to three results of `measure`, each of another apical view, in one layer and measure.

    Returns:
        Measurements with 18 segments. `views` holds each view's own, by its name.

    Raises:
        InputError: If one is no apical view, two are the same view, or they were not measured alike.

    Example:
        >>> joined = join_views([measure(read_result(folder)) for folder in ("a4c", "a2c", "a3c")])
        >>> joined.summary()["gls_endo_pct"], joined.summary()["ef_pct"]
    """
    named = _checked(views)
    lead = list(named.values())[leading([each.phases for each in named.values()])]
    phasings = {
        name: Phasing(each.phases, lead.phases, len(lead.motion.frames)) for name, each in named.items()
    }
    planes = dict(list(named.items())[:2])
    inner, outer = (_in_phase(planes, side, phasings) for side in (0, 1))
    weighed = all(each.mass_g is not None for each in planes.values())
    owners = {number: each for name, each in named.items() for number in segments_in(name)}
    rejected = sorted(number for each in views for number in each.options.rejected)
    joined = JoinedViews(
        lead.motion,
        Options(layer=lead.options.layer, measure=lead.options.measure, rejected=tuple(rejected)),
        lead.phases,
        "apical views",
        _curves(named, phasings),
        tuple(owners.get(index + 1, lead).sectors[index] for index in range(len(APICAL_SECTORS))),
        named=True,
        view=lead.view,
        volume_ml=_volume_ml(planes, inner, phasings),
        discs=(inner, outer),
        cavity_length_mm=max(each.cavity_length_mm or 0 for each in views),
        mass_g=disc_mass_g(inner, outer, lead.phases.cycle[0]) if weighed else None,
        thickness_mm=_thickness(named, phasings),
        annulus_descent_mm=_mean_curve(
            {name: each.annulus_descent_mm for name, each in named.items()}, phasings
        ),
        missing=_missing(named, planes),
        notes=tuple(_notes(named)),
        doubts=tuple(
            replace(doubt, text=_of_view(name, doubt.text))
            for name, each in named.items()
            for doubt in each.doubts
        ),
        chambers=joined_chambers(named, phasings),
        views=named,
        phasings=phasings,
        volume_views=tuple(planes),
    )
    if failures := tuple(doubt for doubt in joined.doubts if doubt.fatal):
        note = "A view has failed, so no value is given. Join the others without it."
        emptied = cast(JoinedViews, withheld(replace(joined, doubts=failures)))
        return replace(emptied, doubts=joined.doubts, notes=(note,))
    return replace(joined, uncertainty=_uncertainty(named, planes))


def measure_together(
    views: Sequence[tuple[Motion, Mapping[str, Any]]], rejected: Iterable[int] = (), **shared: Any
) -> JoinedViews:
    """Measure each motion with its own keywords of `measure`, and join them.

    `shared` are `layer` and `measure`, for all. `rejected` segments add to each view's own.
    """
    measured, unplaced = [], set(rejected)
    for motion, own in views:
        view = own.get("view") or motion.view
        here = unplaced.intersection(segments_in(view))
        unplaced -= here
        measured.append(measure(motion, **{**own, **shared, "rejected": {*own.get("rejected", ()), *here}}))
    joined = join_views(measured)
    if unplaced:
        raise InputError(f"None of these views has the segment {min(unplaced)}. Do not reject it.")
    return joined


def _checked(views: Sequence[Measurements]) -> Views:
    if not views:
        raise InputError("There is no view to join. Give one to three apical views.")
    places: dict[str, int] = {}
    for place, each in enumerate(views, 1):
        if each.views or each.shape != "long-axis section":
            raise InputError(
                f"Result {place} is no long-axis plane with a wall. Only apical views can be joined."
            )
        if each.view is None:
            raise InputError(f"Result {place} has no view. Track or measure it with `view`: a4c, a2c or a3c.")
        if places.setdefault(each.view, place) != place:
            raise InputError(
                f"Results {places[each.view]} and {place} are the same view, {each.view}. Give each view"
                " once, or measure one of them again with its right `view`."
            )
    if len({each.motion.acquisition == "echo" for each in views}) > 1:
        raise InputError(
            "Some of the views are echo and some MRI, whose strains differ. Join views of one kind."
        )
    if len({(each.options.layer, each.options.measure) for each in views}) > 1:
        raise InputError("The views differ in their layer or strain measure. Measure them alike.")
    return {name: views[places[name] - 1] for name in APICAL_WALLS if name in places}


def _of_view(name: str, text: str) -> str:
    return f"{name}: {text}"


def _mean_curve(curves: Mapping[str, np.ndarray | None], phasings: dict[str, Phasing]) -> np.ndarray | None:
    """None unless every view has its curve."""
    moved = [phasings[name].curve(curve) for name, curve in curves.items() if curve is not None]
    return np.mean(moved, axis=0) if len(moved) == len(curves) else None


def _by_region(
    tables: Mapping[str, Mapping[Any, np.ndarray]],
    regions: Mapping[Any, Region],
    phasings: dict[str, Phasing],
) -> dict[Any, np.ndarray]:
    """Of each view's table of curves: a segment's from its own view, and the mean of the others."""
    joined = {}
    for key, region in regions.items():
        curves = {
            name: table.get(key) for name, table in tables.items() if key in table or isinstance(region, str)
        }
        if (curve := _mean_curve(curves, phasings)) is not None:
            joined[key] = curve
    return joined


def _curves(views: Views, phasings: dict[str, Phasing]) -> Curves:
    tables = {name: each.curves for name, each in views.items()}
    return _by_region(tables, {key: key[0] for table in tables.values() for key in table}, phasings)


def _thickness(views: Views, phasings: dict[str, Phasing]) -> dict[Region, np.ndarray]:
    tables = {name: each.thickness_mm for name, each in views.items()}
    return _by_region(tables, {key: key for table in tables.values() for key in table}, phasings)


def _in_phase(planes: Views, side: int, phasings: dict[str, Phasing]) -> list[Discs]:
    """The endocardium's discs for `side` 0, and the epicardium's for 1."""
    moved = []
    for name, each in planes.items():
        (discs,), move = each.discs[side], phasings[name].curve
        moved.append(Discs(np.apply_along_axis(move, 0, discs.diameters_mm), move(discs.length_mm)))
    return moved


def _volume_ml(planes: Views, inner: list[Discs], phasings: dict[str, Phasing]) -> np.ndarray | None:
    """Only where each plane gives a volume of its own."""
    single = _mean_curve({name: each.volume_ml for name, each in planes.items()}, phasings)
    return None if single is None else np.where(np.isnan(single), np.nan, disc_volume_ml(inner))


def _uncertainty(views: Views, planes: Views) -> Uncertainty:
    """The mean of the views' half-widths. They share a method and a reader, so their errors do not cancel."""
    found: Uncertainty = {}
    for region, what in {key for each in views.values() for key in each.uncertainty}:
        key, sources = (region, what), planes if what in _BY_DISCS else views
        half_widths = [
            each.uncertainty.get(key, np.nan)
            for each in sources.values()
            if key in each.uncertainty or region == "global"
        ]
        found[key] = float(np.mean(half_widths))
    return found


def _missing(views: Views, planes: Views) -> dict[str, str]:
    missing: dict[str, str] = {}
    for name, each in reversed(views.items()):
        topics = (
            *COMPONENTS,
            "mapse",
            "thickness",
            "timing",
            *(("volume", "mass") if name in planes else ()),
        )
        missing |= {topic: _of_view(name, each.missing[topic]) for topic in topics if topic in each.missing}
    return missing | dict.fromkeys(("circumferential", "area", "twist"), "Apical views do not show it.")


def _notes(views: Views) -> list[str]:
    notes = []
    lengths = {name: each.cavity_length_mm or 0 for name, each in views.items()}
    shortest, longest = min(lengths, key=lengths.__getitem__), max(lengths, key=lengths.__getitem__)
    if (shortfall := 1 - lengths[shortest] / lengths[longest]) > _FORESHORTENED:
        notes.append(
            f"The long axis is {shortfall:.0%} shorter in {shortest} ({lengths[shortest]:.0f} mm) than in"
            f" {longest} ({lengths[longest]:.0f} mm). That view may be foreshortened, which overstates apical"
            " strain and understates volumes."
        )
    if absent := [name for name in APICAL_WALLS if name not in views]:
        notes.append(
            f"Without {' and '.join(absent)}, GLS rests on {6 * len(views)} of the 18 segments at most."
        )
    if len(views) == 2 and "a3c" in views:
        notes.append(f"The biplane volumes are of {' and '.join(views)}, in place of the usual a4c and a2c.")
    for first, second in combinations(views, 2):
        if np.array_equal(views[first].motion.coefficients, views[second].motion.coefficients):
            notes.append(
                f"{first} and {second} have the very same motion. Check that they are different loops."
            )
    return notes + [_of_view(name, note) for name, each in views.items() for note in each.notes]
