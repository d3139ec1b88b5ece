"""Samples tasks from an outcome file, and scores the attempts that were made at them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tipstaff.config.agents import Agent
from tipstaff.suite.ladder.replay import Recorded

BUDGET = 2
"""For each task, in multiples of the best agent's quote."""


class Task(NamedTuple):
    """Tipstaff is told the skill, the quotes and the budget, and nothing else."""

    skill: str
    quotes: dict[str, float]
    """Each agent's mean cost in the skill, as a price list would give it."""
    passes: dict[str, bool]
    bills: dict[str, float]
    """What each agent's attempt at this very task cost."""
    best: str

    @property
    def budget(self) -> float:
        return BUDGET * self.quotes[self.best]

    def agents(self, script: str) -> dict[str, Agent]:
        return {name: Agent(command=("sh", script, name), cost=quote) for name, quote in self.quotes.items()}


class Tally(NamedTuple):
    success: float
    quoted_usd: float
    """A task, at the quotes, which is what Tipstaff charges a script."""
    billed_usd: float
    """A task, at what the same attempts cost in the file."""
    attempts: float


def sample(recorded: Recorded, seed: int, count: int) -> list[Task]:
    """From the tasks that the file's best agent attempted. Every agent that attempted a task is on offer for it."""
    random = np.random.default_rng(seed)
    best = recorded.best_single(np.ones(len(recorded.domain), bool))
    tasks = []
    for row in random.permutation(np.flatnonzero(recorded.made[:, recorded.agents.index(best)]))[:count]:
        alike = recorded.domain == recorded.domain[row]
        prices = recorded.cost[alike].sum(axis=0) / np.maximum(recorded.made[alike].sum(axis=0), 1)
        present = {recorded.agents[column]: column for column in np.flatnonzero(recorded.made[row])}
        tasks.append(
            Task(
                recorded.domains[recorded.domain[row]],
                {name: round(float(prices[column]), 6) for name, column in present.items()},
                {name: bool(random.random() < recorded.success[row, column]) for name, column in present.items()},
                {name: float(recorded.cost[row, column]) for name, column in present.items()},
                best,
            )
        )
    return tasks


def tally(tasks: Sequence[Task], called: Sequence[Sequence[str]]) -> Tally:
    rows = [
        (
            any(map(task.passes.get, names)),
            sum(task.quotes[n] for n in names),
            sum(task.bills[n] for n in names),
            len(names),
        )
        for task, names in zip(tasks, called, strict=True)
    ]
    return Tally(*np.mean(rows, axis=0).tolist())


def always_best(tasks: Sequence[Task]) -> Tally:
    return tally(tasks, [[task.best] for task in tasks])
