"""What the ability model expects of some agents on one task."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Floats, as_measurement, flattening, sigmoid
from tipstaff.evidence.pooling import Belief
from tipstaff.evidence.spreads import Spreads


class Seen(NamedTuple):
    """A result on the task in hand."""

    agent: str
    skill: str
    score: float
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class Forecast:
    """Arrays have a row for each agent and a column for each skill, and are in log-odds."""

    mean: Floats
    """Ability plus this task's ease."""
    variance: Floats
    """Of ability plus this task's ease."""
    ability_variance: Floats
    """The part of the doubt that more evidence on the agent would remove, and so what exploring is worth."""
    ease: float
    """Zero for a typical task, and below it for a hard one."""
    ease_variance: float

    def expected(self, optimism: Floats | float = 0.0) -> Floats:
        """The expected score, or chance of passing, with each ability raised by so many standard deviations.

        Pass an array of standard normal draws for Thompson sampling.
        """
        return sigmoid(flattening(self.variance) * (self.mean + optimism * np.sqrt(self.ability_variance)))

    def interval(self, level: float = 0.9) -> tuple[Floats, Floats]:
        """Bounds on the score that an agent would average over many such tasks."""
        reach = NormalDist().inv_cdf(0.5 + level / 2) * np.sqrt(self.ability_variance)
        slope = flattening(self.ease_variance)
        return sigmoid(slope * (self.mean - reach)), sigmoid(slope * (self.mean + reach))


def conditioned(
    shape: tuple[int, int], belief: Belief, covariance: Floats, seen: Sequence[Seen], spreads: Spreads
) -> Forecast:
    """Takes in results on one task, a Kalman step each. The belief's last cells are those of the results.

    `covariance` is between each of its cells and those.
    """
    size = shape[0] * shape[1]
    mean, variance, ability_variance = belief.mean.copy(), belief.variance + spreads.task, belief.variance.copy()
    ease, ease_variance = 0.0, spreads.task
    with_result, ease_with_result = covariance + spreads.task, np.full(len(seen), spreads.task)
    for index, (_, _, score, weight) in enumerate(seen):
        own = size + index
        value, error = as_measurement(np.array(score), np.array(0 < score < 1), mean[own], variance[own], spreads.noise)
        gain = weight / (weight * variance[own] + error)
        surprise = gain * (value - mean[own])
        column, ease_part = with_result[:, index].copy(), ease_with_result[index]
        mean += column * surprise
        variance -= column**2 * gain
        ability_variance -= (column - ease_part) ** 2 * gain
        ease, ease_variance = ease + ease_part * surprise, ease_variance - ease_part**2 * gain
        with_result -= np.outer(column, column[size:] * gain)
        ease_with_result -= ease_part * column[size:] * gain
    mean, variance, ability_variance = (row[:size].reshape(shape) for row in (mean, variance, ability_variance))
    return Forecast(mean, variance, ability_variance, float(ease), float(ease_variance))
