"""`cardiacmotion wall`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..model.errors import InputError
from .options import PATH, reading_options
from .terminal import warn

if TYPE_CHECKING:
    from ..walls.fit import FittedWall


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True, type=PATH)
@click.option(
    "--points",
    type=PATH,
    required=True,
    metavar="FILE",
    help="The clicks: a markups file, or a CSV table in mm or with the columns label, view, column, row and"
    " slice.",
)
@click.option(
    "--reference-frame",
    type=int,
    metavar="N",
    help="The frame on which the points were placed.  [default: 0]",
)
@click.option(
    "--thickness",
    type=float,
    metavar="MM",
    help="Hold the wall at this thickness, thinning to 70% at the apex.  [default: from the images]",
)
@click.option(
    "--acquisition",
    type=click.Choice(["auto", "echo", "tagged", "cine"]),
    default="auto",
    help="What the images are, in place of what is recognised.",
)
@click.option(
    "--output", type=PATH, required=True, metavar="MASK", help="The mask to write: .nrrd or .nii.gz."
)
@click.option("--overwrite", is_flag=True, help="Replace that file, and those beside it, if they exist.")
@reading_options
def wall(
    images: tuple[Path, ...],
    points: Path,
    reference_frame: int | None,
    thickness: float | None,
    acquisition: str,
    output: Path,
    overwrite: bool,
    **reading: Any,
) -> None:
    """Fit a mask of the wall to a few clicks and the images' borders, and draw it in a picture beside it.

    \b
    A long-axis plane    apex (the epicardial tip), annulus_1 and annulus_2
    A stack or volume    apex and base (the centre of the mitral annulus)
    A short-axis slice   three points round the cavity

    Other points lie on the endocardium or, if labelled epi, on the epicardium; the wall passes through them.
    """
    from ..io.clicks import read_clicks
    from ..io.masks import write_mask
    from ..io.points import holds_pixels, write_points
    from ..pictures.panels import check_picture
    from ..pictures.wall import write_wall_picture
    from ..walls.fit import fit_wall

    stem = re.sub(r"(\.seg)?\.\w+(\.gz)?$", "", output.name)
    picture, landmarks = output.parent / f"{stem}.png", output.parent / f"{stem}-landmarks.csv"
    in_pixels = holds_pixels(points)
    for path in (output, landmarks) if in_pixels else (output,):
        _check_free(path, images, points, overwrite)
    check_picture(picture, overwrite=overwrite)

    clicks, views = read_clicks(points, images, **reading)
    fitted = fit_wall(
        clicks, views=views, reference_frame=reference_frame, thickness_mm=thickness, acquisition=acquisition
    )
    write_mask(fitted, output)
    write_wall_picture(picture, fitted, views, clicks, reference_frame or 0)
    for warning in fitted.warnings:
        warn(warning)
    click.echo(f"Mask: {output}\nPicture: {picture}")
    if in_pixels:
        write_points(clicks, landmarks)
        click.echo(f"Landmarks: {landmarks}")
    click.echo(_described(fitted, reference_frame or 0))


def _check_free(path: Path, images: tuple[Path, ...], points: Path, overwrite: bool) -> None:
    if not path.exists():
        return
    if path.resolve() in (image.resolve() for image in images):
        raise InputError(f"{path} is the image itself. Choose another output.")
    if path.resolve() == points.resolve():
        raise InputError(f"{path} holds the clicks themselves. Choose another output.")
    if not overwrite:
        raise InputError(f"{path} exists already. Choose another name, or replace it with `overwrite`.")


def _described(fitted: "FittedWall", frame: int) -> str:
    lines = [f"Frame {frame}, taken for {fitted.acquisition}."]
    if fitted.cavity_ml is None:
        return f"{lines[0]} A short-axis slice gives no volume or mass."
    method = " (from one plane, by the method of discs)" if fitted.grid.is_plane else ""
    lines.append(f"Cavity volume: {fitted.cavity_ml:.4g} ml{method}")
    lines.append(f"Wall mass: {fitted.mass_g:.4g} g{method}")
    return "\n".join(lines)
