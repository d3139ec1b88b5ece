"""A model as the router sees it, what a call needs, and the hard gates between them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, get_args

from tipstaff.config.models import CostClass
from tipstaff.routing.models.health import Health

CLASS_RANK = {name: rank for rank, name in enumerate(get_args(CostClass))}
"""From the cheapest."""
ASSUMED_WINDOW = 32_768
"""A model whose window is unknown gets a larger call only when no other can take it."""


@dataclass(slots=True, eq=False)
class Candidate:
    name: str
    domain: str
    """Models that are likely to fail together share one."""
    protocol: str
    cost_class: CostClass
    price: float
    """USD for a million tokens of a typical turn."""
    capabilities: frozenset[str]
    window: int | None
    health: Health
    barred: "Exclusion | None" = None
    """A gate that it fails whatever the call."""


class Need(NamedTuple):
    protocol: str
    capabilities: frozenset[str] = frozenset()
    tokens: int = 0
    may_pay: bool = True
    barred: Mapping[str, "Exclusion"] | None = None
    """The models that this call in particular cannot go to."""


class Exclusion(NamedTuple):
    gate: str
    reason: str


NOT_ALLOWED = Exclusion("key", "This key may not call it.")
STORED_ELSEWHERE = Exclusion("context", "The call continues a response that another provider stores.")
_NO_BUDGET = Exclusion("cost", "It costs money, and there is no budget.")
_PROTOCOL = Exclusion("protocol", "Its provider speaks another protocol.")
_CAPABILITY = Exclusion("capability", "It is not declared to take the call's tools or images.")
_TOO_LARGE = Exclusion("context", "The call is larger than its context window.")
UNKNOWN_WINDOW = Exclusion("context", "The call is large, and its context window is not declared.")
_RESTING = {
    "provider": Exclusion("provider", "Its provider cannot be reached."),
    "credential": Exclusion("credential", "Its provider rejected the key."),
    "model": Exclusion("model", "Its provider does not know it, or forbids it."),
    "health": Exclusion("health", "Its recent calls failed or timed out."),
    "quota": Exclusion("quota", "It is rate limited, or out of quota."),
}
PASSING = frozenset(_RESTING.values())
"""Exclusions that time may lift."""


def exclusion(candidate: Candidate, need: Need, now: float) -> Exclusion | None:
    """The first gate that it fails. Those that time cannot lift come first."""
    if need.barred and candidate.name in need.barred:
        return need.barred[candidate.name]
    if candidate.barred:
        return candidate.barred
    if not need.may_pay and candidate.cost_class == "paid":
        return _NO_BUDGET
    if candidate.protocol != need.protocol:
        return _PROTOCOL
    if not need.capabilities <= candidate.capabilities:
        return _CAPABILITY
    if candidate.window and need.tokens > candidate.window:
        return _TOO_LARGE
    provider, own = candidate.health.provider, candidate.health.own
    if (provider.gate or own.gate) and (gate := provider.blocks(now) or own.blocks(now)):
        return _RESTING[gate]
    return UNKNOWN_WINDOW if not candidate.window and need.tokens > ASSUMED_WINDOW else None
