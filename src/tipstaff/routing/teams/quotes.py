"""How far quotes hold. Until results say otherwise, an agent that does a whole task costs and takes just its quote.

Each correction is a factor, learned as a logarithm: one for all agents, one for each, one for small pieces of work
(which may cost more than their share), one for starting up, and one for the time that a larger team loses.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Flags, Floats
from tipstaff.routing.teams.records import Agent
from tipstaff.routing.teams.regression import Prediction, Regression, Term

_START_UP = 0.1
"""The share of a quote that goes on getting to know the task, however little of it the agent then does."""
_MAX_POWER = 0.9


class Piece(NamedTuple):
    """Part of a plan's cost, or of its critical path."""

    agent: str
    amount: float
    work: float | None
    """None for starting up."""


class Quotes:
    def __init__(self) -> None:
        self.cost = Regression({"all": 0.25, "agent": 0.25, "small": 0.1, "start": 0.5}, noise=0.2)
        self.time = Regression({"all": 0.25, "agent": 0.25, "small": 0.15, "team": 0.05}, noise=0.3)

    def costs(self, agents: Sequence[Agent], work: Floats, new: Flags, size: float) -> tuple[Floats, Floats]:
        """The cost of each step by each agent, and each agent's cost of starting up."""
        quote = np.array([agent.cost for agent in agents]) * _factors(self.cost, agents)
        fee = quote * new * (_START_UP * size * math.exp(self.cost.weight("start")))
        return quote * (1 - _START_UP * new) * _effort(self.cost, work), fee

    def durations(self, agents: Sequence[Agent], work: Floats) -> Floats:
        quote = np.array([(agent.seconds or 0.0) * (1 + agent.load) / agent.availability for agent in agents])
        durations: Floats = quote * _factors(self.time, agents) * _effort(self.time, work)
        return durations

    @property
    def drag(self) -> float:
        """The share by which each further member lengthens a plan."""
        return max(0.0, self.time.weight("team"))

    def cost_terms(self, pieces: Iterable[Piece]) -> Prediction:
        return self.cost.predict(_terms(list(pieces)))

    def time_terms(self, critical_path: Iterable[Piece], team_size: int) -> Prediction:
        terms, value = self.time.predict(_terms(list(critical_path)))
        return Prediction(terms | {("team",): team_size - 1}, value + math.log1p(self.drag * (team_size - 1)))


def learn_ratio(model: Regression, then: Prediction, expected: float, actual: float | None) -> None:
    """Zero has no ratio, and mostly means that nothing was measured."""
    if actual and expected:
        model.learn(then, math.log(actual / expected))


def _factors(model: Regression, agents: Sequence[Agent]) -> Floats:
    if not model.weights:
        return np.ones(len(agents))
    return np.exp([model.weight("agent", agent.id) for agent in agents]) * math.exp(model.weight("all"))


def _effort(model: Regression, work: Floats) -> Floats:
    return work ** (1 - min(model.weight("small"), _MAX_POWER))


def _terms(pieces: Sequence[Piece]) -> dict[Term, float]:
    """How the logarithm of the total moves with each weight."""
    total = sum(piece.amount for piece in pieces)
    terms: dict[Term, float] = defaultdict(float, {("all",): 1.0})
    for agent, amount, work in pieces:
        if amount:
            terms["agent", agent] += amount / total
            if work is None:
                terms["start",] += amount / total
            else:
                terms["small",] -= amount / total * math.log(work)
    return dict(terms)
