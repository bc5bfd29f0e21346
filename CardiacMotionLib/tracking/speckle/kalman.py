"""The constant-velocity model of the speckles (the paper's section 3.5).

All coordinates share one covariance, so the filter is two by two however many speckles there are.
"""

import numpy as np

# The paper's values. Only their ratio matters, and it leaves the peaks of the motion standing.
PROCESS_NOISE, MEASUREMENT_NOISE = 0.2, 0.01
_UNKNOWN_VELOCITY = 1e3


class Kalman:
    """States are [2, ...]: positions, and velocities a frame interval."""

    def __init__(self, start: np.ndarray) -> None:
        self._filtered = [(np.stack([start, np.zeros_like(start)]), np.diag([0.0, _UNKNOWN_VELOCITY]))]
        self._predicted: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []

    def predict(self, interval: float) -> np.ndarray:
        """The positions expected after that many frame intervals."""
        state, covariance = self._filtered[-1]
        transition = np.array([[1.0, interval], [0.0, 1.0]])
        spread = transition @ covariance @ transition.T + PROCESS_NOISE * interval * np.eye(2)
        self._predicted.append((np.tensordot(transition, state, 1), spread, transition))
        return self._predicted[-1][0][0]

    def update(self, measured: np.ndarray) -> None:
        state, covariance, _ = self._predicted[-1]
        gain = covariance[0] / (covariance[0, 0] + MEASUREMENT_NOISE)
        self._filtered.append(
            (state + np.multiply.outer(gain, measured - state[0]), covariance - np.outer(gain, covariance[0]))
        )

    def smoothed(self) -> np.ndarray:
        """All positions [step, ...], each given all measurements (Rauch, Tung and Striebel)."""
        states = [self._filtered[-1][0]]
        for (state, covariance), (ahead, spread, transition) in zip(
            self._filtered[-2::-1], self._predicted[::-1], strict=True
        ):
            gain = covariance @ transition.T @ np.linalg.inv(spread)
            states.append(state + np.tensordot(gain, states[-1] - ahead, 1))
        return np.array(states[::-1])[:, 0]
