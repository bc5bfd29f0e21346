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

    (loop,) = read_views(data / "echo-labelled/loop-a2c.nii.gz", time_axis=2)
    labels = read_mask(data / "echo-labelled/loop-a2c-labels.nii.gz", _WALL, time_axis=2)
    endocardium = experts.plane_outline(Mask(labels.cavity, labels.grid), labels)
    cavities = [Mask(each.cavity, each.grid) for each in labels.by_frame.values()]
    for name, mask in (("first frame", labels.by_frame[0]), ("label sequence", labels)):
        motion = track_speckles(loop, mask=mask)
        distances = list(map(experts.echo_distance_mm, motion.carry(endocardium), cavities))
        summary = measure(motion, end_diastole=0, end_systole=len(cavities) - 1, layer="endo").summary()
        print(f"echo-labelled, {name}: {max(distances):.2f} mm at most, endocardial GLS {summary['gls_pct']}")


if __name__ == "__main__":
    main()
