"""The slow work, free of Slicer, so that the console and the background process run the same code."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from CardiacMotionLib.io.results import make_previews, pack_result
from CardiacMotionLib.model.cine import Cine
from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.grid import Grid
from CardiacMotionLib.model.mask import Mask
from CardiacMotionLib.model.motion import Motion
from CardiacMotionLib.model.progress import Progress, part_of
from CardiacMotionLib.model.settings import Settings
from CardiacMotionLib.model.threads import in_background
from CardiacMotionLib.study import follow

from .unpacking import keep, unpacked

if TYPE_CHECKING:
    from CardiacMotionLib.mechanics.measurements import Measurements
    from CardiacMotionLib.report.tables import Table

    from .corrections import Correction

_PALETTE_SIZE = 255
_BULLSEYE_DPI = 160


@dataclass(frozen=True)
class Strain:
    """Measurements, with the colours and the picture that show one `component` of them."""

    measured: "Measurements"
    component: str
    summary: dict[str, Any]
    tables: "dict[str, Table]"
    palette: np.ndarray | None = None
    """[n, RGBA] over the component's range. The first is the grey of what was not measured."""
    bullseye: np.ndarray | None = None
    """[row, column, RGB]"""

    @classmethod
    def of(cls, motion: Motion, component: str | None = None, **options: Any) -> "Strain":
        """Without a `component`, the first that the views show."""
        from CardiacMotionLib.mechanics.measure import measure

        return cls.showing(measure(motion, **options), component)

    @classmethod
    def showing(cls, measured: "Measurements", component: str | None = None) -> "Strain":
        from CardiacMotionLib.report.bullseye import bullseye
        from CardiacMotionLib.report.style import LIMITS_PCT, colours
        from CardiacMotionLib.report.tables import tables_of

        if component not in (None, *LIMITS_PCT):
            raise InputError(f"There is no component {component!r}; choose one of {', '.join(LIMITS_PCT)}.")
        component = component or min(LIMITS_PCT, key=measured.missing.__contains__)
        values = measured.summary(), tables_of(measured)
        if measured.shape is None:
            return cls(measured, component, *values)
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        ramp = np.linspace(-1, 1, _PALETTE_SIZE) * LIMITS_PCT[component]
        ramp[0] = np.nan
        canvas = FigureCanvasAgg(bullseye(measured, component))
        canvas.figure.set_dpi(_BULLSEYE_DPI)
        canvas.draw()
        return cls(
            measured, component, *values, colours(component, ramp), np.array(canvas.buffer_rgba())[..., :3]
        )


@dataclass(frozen=True)
class Outcome:
    motion: Motion
    packed: bytes
    strain: Strain | InputError | None = None
    """A fault in the landmarks, say, does not cost the tracking."""


@dataclass(frozen=True)
class Task:
    """`tracking` holds the method's keywords and `measuring`, unless it is None, those of `Strain.of`."""

    views: list[Cine]
    settings: Settings
    tracking: dict[str, Any]
    measuring: dict[str, Any] | None = None

    def run(self, progress: Progress) -> Outcome:
        motion = follow(self.views, self.settings, **self.tracking, progress=part_of(progress, 0, 0.85))
        packed = pack_result(motion, make_previews(motion, self.views))
        if self.measuring is None:
            return Outcome(motion, packed)
        progress(0.9, "Measuring")
        try:
            # As it is stored, so that it gives the same digits after an undo or a reload.
            return Outcome(motion, packed, Strain.of(unpacked(packed)[0], **self.measuring))
        except InputError as error:
            return Outcome(motion, packed, error)


@dataclass(frozen=True)
class Update:
    """Corrects a packed motion, measures it, or both."""

    packed: bytes
    measuring: dict[str, Any] | None
    correction: "Correction | None" = None

    def run(self, progress: Progress) -> Outcome:
        motion, previews = unpacked(self.packed)
        if self.correction:
            motion = self.correction.applied(motion, part_of(progress, 0, 0.4))
        packing = in_background(lambda: pack_result(motion, previews) if self.correction else self.packed)
        progress(0.4, "Measuring")
        strain = None if self.measuring is None else Strain.of(motion, **self.measuring)
        keep(packing.result(), (motion, previews))
        return Outcome(motion, packing.result(), strain)


@dataclass(frozen=True)
class CarryWall:
    """The wall on another frame, on the voxels of `grid`."""

    packed: bytes
    frame: int
    grid: Grid

    def run(self, progress: Progress) -> Mask:
        from CardiacMotionLib.tracking.editing import carried_wall

        return carried_wall(unpacked(self.packed)[0], self.frame, self.grid)
