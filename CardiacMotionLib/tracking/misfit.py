"""Looking for a frame, a place or an order of slices where a mask fits the images clearly better."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ..model.cine import Cine
from ..model.mask import Mask
from .acquisition import Acquisition
from .contrast import REACH_MM, Contrast, Endocardium, WallImage

_FEWEST_PATCHES = 4
_COARSE_STEP_MM = 5.0  # the contrast's peak is about twice as wide
_LEAST_SHIFT_MM = 4.0  # drawings differ by less
# A rival's lead is the share of its contrast that the mask lacks, less two standard errors over the patches.
_CLEAR_LEAD = 0.15
_OTHER_SIZE_MM = 6.0  # further than trabeculae or a careless hand put an outline
_RESIZED_LEAD = 0.3  # higher, since in echo the pericardium is a border of another size
_PLAIN = 1.0  # a contrast that a border of another size does not reach
_SAME_PHASE = 0.25  # of the wall's travel: an expert's outline is that far from the sharpest edge
# The contrast under which no border is seen. One plane has so few patches that clutter can pass for it.
_LEAST_IN_CINE, _LEAST_IN_PLANE, _LEAST_IN_VOLUME = 0.5, 0.7, 0.25
_WASH_OUT_MS = 50.0  # until then the blood is tagged like the wall
_EARLY_SPEED_MM_PER_MS = 0.04  # of the endocardium, in early systole
_USUAL_FRAME_MS = 50.0
_NO_SHIFT = np.zeros((1, 3))


@dataclass(frozen=True, eq=False)
class Finding:
    """What would have to change for the mask to fit. With nothing set, it fits as it is."""

    step: int | None = None
    shift_mm: np.ndarray | None = None
    reversed: bool = False
    """The order of the first view's slices or, in a single plane, of its rows."""
    nowhere: bool = False

    @property
    def fits(self) -> bool:
        return self.step is None and self.shift_mm is None and not self.reversed and not self.nowhere

    @property
    def is_frame_alone(self) -> bool:
        return self.step is not None and self.shift_mm is None


def judge(
    views: list[Cine], rows: np.ndarray, step: int, wall: Mask, acquisition: Acquisition, *, sliced: bool
) -> Finding | None:
    """Whether `wall` fits the frame `rows[step]`; None if the images or the mask cannot tell.

    `sliced` says that it was drawn on thick slices.
    """
    endocardium = Endocardium.of(wall, sliced=sliced)
    if not len(endocardium.positions):
        return None
    images = [
        WallImage.of(view, kind, endocardium)
        for view, kind in zip(views, acquisition.appearances, strict=True)
    ]
    loop = _Loop(Contrast(images, endocardium), _stand_ins(views[0], rows, acquisition))
    if len(loop.contrast) < _FEWEST_PATCHES or step not in loop.steps:
        return None

    by_step = loop.by_step(np.zeros(3))
    best_step = loop.likeliest(by_step)
    finding, contrast = Finding(), by_step[step]
    if loop.is_led(step, by_step):
        finding, contrast = Finding(best_step), by_step[by_step.mean(axis=1).argmax()]

    shifts = _Shifts(views, acquisition, endocardium.scale)
    rivals = _moved(loop, step, best_step, shifts)
    grid = views[0].grid
    mirrored = Contrast(images, endocardium.reversed_along(grid, 1 if grid.is_plane else 2))
    if len(mirrored) >= _FEWEST_PATCHES:
        rivals.append((Finding(reversed=True), _Loop(mirrored, loop.stand_ins).at(step, _NO_SHIFT)[0]))

    # The simplest explanation stands until one that comes later leads it clearly.
    for rival, its_contrast in rivals:
        if _lead(its_contrast, contrast, paired=not rival.reversed) > _CLEAR_LEAD:
            finding, contrast = rival, its_contrast
    if finding.fits and contrast.mean() < _PLAIN and _is_of_another_size(loop, step, contrast, shifts):
        return Finding(nowhere=True)
    if set(acquisition.appearances) == {"cine"}:  # which always shows the border
        return finding if contrast.mean() >= _LEAST_IN_CINE else Finding(nowhere=True)
    least = _LEAST_IN_PLANE if len(views) == 1 and grid.is_plane else _LEAST_IN_VOLUME
    return finding if contrast.mean() >= least else None


def _is_of_another_size(loop: "_Loop", step: int, contrast: np.ndarray, shifts: "_Shifts") -> bool:
    """Whether a border well inside or outside of the mask's, wherever it is placed, fits far better."""
    row, slack_mm = loop.stand_ins[step]
    for inset_mm in (-shifts.scale * _OTHER_SIZE_MM, shifts.scale * _OTHER_SIZE_MM + slack_mm):
        shift = shifts.best(loop.contrast, row, inset_mm)
        if _lead(loop.contrast.at(row, shift[None], inset_mm)[0], contrast, paired=True) > _RESIZED_LEAD:
            return True
    return False


def _lead(rival: np.ndarray, held: np.ndarray, *, paired: bool) -> float:
    """Of two contrasts [patch], which are of the same patches if `paired`."""
    if paired:
        variance = (rival - held).var(ddof=1) / len(rival)
    else:
        variance = rival.var(ddof=1) / len(rival) + held.var(ddof=1) / len(held)
    gain = rival.mean() - held.mean() - 2 * np.sqrt(variance)
    return float(gain / rival.mean()) if rival.mean() > 0 else 0.0


def _stand_ins(view: Cine, rows: np.ndarray, acquisition: Acquisition) -> dict[int, tuple[int, float]]:
    """By step, the row that it is judged on, and how far the wall may have moved in by then, in mm.

    Fresh tags cover blood and wall alike, so the first frame after the blood has lost them stands in.
    Frames whose tags have faded are left out.
    """
    tagged = acquisition.tagged_steps
    stand_ins = {step: (int(row), 0.0) for step, row in enumerate(rows[: tagged.stop if tagged else None])}
    if "tagged" not in acquisition.appearances:
        return stand_ins
    times_ms = _USUAL_FRAME_MS * rows if view.times_ms is None else view.times_ms[rows]
    tagging_ms = times_ms[tagged.start if tagged else 0]
    washed = min(int(np.searchsorted(times_ms, tagging_ms + _WASH_OUT_MS)), len(stand_ins) - 1)
    for step in range(washed):
        stand_ins[step] = (int(rows[washed]), _EARLY_SPEED_MM_PER_MS * (times_ms[washed] - times_ms[step]))
    return stand_ins


class _Loop:
    """The contrast by step."""

    def __init__(self, contrast: Contrast, stand_ins: dict[int, tuple[int, float]]) -> None:
        self.contrast, self.stand_ins = contrast, stand_ins
        self.steps = range(len(stand_ins))

    @cached_property
    def filling(self) -> np.ndarray:
        return np.array([self.contrast.filling(row) for row, _ in self.stand_ins.values()])

    def at(self, step: int, shifts: np.ndarray) -> np.ndarray:
        """[shift, patch]"""
        row, slack_mm = self.stand_ins[step]
        insets_mm = np.unique([0, slack_mm / 2, slack_mm])
        contrasts = np.array([self.contrast.at(row, shifts, inset) for inset in insets_mm])
        return contrasts[contrasts.mean(axis=2).argmax(axis=0), np.arange(len(shifts))]

    def by_step(self, shift: np.ndarray) -> np.ndarray:
        """[step, patch]"""
        return np.array([self.at(step, shift[None])[0] for step in self.steps])

    def is_led(self, step: int, by_step: np.ndarray) -> bool:
        """Whether the best step is at another phase than `step`, and fits clearly better."""
        best = by_step.mean(axis=1).argmax()
        apart = abs(self.filling[best] - self.filling[step]) > _SAME_PHASE * np.ptp(self.filling)
        return bool(apart) and _lead(by_step[best], by_step[step], paired=True) > _CLEAR_LEAD

    def likeliest(self, by_step: np.ndarray) -> int:
        """People draw at end-diastole or end-systole, so those stand unless another step leads clearly."""
        for step in (0, int(self.filling.argmin()), int(self.filling.argmax())):
            if not self.is_led(step, by_step):
                return step
        return int(by_step.mean(axis=1).argmax())

    def best_shift(self, step: int, shifts: "_Shifts") -> np.ndarray:
        row, slack_mm = self.stand_ins[step]
        return shifts.best(self.contrast, row, slack_mm / 2)


class _Shifts:
    """The shifts to try, along the first view's axes. A single stack is shifted by whole slices."""

    def __init__(self, views: list[Cine], acquisition: Acquisition, scale: float) -> None:
        grid = views[0].grid
        self.scale = scale
        self.least_mm = scale * _LEAST_SHIFT_MM
        step_mm = scale * _COARSE_STEP_MM
        reach = round(REACH_MM / _COARSE_STEP_MM)
        along = step_mm * np.arange(-reach, reach + 1)
        finer = np.array([-1, 0, 1])
        if acquisition.sees_all:
            across, finer_across = along[1:-1], finer
        else:
            across, finer_across = np.zeros(1) if grid.is_plane else finer * grid.spacing[2], np.zeros(1)
        coarse = np.array(list(product(along, along, across)))
        coarse = coarse[np.linalg.norm(coarse, axis=1) <= along[-1]]
        fine = np.array(list(product(finer, finer, finer_across)))
        self._coarse_to_fine = [
            steps @ grid.square_axes.T for steps in (coarse, fine * step_mm / 3, fine * step_mm / 6)
        ]

    def best(self, contrast: Contrast, row: int, inset_mm: float) -> np.ndarray:
        best = np.zeros(3)
        for steps in self._coarse_to_fine:
            tried = best + steps
            best = tried[contrast.at(row, tried, inset_mm).mean(axis=1).argmax()]
        return best


def _moved(loop: _Loop, step: int, best_step: int, shifts: _Shifts) -> list[tuple[Finding, np.ndarray]]:
    """The best shift on the given frame, and then the best shift on the frame that suits it best."""
    shift = loop.best_shift(step, shifts)
    tried = [(step, shift)]
    is_far = np.linalg.norm(shift) >= shifts.least_mm
    other = loop.likeliest(loop.by_step(shift)) if is_far else best_step
    if other != step:
        tried.append((other, loop.best_shift(other, shifts)))
    return [
        (Finding(None if each == step else each, shift), loop.at(each, shift[None])[0])
        for each, shift in tried
        if np.linalg.norm(shift) >= shifts.least_mm
    ]
