"""Orders a pool's models. What changes slowly is scored ahead of time, so that a decision looks at only a few."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tipstaff.config.routing import Weights
from tipstaff.routing.models.candidates import CLASS_RANK, UNKNOWN_WINDOW, Candidate, Need, exclusion

_SLOW_SECONDS = 2
"""The time to a first byte that earns half of the latency score."""
_RECENT_CHOICES = 20


class Ranked(NamedTuple):
    candidate: Candidate
    class_rank: int
    quality: float
    base: float
    """The score but for its spread."""


class Spread:
    """Each failure domain's share of the latest choices."""

    def __init__(self) -> None:
        self._latest: deque[str] = deque()
        self.counts: Counter[str] = Counter()

    def add(self, domain: str) -> None:
        self._latest.append(domain)
        self.counts[domain] += 1
        if len(self._latest) > _RECENT_CHOICES:
            self.counts[self._latest.popleft()] -= 1


class Ranking:
    def __init__(self, candidates: Sequence[Candidate], quality: Callable[[str], float], weights: Weights) -> None:
        self._spread_weight = weights.spread
        cheapest = min((each.price for each in candidates if each.price and not each.barred), default=0)
        ranked = []
        for each in candidates:
            thrift = cheapest / each.price if each.price else 1
            speed = _SLOW_SECONDS / (_SLOW_SECONDS + each.health.latency)
            base = weights.quality * (good := quality(each.name)) + weights.price * thrift + weights.latency * speed
            ranked.append(Ranked(each, CLASS_RANK[each.cost_class], good, base))
        self.order = sorted(ranked, key=lambda each: (each.class_rank, -each.base))
        self.by_name = {each.candidate.name: each for each in ranked}

    def score(self, ranked: Ranked, spread: Spread) -> float:
        weight = self._spread_weight
        return ranked.base + weight - weight / _RECENT_CHOICES * spread.counts.get(ranked.candidate.domain, 0)

    def best(self, need: Need, spread: Spread, now: float, tried: Sequence[Candidate] = ()) -> Ranked | None:
        """The top score in the cheapest class that has an eligible model. A retry prefers another domain."""
        failed = {each.domain for each in tried}
        weight, recent = self._spread_weight, spread.counts.get
        penalty = weight / _RECENT_CHOICES
        winner: Ranked | None = None
        second_choice, last_resort, top = None, None, 0.0
        for ranked in self.order:
            leader = winner or second_choice
            if leader and (ranked.class_rank > leader.class_rank or (winner and ranked.base + weight <= top)):
                break
            candidate = ranked.candidate
            # Among models that are much alike, most are ruled out by their score before any gate is looked at.
            if (winner and ranked.base + weight - penalty * recent(candidate.domain, 0) <= top) or candidate in tried:
                continue
            if now < candidate.health.own.until or now < candidate.health.provider.until:
                continue  # In an outage most models are resting, and need not go through the gates.
            if (excluded := exclusion(candidate, need, now)) is not None:
                last_resort = last_resort or (ranked if excluded is UNKNOWN_WINDOW else None)
            elif failed and candidate.domain in failed:
                second_choice = second_choice or ranked
            elif (score := self.score(ranked, spread)) > top or winner is None:
                winner, top = ranked, score
        return winner or second_choice or last_resort

    def stronger(self, than: Ranked, need: Need, now: float, tried: Sequence[Candidate] = ()) -> Ranked | None:
        """The next step up. Between models with equal records, the dearer is taken to be the stronger."""

        def strength(ranked: Ranked) -> tuple[float, int, float]:
            return ranked.quality, ranked.class_rank, ranked.candidate.price

        eligible = (
            each for each in self.order if each.candidate not in tried and not exclusion(each.candidate, need, now)
        )
        return min((each for each in eligible if strength(each) > strength(than)), key=strength, default=None)
