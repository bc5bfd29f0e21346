"""The errors of right ventricular and left atrial values on random four-chamber phantoms."""

import numpy as np

from CardiacMotionLib import measure, register_views, track_speckles
from CardiacMotionLib.phantom import FourChambers, four_chamber_phantom


def main() -> None:
    rng = np.random.default_rng(2)
    for kind in ("cine", "echo"):
        for number in range(6):
            heart = FourChambers(rng.uniform(10, 25), rng.uniform(7, 15), rng.uniform(2, 8))
            frames = int(rng.choice([20, 25, 30, 40]))
            phantom = four_chamber_phantom(kind, heart, frames=frames, seed=200 + number)
            frame = 0 if number < 4 else int(phantom.contractions.argmax())
            drawn = {"mask": phantom.mask(frame), "reference_frame": frame}
            if number % 2:
                drawn["rv_curve"] = phantom.curve("right_ventricle", frame)
                drawn["la_curve"] = phantom.curve("left_atrium", frame)
            view = phantom.view
            motion = register_views([view], **drawn) if kind == "cine" else track_speckles(view, **drawn)
            summary = measure(motion).summary()
            errors = (
                f"{key} " + ("none" if summary[key] is None else f"{summary[key] - true:+.1f}")
                for key, true in phantom.true_values().items()
            )
            print(f"{kind}, {motion.chambers[0].source} on frame {frame} of {frames}:", ", ".join(errors))


if __name__ == "__main__":
    main()
