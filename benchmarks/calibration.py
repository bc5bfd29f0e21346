"""How often the truth lies within the stated intervals, on random hearts that nothing was tuned on.

python -m benchmarks.calibration [--hearts N]
"""

from collections import defaultdict

import click
import numpy as np

from CardiacMotionLib import Measurements, measure, register_views, track_speckles
from CardiacMotionLib.phantom import Heart, Phantom, echo_phantom, tagged_phantom

_HEADLINES = ("gls_pct", "gls_endo_pct", "gcs_pct", "grs_pct", "twist_deg", "ef_pct", "edv_ml", "esv_ml")
_SHOWN = ("gls_pct", "gcs_pct", "grs_pct", "ef_pct")
_COMPONENTS = ("longitudinal", "circumferential", "radial")
_KINDS = ("3D echo", "tagged", "cine")


def _phantom(kind: str, seed: int) -> Phantom:
    rng = np.random.default_rng([seed, _KINDS.index(kind)])
    heart = Heart(
        radius_mm=rng.uniform(21, 30),
        length_mm=rng.uniform(72, 86),
        thickness_mm=rng.uniform(8, 12),
        ovality=rng.uniform(-0.08, 0.08),
        ejection=rng.uniform(0.3, 0.7),
        apex_rotation_deg=rng.uniform(4, 13),
        delay=rng.uniform(0, 0.08),
        scar_deg=rng.uniform(0, 360) if seed % 3 == 0 else None,
        tilt_deg=tuple(rng.uniform(-180, 180, 3)),
    )
    frames = int(rng.integers(12, 20))
    if kind == "3D echo":
        wavelength_mm = rng.uniform(0.77, 3)
        return echo_phantom(heart, size=(90, 90, 106), frames=frames, wavelength_mm=wavelength_mm, seed=seed)
    tag_mm = rng.uniform(6, 8) if kind == "tagged" else None
    return tagged_phantom(heart, pixel_mm=rng.uniform(1.2, 1.6), tag_mm=tag_mm, frames=frames, seed=seed)


def _segments_held(measured: Measurements, truth: Measurements) -> list[bool]:
    return [
        abs(measured.peaks(name, number).end_systolic_pct - truth.peaks(name, number).end_systolic_pct)
        <= half
        for name in _COMPONENTS
        for number in range(1, 17)
        if np.isfinite(half := measured.segment_uncertainty(name, number))
    ]


@click.command(help=__doc__)
@click.option("--hearts", default=8, show_default=True, help="Of each kind.")
def main(hearts: int) -> None:
    names = " | ".join(key.split("_")[0].upper() for key in _SHOWN)
    click.echo(f"| Images | Good | Headlines held | Segments held | {names} |\n{'|---' * (4 + len(_SHOWN))}|")
    for kind in _KINDS:
        good, segments, errors, halves = 0, [], defaultdict(list), defaultdict(list)
        for seed in range(2000, 2000 + hearts):
            phantom = _phantom(kind, seed)
            if kind == "3D echo":
                motion = track_speckles(phantom.views[0], mask=phantom.mask)
            else:
                motion = register_views(phantom.views, phantom.mask)
            measured, truth = (
                measure(each, landmarks=phantom.landmarks) for each in (motion, phantom.exact_motion(6.0))
            )
            good += measured.verdict == "good"
            segments += _segments_held(measured, truth)
            summary, known = measured.summary(), truth.summary()
            for key in _HEADLINES:
                if summary[key] is not None:
                    errors[key].append(summary[key] - known[key])
                    halves[key].append(summary["uncertainty"][key])
        held = np.concatenate([np.abs(errors[key]) <= halves[key] for key in errors])
        cells = [kind, f"{good} of {hearts}", f"{held.sum()} of {len(held)}", f"{np.mean(segments):.0%}"]
        cells += [
            f"{np.mean(errors[key]):+.1f} ± {np.std(errors[key], ddof=1):.1f} ({max(halves[key]):.1f})"
            for key in _SHOWN
        ]
        click.echo(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
