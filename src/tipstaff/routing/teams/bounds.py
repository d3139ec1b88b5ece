"""The most that a partial plan can still become. The search is exact only because these never fall short.

Cost and time are bounded by the cheapest and fastest owner of each remaining step. Quality is harder, since each
further member has a price: it is the facility location problem, and is bounded by its dual. Each step gets a *floor*,
set so that no newcomer's gains above the floors repay the price of joining. The remaining steps are then worth at
most the better of the floor and the team's best member, each.

Cost above the cheapest is folded into a step's *worth*, so that the best owner and the cheapest cannot both be
assumed. That is safe because Q - x <= Q * exp(-x / top) whenever Q <= top.
"""

import math
from dataclasses import replace

import numpy as np

from tipstaff.evidence.logits import Floats, Ints
from tipstaff.routing.teams.problem import Drafts, Moves, Problem

_BARRED = -1e4
_MAX_FLOOR_SETS = 16
_FEW_STEPS = 8
"""Up to this many, finer bounds take longer to make than they save."""


class Bounds:
    def __init__(self, problem: Problem) -> None:
        dearest, slowest = problem.worst()
        self.problem, self.prices = problem, problem.prices.up_to(dearest, slowest)
        # Lateness is slow to work out, and adds little to a bound when no plan is expected to be late.
        far = slowest < (self.prices.deadline or 0) / 2
        self._rough = replace(self.prices, deadline=None) if far else self.prices
        steps, allowed = len(problem.after), problem.allowed
        cheapest = np.where(allowed, problem.cost, np.inf).min(axis=1)
        self._cost_left = np.append(np.cumsum(cheapest[::-1])[::-1], 0)
        self._tails = _tails(np.where(allowed, problem.seconds, np.inf).min(axis=1).tolist(), problem.after)

        joining = problem.joining + (problem.pairs.most(problem.max_team - 1) if problem.pairs else 0)
        # A gain from joining has no place in the dual, so it is granted on every step instead.
        worth = np.where(allowed, problem.log_quality + np.maximum(joining, 0), _BARRED)
        top = math.exp(min(max(problem.base + worth.max(axis=1).sum() + min(joining.max(), 0), -20), 0))
        rate = problem.prices.dollar / top
        self.worth = worth - rate * np.maximum(problem.cost - cheapest[:, None], 0)
        self.entry = np.maximum(-joining, 0) + rate * problem.fee

        self._stride = -(-steps // _MAX_FLOOR_SETS)
        self._floors = {0.0: _floors(self.worth, self.entry, self._stride)}
        self._limited = problem.max_team < min(allowed.shape) or problem.anchor is not None
        if problem.max_team < min(allowed.shape) and steps > _FEW_STEPS:
            # A cap is like a higher price of joining, refunded for each free place.
            spread = float(self.worth.max(axis=1).sum() - self.worth.sum(axis=0).max())
            for toll in (min(spread, 10) / problem.max_team * share for share in (0.1, 0.4)):
                self._floors[toll] = _floors(self.worth, self.entry + toll, self._stride)

    def of_owners(self) -> Floats:
        """For each step and agent, the most that any plan with that owner can be."""
        floors = self._floors[0.0][0, :, None]
        above = self.worth - floors
        log_quality = floors.sum() + np.maximum(above, 0).sum(axis=0) - self.entry + np.minimum(above, 0)
        problem = self.problem
        seconds = problem.seconds + self._tails[:, None]
        merit = self._rough.merit(problem.base + log_quality, self._cost_left[:1], seconds)
        return np.where(problem.allowed, merit, -np.inf)

    def of_moves(self, drafts: Drafts, best: Floats, agents: Ints, moves: Moves) -> Floats:
        """`best` is the worth of each draft's best member, for each step after this one."""
        problem, step = self.problem, len(drafts.owners)
        makespan = moves.end + self._tails[step]
        if step:
            makespan = np.maximum(makespan, (drafts.ends + self._tails[:step, None]).max(axis=0)[:, None])
        cost, seconds = moves.cost + self._cost_left[step + 1], problem.stretched(makespan, moves.size)
        rest, prices = self._rest(drafts, best, agents, moves.size), self._rough if len(best) else self.prices
        merit = prices.merit(moves.log_quality + rest, cost, seconds)
        return np.where(rest > -np.inf, merit, -np.inf) if self._limited else merit

    def _rest(self, drafts: Drafts, best: Floats, agents: Ints, size: Ints) -> Floats:
        """The most that the later steps can be worth: minus infinity if the team's limits cannot then be met."""
        problem, step = self.problem, len(drafts.owners) + 1
        worth = self.worth[step:, agents]
        rest = unlimited = _best_sum(best, self._floor(0.0, step), worth)
        if not self._limited:
            return rest
        places = problem.max_team - size
        for toll in list(self._floors)[1:]:
            rest = np.minimum(rest, _best_sum(best, self._floor(toll, step), worth) + toll * places)
        if (places == 0).any():
            rest = np.where(places == 0, _best_sum(best, np.array(-np.inf), worth), rest)
        if (anchor := problem.anchor) is not None:
            owing = (size > 1) & (agents != anchor) & (drafts.owners != anchor).all(axis=0)[:, None]
            rest = np.where(owing, np.minimum(rest, unlimited + self._debt(step, anchor)), rest)
            places = places - owing
        return np.where(places < 0, -np.inf, rest)

    def _floor(self, toll: float, step: int) -> Floats:
        floors = self._floors[toll]
        return floors[min(step // self._stride, len(floors) - 1), step:, None]

    def _debt(self, step: int, agent: int) -> float:
        """The least that is lost, against the floors, by having to take this agent in."""
        above = self.worth[step:, agent] - self._floor(0.0, step)[:, 0]
        return float(np.maximum(above, 0).sum() + min(above.max(initial=-np.inf), 0) - self.entry[agent])


def _best_sum(best: Floats, floor: Floats, worth: Floats) -> Floats:
    total: Floats = np.maximum(np.maximum(best, floor)[:, :, None], worth[:, None, :]).sum(axis=0)
    return total


def _tails(fastest: list[float], after: list[list[int]]) -> Floats:
    """The least time from each step's end to the end of the task."""
    tails = [0.0] * len(after)
    for step in reversed(range(len(after))):
        for earlier in after[step]:
            tails[earlier] = max(tails[earlier], fastest[step] + tails[step])
    return np.array(tails)


def _floors(worth: Floats, entry: Floats, stride: int) -> Floats:
    """Floors for the steps from 0 on, from `stride` on, and so on: the fewer are left, the lower they can go.

    Each starts at its step's best worth. They sink in turns, and by a little at first, so that no step uses up an
    agent's whole price of joining while others could have shared it.
    """
    steps = len(worth)
    floors = np.tile(worth.max(axis=1), (-(-steps // stride), 1))
    slack = np.tile(entry, (len(floors), 1))
    for share in (1 / steps, steps**-0.5, 0.5, 1) if steps > _FEW_STEPS else (1.5 / (steps + 1), 1):
        for step, row in enumerate(worth):
            floor, room = floors[: step // stride + 1, step, None], slack[: step // stride + 1]
            level = np.minimum(row, floor)
            floor[:] = (level - share * room).max(axis=1, keepdims=True)
            room -= np.maximum(level - floor, 0)
    return floors
