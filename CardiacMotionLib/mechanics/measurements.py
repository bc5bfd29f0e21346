"""What `measure` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..anatomy.segments import LEVELS, Sectors, sectors_of
from ..model.errors import InputError
from ..model.motion import Motion
from ..model.points import Points
from .biplane import Planes
from .chambers import ChamberStrain
from .discs import Discs
from .mesh import WallMesh
from .pairs import Pairs, measure_pairs
from .phases import Phases
from .quality import Segment
from .strain import Curves, Peaks, Region, find_peaks, strain_rate
from .uncertainty import Uncertainty
from .verdict import Doubt, Verdict, verdict_of

GLOBAL_NAMES = {"longitudinal": "gls", "circumferential": "gcs", "radial": "grs", "area": "area_strain"}


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `measure`, as given."""

    landmarks: Points | None = None
    end_diastole: int | None = None
    end_systole: int | None = None
    beat: int | None = None
    layer: str = "mid"
    measure: str = "lagrangian"
    rejected: tuple[int, ...] = ()
    view: str | None = None
    mirrored: bool | None = None

    def plain(self) -> dict[str, Any]:
        marks = self.landmarks and dict(
            zip(self.landmarks.labels, self.landmarks.positions.tolist(), strict=True)
        )
        return vars(self) | {"landmarks": marks}

    @classmethod
    def of_summary(cls, summary: dict[str, Any]) -> "Options":
        options = summary["options"]
        marks = options["landmarks"] and Points(
            tuple(options["landmarks"]), np.array([*options["landmarks"].values()])
        )
        return cls(**options | {"landmarks": marks, "rejected": tuple(options["rejected"])})


@dataclass(frozen=True, eq=False)
class Measurements:
    """The curves, values and verdict of one heart.

    Curves have one value for each of `motion.frames`. NaN or None means not measured. `strain`,
    `strain_rate` and `peaks` read the curves, and `summary` gives the single values.

    Attributes:
        motion: What was measured.
        options: The keywords of `measure`, as given.
        phases: End-diastole, end-systole and the rows of the measured beat.
        shape: "ventricle", "long-axis section", "short-axis section" or "apical views"; None without a wall.
        curves: Strain in percent, [frame], by region, layer and component.
        sectors: The 17 or 18 parts of the wall that were judged. They are segments only if `named`.
        named: Whether landmarks or a view say which part is which.
        view, mirrored: Of a single plane, as it was measured.
        volume_ml: [frame], the cavity's.
        cavity_area_cm2: [frame], of a section.
        rotation_deg: [frame] by level, anticlockwise as seen from the apex.
        cavity_length_mm: At end-diastole.
        disc_planes: Those in which the volumes are taken by the method of discs.
        discs: The endocardium's and the epicardium's, in each of those planes.
        mass_g: The wall's, at end-diastole.
        thickness_mm: [frame], of "global" and of each reliable segment's number.
        annulus_descent_mm: [frame], towards the apex. At end-systole it is MAPSE.
        mesh: The wall's surface in each frame, with its strain.
        missing: Why not: by component, and for "segments", "twist", "volume", "mass", "mapse" and "timing".
        notes: What a reader of the values that are given should know.
        doubts: The reasons for a `verdict` other than "good".
        uncertainty: Half the width of the 95% intervals, in each value's unit, by region and name.
        beats: Of a longer loop, each whole beat.
        views: Of joined views, each one's own.
        chambers: Of the right ventricle and the left atrium, for each of `motion.chambers`.

    Example:
        >>> measured = measure(motion, landmarks=landmarks)
        >>> measured.verdict, measured.summary()["ef_pct"]
        >>> measured.peaks("longitudinal", region=9).time_to_peak_ms
    """

    motion: Motion
    options: Options
    phases: Phases
    shape: str | None = None
    curves: Curves = field(default_factory=dict)
    sectors: tuple[Segment, ...] = ()
    named: bool = False
    view: str | None = None
    mirrored: bool = False
    volume_ml: np.ndarray | None = None
    cavity_area_cm2: np.ndarray | None = None
    rotation_deg: dict[str, np.ndarray] = field(default_factory=dict)
    cavity_length_mm: float | None = None
    disc_planes: Planes = ()
    discs: tuple[Sequence[Discs], Sequence[Discs]] = ((), ())
    mass_g: float | None = None
    thickness_mm: dict[Region, np.ndarray] = field(default_factory=dict)
    annulus_descent_mm: np.ndarray | None = None
    mesh: WallMesh | None = None
    missing: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    uncertainty: Uncertainty = field(default_factory=dict)
    beats: tuple[Phases, ...] = ()
    views: "dict[str, Measurements]" = field(default_factory=dict)
    chambers: tuple[ChamberStrain, ...] = ()

    @property
    def verdict(self) -> Verdict:
        """'good', 'doubtful' or 'failed'. What the doubts undermine is left out of all values."""
        return verdict_of(self.doubts)

    def segment_uncertainty(self, component: str, number: int) -> float:
        """Half the width of the 95% interval of a segment's end-systolic strain; NaN without a value."""
        return self.uncertainty.get((number, component), np.nan)

    @property
    def segments(self) -> tuple[Segment, ...]:
        """The 17 AHA segments, or the 18 of apical views; none if they cannot be named."""
        return self.sectors if self.named else ()

    @property
    def model(self) -> Sectors:
        """The names and places of its segments."""
        return sectors_of(self.view)

    @property
    def twist_deg(self) -> np.ndarray | None:
        if not {"apical", "basal"} <= self.rotation_deg.keys():
            return None
        return self.rotation_deg["apical"] - self.rotation_deg["basal"]

    def strain(self, component: str, region: Region = "global", layer: str | None = None) -> np.ndarray:
        """Percent by frame. `region` is 'global', 'basal', 'mid', 'apical' or a segment's number."""
        layer = layer or self.options.layer
        if component not in GLOBAL_NAMES or region not in ("global", *LEVELS, *range(1, len(self.model) + 1)):
            raise InputError(f"There is no {component!r} strain of {region!r}.")
        return self.curves.get((region, layer, component), np.full(len(self.motion.frames), np.nan))

    def strain_rate(self, component: str, region: Region = "global", layer: str | None = None) -> np.ndarray:
        """Per second, by frame."""
        return strain_rate(self.strain(component, region, layer), self.motion.times_ms)

    def peaks(self, component: str, region: Region = "global", layer: str | None = None) -> Peaks:
        return find_peaks(self.strain(component, region, layer), component, self.phases, self.motion.times_ms)

    def thickness_at(self, region: Region = "global") -> tuple[float, float]:
        """Millimetres at end-diastole, and at end-systole if the radial strain is known there."""
        if region not in self.thickness_mm:
            return np.nan, np.nan
        start, stop = self.phases.systole[[0, -1]]
        thickness, followed = self.thickness_mm[region], np.isfinite(self.strain("radial", region)[stop])
        return float(thickness[start]), float(thickness[stop]) if followed else np.nan

    @property
    def volume_method(self) -> str | None:
        if self.volume_ml is None:
            return None
        return ("surface", "single-plane discs", "biplane discs")[len(self.discs[0])]

    def dispersion_ms(self, component: str) -> float:
        """The standard deviation of the time to peak over the segments but the cap, if 6 have one."""
        numbers = [each.number for each in self.segments if each.level < len(LEVELS)]
        times = np.array([self.peaks(component, number).time_to_peak_ms for number in numbers])
        # Frames that stop at end-systole cut every later peak short.
        complete = len(self.phases.cycle) > len(self.phases.systole)
        return float(np.nanstd(times, ddof=1)) if complete and np.isfinite(times).sum() >= 6 else np.nan

    def pairs(self, *only: tuple[str, str], points: Points | None = None) -> Pairs:
        """Distance and strain between the tracked points, or other `points` of the reference frame.

        `only` are pairs of labels; without any, all pairs are measured.
        """
        points = points or self.motion.points
        if not points:
            raise InputError("No points were tracked. Give some points of the reference frame.")
        return measure_pairs(self.motion, points, self.phases.end_diastole, self.options.measure, only)

    def summary(self) -> dict[str, Any]:
        """The single values, as in summary.json."""
        from .summary import summarise

        return summarise(self)
