"""A subagent's own budget. It lies inside the run's, and a run lives in one process, so it is kept in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tipstaff.spend.bounds import Quote, fit
from tipstaff.spend.money import Nano, dollars
from tipstaff.spend.refusal import Refusal


@dataclass(slots=True)
class Purse:
    kind: str
    cap: Nano
    spent: Nano = 0
    held: Nano = 0


def fit_purses(
    purses: Sequence[Purse], quote: Quote, floor: int, *, may_wait: bool
) -> Quote | Refusal | Literal["wait"]:
    """The quote with its output limit lowered to what every purse affords."""
    left = min(purse.cap - purse.spent for purse in purses)
    tightest = min(purses, key=lambda purse: purse.cap - purse.spent - purse.held)
    free = tightest.cap - tightest.spent - tightest.held
    limit = fit(quote, left, left - free, floor, may_wait=may_wait)
    if limit == "refuse":
        reason = f"{dollars(max(0, free))} is left of this subagent's {dollars(tightest.cap)} budget."
        return Refusal("money", "agent-budget", reason, f"It is set by `delegation.agents.{tightest.kind}.budget`.")
    return limit if limit == "wait" else quote._replace(output_limit=limit)


def move(purses: Sequence[Purse], *, held: Nano, spent: Nano = 0) -> None:
    for purse in purses:
        purse.held += held
        purse.spent += spent
