"""What working together does to quality: a loss for each further member or a hand-off, and a term for each pair.

All are logarithms of factors. A team's effect can show in its steps' scores, or only in the finished whole, so each
has a regression of its own and the two add up.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from tipstaff.routing.teams.regression import Prediction, Regression, Term

_MEMBER_LOSS = 0.04
_HANDOFF_LOSS = 0.02
_MIN_QUALITY = 0.05
"""Ratios of smaller qualities are mostly noise."""


class TeamTerms(NamedTuple):
    in_steps: Prediction
    in_whole: Prediction


class Teamwork:
    def __init__(self) -> None:
        self._in_steps = Regression({"all": 0.1, "member": 0.01, "handoff": 0.01, "pair": 0.03}, noise=0.3)
        self._in_whole = Regression({"all": 0.05, "member": 0.03, "handoff": 0.03, "pair": 0.05}, noise=0.1)

    @property
    def member(self) -> float:
        return self._weight("member") - _MEMBER_LOSS

    @property
    def handoff(self) -> float:
        return self._weight("handoff") - _HANDOFF_LOSS

    def pairs(self, columns: Mapping[str, int]) -> dict[tuple[int, int], float]:
        """Those among the given agents that have worked together."""
        return {
            (columns[term[1]], columns[term[2]]): self._weight(*term)
            for term in self._in_steps.weights | self._in_whole.weights
            if term[0] == "pair" and term[1] in columns and term[2] in columns
        }

    def terms(self, team: Sequence[str], handoff: bool) -> TeamTerms:
        terms: dict[Term, float] = {("all",): 1.0, ("member",): len(team) - 1, ("handoff",): handoff}
        terms |= {("pair", *pair): 1.0 for pair in combinations(sorted(team), 2)}
        return TeamTerms(self._in_steps.predict(terms), self._in_whole.predict(terms))

    def learn_from_steps(self, then: TeamTerms, expected: float, scored: float) -> None:
        """Takes mean scores: as expected of the owners on their own, and as they were."""
        self._in_steps.learn(then.in_steps, (scored - expected) / max(expected, _MIN_QUALITY) - then.in_steps.value)

    def learn_from_whole(self, then: TeamTerms, parts: float, whole: float) -> None:
        """Takes the quality that the steps' scores add up to, and the quality of the whole."""
        if parts >= _MIN_QUALITY:
            terms, predicted = then.in_whole
            assumed = -_MEMBER_LOSS * terms["member",] - _HANDOFF_LOSS * terms["handoff",]
            self._in_whole.learn(then.in_whole, math.log(max(whole, _MIN_QUALITY**2) / parts) - assumed - predicted)

    def _weight(self, *term: str) -> float:
        return self._in_steps.weight(*term) + self._in_whole.weight(*term)
