"""Whether there is room for another agent, and which way of working fits a task."""

from typing import Literal, NamedTuple, Self

from tipstaff.config.delegation import STRICT_COUNTS, USUAL_COUNTS, Delegation
from tipstaff.config.policy import Risk
from tipstaff.policy.decision import Finding

Mode = Literal["direct", "subagent", "workflow"]
Complexity = Literal["simple", "moderate", "multi-stage"]

MAX_PRESSURE = 0.85
DO_IT_YOURSELF = "Do the work yourself, or ask the user to raise `delegation.{}`."


class Limits(NamedTuple):
    max_depth: int
    max_concurrent: int
    max_total: int
    max_retries: int

    @classmethod
    def of(cls, settings: Delegation, *, strict: bool) -> Self:
        given = {name: count for name in cls._fields if (count := getattr(settings, name)) is not None}
        return cls(**(STRICT_COUNTS if strict else USUAL_COUNTS) | given)


class Load(NamedTuple):
    """A run's subagents, as Tipstaff has counted them."""

    depth: int = 0
    """Of the agent that would delegate. The one that the user started is at 0."""
    running: int = 0
    total: int = 0
    tries: int = 0
    """Agents that have already finished with this very task."""


class Choice(NamedTuple):
    mode: Mode
    reason: str
    limit: Finding | None = None
    """What made it step down, if anything did."""


def no_room(limits: Limits, load: Load, wanted: int = 1) -> Finding | None:
    """The first limit that `wanted` more agents would pass."""
    for key, over, reason in (
        ("max_depth", load.depth >= limits.max_depth, f"Agents may be nested {limits.max_depth} deep."),
        ("max_total", load.total + wanted > limits.max_total, f"A run may start {limits.max_total} agents in all."),
        ("max_retries", load.tries > limits.max_retries, f"This task has been delegated {load.tries} times already."),
    ):
        if over:
            return Finding("deny", f"delegation-{key[4:]}", reason, DO_IT_YOURSELF.format(key))
    if load.running + wanted > limits.max_concurrent:
        reason = f"At most {limits.max_concurrent} agents may work at once."
        return Finding("deny", "delegation-concurrent", reason, "Wait for one to finish, or do the work yourself.")
    return None


def out_of_time(whose: str, seconds: float) -> Finding:
    remedy = f"The user sets this in `delegation.{whose}_seconds`."
    return Finding("deny", "delegation-time", f"This {whose} has had its {seconds:g} seconds.", remedy)


def choose_mode(limits: Limits, load: Load, complexity: Complexity, risk: Risk, pressure: float) -> Choice:
    """`pressure` is the share of the budget, in tokens or in money, that is already used."""
    if complexity == "simple":
        return Choice("direct", "A simple task costs less to do than to explain.")
    if pressure > MAX_PRESSURE:
        reason = f"{pressure:.0%} of the budget is used, and each new agent starts by reading its context again."
        return Choice("direct", reason, Finding("deny", "delegation-pressure", reason, "Do the work yourself."))
    if full := no_room(limits, load):
        return Choice("direct", full.reason, full)
    if complexity == "moderate":
        return Choice("subagent", "One agent can take it, and keep its detail out of the parent's context.")
    if risk == "high":
        reason = "High-risk work is not spread over several agents."
        return Choice("subagent", reason, Finding("deny", "delegation-risk", reason, "Use a single subagent."))
    if short := no_room(limits, load, wanted=2):
        reason = f"A workflow needs room for two agents. {short.reason}"
        return Choice("subagent", reason, Finding("deny", short.rule, reason, "Use a single subagent."))
    return Choice("workflow", "It has several stages, and there is room to run them side by side.")
