"""Open tools that follow a heart, each given what helps it."""

from collections.abc import Callable

import numpy as np

Step = Callable[[int, int, np.ndarray, np.ndarray], np.ndarray]
"""(frame, next frame, where the wall is, points) to the points in the next frame."""
