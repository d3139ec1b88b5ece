"""Partial pooling: the exact normal posterior of every ability, given what was measured of each.

    ability[agent, skill] = level + slope * claim + offset[skill] + general[agent] + special[agent, skill]

The first three are the shared effects. The last two are integrated out agent by agent, so the work is linear in the
roster. An agent and a skill together are a cell.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Floats, Ints

TYPICAL_CLAIM = 0.7
MAX_OFFSETS = 64
"""Later skills have no offset of their own, which bounds the size of the shared system. Their cells absorb it."""

_SCALES = np.geomspace(0.004, 40, 48)
_MAX_SAMPLE = 4000


class Spreads(NamedTuple):
    """Variances in log-odds. They are learned, so evidence decides how much is pooled."""

    agent: float = 0.4
    cell: float = 0.6
    task: float = 1.0
    noise: float = 0.1
    """Of a graded result."""


@dataclass(frozen=True, slots=True)
class Prior:
    """What is believed before any evidence, in log-odds. Evidence moves every part of it."""

    level: float = 0.8
    """The ability of an agent that makes the typical claim."""
    level_variance: float = 0.5
    slope: float = 4.0
    """Ability per unit of advertised skill. It is linear, so that claiming perfection buys little."""
    slope_variance: float = 16.0
    skill_variance: float = 0.2
    unclaimed: float = 0.5
    """Stands for a skill that an agent does not advertise."""
    spreads: Spreads = Spreads()  # noqa: RUF009 - a tuple


class Cells(NamedTuple):
    agent: Ints
    design: Floats
    """Each cell's row of multipliers for the shared effects."""
    precision: Floats
    """Of all that was measured of the cell."""
    shift: Floats
    """The measured mean, times its precision."""


class Belief(NamedTuple):
    mean: Floats
    variance: Floats
    pooled: Floats
    """The share of the mean that comes from other cells."""
    loading: Floats
    """How the cell moves with the shared effects."""


def design(skill: Ints, claim: Floats, skills: int) -> Floats:
    rows = np.zeros((len(skill), 2 + min(skills, MAX_OFFSETS)))
    rows[:, 0], rows[:, 1] = 1, claim - TYPICAL_CLAIM
    own = np.flatnonzero(skill < MAX_OFFSETS)
    rows[own, 2 + skill[own]] = 1
    return rows


class Pool:
    def __init__(self, prior: Prior, spreads: Spreads, cells: Cells, agents: int) -> None:
        self.spreads = spreads
        effects = cells.design.shape[1]
        pooled = 1 / (1 + cells.precision * spreads.cell)
        precision, shift = cells.precision * pooled, cells.shift * pooled
        weighted = cells.design * precision[:, None]
        self._general_variance = 1 / (1 / spreads.agent + np.bincount(cells.agent, precision, agents))
        slots = (cells.agent[:, None] * effects + np.arange(effects)).ravel()
        overlap = np.bincount(slots, weighted.ravel(), agents * effects).reshape(agents, effects)
        self._overlap: Floats = self._general_variance[:, None] * overlap.astype(float)
        agent_shift = np.bincount(cells.agent, shift, agents)

        before = 1 / np.array([prior.level_variance, prior.slope_variance, *[prior.skill_variance] * (effects - 2)])
        start = np.array([prior.level, prior.slope, *[0.0] * (effects - 2)])
        self._covariance = np.linalg.inv(np.diag(before) + cells.design.T @ weighted - overlap.T @ self._overlap)
        self._effects = self._covariance @ (before * start + shift @ cells.design - agent_shift @ self._overlap)
        self._general = agent_shift * self._general_variance - self._overlap @ self._effects

    def belief(self, cells: Cells) -> Belief:
        pooled = 1 / (1 + cells.precision * self.spreads.cell)
        mean = pooled * (cells.shift * self.spreads.cell + cells.design @ self._effects + self._general[cells.agent])
        loading = pooled[:, None] * (cells.design - self._overlap[cells.agent])
        own = pooled * (pooled * self._general_variance[cells.agent] + self.spreads.cell)
        return Belief(mean, self._shared_variance(loading) + own, pooled, loading)

    def covariance(self, agent: Ints, skill: Ints, belief: Belief, chosen: slice) -> Floats:
        """Between every cell of a belief and the chosen ones among them."""
        pooled = belief.pooled[:, None]
        same_agent, same_skill = agent[:, None] == agent[chosen], skill[:, None] == skill[chosen]
        own = belief.pooled[chosen] * self._general_variance[agent[chosen]] + same_skill * self.spreads.cell
        covariance: Floats = belief.loading @ (self._covariance @ belief.loading[chosen].T) + same_agent * pooled * own
        return covariance

    def relearned(self, prior: Prior, cells: Cells, belief: Belief) -> Spreads:
        """The spreads, with those of agents and cells moved to what these cells show."""
        agent, cell = self.spreads.agent, self.spreads.cell
        general_variance = self._general_variance + self._shared_variance(self._overlap)
        special = cell * (cells.shift - cells.precision * belief.mean)
        special_variance = cell - cell**2 * cells.precision * (1 - cells.precision * belief.variance)
        return self.spreads._replace(
            agent=learn_spread(self._general, general_variance, agent, prior.spreads.agent),
            cell=learn_spread(special, special_variance, cell, prior.spreads.cell),
        )

    def _shared_variance(self, loading: Floats) -> Floats:
        variance: Floats = np.einsum("ij,ij->i", loading @ self._covariance, loading)
        return variance


def learn_spread(mean: Floats, variance: Floats, assumed: float, typical: float) -> float:
    """The expected variance of a kind of effect, from posteriors that were reached under an assumed one.

    Its square root has a half-normal prior, which lets it fall to nothing when the effects prove not to exist.
    """
    precision, shift = np.maximum(1 / variance - 1 / assumed, 0), mean / variance
    informed = np.flatnonzero(precision > 1e-9)
    sample = informed[:: len(informed) // _MAX_SAMPLE + 1]
    candidates = typical * _SCALES
    widening = 1 + candidates[:, None] * precision[sample]
    fit = (candidates[:, None] * shift[sample] ** 2 / widening - np.log(widening)).sum(axis=1)
    log_belief = 0.5 * (fit + np.log(_SCALES) - _SCALES)
    belief = np.exp(log_belief - log_belief.max())
    return float(belief @ candidates / belief.sum()) if len(sample) else typical
