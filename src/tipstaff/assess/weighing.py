"""Turns observations into log-odds: by method, age and reviewer, and with related ones discounted.

Support and opposition are added up apart, each from its strongest piece down. So no supporting piece can lower a
total, and no opposing piece can raise one.
"""

import math
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from msgspec.structs import replace

from tipstaff.assess.calibration import calibrate
from tipstaff.assess.records import Observation, World
from tipstaff.assess.report import ReviewerWeight, Voice
from tipstaff.assess.trail import Trail, rounded
from tipstaff.assess.words import folded
from tipstaff.config.reliabilities import Method

SAME_METHOD = 0.7
"""Each further producer of one method counts this much of the one before, since they share its blind spots."""
YEAR = 365.25
_LOG_ODDS_PER_WEIGHT = 0.8
_UNDATED = 0.75


class Weighed(NamedTuple):
    voice: Voice
    pull: float
    """The voice's effect, unrounded."""
    weight: float


def method_weight(validity: float) -> float:
    """Ten times the precision of a measure with that correlation."""
    return 10 * validity**2 / (1 - validity**2)


def sigmoid(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def discounts(observations: Sequence[Observation], pulls: Sequence[float]) -> list[float]:
    """On each side, only the strongest piece of one producer and method counts."""
    factors = [0.0] * len(observations)
    heard: dict[tuple[str, int], set[str]] = {}
    for place in sorted(range(len(pulls)), key=lambda place: -abs(pulls[place])):
        each, side = observations[place], (pulls[place] > 0) - (pulls[place] < 0)
        producers = heard.setdefault((each.method, side), set())
        if (producer := "" if each.method == "claim" else folded(each.producer)) not in producers:
            factors[place] = SAME_METHOD ** len(producers)
            producers.add(producer)
    return factors


class Scales:
    def __init__(self, world: World, is_agent: bool, today: date, trail: Trail) -> None:
        self._table, self._today, self._trail = world.reliabilities, today, trail
        self._half_life = self._table.agent_half_life_years if is_agent else self._table.half_life_years
        self._calibrated = calibrate(world.forecasts)
        self.reviewers: dict[str, ReviewerWeight] = {}

    def method(self, method: Method) -> tuple[float, int]:
        """Its weight, and the signal of its row in the table."""
        validity = getattr(self._table, method)
        values = {"validity": validity, "half_life_years": min(self._half_life, 1e6)}
        return method_weight(validity), self._trail.given(
            "reliability", method, "operator", "[reliabilities]", **values
        )

    def weigh(self, subject: str, observations: Sequence[Observation]) -> list[Weighed]:
        facts = [self._facts(each) for each in observations]
        pulls = [_LOG_ODDS_PER_WEIGHT * math.prod(factors.values()) * lean for lean, factors, _ in facts]
        weighed = []
        for each, (_, factors, parents), pull, novelty in zip(
            observations, facts, pulls, discounts(observations, pulls), strict=True
        ):
            weight, effect = math.prod(factors.values()) * novelty, pull * novelty
            values = {"score": each.score, **factors, "novelty": novelty, "weight": weight, "effect": effect}
            signal = self._trail.derived("weighed", subject, parents, **values)
            figures = rounded(each.score), rounded(weight), rounded(effect)
            weighed.append(
                Weighed(
                    Voice(each.producer, each.method, each.source, each.date, *figures, signal=signal), effect, weight
                )
            )
        return weighed

    def _facts(self, each: Observation) -> tuple[float, dict[str, float], list[int]]:
        """Its lean from -1 to 1, the factors of its weight, and the signals that those come from."""
        source = f"{each.source}, {each.date}" if each.date else each.source
        seen = self._trail.given(each.method, each.skill, each.producer, source, score=each.score)
        weight, row = self.method(each.method)
        freshness = 0.5 ** ((self._today - each.date).days / YEAR / self._half_life) if each.date else _UNDATED
        lean, factors = 2 * each.score - 1, {"method": weight, "freshness": freshness, "confidence": each.confidence}
        if each.method in ("claim", "contribution", "ledger"):
            return lean, factors, [seen, row]
        reviewer = self._reviewer(each.producer, seen)
        # Severity may soften or strengthen an opinion, but never puts the opposite one in a reviewer's mouth.
        corrected = min(max(lean + 2 * reviewer.severity, -1), 1)
        lean = corrected if corrected * lean > 0 else 0
        return lean, factors | {"reviewer": reviewer.weight}, [seen, row, reviewer.signal]

    def _reviewer(self, name: str, seen: int) -> ReviewerWeight:
        if (key := folded(name)) not in self.reviewers:
            found = self._calibrated.get(key, ReviewerWeight(key, 1.0, 0.0, 0, None))
            if found.brier is not None:
                seen = self._trail.given("track_record", name, name, "earlier scores and outcomes", brier=found.brier)
            values = {"weight": found.weight, "severity": found.severity, "outcomes": found.outcomes}
            values |= {} if found.brier is None else {"brier": found.brier}
            self.reviewers[key] = replace(
                found, reviewer=name, signal=self._trail.derived("reviewer", name, [seen], **values)
            )
        return self.reviewers[key]
