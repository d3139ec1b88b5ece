"""`[delegation]`: how far an agent may hand work on, and to whom."""

from typing import Annotated, Self

from msgspec import Meta

from tipstaff.config.models import Usd
from tipstaff.config.policy import Risk, Rule
from tipstaff.config.section import Section, no_higher

Count = Annotated[int, Meta(ge=0, le=100_000)]
Duration = Annotated[float, Meta(gt=0, le=30 * 86_400)]


class Grant(Section, frozen=True, kw_only=True):
    """Narrows one kind of agent, and every agent below it. There is no key that widens."""

    paths: list[str] | None = None
    """What it may change in the workspace, as patterns like those of .gitignore."""
    risk: Risk = "high"
    budget: Usd | None = None
    """For each such agent, with all its own subagents."""
    rules: list[Rule] = []

    def __post_init__(self) -> None:
        if any(rule.verdict == "allow" for rule in self.rules):
            raise ValueError("an agent's own `rules` can only `ask` or `deny`, since it can only narrow its parent's")


class Delegation(Section, frozen=True, kw_only=True):
    """A count that is left out is the profile's."""

    max_depth: Count | None = None
    max_concurrent: Count | None = None
    max_total: Count | None = None
    max_retries: Count = 3
    """How often the very same task may be delegated again after an agent has finished with it."""
    agent_seconds: Duration = 3600
    run_seconds: Duration | None = None
    contacts: dict[str, list[str]] = {}
    """Whom each agent may start or message. With no entries, anyone may contact anyone."""
    agents: dict[str, Grant] = {}

    def tightens(self, key: str, base: Self) -> bool:
        ours, theirs = getattr(self, key), getattr(base, key)
        if key == "contacts":
            return not theirs
        if key == "agents":
            return all(ours[name] == grant for name, grant in theirs.items())
        if theirs is None and key in STRICT_COUNTS:
            theirs = STRICT_COUNTS[key]
        return no_higher(ours, theirs)


USUAL_COUNTS = {"max_depth": 3, "max_concurrent": 8, "max_total": 50}
STRICT_COUNTS = {"max_depth": 2, "max_concurrent": 3, "max_total": 12}
