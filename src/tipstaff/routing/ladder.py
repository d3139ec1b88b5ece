"""The order in which to try agents, when a check can tell success from failure.

    history = History()                                      # or `outcomes.trust.history_of(outcomes)`
    history.join("cheap", {"code": 0.6}, quote=0.05)
    ladder = Choices(history, "code", explore=np.random.default_rng(7)).ladder()
    for agent in ladder.agents:                              # until one passes
        history.add(Attempt(task, "code", agent, score, cost))

Pass `explore` when the ladder's own attempts are all that the history will learn from. A ladder aims at the best
agent's success and no more: to go on while money lasts, ask again with `agents` set to those not yet tried.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Floats
from tipstaff.evidence.threads import one_thread
from tipstaff.routing.history import History
from tipstaff.routing.ladder_search import Check, search
from tipstaff.routing.scenarios import Scenarios, scenarios

MAX_STEPS = 6
_CAUTION = 0.5
"""Standard errors by which a ladder without the best agent must beat it, since the luckiest of many is chosen."""
_RESAMPLES = 100
_TIE = 1e-9


class Goal(NamedTuple):
    """With neither a target nor a budget, the goal is the best single agent's success at the least cost."""

    target: float | None = None
    """The share of tasks to solve, at the least cost."""
    budget: float | None = None
    """The most that a task may cost on average, in dollars. Without a target, it buys as much success as it can."""


@dataclass(frozen=True, slots=True)
class Step:
    agent: str
    reached: float
    """The share of tasks that get this far."""
    success: float
    """The share solved if the ladder ended here."""
    cost: float
    """The mean cost a task if the ladder ended here."""


@dataclass(frozen=True, slots=True)
class Ladder:
    steps: tuple[Step, ...]
    best_single: Step
    met: bool
    """False when no ladder meets the goal, and this is the nearest."""
    unpriced: tuple[str, ...]
    """Agents whose cost is a guess, since they have neither a quote nor a recorded cost."""

    @property
    def agents(self) -> list[str]:
        return [step.agent for step in self.steps]

    @property
    def success(self) -> float:
        return self.steps[-1].success

    @property
    def cost(self) -> float:
        return self.steps[-1].cost


class Offers(NamedTuple):
    success: Floats
    cost: Floats
    doubt: Floats
    """The standard error of each success, less the best single agent's."""
    par: float
    """The success that the best single agent can be expected to repeat."""

    def pick(self, goal: Goal) -> tuple[int, bool]:
        """The best offer for a goal, and whether it meets it. Of equals, the first."""
        (success, cost, doubt, par), (target, budget) = self, goal
        affordable = cost <= (np.inf if budget is None else budget + _TIE)
        if not affordable.any():
            return int(cost.argmin()), False
        needed = target if target is not None else np.inf if budget is not None else par + _CAUTION * doubt
        enough = affordable & (success >= needed - _TIE)
        met = target is None or bool(enough.any())
        if not enough.any():
            enough = affordable & (success >= success[affordable].max() - _TIE)
        cheapest = enough & (cost <= cost[enough].min() + _TIE)
        return int(np.where(cheapest, success.round(9), -1).argmax()), met


class Choices:
    """The ladders that a history offers for one skill, or for its whole mix of skills."""

    def __init__(
        self,
        history: History,
        skill: str | None = None,
        check: Check | None = None,
        agents: Sequence[str] | None = None,
        explore: np.random.Generator | None = None,
        max_steps: int = MAX_STEPS,
    ) -> None:
        self._agents = sorted(set(history.candidates(skill) if agents is None else agents))
        if not self._agents:
            raise ValueError("a ladder needs at least one agent")
        self._check = check or Check()
        with one_thread():
            self._table = table = scenarios(history, self._agents, skill, explore)
            success = table.weight @ table.chance
            self._best = int(np.lexsort((table.weight @ table.cost, -success.round(9)))[0])
            self._found = found = search(table, self._check, self._best, max_steps)
            par = success[self._best] - (0 if explore else _luck(table))
        # A history of cheap successes never shows that a dear agent is better, so exploring always keeps the rival.
        doubt = np.where(found.lost > 0, np.inf, 0) if explore else np.sqrt(2 * found.lost / table.evidence)
        self.offers = Offers(found.success, found.cost, doubt, par)
        self.singles = dict(zip(self._agents, success.tolist(), strict=True))
        """Each agent's success alone."""

    def ladder(self, goal: Goal | None = None) -> Ladder:
        return self.offer(*self.offers.pick(goal or Goal()))

    def offer(self, index: int, met: bool) -> Ladder:
        unpriced = tuple(name for name, priced in zip(self._agents, self._table.priced, strict=True) if not priced)
        steps = self._played([column for column in self._found.steps[index] if column >= 0])
        return Ladder(steps, self._played([self._best])[0], met, unpriced)

    def _played(self, columns: list[int]) -> tuple[Step, ...]:
        (chance, cost, unsolved), check = self._table[:3], self._check
        steps, success, spent = [], 0.0, 0.0
        for column in columns:
            reached, gain = float(unsolved.sum()), float(unsolved @ chance[:, column])
            spent += float(unsolved @ cost[:, column])
            steps.append(Step(self._agents[column], reached, success + gain, spent))
            success, spent = success + gain * (1 - check.false_fail), spent + reached * check.cost
            unsolved = unsolved * check.rejects(chance[:, column])
        return tuple(steps)


def _luck(table: Scenarios) -> float:
    """How much of the best agent's success it owes to being picked as the best, by a bootstrap over tasks."""
    success = table.weight @ table.chance
    jolts = np.random.default_rng(0).standard_normal((_RESAMPLES, len(table.weight)))
    error = (jolts * np.sqrt(table.weight / table.evidence)) @ (table.chance - success)
    error = np.concatenate([error, -error])
    return float(error[np.arange(len(error)), (success + error).argmax(axis=1)].mean())
