"""A mask of the wall from a few clicks, moved to the borders in the images."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..anatomy.clicks import Clicks
from ..anatomy.settings import WallSettings
from ..mechanics.muscle import DENSITY_G_PER_ML
from ..model.cine import Cine
from ..model.errors import InputError
from ..model.grid import Grid
from ..model.mask import Mask
from ..model.points import Points
from .images import Found, fit_to_images
from .model import WallModel, scale_of
from .search import Search
from .surfaces import Surfaces

ACQUISITIONS = ("auto", "echo", "tagged", "cine")
_THICK_SLICE = 2.5  # times a pixel's size
_ROOM_MM = 10.0
_LONG_AXIS = 0.5  # the cosine between a long-axis plane's normal and the axis, at most


@dataclass(frozen=True, eq=False)
class FittedWall(Mask):
    """A mask of the wall and its cavity, with what the fit found."""

    cavity_ml: float | None = None
    """From a single long-axis plane, by the method of discs. None for a short-axis slice."""
    mass_g: float | None = None
    acquisition: str | None = None
    """What the images were taken for: echo, tagged or cine. None without images."""
    warnings: tuple[str, ...] = ()


def fit_wall(
    points: Points,
    grid: Grid | None = None,
    *,
    views: Cine | Sequence[Cine] = (),
    reference_frame: int | None = None,
    thickness_mm: float | None = None,
    acquisition: str = "auto",
) -> FittedWall:
    """Fit the left ventricle's wall to a few clicks, and to the borders in the images.

    Args:
        points: `apex` is the epicardial tip. `annulus_1`, `annulus_2` and so on lie where the endocardium
            meets the mitral annulus; or else `base` is its centre. Those labelled `epi`, `epi_2` and so on
            lie on the epicardium, and all others but `rv_anterior` on the endocardium. The wall passes
            within about 1 mm of each. A short-axis slice needs only three points round its cavity.
        grid: Of the mask. By default a single view's own; several views, or thick slices, get one of 1 mm.
        views: The images. Without them the wall rests on the clicks alone, and needs about a dozen.
        reference_frame: The frame on which the points were placed. By default the first; but if they
            surround the cavity and miss its border there, the images are left out, with a warning.
        thickness_mm: Holds the wall at this thickness, thinning to 70% at the apex. By default the images
            give it, and without them it is 9 mm.
        acquisition: "echo", "tagged" or "cine", in place of what is recognised.

    Returns:
        A `Mask` with its `cavity`, and with `cavity_ml`, `mass_g`, `acquisition` and `warnings`.

    Raises:
        InputError: If the points outline no ventricle, or are too few for images that show no border.

    Example:
        >>> views = read_views("a4c.dcm")
        >>> wall = fit_wall(read_points("clicks.csv", views), views=views)
        >>> motion = track_speckles(views[0], mask=wall)
    """
    views = [views] if isinstance(views, Cine) else list(views)
    _check_options(grid, views, reference_frame, thickness_mm, acquisition)
    grids = [grid] if grid and not views else [view.grid for view in views]
    clicks = Clicks.among(points, grids)
    if views:
        if len(views) == 1 and _has_thick_slices(grids[0]):
            clicks = clicks.on_slices(grids[0])
        found = fit_to_images(clicks, views, reference_frame, thickness_mm, acquisition)
    else:
        found = _by_clicks(clicks, grids[0], thickness_mm)

    surfaces = found.surfaces
    grid = grid or _grid_for(grids, surfaces, scale_of(clicks))
    wall, cavity = surfaces.painted(grid)
    if not wall.any():
        raise InputError("The wall holds no voxel of the image. Check the points, or make it thicker.")
    cavity_ml, mass_g = _size(surfaces, grids)
    return FittedWall(
        wall,
        grid,
        "the fitted wall",
        cavity,
        cavity_ml=cavity_ml,
        mass_g=mass_g,
        acquisition=found.kind,
        warnings=found.warnings,
    )


def _check_options(
    grid: Grid | None, views: list[Cine], frame: int | None, thickness_mm: float | None, acquisition: str
) -> None:
    if not isinstance(grid, Grid) and (grid is not None or not views):
        raise InputError("Give the images as in fit_wall(points, views=views), or else the mask's Grid.")
    if thickness_mm is not None:
        WallSettings(thickness_mm)
    if acquisition not in ACQUISITIONS:
        raise InputError(f"`acquisition` is {acquisition!r}. Give one of {', '.join(ACQUISITIONS)}.")
    if not views and (frame is not None or acquisition != "auto"):
        raise InputError("`reference_frame` and `acquisition` describe images, but no views are given.")
    if frame is not None and frame not in range(views[0].frame_count):
        raise InputError(
            f"`reference_frame` is {frame}, but {views[0].name} has the frames 0 to"
            f" {views[0].frame_count - 1}. Give the one on which the points were placed."
        )


def _by_clicks(clicks: Clicks, grid: Grid, thickness_mm: float | None) -> Found:
    clicks.check_enough_alone(in_plane=grid.is_plane)
    is_fixed = thickness_mm is not None or not len(clicks.epicardium)
    model = WallModel(clicks, thickness_mm or WallSettings.thickness_mm, is_fixed=is_fixed)
    search = Search(model, clicks)
    weights = search.by_clicks()
    return Found(model.surfaces(weights), warnings=search.contradictions(weights))


def _has_thick_slices(grid: Grid) -> bool:
    return not grid.is_plane and bool(grid.spacing[2] > _THICK_SLICE * grid.spacing[:2].max())


def _grid_for(grids: list[Grid], surfaces: Surfaces, scale: float) -> Grid:
    """The steps of thick slices would mislead, so they get a finer grid, as several views do."""
    if len(grids) == 1 and not _has_thick_slices(grids[0]):
        return grids[0]
    spacing_mm = min(1.0, 2 * scale)
    return Grid.around(surfaces.epicardium, spacing_mm, scale * _ROOM_MM, grids[0].square_axes)


def _size(surfaces: Surfaces, grids: list[Grid]) -> tuple[float | None, float | None]:
    """The cavity's volume and the wall's mass."""
    plane = grids[0] if len(grids) == 1 and grids[0].is_plane else None
    if plane and abs(plane.normal @ surfaces.cup.axis.direction) > _LONG_AXIS:
        return None, None
    wall_ml, cavity_ml = surfaces.volumes_ml(plane)
    return cavity_ml, DENSITY_G_PER_ML * wall_ml
