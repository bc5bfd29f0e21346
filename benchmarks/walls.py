"""Walls from clicks that are about 1 mm off, against experts' labels and the phantoms' truth.

    python -m benchmarks.walls

The real scans need CARDIACMOTION_DATA.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from CardiacMotionLib import Cine, Mask, Points, fit_wall, read_mask, read_views
from CardiacMotionLib.phantom import PAPER_ECHO, Heart, Phantom, echo_phantom, tagged_phantom
from CardiacMotionLib.walls.fit import FittedWall

from . import experts

_WALL = 2
_CLICK_ERROR_MM = 1.0  # the standard deviation along each axis; in a plane, along its two
_LEVELS = np.array([0.1, 0.45, 0.8])  # of the cavity, from the base
_ANGLES_DEG = np.add.outer(30 * np.arange(3), (20, 110, 200, 290))
_SEEDS = range(3)
ECHO_TUNED = ("loop-a2c", "pair3-a2c", "pair3-a4c")
ECHO_HELD_OUT = ("pair2-a2c", "pair2-a4c")


@dataclass(frozen=True)
class Case:
    views: list[Cine]
    frame: int
    truth: Mask
    exact: Points
    """Where a perfect hand would click."""

    def clicks(self, seed: int) -> Points:
        rng = np.random.default_rng([seed, int(self.truth.voxels.sum())])
        errors = rng.normal(0, _CLICK_ERROR_MM, self.exact.positions.shape)
        grid = self.views[0].grid
        if grid.is_plane:
            errors -= np.outer(errors @ grid.normal, grid.normal)
        return replace(self.exact, positions=self.exact.positions + errors)

    def with_ends_alone(self) -> "Case":
        """With only the apex and the base."""
        return replace(self, exact=Points(self.exact.labels[:2], self.exact.positions[:2]))

    def fit(self, seed: int = 0) -> FittedWall:
        return fit_wall(self.clicks(seed), views=self.views, reference_frame=self.frame)

    def dice(self, wall: Mask) -> float:
        """On the voxels of the truth."""
        fitted, true = wall.contains(self.truth.grid.centres()), self.truth.voxels
        return float(2 * (fitted & true).sum() / (fitted.sum() + true.sum()))


def stack_case(image: Path, labels: Path, frame: int = 0) -> Case:
    """Apex, base, and four points round the cavity in each of three slices."""
    truth = read_mask(labels, _WALL)
    rings = experts.outlines(Mask(truth.cavity, truth.grid), 360)
    walled = np.flatnonzero(truth.voxels.any(axis=(1, 2)))
    slices = [z for z in rings if z in walled]
    if truth.cavity[slices[0]].sum() < truth.cavity[slices[-1]].sum():
        slices, walled = slices[::-1], walled[::-1]
    half = np.sign(walled[-1] - walled[0]) / 2
    apex = (*np.argwhere(truth.voxels[walled[-1]]).mean(axis=0)[::-1], walled[-1] + half)
    base = (*rings[slices[0]].mean(axis=0), walled[0] - half)
    chosen = [slices[round(level * (len(slices) - 1))] for level in _LEVELS]
    lining = [
        (*rings[z][angle], z) for z, angles in zip(chosen, _ANGLES_DEG, strict=True) for angle in angles
    ]
    return Case(read_views(image), frame, truth, _dozen(truth.grid.index_to_lps([apex, base, *lining])))


def pair_cases(data: Path, subjects: slice) -> list[Case]:
    folders = sorted((data / "cine-pairs").glob("0*"))[subjects]
    return [stack_case(folder / "cine.nii.gz", folder / "labels-ed.nii.gz") for folder in folders]


def apical_case(data: Path, name: str, *, end_systole: bool = False) -> Case:
    """The ends of the labelled endocardium, and the point of the epicardium furthest from their middle."""
    time_axis = 2 if name.startswith("loop") else None
    views = read_views(data / f"echo-labelled/{name}.nii.gz", time_axis=time_axis)
    frame = views[0].frame_count - 1 if end_systole else 0
    truth = read_mask(data / f"echo-labelled/{name}-labels.nii.gz", _WALL, time_axis=time_axis).by_frame[
        frame
    ]
    outside = ndimage.binary_opening(~(truth.voxels | truth.cavity), np.ones((1, 3, 3)))
    valve = experts.plane_outline(Mask(truth.cavity, truth.grid), Mask(outside, truth.grid))
    gaps = np.linalg.norm(valve - valve[:, None], axis=-1)
    annulus = valve[list(np.unravel_index(gaps.argmax(), gaps.shape))]
    wall = truth.positions()
    reach = np.linalg.norm(wall - annulus.mean(axis=0), axis=1)
    apex = wall[reach > reach.max() - 0.3].mean(axis=0)
    return Case(views, frame, truth, Points(("apex", "annulus_1", "annulus_2"), [apex, *annulus]))


def phantom_case(phantom: Phantom) -> Case:
    """A dozen clicks or, in a plane, three."""
    heart = phantom.heart
    ends = heart.landmarks().positions[:2]
    if phantom.mask_grid.is_plane:
        exact = Points(("apex", "annulus_1", "annulus_2"), [ends[0], *heart.surface(0, 0, (0, 180))])
    else:
        exact = _dozen(np.vstack([ends, *heart.surface(0, _LEVELS[:, None], _ANGLES_DEG)]))
    places = phantom.mask_grid.centres()
    cavity = heart.regions(places)[1] & (heart.to_own(places)[..., 2] >= heart.base_z)
    return Case(phantom.views, 0, replace(phantom.mask, cavity=cavity), exact)


def _dozen(positions: np.ndarray) -> Points:
    return Points(("apex", "base", *(f"P{number}" for number in range(1, 13))), positions)


def phantoms() -> Iterator[tuple[str, Phantom]]:
    dilated = Heart(radius_mm=33, length_mm=85, thickness_mm=7, apex_thickness_mm=5, ovality=0.12)
    thick = Heart(radius_mm=19, length_mm=72, thickness_mm=15, apex_thickness_mm=10)
    yield "3D echo", echo_phantom(frames=2)
    yield "3D echo, the paper's size", echo_phantom(**PAPER_ECHO | {"frames": 2})
    yield "3D echo, clutter and dropout", echo_phantom(frames=2, noise=0.3, clutter=0.3, dropout_deg=200)
    yield "3D echo, dilated", echo_phantom(dilated, size=(96, 92, 104), frames=2, seed=1)
    yield "3D echo, thick-walled", echo_phantom(thick, frames=2, seed=2)
    yield "2D echo", echo_phantom(size=(220, 280, 1), spacing_mm=0.4, frames=2)
    yield "Cine MRI", tagged_phantom(tag_mm=None, frames=2)
    yield "Tagged MRI", tagged_phantom(frames=6, beats=None)


def _row(name: str, cases: list[Case]) -> str:
    dices, cavities, masses, warned = [], [], [], 0
    for case in cases:
        walls = [case.fit(seed) for seed in _SEEDS]
        dices.append(np.mean([case.dice(wall) for wall in walls]))
        warned += sum(bool(wall.warnings) for wall in walls)
        cavity = Mask(case.truth.cavity, case.truth.grid)
        cavities += [_excess_pct(Mask(wall.cavity, wall.grid), cavity) for wall in walls]
        masses += [_excess_pct(wall, case.truth) for wall in walls]
    cells = [name, len(cases[0].exact), len(cases), f"{np.mean(dices):.3f}", f"{min(dices):.3f}"]
    cells += [f"{np.mean(each):+.0f} ± {np.std(each):.0f}" for each in (cavities, masses)]
    return f"| {' | '.join(map(str, cells))} | {warned} of {len(cavities)} |"


def _excess_pct(fitted: Mask, truth: Mask) -> float:
    """Of volume or, in a plane, of area."""
    return 100 * (experts.volume_ml(fitted) / experts.volume_ml(truth) - 1)


def _groups() -> Iterator[tuple[str, list[Case]]]:
    if folder := os.environ.get("CARDIACMOTION_DATA"):
        data = Path(folder)
        yield "cine-pairs, tuned on", pair_cases(data, np.s_[::2])
        yield "cine-pairs, held out", pair_cases(data, np.s_[1::2])
        yield (
            "Sunnybrook",
            [
                stack_case(data / "cine-contours/dicom", data / "cine-contours/labels-ed.nrrd", 19),
                stack_case(data / "cine-loop/cine.nii.gz", data / "cine-loop/labels-ed.nii.gz"),
            ],
        )
        for half, names in (("tuned on", ECHO_TUNED), ("held out", ECHO_HELD_OUT)):
            yield f"echo-labelled, {half}", [apical_case(data, name) for name in names]
            late = [apical_case(data, name, end_systole=True) for name in names]
            yield f"echo-labelled at end-systole, {half}", late
    for name, phantom in phantoms():
        yield f"Phantom: {name}", [phantom_case(phantom)]


def main() -> None:
    print("| Data | Clicks | Images | Dice | Least | Cavity, % | Wall, % | Warned |")
    print("|---" * 8 + "|")
    for name, cases in _groups():
        print(_row(name, cases), flush=True)
        if not cases[0].views[0].grid.is_plane:
            print(
                _row("the same, from apex and base", [case.with_ends_alone() for case in cases]), flush=True
            )


if __name__ == "__main__":
    main()
