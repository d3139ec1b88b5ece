"""`tipstaff bench router`: the time that a routing decision takes."""

import random
import statistics
import time
from collections.abc import Callable

from tipstaff.config.routing import Weights
from tipstaff.routing.models.candidates import Candidate, Need
from tipstaff.routing.models.health import Breaker, Health
from tipstaff.routing.models.ranking import Ranking, Spread
from tipstaff.routing.models.sessions import Stay, pick

_DECISIONS = 5000
_MODELS_A_PROVIDER = 10


def decision_times(models: int, seed: int) -> dict[str, float]:
    """Median microseconds. All the models are in one cost class, so none is ruled out by that alone."""
    dice = random.Random(seed)
    varied = _ranking(models, dice.random, lambda: dice.uniform(0.1, 30))
    alike = _ranking(models, lambda: 0.5, lambda: 1)
    resting = _ranking(models, dice.random, lambda: dice.uniform(0.1, 30))
    for ranked in resting.order[:-1]:
        ranked.candidate.health.own.open("health", 0, 60)
    return {
        "a new session": _median_us(varied),
        "a new session, all models alike": _median_us(alike),
        "a new session, all but one failing": _median_us(resting),
        "a session that stays": _median_us(varied, Stay(varied.order[-1].candidate.name)),
    }


def _ranking(models: int, quality: Callable[[], float], price: Callable[[], float]) -> Ranking:
    candidates = []
    for i in range(models):
        domain, health = f"provider-{i // _MODELS_A_PROVIDER}", Health(Breaker(5), 5)
        candidates.append(
            Candidate(f"model-{i}", domain, "openai", "paid", price(), frozenset(["tools"]), 200_000, health)
        )
    return Ranking(candidates, lambda name: quality(), Weights())


def _median_us(ranking: Ranking, stay: Stay | None = None) -> float:
    need, spread, times = Need("openai", frozenset(["tools"]), 20_000), Spread(), []
    for _ in range(_DECISIONS):
        began = time.perf_counter()
        chosen = pick(ranking, spread, need, 1, stay)
        times.append(time.perf_counter() - began)
        if chosen is None:
            raise RuntimeError("the router chose no model")
        spread.add(chosen.ranked.candidate.domain)
    return statistics.median(times) * 1e6
