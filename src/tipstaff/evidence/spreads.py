"""Learns how much things differ, which decides how much is pooled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Floats

_LOG_SCALES = np.linspace(-7, 7, 57)
_SCALES = np.exp(_LOG_SCALES)
_COMMON_PRIOR = _SCALES / (1 + _SCALES) ** 2
"""Log-logistic: its tails are heavy, so a variance can fall to nothing when the effects prove not to exist."""
_STRAY = 0.7
"""The standard deviation of a kind's log variance about the common scale."""
_KINSHIP = np.exp(-0.5 * ((_LOG_SCALES[:, None] - _LOG_SCALES) / _STRAY) ** 2) + 1e-12
_MAX_SAMPLE = 4000


class Spreads(NamedTuple):
    """Variances in log-odds."""

    agent: float = 0.25
    cell: float = 0.75
    task: float = 1.0
    noise: float = 0.1
    """Of a graded result."""
    skill: float = 0.1
    slope: float = 16.0


class Effects(NamedTuple):
    """The posteriors of one kind of effect, which were reached under an assumed variance."""

    mean: Floats
    variance: Floats
    assumed: Floats | float
    typical: float


def learn_spreads(kinds: Sequence[Effects]) -> list[float]:
    """Each kind's variance, as its posterior's geometric mean, which is `typical` when nothing is known.

    The kinds share a scale, from which each may stray: where agents differ in one way, they tend to in the others.
    """
    likelihood = np.array([_likelihood(kind) for kind in kinds])
    given_common = likelihood @ _KINSHIP
    common = _COMMON_PRIOR * given_common.prod(axis=0)
    belief = likelihood * ((common / given_common) @ _KINSHIP)
    scales = np.exp(belief @ _LOG_SCALES / belief.sum(axis=1))
    return [kind.typical * float(scale) for kind, scale in zip(kinds, scales, strict=True)]


def _likelihood(kind: Effects) -> Floats:
    precision, shift = np.maximum(1 / kind.variance - 1 / kind.assumed, 0), kind.mean / kind.variance
    informed = np.flatnonzero(precision > 1e-9)
    sample = informed[:: len(informed) // _MAX_SAMPLE + 1]
    candidates = kind.typical * _SCALES[:, None]
    widening = 1 + candidates * precision[sample]
    fit = 0.5 * (candidates * shift[sample] ** 2 / widening - np.log(widening)).sum(axis=1)
    return np.asarray(np.exp(fit - fit.max()))
