"""The body of the module's self-test."""
# ruff: noqa: PT009  (Slicer runs it with unittest)

from typing import Any
from unittest import TestCase

import numpy as np

from .logic import MotionLogic
from .nodes.geometry import FLIP
from .nodes.points import addPoints, pointsOf
from .nodes.scene import removeNode
from .result.result import MotionResult

_SYSTOLE_ONLY = {"frames": 7, "beats": None}
_MOST_ERROR_MM = 0.8
_MOST_STRAIN_ERROR_PCT = 2.0
_DRAG_MM, _MOST_MISS_MM = (2.0, 0.0, 0.0), 0.3


def checkAgainstPhantom(test: TestCase, logic: MotionLogic, method: str) -> None:
    """Tracks a phantom through the logic, and compares what plays in the scene with its known motion."""
    from CardiacMotionLib.mechanics.measure import measure

    phantom = logic.loadPhantom(method, **_SYSTOLE_ONLY)
    if method == "speckle":
        result = logic.trackSpeckles(phantom.views[0], points=phantom.points, mask=phantom.mask)
    else:
        result = logic.registerViews(phantom.views, mask=phantom.mask, points=phantom.points)
    truth, transform, browser = phantom.truth, result.transform, result.browser
    assert transform is not None
    assert browser is not None
    browser.SetSelectedItemNumber(truth.end_systole)

    start = truth.points.positions
    expected = truth.truth(start)[truth.end_systole]
    test.assertGreater(_meanDistance(start, expected), 5 * _MOST_ERROR_MM)
    carried = FLIP * [transform.GetTransformToParent().TransformPoint(point) for point in FLIP * start]
    test.assertLess(_meanDistance(carried, expected), _MOST_ERROR_MM)
    test.assertLess(_meanDistance(pointsOf(result.movingPoints).positions, expected), _MOST_ERROR_MM)

    instants: dict[str, Any] = {"end_diastole": 0, "end_systole": truth.end_systole}
    measured = logic.measureStrain(result, landmarks=phantom.landmarks, **instants).summary()
    exact = measure(truth.exact_motion(spacing_mm=8), landmarks=truth.landmarks, **instants).summary()
    for name in ("gls_pct", "gcs_pct"):
        test.assertIsNotNone(measured[name])
        test.assertAlmostEqual(measured[name], exact[name], delta=_MOST_STRAIN_ERROR_PCT)
    logic.showResult(result)
    _checkCorrection(test, logic, result, truth.end_systole)


def _checkCorrection(test: TestCase, logic: MotionLogic, result: MotionResult, frame: int) -> None:
    """A moved point takes the wall and the numbers with it, and undoing that restores them."""
    before, points = result.summary, pointsOf(result.movingPoints)
    points.positions[0] += _DRAG_MM
    moved = addPoints(points, "Moved points")
    logic.correct(result, frame, points=moved, inPlace=True)
    removeNode(moved)
    shown = pointsOf(result.movingPoints).positions
    test.assertLess(_meanDistance(shown[:1], points.positions[:1]), _MOST_MISS_MM)
    test.assertNotEqual(result.summary, before)
    logic.undoCorrection(result)
    test.assertEqual(result.summary, before)


def _meanDistance(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.linalg.norm(first - second, axis=1).mean())
