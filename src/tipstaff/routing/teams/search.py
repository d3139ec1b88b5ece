"""Branch and bound over every agent, a step at a time and many partial plans at once.

A sweep keeps every partial plan that could still be among the best, up to a width. If none that could had to be
dropped, the answer is exact. Otherwise a wider sweep follows, with the plans found so far to prune by, until the
node limit. The best bound among those dropped then says how much may have been missed.
"""

from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Floats, Ints
from tipstaff.routing.teams.bounds import Bounds
from tipstaff.routing.teams.neighbours import neighbours, starting_plans
from tipstaff.routing.teams.problem import Problem

_FIRST_WIDTH = 48
_FIRST_OWNERS = 32
"""The first sweep tries only so many for a step. Its plans usually prove the rest hopeless; if not, they are tried."""
_WIDENING = 8
_POLISH_ROUNDS = 12
_TIE = 1e-12

Owners = tuple[int, ...]


class Found(NamedTuple):
    plans: dict[Owners, float]
    """With their merits, best first."""
    gap: float
    nodes: int


def search(problem: Problem, keep: int, node_limit: int) -> Found:
    """The best `keep` plans. Those that only swap identical agents count as one."""
    return _Search(problem, keep).run(node_limit)


class _Search:
    def __init__(self, problem: Problem, keep: int) -> None:
        self.problem, self.keep, self.bounds = problem, keep, Bounds(problem)
        self.prospects, self.twins = self.bounds.of_owners(), _twins(problem)
        self.plans: dict[Owners, float] = {}
        self.nodes = 0

    def run(self, node_limit: int) -> Found:
        steps, agents = self.prospects.shape
        effort = min(steps * _FIRST_WIDTH * min(agents, _FIRST_OWNERS), node_limit)
        candidates, passed_over = self._likeliest()
        missed = min(max(self._sweep(candidates, effort), passed_over), float(self.prospects.max(axis=1).min()))
        while missed > self._bar() and (left := node_limit - self.nodes) > effort:
            effort = left if left < 3 * _WIDENING * effort else _WIDENING * effort
            missed = min(missed, self._sweep([np.flatnonzero(row) for row in self.prospects > self._bar()], effort))
        if missed > self._best() + _TIE:
            self._polish()
        return Found(self.plans, missed - self._best() if missed > self._best() + _TIE else 0.0, self.nodes)

    def _likeliest(self) -> tuple[list[Ints], float]:
        """Each step's most promising owners, and the most that a plan with any other could be."""
        ranks = self.prospects.copy()
        if self.problem.anchor is not None:
            ranks[:, self.problem.anchor] = np.inf
        order = np.argsort(-ranks, axis=1, kind="stable")
        passed_over = np.take_along_axis(self.prospects, order[:, _FIRST_OWNERS:], axis=1).max(initial=-np.inf)
        rows = zip(order[:, :_FIRST_OWNERS], self.problem.allowed, strict=True)
        return [agents[allowed[agents]] for agents, allowed in rows], float(passed_over)

    def _sweep(self, candidates: list[Ints], effort: int) -> float:
        """Tries about `effort` nodes at most, and returns the best bound among the plans that it had no room for."""
        problem, worth, bar, missed = self.problem, self.bounds.worth, self._bar(), -np.inf
        drafts, best, later = problem.blank(1), np.full((len(worth), 1), -np.inf), sum(map(len, candidates))
        for step, agents in enumerate(candidates):
            moves = problem.branches(drafts, agents)
            bound = self.bounds.of_moves(drafts, best[1:], agents, moves)
            if self.twins is not None:
                twin = self.twins[agents]
                bound[(twin >= 0) & ~(drafts.owners[..., None] == twin).any(axis=0)] = -np.inf
            self.nodes, effort, later = self.nodes + bound.size, effort - bound.size, later - len(agents)
            chosen, dropped = _fittest(bound.ravel(), bar, max(effort // later, 1) if later else self.keep)
            if not len(chosen):
                return missed
            missed = max(missed, dropped) if later else missed
            parent, column = np.divmod(chosen, len(agents))
            drafts = drafts.continued(parent, agents[column], moves, chosen)
            best = np.maximum(best[1:].take(parent, axis=1), worth[step + 1 :].take(drafts.owners[-1], axis=1))
        self._offer(drafts.owners, bound.take(chosen))
        return missed

    def _polish(self) -> None:
        """A search that was cut short may have overlooked a plain plan, or one a small change from its best."""
        self._try(starting_plans(self.problem, self.bounds.worth))
        for _ in range(_POLISH_ROUNDS if self.plans else 0):
            before = self._best()
            self._try(neighbours(np.array(next(iter(self.plans))), self.bounds.worth))
            if self._best() <= before + _TIE:
                break

    def _try(self, owners: Ints) -> None:
        merits = self.problem.merits(self.problem.drafted(owners), self.bounds.prices)
        best = np.argsort(-merits, kind="stable")[: 4 * self.keep]
        self._offer(owners[:, best], merits[best])

    def _offer(self, owners: Ints, merits: Floats) -> None:
        offered = zip(map(tuple, owners.T.tolist()), merits.tolist(), strict=True)
        plans = {plan: merit for plan, merit in offered if merit > -np.inf} | self.plans
        self.plans = dict(sorted(plans.items(), key=lambda item: (-item[1], item[0]))[: self.keep])

    def _best(self) -> float:
        return max(self.plans.values(), default=-np.inf)

    def _bar(self) -> float:
        """What a plan must beat to be kept."""
        return min(self.plans.values()) + _TIE if len(self.plans) == self.keep else -np.inf


def _fittest(bounds: Floats, bar: float, width: int) -> tuple[Ints, float]:
    """The places of the highest bounds above the bar, and the highest that there was no room for."""
    chosen = (bounds > bar).nonzero()[0]
    if len(chosen) <= width:
        return chosen, -np.inf
    chosen = chosen[(-bounds[chosen]).argpartition(width)[: width + 1]]
    return chosen[:width], bounds.item(chosen[width])


def _twins(problem: Problem) -> Ints | None:
    """For each agent, the last one before it that is just the same, or -1. It may join only after that one."""
    if len(set((problem.log_quality.sum(axis=0) + problem.cost[0]).tolist())) == len(problem.fee):
        return None
    agents = np.arange(len(problem.fee))
    special = (agents == problem.anchor) | (problem.pairs.known if problem.pairs else False)
    tables = [problem.log_quality, problem.cost, problem.seconds, problem.allowed, problem.fee, problem.joining]
    last: dict[bytes, int] = {}
    twins = []
    for agent, column in enumerate(np.vstack([*tables, special * (agents + 1)]).T):
        twins.append(last.get(key := column.tobytes(), -1))
        last[key] = agent
    return np.array(twins)
