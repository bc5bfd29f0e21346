"""The likeliest wall, given the usual shape, the clicks and the borders in the images.

The weights w minimise |w|²/2 + Σ_clicks miss²/(2σ²) − Σ_profiles ω log Σ_(a<b) exp(score_in(a) + score_out(b)
− (past_inner(a)² + past_outer(b)²)/(2s²)). The window s starts as wide as the clicks leave the wall
uncertain, and narrows with each Newton step, so that near borders are not preferred to clear ones.
"""

from collections.abc import Sequence

import numpy as np

from ..anatomy.clicks import Clicks
from .borders import border_scores
from .model import WallModel
from .profiles import Frame
from .surfaces import Surfaces

# Lengths are for an adult, and shrink with a smaller heart.
_CLICK_MM = 0.7  # σ
_SLACK_MM = 1.0  # a click that the wall misses by more gains weight, whatever the image shows
_TIGHTENINGS = 5
_TIGHTEST_MM = 0.25  # or clicks that contradict each other would fold the wall
_FAR_MM = 2.0  # twice what a click is off by
_STEPS = 12
_FIRST_WINDOW = 2.0  # standard deviations
_LAST_WINDOW_MM = 0.8
_PROFILE_WEIGHT = 0.33  # ω: neighbours share their errors
_LEAST_CURVATURE = 0.12  # of the window's: damps the step where a profile shows two borders, or none
_LEAST_SAMPLES = 4  # between the two borders


class Search:
    def __init__(self, model: WallModel, clicks: Clicks) -> None:
        self._model = model
        positions = np.vstack([clicks.lining.positions, clicks.epicardium.positions, clicks.apex])
        self._labels = (*clicks.lining.labels, *clicks.epicardium.labels, "apex")
        along, around, radii = model.cup.locate(positions)
        is_outer = np.arange(len(positions)) >= len(clicks.lining)
        self._design = model.design(along, around, is_outer).astype(float) / model.scale
        self._targets = (radii - model.usual(along, around, is_outer)) / model.scale

    def by_clicks(self) -> np.ndarray:
        """The weights without any image."""
        return self._solved(np.eye(len(self._model)), np.zeros(len(self._model)))

    def by_images(self, frames: Sequence[Frame]) -> np.ndarray:
        weights = self.by_clicks()
        for window_mm in np.geomspace(_FIRST_WINDOW * self._uncertainty_mm(), _LAST_WINDOW_MM, _STEPS):
            surfaces = self._model.surfaces(weights)
            curvature, descent = np.zeros((len(weights), len(weights))), np.zeros(len(weights))
            for frame in frames:
                design, shifts, firmness = self._borders(frame, surfaces, weights, window_mm)
                precision = _PROFILE_WEIGHT / window_mm**2
                curvature += precision * ((design.T * firmness) @ design)
                descent += precision * (design.T @ shifts)
            weights = self._solved(curvature + np.eye(len(weights)), curvature @ weights + descent)
        return weights

    def contradictions(self, weights: np.ndarray) -> tuple[str, ...]:
        """A warning for each click that the wall could not reach."""
        misses_mm = np.abs(self._design @ weights - self._targets)
        return tuple(
            f"The wall passes {self._model.scale * miss_mm:.1f} mm from the point {label}, since other points"
            " contradict it. Move or remove it."
            for label, miss_mm in zip(self._labels, misses_mm, strict=True)
            if miss_mm > _FAR_MM
        )

    def _solved(self, curvature: np.ndarray, pull: np.ndarray) -> np.ndarray:
        """The least of wᵀ·curvature·w/2 − pullᵀw, with the clicks added."""
        solved = np.linalg.solve(curvature, np.column_stack([pull, self._design.T]))
        free, responses = solved[:, 0], solved[:, 1:]
        gaps, coupling = self._targets - self._design @ free, self._design @ responses
        variances = np.full(len(gaps), _CLICK_MM**2)
        for _ in range(_TIGHTENINGS):
            forces = np.linalg.solve(coupling + np.diag(variances), gaps)
            excess = np.maximum(np.abs(variances * forces) / _SLACK_MM, 1)
            variances = np.maximum(variances / excess**2, _TIGHTEST_MM**2)
        return free + responses @ forces

    def _uncertainty_mm(self) -> float:
        """The endocardium's standard deviation, given the clicks alone."""
        along, around = np.meshgrid(np.linspace(0.1, 1, 7), np.linspace(0, 2 * np.pi, 11, endpoint=False))
        places = self._model.design(along.ravel(), around.ravel(), False).T / self._model.scale
        precision = np.eye(len(places)) + self._design.T @ self._design / _CLICK_MM**2
        return float(np.sqrt((places * np.linalg.solve(precision, places)).sum(axis=0).mean()))

    def _borders(
        self, frame: Frame, surfaces: Surfaces, weights: np.ndarray, window_mm: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each border of each profile: its row of the design, how far out it is expected, how firmly."""
        profiles = frame.across(surfaces)
        edge_mm = self._model.edge_bias(weights) - frame.spread_mm
        pasts = np.array([profiles.past_inner - edge_mm, profiles.past_outer])
        chances = _chances(np.array(border_scores(profiles, frame.kind)) - 0.5 * (pasts / window_mm) ** 2)
        count = 1 if self._model.is_fixed else 2
        chances, pasts = np.concatenate(chances[:count]), np.concatenate(pasts[:count])
        shifts = (chances * pasts).sum(axis=1)
        variances = (chances * pasts**2).sum(axis=1) - shifts**2
        is_outer, rows = np.divmod(np.arange(len(shifts)), max(len(profiles.values), 1))
        best = rows, chances.argmax(axis=1)
        design = self._model.design(profiles.along[best], profiles.around[best], is_outer > 0, is_edge=True)
        firmness = np.maximum(1 - variances / window_mm**2, _LEAST_CURVATURE)
        return design / np.float32(self._model.scale), shifts, firmness.astype(np.float32)


def _chances(logs: np.ndarray) -> np.ndarray:
    """[border, profile, sample]: where each border lies, given that the other lies on its proper side."""
    inner, outer = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), -200), dtype=float)
    gap = _LEAST_SAMPLES
    odds = np.zeros(logs.shape)
    odds[0, :, :-gap] = inner[:, :-gap] * np.cumsum(outer[:, ::-1], axis=1)[:, ::-1][:, gap:]
    odds[1, :, gap:] = outer[:, gap:] * np.cumsum(inner, axis=1)[:, :-gap]
    return odds / odds.sum(axis=-1, keepdims=True)
