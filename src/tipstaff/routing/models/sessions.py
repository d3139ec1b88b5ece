"""Keeps a session on its model, since a switch loses the provider's prompt cache, until there is cause to move."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tipstaff.routing.models.candidates import UNKNOWN_WINDOW, Candidate, Need, exclusion
from tipstaff.routing.models.ranking import Ranked, Ranking, Spread

Cause = Literal["new-session", "stayed", "failover", "ineligible", "cheaper-class", "raised-effort", "raised-model"]


@dataclass(frozen=True, slots=True)
class Stay:
    model: str
    failed_checks: int = 0
    """How many of its run's failed checks it has answered."""
    more_effort: bool = False
    escalated: bool = False
    offered: str | None = None
    """The model that its host was last told to name, which stands for the pool when it does."""


class Pick(NamedTuple):
    ranked: Ranked
    stay: Stay
    cause: Cause


def pick(
    ranking: Ranking,
    spread: Spread,
    need: Need,
    now: float,
    stay: Stay | None = None,
    tried: Sequence[Candidate] = (),
    failed_checks: int = 0,
    *,
    effort_can_rise: bool | None = None,
) -> Pick | None:
    """`effort_can_rise` is None for a request that sets no effort, which only a reasoning model can then be given."""
    current = ranking.by_name.get(stay.model) if stay else None
    if stay is None or current is None:
        best = ranking.best(need, spread, now, tried)
        return best and Pick(best, Stay(best.candidate.name, failed_checks), "failover" if tried else "new-session")
    usable = current.candidate not in tried and exclusion(current.candidate, need, now) in (None, UNKNOWN_WINDOW)
    failed_checks = max(failed_checks, stay.failed_checks)  # A host's seam does not count them.
    if failed_checks > stay.failed_checks:
        can_rise = "reasoning" in current.candidate.capabilities if effort_can_rise is None else effort_can_rise
        if usable and can_rise and not stay.more_effort:
            return Pick(current, Stay(stay.model, failed_checks, more_effort=True, escalated=True), "raised-effort")
        if stronger := ranking.stronger(current, need, now, tried):
            return Pick(stronger, Stay(stronger.candidate.name, failed_checks, escalated=True), "raised-model")
    if usable and (stay.escalated or current.class_rank == ranking.order[0].class_rank):
        return Pick(current, stay, "stayed")
    best = ranking.best(need, spread, now, tried)
    if usable and (best is None or best.class_rank >= current.class_rank):
        return Pick(current, stay, "stayed")
    cause: Cause = "cheaper-class" if usable else "failover" if tried else "ineligible"
    return best and Pick(best, Stay(best.candidate.name, failed_checks), cause)
