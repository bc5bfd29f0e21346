"""`cardiacmotion wall`."""

from pathlib import Path
from typing import Any

import click

from ..anatomy.settings import WallSettings
from ..model.errors import InputError
from .options import PATH, reading_options

(_THICKNESS,) = WallSettings.describe()


@click.command()
@click.argument("image", type=PATH)
@click.option(
    "--points",
    type=PATH,
    required=True,
    metavar="FILE",
    help="Points labelled apex (the epicardial tip) and base (the centre of the mitral annulus),"
    " and about a dozen others on the endocardium.",
)
@click.option(
    "--thickness",
    type=float,
    default=_THICKNESS.default,
    show_default=True,
    metavar="MM",
    help=_THICKNESS.help,
)
@click.option(
    "--output", type=PATH, required=True, metavar="MASK", help="The mask to write: .nrrd or .nii.gz."
)
@click.option("--overwrite", is_flag=True, help="Replace that file if it exists.")
@reading_options
def wall(image: Path, points: Path, thickness: float, output: Path, overwrite: bool, **reading: Any) -> None:
    """Fit a mask of the wall to a few clicks.

    The mask lies on the grid of IMAGE or, if that holds several views or thick slices, on a 1 mm grid of its
    own. Track from the frame on which the points were placed, with --reference-frame.
    """
    from ..anatomy.clicks import fit_wall, grid_for_wall
    from ..io.masks import write_mask
    from ..io.points import read_points
    from ..io.views import read_views

    if output.exists() and output.resolve() == image.resolve():
        raise InputError(f"{output} is the image itself. Choose another output.")
    if output.exists() and not overwrite:
        raise InputError(f"{output} exists already. Choose another name, or replace it with --overwrite.")
    clicks = read_points(points)
    grid = grid_for_wall([view.grid for view in read_views(image, **reading)], clicks)
    write_mask(fit_wall(clicks, grid, thickness_mm=thickness), output)
    click.echo(f"Mask: {output}")
