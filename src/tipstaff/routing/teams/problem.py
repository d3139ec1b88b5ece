"""The choice of owners as numbers: tables, prices and limits, and the arithmetic of many partial plans at once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tipstaff.evidence.logits import Flags, Floats, Ints
from tipstaff.routing.teams.pairs import Pairs
from tipstaff.routing.teams.prices import Prices

_OUTSIDE = -1.0
"""When an agent that is not in the team is free."""


class Moves(NamedTuple):
    """Drafts after one more step, with a row for each draft and a column for each owner tried."""

    new: Flags
    end: Floats
    log_quality: Floats
    cost: Floats
    size: Ints


class Drafts(NamedTuple):
    """Plans with owners for the first few steps. The last axis runs over the plans."""

    owners: Ints
    members: Ints
    """As `owners`, but -1 where the owner has an earlier step."""
    ends: Floats
    log_quality: Floats
    cost: Floats
    size: Ints

    def continued(self, parents: Ints, owners: Ints, moves: Moves, chosen: Ints) -> "Drafts":
        """The chosen moves as drafts. Each comes with the draft that it continues, and its new owner."""
        return Drafts(
            np.concatenate([self.owners.take(parents, axis=1), [owners]]),
            np.concatenate([self.members.take(parents, axis=1), [np.where(moves.new.take(chosen), owners, -1)]]),
            np.concatenate([self.ends.take(parents, axis=1), [moves.end.take(chosen)]]),
            moves.log_quality.take(chosen),
            moves.cost.take(chosen),
            moves.size.take(chosen),
        )


@dataclass(frozen=True, slots=True)
class Problem:
    """Tables have a row for each step, in schedule order, and a column for each agent."""

    log_quality: Floats
    cost: Floats
    seconds: Floats
    allowed: Flags
    after: list[list[int]]
    fee: Floats
    """What each agent adds to cost by being in the team, and `joining` to log quality."""
    joining: Floats
    pairs: Pairs | None
    base: float
    """Log quality before any step has an owner."""
    drag: float
    """The share by which each further member lengthens the plan."""
    prices: Prices
    max_team: int
    anchor: int | None
    """The agent that any team of two or more must include."""

    def blank(self, count: int) -> Drafts:
        owners, nothing = np.empty((0, count), np.intp), np.zeros(count)
        return Drafts(owners, owners, np.empty((0, count)), nothing + self.base, nothing, np.zeros(count, np.intp))

    def branches(self, drafts: Drafts, agents: Ints) -> Moves:
        """Tries each of these agents on every draft."""
        columns = np.full(len(self.fee), len(agents))
        columns[agents] = np.arange(len(agents))
        free = np.full((len(drafts.cost), len(agents) + 1), _OUTSIDE)
        free[np.arange(len(free)), columns[drafts.owners]] = drafts.ends  # Of an agent's steps, the last is kept.
        return self._moves(drafts, agents, free[:, :-1])

    def _moves(self, drafts: Drafts, agents: Ints, free: Floats) -> Moves:
        """`free` is when each agent's last step in each draft ends."""
        step, new = len(drafts.owners), free == _OUTSIDE
        ready = drafts.ends[self.after[step]].max(axis=0)[:, None] if self.after[step] else 0.0
        joining = self.joining[agents]
        if self.pairs:
            joining = joining + self.pairs.between(drafts.members[..., None], agents).sum(axis=0)
        return Moves(
            new,
            np.maximum(free, ready) + self.seconds[step][agents],
            drafts.log_quality[:, None] + self.log_quality[step][agents] + new * joining,
            drafts.cost[:, None] + self.cost[step][agents] + new * self.fee[agents],
            drafts.size[:, None] + new,
        )

    def drafted(self, owners: Ints) -> Drafts:
        """Whole plans, from a table of owners with a column for each plan."""
        drafts, members, ends = self.blank(owners.shape[1]), np.empty_like(owners), np.empty(owners.shape)
        plans, free = np.arange(owners.shape[1]), np.full((owners.shape[1], len(self.fee)), _OUTSIDE)
        for step, agents in enumerate(owners):
            moves = self._moves(drafts, agents[:, None], free[plans, agents][:, None])
            members[step] = np.where(moves.new[:, 0], agents, -1)
            ends[step] = free[plans, agents] = moves.end[:, 0]
            totals = moves.log_quality[:, 0], moves.cost[:, 0], moves.size[:, 0]
            drafts = Drafts(owners[: step + 1], members[: step + 1], ends[: step + 1], *totals)
        return drafts

    def stretched(self, makespan: Floats, size: Ints) -> Floats:
        return makespan if self.drag == 0 else makespan * (1 + self.drag * (size - 1))

    def worst(self) -> tuple[float, float]:
        """A cost and a time that no plan exceeds."""
        cost = self.cost.max(axis=1).sum() + len(self.cost) * self.fee.max()
        return float(cost), float(self.stretched(self.seconds.max(axis=1).sum(), np.array(min(self.cost.shape))))

    def merits(self, drafts: Drafts, prices: Prices) -> Floats:
        """Of whole plans; minus infinity for one that may not be made."""
        valid = np.take_along_axis(self.allowed, drafts.owners, axis=1).all(axis=0) & (drafts.size <= self.max_team)
        if self.anchor is not None:
            valid &= (drafts.size == 1) | (drafts.owners == self.anchor).any(axis=0)
        seconds = self.stretched(drafts.ends.max(axis=0), drafts.size)
        return np.where(valid, prices.merit(drafts.log_quality, drafts.cost, seconds), -np.inf)
