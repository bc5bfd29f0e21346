"""Real hearts against their experts' outlines, from end-diastole alone and corrected at end-systole.

    python -m benchmarks.real

It needs CARDIACMOTION_DATA.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from CardiacMotionLib import (
    Cine,
    Mask,
    Motion,
    correct,
    measure,
    read_mask,
    read_views,
    register_views,
    track_speckles,
)

from . import experts

_WALL = 2
ECHO_PAIRS = ("pair2-a2c", "pair2-a4c", "pair3-a2c", "pair3-a4c")
_INSTANTS = {"cine-contours": (19, 6), "cine-loop": (0, 9)}


@dataclass(frozen=True)
class Score:
    distance_mm: float
    ef_error: float
    """Ours less the experts', in points; NaN if we give none."""
    ef_half_width: float
    least_det: float
    verdict: str


@dataclass(frozen=True)
class CineStudy:
    views: list[Cine]
    mask: Mask
    later: Mask
    end_diastole: int
    end_systole: int

    @staticmethod
    def paths(data: Path, name: str) -> tuple[Path, Path]:
        """Of the images and of the end-diastolic labels."""
        images = data / name / ("dicom" if name == "cine-contours" else "cine.nii.gz")
        return images, next((data / name).glob("labels-ed.*"))

    @classmethod
    def read(cls, data: Path, name: str) -> "CineStudy":
        images, labels = cls.paths(data, name)
        mask, later = (read_mask(each, _WALL) for each in (labels, next(labels.parent.glob("labels-es.*"))))
        return cls(read_views(images, mask=mask), mask, later, *_INSTANTS.get(name, (0, 1)))

    def track(self) -> Motion:
        return register_views(self.views, self.mask, reference_frame=self.end_diastole)

    def score(self, motion: Motion) -> Score:
        full, empty = (Mask(each.cavity, each.grid) for each in (self.mask, self.later))
        carried = motion.carry_to(experts.dense_endocardium(full), self.end_systole)
        summary = measure(motion, end_diastole=self.end_diastole, end_systole=self.end_systole).summary()
        ef_pct = np.nan if summary["ef_pct"] is None else summary["ef_pct"]
        return Score(
            experts.cine_distance_mm(carried, empty),
            ef_pct - 100 * (1 - experts.volume_ml(empty) / experts.volume_ml(full)),
            summary["uncertainty"].get("ef_pct", np.nan),
            float(np.linalg.det(motion.deformation_gradients(self.mask.probes)).min()),
            summary["verdict"],
        )


@dataclass(frozen=True)
class EchoStudy:
    """An apical view from end-diastole to end-systole, with labels on every frame."""

    loop: Cine
    labels: list[Mask]
    view: str

    @classmethod
    def read(cls, data: Path, name: str, every: int = 1) -> "EchoStudy":
        """Of `every` so many frames, and the last."""
        path, time_axis = data / "echo-labelled" / name, 2 if name.startswith("loop") else None
        (loop,) = read_views(f"{path}.nii.gz", time_axis=time_axis)
        labels = read_mask(f"{path}-labels.nii.gz", _WALL, time_axis=time_axis).by_frame
        kept = [*range(0, max(len(labels) - every, 1), every), len(labels) - 1]
        return cls(Cine(loop.voxels[kept], loop.grid), [labels[each] for each in kept], name[-3:])

    def track(self, drawn_on: int = 0) -> Motion:
        return track_speckles(self.loop, mask=self.labels[drawn_on], reference_frame=drawn_on, view=self.view)

    def distances_mm(self, motion: Motion) -> np.ndarray:
        """In the frames other than the reference."""
        cavities, drawn_on = [Mask(each.cavity, each.grid) for each in self.labels], motion.reference_frame
        tracks = motion.carry(experts.plane_outline(cavities[drawn_on], self.labels[drawn_on]))
        return np.delete(list(map(experts.echo_distance_mm, tracks, cavities)), drawn_on)

    def summary(self, motion: Motion) -> dict:
        return measure(motion, end_diastole=0, end_systole=len(self.labels) - 1).summary()


def pairs(data: Path) -> list[str]:
    return [f"cine-pairs/{each.name}" for each in sorted((data / "cine-pairs").glob("0*"))]


def _row(name: str, scores: list[Score]) -> str:
    given = [each for each in scores if np.isfinite(each.ef_error)]
    errors = np.array([each.ef_error for each in given])
    cells = [
        name,
        f"{np.mean([each.distance_mm for each in scores]):.2f}",
        f"{errors.mean():+.1f}" + (f" ± {errors.std(ddof=1):.1f}" if len(given) > 1 else "") if given else "",
        f"{len(given)} of {len(scores)}",
        f"{sum(abs(each.ef_error) <= each.ef_half_width for each in given)}",
        f"{sum(each.verdict == 'good' for each in scores)}",
        f"{min(each.least_det for each in scores):.2f}",
    ]
    return f"| {' | '.join(cells)} |"


def _echo_table(data: Path) -> None:
    def row(name: str, study: EchoStudy, motion: Motion) -> None:
        distances, summary = study.distances_mm(motion), study.summary(motion)
        furthest = distances[0 if motion.reference_frame else -1]
        gls = "" if summary["gls_endo_pct"] is None else f"{summary['gls_endo_pct']:.1f}"
        print(f"| {name} | {furthest:.2f} | {distances.mean():.2f} | {gls} | {summary['verdict']} |")

    print("\n| echo-labelled | Distance at the far end, mm | Mean over frames | Endocardial GLS | Verdict |")
    print("|---" * 5 + "|")
    loop = EchoStudy.read(data, "loop-a2c")
    tracked = loop.track()
    row("loop-a2c", loop, tracked)
    row("the same, from end-systole", loop, loop.track(len(loop.labels) - 1))
    row("the same, with all labels", loop, correct(tracked, mask_at=dict(enumerate(loop.labels[1:], 1))))
    for every in (2, 3, 6, 17):
        study = EchoStudy.read(data, "loop-a2c", every)
        row(f"the same, {len(study.labels)} of its frames", study, study.track())
    for name in ECHO_PAIRS:
        study = EchoStudy.read(data, name)
        row(name, study, study.track())


def main() -> None:
    data = Path(os.environ["CARDIACMOTION_DATA"])
    groups = {"cine-pairs, tuned on": pairs(data)[::2], "cine-pairs, held out": pairs(data)[1::2]}
    print("| Data | Distance, mm | EF less the experts' | EF given | In its interval | Good | Least det F |")
    print("|---" * 7 + "|")
    for group, names in (groups | {name: [name] for name in _INSTANTS}).items():
        alone, corrected = [], []
        for name in names:
            study = CineStudy.read(data, name)
            motion = study.track()
            alone.append(study.score(motion))
            corrected.append(study.score(correct(motion, mask_at={study.end_systole: study.later})))
        print(_row(group, alone), _row("the same, with `--mask-at`", corrected), sep="\n", flush=True)

    _echo_table(data)


if __name__ == "__main__":
    main()
