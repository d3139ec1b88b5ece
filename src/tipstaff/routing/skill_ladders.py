"""A ladder for each skill, chosen together so that the goal holds over the whole mix of tasks.

A point of success is cheap in one skill and dear in another, and the caution that each skill would need alone mostly
cancels across them. So every skill pays the same price for a point, and the price rises until the goal is met.
"""

import numpy as np

from tipstaff.evidence.logits import Ints
from tipstaff.routing.history import History
from tipstaff.routing.ladder import MAX_STEPS, Choices, Goal, Ladder, Offers
from tipstaff.routing.ladder_search import Check

_WARINESS = 2.0
"""Choosing a ladder for each skill gives luck more chances than choosing one, so the doubt counts this many times."""
_SHORTFALL = 1.0
"""Standard errors by which one skill may trail its own best agent, when the goal is to match the best."""
_PRICES = np.concatenate([[0], np.geomspace(1e-5, 1e4, 400)])
"""Of solving one more task, in multiples of the dearest ladder's cost."""


class SkillChoices:
    def __init__(self, history: History, check: Check | None = None, max_steps: int = MAX_STEPS) -> None:
        self.mix = history.mix()
        self.choices = {skill: Choices(history, skill, check, max_steps=max_steps) for skill in self.mix}

    def ladders(self, goal: Goal | None = None) -> dict[str, Ladder]:
        if len(self.choices) == 1:
            return {skill: choices.ladder(goal) for skill, choices in self.choices.items()}
        goal, offers = goal or Goal(), [choices.offers for choices in self.choices.values()]
        scale, shares = max(each.cost.max() for each in offers) or 1, np.array(list(self.mix.values()))
        picks = [_at_each_price(each, goal, scale) for each in offers]
        success, cost, doubt = np.stack(
            [[row[pick] for row in each[:3]] for each, pick in zip(offers, picks, strict=True)], 1
        )
        par = max(float(shares @ [each.par for each in offers]), self._best_overall())
        index, met = Offers(shares @ success, shares @ cost, _WARINESS * np.sqrt(shares**2 @ doubt**2), par).pick(goal)
        return {
            skill: choices.offer(pick[index], met)
            for (skill, choices), pick in zip(self.choices.items(), picks, strict=True)
        }

    def _best_overall(self) -> float:
        singles = {skill: choices.singles for skill, choices in self.choices.items()}
        everywhere = set.intersection(*map(set, singles.values()))
        return max(
            (sum(self.mix[skill] * singles[skill][agent] for skill in singles) for agent in everywhere), default=0
        )


def _at_each_price(offers: Offers, goal: Goal, scale: float) -> Ints:
    """The offer that is best at each price of success, after the one that meets the goal in this skill alone."""
    allowed = np.arange(len(offers.cost))
    if goal == Goal():
        allowed = allowed[offers.success >= offers.par - _SHORTFALL * offers.doubt - 1e-9]
    allowed = allowed[np.argsort(offers.cost[allowed].round(9), kind="stable")]
    record = np.maximum.accumulate(offers.success[allowed].round(9))
    frontier = allowed[np.diff(record, prepend=-1) > 0]
    worth = scale * _PRICES[:, None] * offers.success[frontier] - offers.cost[frontier]
    return np.concatenate([[offers.pick(goal)[0]], frontier[worth.argmax(axis=1)]])
