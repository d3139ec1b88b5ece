"""A decision spelled out: every model of the pool with its score, or the gate that it failed."""

from typing import NamedTuple

from tipstaff.routing.models.candidates import Need, exclusion
from tipstaff.routing.models.ranking import Ranking, Spread


class Considered(NamedTuple):
    model: str
    cost_class: str
    quality: float
    price: float
    score: float
    gate: str | None
    reason: str | None


def considered(ranking: Ranking, spread: Spread, need: Need, now: float) -> list[Considered]:
    """Eligible models first, in the order in which they would be chosen."""
    rows = []
    for ranked in sorted(ranking.order, key=lambda each: (each.class_rank, -ranking.score(each, spread))):
        candidate, score = ranked.candidate, ranking.score(ranked, spread)
        gate, reason = exclusion(candidate, need, now) or (None, None)
        rows.append(
            Considered(candidate.name, candidate.cost_class, ranked.quality, candidate.price, score, gate, reason)
        )
    return sorted(rows, key=lambda row: row.gate is not None)
