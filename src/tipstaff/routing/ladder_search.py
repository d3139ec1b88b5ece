"""Finds the ladders worth having, from the cheapest to the surest, by beam search over a table of scenarios."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Floats, Ints
from tipstaff.routing.scenarios import Scenarios

_BEAM = 128
_BANDS = 32


@dataclass(frozen=True, slots=True)
class Check:
    """What tells success from failure after each attempt but the last, whose work stands whatever a check says."""

    cost: float = 0.0
    false_pass: float = 0.0
    """The share of bad work that it accepts."""
    false_fail: float = 0.0
    """The share of good work that it rejects."""

    def rejects(self, chance: Floats) -> Floats:
        return chance * self.false_fail + (1 - chance) * (1 - self.false_pass)


class Ladders(NamedTuple):
    steps: Ints
    """A row of agents' columns for each ladder, padded with -1."""
    success: Floats
    cost: Floats
    lost: Floats
    """The share of tasks that it fails and that the rival solves."""


def search(table: Scenarios, check: Check, rival: int, max_steps: int) -> Ladders:
    """Every ladder that the search met, shortest first. In a small roster that is all but the worse orders."""
    chance, cost, weight = table[:3]
    agents, rejected = chance.shape[1], check.rejects(chance)
    shared = chance * chance[:, [rival]]
    shared[:, rival] = chance[:, rival]
    rival_success = weight @ chance[:, rival]
    # A prefix has been checked at every step. `unsolved` is the weight of each row that goes on to the next agent.
    steps, unsolved = np.full((1, max_steps), -1), weight[None, :]
    success, spent, kept = np.zeros((3, 1))
    found = []
    for depth in range(min(max_steps, agents)):
        prefix, agent = np.nonzero((steps[:, :depth, None] != np.arange(agents)).all(axis=1))
        gain, bill, overlap = ((unsolved @ each)[prefix, agent] for each in (chance, cost, shared))
        steps = steps[prefix]
        steps[:, depth] = agent
        success, spent, kept = success[prefix], spent[prefix] + bill, kept[prefix]
        lost = np.where((steps == rival).any(axis=1), 0, np.maximum(rival_success - kept - overlap, 0))
        found.append(Ladders(steps, success + gain, spent, lost))

        success, kept = success + gain * (1 - check.false_fail), kept + overlap * (1 - check.false_fail)
        spent = spent + check.cost * unsolved.sum(axis=1)[prefix]
        best = _promising(steps, success, spent)
        unsolved = unsolved[prefix[best]] * rejected.T[agent[best]]
        steps, success, spent, kept = steps[best], success[best], spent[best], kept[best]
    return Ladders(*map(np.concatenate, zip(*found, strict=True)))


def _promising(steps: Ints, success: Floats, cost: Floats) -> Ints:
    """The cheapest few prefixes in each band of success, so that the beam covers every goal."""
    if len(cost) <= _BEAM:
        return np.arange(len(cost))
    band = np.searchsorted(np.linspace(success.min(), success.max(), _BANDS), success)
    order = np.argsort(band + cost / (2 * cost.max() or 1))
    rank = np.arange(len(order)) - np.searchsorted(band[order], band[order])
    order = order[np.argsort(np.minimum(rank, 4 * _BEAM).astype(np.int16), kind="stable")[: 4 * _BEAM]]
    # The same agents in another order leave the same tasks unsolved, and the cheapest order comes first.
    _, first = np.unique(_set_keys(steps[order]), return_index=True)
    return np.union1d(order[np.sort(first)[:_BEAM]], success.argmax())


def _set_keys(steps: Ints) -> Ints:
    """A number for each row's set of agents. Beyond 64 bits it wraps, where a clash would only narrow the beam."""
    return np.asarray(np.sort(steps, axis=1) @ 65_537 ** np.arange(steps.shape[1]))
