"""Plays ladders on recorded outcomes. It shares no arithmetic with the code that chooses them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tipstaff.evidence.logits import Flags, Floats, Ints
from tipstaff.outcomes.stored import Stored
from tipstaff.routing.ladder_search import Check

_CASCADE_STEPS = 5
_CASCADE_AGENTS = 30


class Score(NamedTuple):
    success: float
    cost_usd: float


@dataclass(frozen=True)
class Recorded:
    """Tasks by agents. An attempt that was never made has no success and no cost, so a ladder skips it."""

    agents: list[str]
    domains: list[str]
    domain: Ints
    group: Ints
    """Tasks whose ids agree after the first colon are the same problem, and stay in one half."""
    made: Flags
    success: Floats
    cost: Floats
    """A blank is the agent's mean in that domain."""
    task_of: Ints
    """The row of each outcome."""

    @classmethod
    def of(cls, stored: Sequence[Stored]) -> Self:
        outcomes = [each.outcome for each in stored]
        tasks, task = _numbered([f"{each.skill}\0{each.task}" for each in outcomes])
        agents, agent = _numbered([each.agent for each in outcomes])
        domains, domain = _numbered([name.partition("\0")[0] for name in tasks])
        _, group = _numbered([name.partition("\0")[2].split(":", 1)[-1] for name in tasks])
        cell, shape = task * len(agents) + agent, (len(tasks), len(agents))
        success = _means(cell, np.array([each.score for each in outcomes]), shape)
        dollars = np.array([each.cost_nano for each in outcomes], float) / 1e9
        cost = _means(cell, dollars, shape)
        for usual in (
            _means(domain[task] * len(agents) + agent, dollars, (len(domains), len(agents)))[domain],
            _means(agent, dollars, (1, len(agents))),
            _means(0 * agent, dollars, (1, 1)),
            np.ones(1),
        ):
            cost = np.where(np.isnan(cost), usual, cost)
        made = ~np.isnan(success)
        return cls(agents, domains, domain, group, made, np.nan_to_num(success), cost * made, task)

    def half(self, seed: int) -> Flags:
        groups = self.group.max() + 1
        return np.asarray(np.random.default_rng(seed).permutation(groups)[self.group] < groups // 2)

    def best_single(self, tasks: Flags) -> str:
        attempts = np.maximum(self.made[tasks].sum(axis=0), 1)
        success, cost = self.success[tasks].sum(axis=0) / attempts, self.cost[tasks].sum(axis=0) / attempts
        return self.agents[int(np.lexsort((cost, -success))[0])]

    def play(self, ladders: Mapping[str, Sequence[str]], tasks: Flags, check: Check) -> Score:
        """Each domain's ladder on the tasks, in expectation over the check's errors. The last step is not checked."""
        solved = spent = 0.0
        for number, name in enumerate(self.domains):
            rows = np.flatnonzero(tasks & (self.domain == number))
            going = np.ones(len(rows))
            for step, agent in enumerate(ladders[name], 1):
                made, good, cost = (
                    each[rows, self.agents.index(agent)] for each in (self.made, self.success, self.cost)
                )
                last = step == len(ladders[name])
                kept_good, kept_bad = (1, 1) if last else (1 - check.false_fail, check.false_pass)
                solved += going @ good * kept_good
                spent += going @ (cost + made * (0 if last else check.cost))
                going = going * (1 - good * kept_good - (made - good) * kept_bad)
        return Score(float(solved / tasks.sum()), float(spent / tasks.sum()))

    def oracle(self, tasks: Flags) -> Score:
        """In hindsight, the cheapest of the agents that did best on each task."""
        success, made = self.success[tasks], self.made[tasks]
        best = success.max(axis=1, keepdims=True)
        return Score(
            float(best.mean()), float(np.where(made & (success == best), self.cost[tasks], np.inf).min(axis=1).mean())
        )

    def fixed_cascade(self, tasks: Flags) -> list[str]:
        """The cheapest set of up to five agents, tried in order of cost, that matches the best one on these tasks."""
        rival = self.agents.index(self.best_single(tasks))
        failure, cost = 1 - self.success[tasks], self.cost[tasks]
        allowed, by_cost = failure[:, rival].sum() + 1e-9, np.argsort(cost.sum(axis=0))
        best: tuple[float, list[int]] = (cost[:, rival].sum(), [rival])

        def extend(chosen: list[int], going: Floats, spent: float, rest: Ints) -> None:
            nonlocal best
            totals, left = spent + going @ cost[:, rest], going @ failure[:, rest]
            for place in np.flatnonzero(totals < best[0]):
                longer = [*chosen, rest[place]]
                if left[place] <= allowed:
                    best = min(best, (totals[place], longer))
                elif len(longer) < _CASCADE_STEPS and totals[place] < best[0]:
                    extend(longer, going * failure[:, rest[place]], totals[place], rest[place + 1 :])

        # The search is exhaustive, so a large roster is cut to its cheapest agents and its best.
        extend([], np.ones(len(cost)), 0, by_cost[(np.arange(len(by_cost)) < _CASCADE_AGENTS) | (by_cost == rival)])
        return [self.agents[column] for column in best[1]]


def _numbered(names: list[str]) -> tuple[list[str], Ints]:
    numbers = {name: number for number, name in enumerate(sorted(set(names)))}
    return list(numbers), np.array([numbers[name] for name in names])


def _means(cell: Ints, values: Floats, shape: tuple[int, int]) -> Floats:
    known, size = ~np.isnan(values), shape[0] * shape[1]
    total, count = np.bincount(cell[known], values[known], size), np.bincount(cell[known], minlength=size)
    return np.where(count, total / np.maximum(count, 1), np.nan).reshape(shape)
