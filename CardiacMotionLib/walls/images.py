"""Fitting to images: telling their kind, and whether they show a border where the clicks are."""

from dataclasses import dataclass

import numpy as np

from ..anatomy.anatomy import Anatomy
from ..anatomy.clicks import Clicks
from ..anatomy.settings import WallSettings
from ..model.cine import Cine
from ..model.errors import InputError
from ..model.grid import Grid
from ..model.mask import Mask
from ..tracking.acquisition import recognise
from .borders import border_contrasts
from .model import WallModel, scale_of
from .profiles import Frame, same_phase
from .search import Search
from .surfaces import Surfaces

_USUAL_THICKNESS_MM = {"cine": 7.5, "tagged": 9.0, "echo": 11.5}  # outlines in echo take in the pericardium
_GUESS_VOXEL_MM = 2.0
# The mean over the profiles, by their spread. Walls fitted to noise have about 0.3, and real echo over 1.1.
_LEAST_CONTRAST = 0.8
_FEWEST_PROFILES = 10
_MOST_BIAS_MM = 2.0  # experts' clicks lie within 1.5 mm of the border; those of another phase further


@dataclass(frozen=True, eq=False)
class Found:
    surfaces: Surfaces
    kind: str | None = None
    warnings: tuple[str, ...] = ()


def fit_to_images(
    clicks: Clicks, views: list[Cine], frame: int | None, thickness_mm: float | None, told: str
) -> Found:
    """The arguments are those of `fit_wall`."""
    scale, first = scale_of(clicks), views[0]
    are_enough = clicks.are_enough_alone(in_plane=len(views) == 1 and first.grid.is_plane)
    rough = WallModel(clicks, thickness_mm or scale * WallSettings.thickness_mm, is_fixed=True)
    guess = rough.surfaces(Search(rough, clicks).by_clicks())
    wall = _coarse_mask(guess, scale)
    views = [view for view in views if wall.crosses(view.grid)]
    if not views:
        raise InputError(f"The wall through {clicks.name} lies outside {first.name}. Place the points on it.")
    shown = frame or 0
    rows = np.arange(min(view.frame_count for view in views))
    # The guess may be too rough to tell bright blood from dark. Then the kind that shows a border counts.
    for expected in ("echo", "cine"):
        acquisition = recognise(views, rows, min(shown, rows[-1]), Anatomy(wall), told, expected)
        kind = acquisition.kind
        untagged = "cine" if kind == "tagged" else kind
        frames = [
            Frame(view, same_phase(shown, first, view), kind if tagged else untagged, guess.epicardium, scale)
            for view, tagged in zip(views, acquisition.tagged_views, strict=True)
        ]
        usual_mm = thickness_mm or scale * _USUAL_THICKNESS_MM[kind]
        model = WallModel(clicks, usual_mm, is_fixed=thickness_mm is not None)
        search = Search(model, clicks)
        weights = search.by_images(frames)
        if has_border := _shows_border(frames, model.surfaces(weights)):
            break

    bias_mm = model.edge_bias(weights)
    if has_border and abs(bias_mm) <= _MOST_BIAS_MM:
        return Found(model.surfaces(weights), kind, search.contradictions(weights))

    doubt = _off_border(scale * bias_mm, shown) if has_border else _without_border(kind, shown)
    if not has_border and not are_enough:
        raise InputError(f"{doubt} Or place about a dozen points all round the endocardium.")
    # The image has nothing to add if it shows no border, or is probably of another frame than the clicks.
    if not has_border or (frame is None and are_enough):
        weights = search.by_clicks()
        doubt += " The wall rests on the points alone."
    return Found(model.surfaces(weights), kind, (doubt, *search.contradictions(weights)))


def _coarse_mask(surfaces: Surfaces, scale: float) -> Mask:
    voxel_mm = scale * _GUESS_VOXEL_MM
    grid = Grid.around(surfaces.epicardium, voxel_mm, voxel_mm, surfaces.cup.axis.frame.T)
    return Mask(surfaces.painted(grid)[0], grid)


def _off_border(bias_mm: float, frame: int) -> str:
    side = "inside" if bias_mm > 0 else "outside"
    return (
        f"The points lie about {abs(bias_mm):.1f} mm {side} the cavity's border in frame {frame}. Give the"
        " frame on which they were placed as `reference_frame`."
    )


def _without_border(kind: str, frame: int) -> str:
    return (
        f"Frame {frame} shows no border between blood and wall near the points, when taken for {kind}. Check"
        " them, `reference_frame` and `acquisition`."
    )


def _shows_border(frames: list[Frame], surfaces: Surfaces) -> bool:
    by_view = [border_contrasts(frame.across(surfaces), frame.kind) for frame in frames]
    contrasts = np.concatenate([np.empty(0), *(each / np.abs(each).mean() for each in by_view if each.any())])
    return len(contrasts) >= _FEWEST_PROFILES and bool(contrasts.mean() > _LEAST_CONTRAST * contrasts.std())
