"""What the planner returns. Cost and time are what a plan adds to what has been spent."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from tipstaff.evidence.forecast import Seen
from tipstaff.routing.teams.regression import Prediction
from tipstaff.routing.teams.scores import Assignment
from tipstaff.routing.teams.teamwork import TeamTerms

Mode = Literal["self", "collaborate", "handoff", "blocked"]


class Slot(Struct, frozen=True):
    step: str
    agent: str
    start: float
    """Seconds from now."""
    end: float
    quality: float
    cost: float
    reused: float
    """The share of the step that is already done and kept."""


class Option(Struct, frozen=True, kw_only=True):
    mode: Mode
    owners: dict[str, str] = {}
    violations: list[str] = []
    """Of `budget`, `deadline`, `max_team`, `incumbent_in_team` and `agents`."""
    quality: float = 0.0
    """Of the whole task, finished steps included."""
    cost: float = 0.0
    seconds: float = 0.0
    waste: float = 0.0
    """The share of the task that was done and is thrown away."""
    late_chance: float = 0.0
    utility: float = 0.0
    """The objective's expected value."""
    bonus: float = 0.0
    """The benefit of the doubt for little-known agents, less the margin's charge. Options rank by utility plus this."""
    propensity: float = 0.0
    """The chance that this option had of being the one chosen."""


class Basis(Struct, frozen=True):
    """What a plan assumed, for `observe` to compare with what happened."""

    task: str | None
    shares: dict[str, float]
    finished: dict[str, float | None]
    seen: dict[str, Seen]
    assignments: dict[str, Assignment]
    cost: Prediction
    time: Prediction
    team: TeamTerms


class Plan(Option, frozen=True, kw_only=True):
    schedule: list[Slot] = []
    alternatives: list[Option] = []
    excluded: dict[str, str] = {}
    gap: float | None = 0.0
    """How much better the best plan might be: zero if the search was exact, and None if there is no telling."""
    nodes: int = 0
    explanation: str = ""
    basis: Basis | None = None

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON, without the basis."""
        return {name: msgspec.to_builtins(getattr(self, name)) for name in self.__struct_fields__ if name != "basis"}
