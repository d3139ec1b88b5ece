"""Partial pooling: the exact normal posterior of every ability, given what was measured of each.

    ability[agent, skill] = level + slope * claim + offset[skill] + general[agent] + special[agent, skill]

The first three are the shared effects. The last two are integrated out agent by agent, so the work is linear in the
roster. An agent and a skill together are a cell.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Floats, Ints
from tipstaff.evidence.spreads import Effects, Spreads, learn_spreads

TYPICAL_CLAIM = 0.7
_USUAL_CLAIMS, _CLOSE_CLAIMS = 0.2, 0.05
"""Standard deviations of the claims in a roster."""
_EXCEPTIONAL = 3.0
"""In standard deviations."""
MAX_OFFSETS = 64
"""Later skills have no offset of their own, which bounds the size of the shared system. Their cells absorb it."""


@dataclass(frozen=True, slots=True)
class Prior:
    """What is believed before any evidence, in log-odds. Evidence moves every part of it."""

    level: float = 0.8
    """The ability of an agent that makes the typical claim."""
    level_variance: float = 0.5
    slope: float = 4.0
    """Ability per unit of advertised skill. It is linear, so that claiming perfection buys little."""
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
    spread: Floats
    """The variance of its special part, before any evidence."""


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

        before = 1 / np.array([prior.level_variance, spreads.slope, *[spreads.skill] * (effects - 2)])
        start = np.array([prior.level, prior.slope, *[0.0] * (effects - 2)])
        self._covariance = np.linalg.inv(np.diag(before) + cells.design.T @ weighted - overlap.T @ self._overlap)
        self._effects = self._covariance @ (before * start + shift @ cells.design - agent_shift @ self._overlap)
        self._general = agent_shift * self._general_variance - self._overlap @ self._effects

    def belief(self, cells: Cells) -> Belief:
        """A cell that is far from what the pool expects is an exception, and is pooled less than the others."""
        expected, precision = (
            cells.design @ self._effects + self._general[cells.agent],
            np.maximum(cells.precision, 1e-9),
        )
        gap = cells.shift / precision - expected
        spread = self.spreads.cell + np.maximum(gap**2 - _EXCEPTIONAL**2 * (self.spreads.cell + 1 / precision), 0)
        pooled = 1 / (1 + cells.precision * spread)
        loading = pooled[:, None] * (cells.design - self._overlap[cells.agent])
        variance = self._shared_variance(loading) + pooled * (pooled * self._general_variance[cells.agent] + spread)
        return Belief(pooled * (cells.shift * spread + expected), variance, pooled, loading, spread)

    def covariance(self, agent: Ints, skill: Ints, belief: Belief, chosen: slice) -> Floats:
        """Between every cell of a belief and the chosen ones among them."""
        pooled = belief.pooled[:, None]
        same_agent, same_skill = agent[:, None] == agent[chosen], skill[:, None] == skill[chosen]
        own = belief.pooled[chosen] * self._general_variance[agent[chosen]] + same_skill * belief.spread[chosen]
        covariance: Floats = belief.loading @ (self._covariance @ belief.loading[chosen].T) + same_agent * pooled * own
        return covariance

    def relearned(self, prior: Prior, cells: Cells, belief: Belief) -> Spreads:
        """The spreads, with those of the abilities' parts moved to what these cells show."""
        cell = belief.spread
        general_variance = self._general_variance + self._shared_variance(self._overlap)
        special = cell * (cells.shift - cells.precision * belief.mean)
        special_variance = cell - cell**2 * cells.precision * (1 - cells.precision * belief.variance)
        effects, doubt = self._effects, np.diag(self._covariance)
        kinds = {
            "agent": (self._general, general_variance),
            "cell": (special, special_variance),
            "skill": (effects[2:], doubt[2:]),
            "slope": (effects[1:2] - prior.slope, doubt[1:2]),
        }
        assumed, typical = self.spreads._asdict() | {"cell": cell}, prior.spreads._asdict()
        # Where claims lie close together, a small difference between them may stand for a large one in ability.
        apart = round(float(cells.design[:, 1].std()), 9) or _USUAL_CLAIMS
        typical["slope"] *= (_USUAL_CLAIMS / min(max(apart, _CLOSE_CLAIMS), _USUAL_CLAIMS)) ** 2
        learned = learn_spreads(
            [Effects(*posterior, assumed[name], typical[name]) for name, posterior in kinds.items()]
        )
        return self.spreads._replace(**dict(zip(kinds, learned, strict=True)))

    def _shared_variance(self, loading: Floats) -> Floats:
        variance: Floats = np.einsum("ij,ij->i", loading @ self._covariance, loading)
        return variance
