"""The log-odds scale on which abilities and difficulties add up, and what one result says on it."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]

_EDGE = 0.002


def sigmoid(x: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def logit(p: Floats) -> Floats:
    p = np.clip(p, _EDGE, 1 - _EDGE)
    return np.log(p / (1 - p))


def flattening(variance: Floats | float) -> Floats:
    """The mean of sigmoid(x) over a normal x is close to sigmoid(flattening * mean)."""
    return np.asarray((1 + np.pi / 8 * variance) ** -0.5)


def as_measurement(score: Floats, graded: Flags, mean: Floats, variance: Floats, noise: float) -> tuple[Floats, Floats]:
    """A result as a normal measurement of log-odds that were believed to be (mean, variance): its value and variance.

    A grade is measured directly. A pass or a fail becomes the measurement that moves the belief just as far.
    """
    slope = flattening(variance)
    chance = np.clip(sigmoid(slope * mean), 1e-4, 1 - 1e-4)
    information = slope * chance * (1 - chance)
    value = np.where(graded, logit(score), mean + (score - chance) / information)
    return value, np.where(graded, noise, 1 / (slope * information) - variance)
