"""How much each sample of a profile looks like the endocardium, and like the epicardium.

A score is the logarithm of a likelihood, but for a constant of its profile. It has the step in the image at
the sample, and a running sum of how much the samples before it look like muscle: that sum counts for the
epicardium and against the endocardium, so that together they score what lies between them.
The weights were chosen on the tuning halves of the labelled scans and on phantoms.
"""

import numpy as np
from scipy import ndimage

from .profiles import STEP_MM, Profiles

# Cine. Greys run from the muscle's, 0, to the blood's, 1.
_BLOOD_GREY, _BLOOD_BLUR = 0.4, 0.3  # low, so that trabeculae count as cavity
_FAT_GREY = 0.33  # from here up it is surely no muscle
_LUNG_DROP = 0.6  # of the muscle's signal: from here down it is surely none either
_RIM_DROP = 0.3  # of the same: the dark line where muscle meets fat or lung
_SHARP_MM = 1.5
_INTO_MUSCLE = 6  # samples from the blood's edge to where muscle is pure
_SLICE_PROFILES = 10  # with so many, a slice's own greys count as much as the stack's
# Echo, and the amplitude of tags. Greys run from the blood's, 0, to the wall's brightest, 1.
# In slices and in a volume: low, so that the first rise from the blood counts, not that to the pericardium.
_TISSUE_GREY = {2: 0.45, 3: 0.5}
_BLURRED_MM = 2.5
_BLOOD_DEPTH_MM = 19.0  # past clutter and trabeculae

Scores = tuple[np.ndarray, np.ndarray]


def border_scores(profiles: Profiles, kind: str) -> Scores:
    """For the endocardium and for the epicardium, each [profile, sample]. Zero where nothing is shown."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return _with_bright_blood(profiles) if kind == "cine" else _with_dark_blood(profiles)


def border_contrasts(profiles: Profiles, kind: str) -> np.ndarray:
    """Of each profile that shows both: by how much its wall differs from its blood, in the usual way."""
    shown, past = np.isfinite(profiles.values), profiles.past_inner
    wall = shown & (past > 0) & (profiles.past_outer < 0)
    blood = shown & (past < 0) & (past > -_BLOOD_DEPTH_MM)
    both = wall.any(axis=1) & blood.any(axis=1)
    values = profiles.values[both]
    contrasts = values.mean(axis=1, where=wall[both]) - values.mean(axis=1, where=blood[both])
    return -contrasts if kind == "cine" else contrasts


def _with_bright_blood(profiles: Profiles) -> Scores:
    values = profiles.values
    blood, muscle = _cine_greys(profiles)
    grey = (values - muscle) / (blood - muscle)
    is_blood = 0.5 + 0.5 * np.tanh((grey - _BLOOD_GREY) / _BLOOD_BLUR)
    drop = (muscle - values) / np.abs(muscle)
    is_other = np.clip(np.maximum(grey / _FAT_GREY, drop / _LUNG_DROP), 0, 1)
    dark_rim = np.clip(_step(np.maximum(drop, 0), _SHARP_MM) / _RIM_DROP, 0, 1)
    muscle_before = _running_sum(0.1 - 0.8 * is_other**2)
    inner = -4 * _step(is_blood, _SHARP_MM) - 0.1 * _running_sum(1 - is_blood) - muscle_before
    outer = 4 * _step(is_other, _SHARP_MM) + 2 * dark_rim + muscle_before
    return inner, outer


def _cine_greys(profiles: Profiles) -> tuple[np.ndarray, np.ndarray]:
    """The blood's and the muscle's [profile, 1]. The muscle is found by the image, not by the guess."""
    values, past = profiles.values, profiles.past_inner
    shown = np.isfinite(values)
    blood = _by_slice(values.max(axis=1, where=shown & (past < 0), initial=-np.inf), profiles.slices)
    is_near = shown & (past > -4) & (past < 8)
    darkest = _by_slice(values.min(axis=1, where=is_near, initial=np.inf), profiles.slices)
    is_dark = (past > -2) & (values < darkest + _BLOOD_GREY * (blood - darkest))
    pure = np.minimum(is_dark.argmax(axis=1) + _INTO_MUSCLE, values.shape[1] - 1)
    greys = np.where(is_dark.any(axis=1), values[np.arange(len(pure)), pure], np.nan)
    return blood, _by_slice(greys, profiles.slices)


def _by_slice(greys: np.ndarray, slices: np.ndarray) -> np.ndarray:
    """[profile, 1]: the median in each one's slice, since slices may be scaled differently."""
    known = np.isfinite(greys)
    medians = np.full(len(greys), np.median(greys[known]) if known.any() else np.nan)
    for z in np.unique(slices[known]):
        own = greys[known & (slices == z)]
        medians[slices == z] += (
            (np.median(own) - medians[slices == z]) * len(own) / (len(own) + _SLICE_PROFILES)
        )
    return medians[:, None]


def _with_dark_blood(profiles: Profiles) -> Scores:
    grey = _echo_greys(profiles) / _TISSUE_GREY[profiles.axes]
    is_tissue = np.clip(grey, 0, 1)
    muscle_before = _running_sum(0.015 - 0.2 * (1 - is_tissue) ** 2)
    inner = 5 * _step(is_tissue, _BLURRED_MM) - 0.1 * _running_sum(is_tissue**2) - muscle_before
    # Outlines take in the bright pericardium, so only a fall marks the epicardium.
    fall = np.maximum(-_step(grey, _BLURRED_MM), 0)
    return inner, 2.2 * np.tanh(fall) + muscle_before


def _echo_greys(profiles: Profiles) -> np.ndarray:
    """By each profile's own blood and wall, since gain varies. A faint wall is amplified twofold at most."""
    smooth = ndimage.gaussian_filter1d(profiles.values, 1.5, axis=1, truncate=2)
    shown, past = np.isfinite(smooth), profiles.past_inner
    in_blood = shown & (past < 0) & (past > -_BLOOD_DEPTH_MM)
    in_wall = shown & (past > -3) & (profiles.past_outer < 2)
    blood = smooth.min(axis=1, where=in_blood, initial=np.inf, keepdims=True)
    rises = smooth.max(axis=1, where=in_wall, initial=-np.inf, keepdims=True) - blood
    known = np.isfinite(rises)
    usual = np.median(rises[known]) if known.any() else np.nan
    return np.where(known, (profiles.values - blood) / ((usual + np.maximum(rises, 0)) / 2), np.nan)


def _step(values: np.ndarray, band_mm: float) -> np.ndarray:
    """The mean of a band outside each sample, less that of one inside."""
    reach = int(2 * band_mm / STEP_MM)
    offsets = STEP_MM * np.arange(-reach, reach + 1)
    weights = np.sign(offsets) * np.exp(-((offsets / band_mm) ** 2))
    steps = ndimage.correlate1d(values, weights / weights.clip(0).sum(), axis=1, mode="nearest")
    return np.nan_to_num(steps, posinf=0, neginf=0)


def _running_sum(per_mm: np.ndarray) -> np.ndarray:
    per_mm = np.nan_to_num(per_mm)
    return STEP_MM * (np.cumsum(per_mm, axis=1) - per_mm / 2)
