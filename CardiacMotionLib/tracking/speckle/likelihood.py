"""The multiplicative Rayleigh model of two looks at one speckle (the paper's Eq. 9)."""

import numpy as np


def cost(difference: np.ndarray) -> np.ndarray:
    """2 ln cosh(ln b − ln a), which is Eq. 9's term less a constant, of that difference in nepers."""
    size = np.abs(difference)
    return 2 * (size + np.log1p(np.exp(-2 * size)) - np.float32(np.log(2)))


def slope(difference: np.ndarray) -> np.ndarray:
    """The derivative of `cost`."""
    return 2 * np.tanh(difference)


def curvature(difference: np.ndarray) -> np.ndarray:
    """The derivative of `slope`."""
    return 2 - 2 * np.tanh(difference) ** 2
