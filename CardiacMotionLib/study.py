"""From one study's files and options to its result folder: the step that track, register and batch share."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .model.errors import InputError
from .model.progress import Progress, part_of, silent
from .model.settings import Settings
from .model.view import check_view_name
from .tracking.multiview.settings import MultiviewSettings
from .tracking.speckle.settings import SpeckleSettings

if TYPE_CHECKING:
    from .model.cine import Cine
    from .model.mask import Mask
    from .model.motion import Motion
    from .model.points import Points

METHODS: dict[str, type[Settings]] = {"track": SpeckleSettings, "register": MultiviewSettings}


@dataclass(frozen=True)
class Study:
    """What to read, and how to follow it. The type of `settings` chooses the method."""

    images: tuple[Path, ...]
    settings: Settings
    mask: Path | None = None
    points: Path | None = None
    mask_at: tuple[tuple[int, Path], ...] = ()
    points_at: tuple[tuple[int, Path], ...] = ()
    label: str | None = None
    rv_label: str | None = None
    la_label: str | None = None
    rv_curve: tuple[Path, ...] = ()
    la_curve: tuple[Path, ...] = ()
    reference_frame: int | None = None
    frames: slice | None = None
    spacing: tuple[float, ...] | None = None
    frame_time_ms: float | None = None
    time_axis: int | None = None
    view: str | None = None
    mirrored: bool = False
    clicks: Path | None = None
    """In place of a mask: the points to which one is fitted."""

    def __post_init__(self) -> None:
        if self.mask and self.clicks:
            raise InputError("Both a mask and clicks are given for the wall. Keep one.")
        has_wall = bool(self.mask or self.clicks)
        if isinstance(self.settings, MultiviewSettings) and not has_wall:
            raise InputError("register needs a mask of the wall.")
        if not has_wall and self.points is None:
            raise InputError("There is nothing to track. Give a mask, points or both.")
        if self.mask is None and any((self.label, self.rv_label, self.la_label)):
            raise InputError("A label chooses part of a mask, but no mask is given.")
        check_view_name(self.view, self.mirrored)

    def run(self, output: Path, *, overwrite: bool = False, progress: Progress = silent) -> "Motion":
        from .anatomy.anatomy import anatomy_of
        from .io.points import read_points
        from .io.results import check_output, write_result
        from .io.views import read_views

        check_output(output, overwrite=overwrite)
        progress(0.0, "Reading")
        mask = None if self.mask is None else self._read_mask(self.mask)
        if mask is not None and not mask.by_frame:
            anatomy_of(mask).begin()  # while the images are read
        points = None if self.points is None else read_points(self.points)
        mask_at = [(frame, self._read_mask(path)) for frame, path in self.mask_at]
        points_at = [(frame, read_points(path)) for frame, path in self.points_at]
        rv_curve, la_curve = ([*map(read_points, paths)] for paths in (self.rv_curve, self.la_curve))
        if self.clicks is None:
            views = read_views(*self.images, **self._reading, mask=mask)
        else:
            mask, views = self._fit_wall(self.clicks)
        motion = follow(
            views,
            self.settings,
            mask=mask,
            points=points,
            mask_at=mask_at,
            points_at=points_at,
            rv_curve=rv_curve,
            la_curve=la_curve,
            reference_frame=self.reference_frame,
            frames=self._frames(views[0].frame_count),
            view=self.view,
            mirrored=self.mirrored,
            progress=part_of(progress, 0.05, 0.95),
        )
        progress(0.95, "Writing")
        write_result(output, motion, views, overwrite=overwrite)
        return motion

    def read_landmarks(self, path: Path | None) -> "Points | None":
        """Those of a file, which may give them as pixels; or else those among the clicks."""
        from .anatomy.landmarks import landmark_name
        from .io.points import holds_pixels, read_points
        from .io.views import survey

        source = path or self.clicks
        if source is None:
            return None
        points = read_points(
            source, survey(*self.images, **self._reading).views if holds_pixels(source) else ()
        )
        return points if path or any(map(landmark_name, points.labels)) else None

    @property
    def _reading(self) -> dict[str, Any]:
        return {"spacing": self.spacing, "frame_time_ms": self.frame_time_ms, "time_axis": self.time_axis}

    def _fit_wall(self, clicks: Path) -> "tuple[Mask, list[Cine]]":
        """The wall as `wall` writes it, and the views that cross it, with the fit's warnings as notes."""
        from .io.clicks import read_clicks
        from .model.mask import Mask
        from .walls.fit import fit_wall

        points, views = read_clicks(clicks, self.images, **self._reading)
        told = getattr(self.settings, "acquisition", "auto")
        wall = fit_wall(points, views=views, reference_frame=self.reference_frame, acquisition=told)
        crossing = [
            replace(view, notes=view.notes + wall.warnings) for view in views if wall.crosses(view.grid)
        ]
        return Mask(wall.voxels, wall.grid, wall.name), crossing

    def _read_mask(self, path: Path) -> "Mask":
        from .io.formats import open_image, reader_of
        from .io.masks import read_mask

        time_axis, image = self.time_axis, self.images[0]
        if time_axis is not None and reader_of(image) and image.is_file():
            # A volume of labels beside a 4D image is one frame, whichever of the image's axes is time.
            one_frame = open_image(path).frames == 1 and not open_image(image, time_axis).grid.is_plane
            time_axis = None if one_frame else time_axis
        return read_mask(
            path, self.label, rv_label=self.rv_label, la_label=self.la_label, time_axis=time_axis
        )

    def _frames(self, count: int) -> range | None:
        if self.frames is None:
            return None
        return range(self.frames.start, count if self.frames.stop is None else self.frames.stop)


def follow(views: "list[Cine]", settings: Settings, **arguments: Any) -> "Motion":
    """Run the method that `settings` belong to."""
    if isinstance(settings, MultiviewSettings):
        from .tracking.methods import register_views

        return register_views(views, settings=settings, **arguments)

    from .tracking.methods import track_speckles

    assert isinstance(settings, SpeckleSettings)
    if len(views) > 1:
        raise InputError(
            f"track follows one loop, but the images hold {len(views)}, the first being {views[0].name}."
            " Name one file; for MRI, use register."
        )
    return track_speckles(views[0], settings=settings, **arguments)


def parse_frames(text: str) -> slice:
    """'A:B' is the frames from A up to, but not including, B. Either may be left out."""
    found = re.fullmatch(r"\s*(\d*)\s*:\s*(\d*)\s*", text)
    if not found:
        raise ValueError(f"{text!r} is not A:B, such as 0:10 for the first ten frames")
    return slice(int(found[1] or 0), int(found[2]) if found[2] else None)


def parse_spacing(text: str) -> tuple[float, ...]:
    """One to three lengths, joined by commas, spaces or x."""
    if re.fullmatch(r"\d+,\d+", text):
        raise ValueError(
            f"{text} may be one length or two. Write {text.replace(',', '.')} or {text.replace(',', 'x')}"
        )
    try:
        return tuple(float(part) for part in re.split(r"\s*[,x×]\s*|\s+", text.strip()))
    except ValueError:
        raise ValueError(f"{text!r} is not a spacing in mm, such as 0.3 or 0.7,0.7,0.6") from None
