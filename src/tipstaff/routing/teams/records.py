"""What a caller tells the planner. Money is USD and time is seconds."""

from typing import Annotated

from msgspec import Meta, Struct

MAX_AGENTS = 10_000
MAX_STEPS = 1_000
MAX_CELLS = 100_000
"""Unfinished steps times eligible agents."""
LEARNED_MARGIN = 0.3
"""The margin, unless one is given, once durations have been observed. Until then there is none."""

Name = Annotated[str, Meta(min_length=1, max_length=1000)]
Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0, le=1e12)]
Positive = Annotated[float, Meta(ge=1e-9, le=1e12)]
Price = Annotated[float, Meta(ge=0, le=1000)]


class Record(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Agent(Record, frozen=True, kw_only=True):
    id: Name
    skills: dict[Name, Share] = {}
    """As advertised."""
    cost: Amount
    """Its quote for a whole task of weight 1, like `seconds`."""
    seconds: Amount | None = None
    permissions: frozenset[str] = frozenset()
    availability: Share | bool = 1.0
    """The share of the time that it can be reached."""
    load: Share = 0.0


class Bid(Record, frozen=True, kw_only=True):
    """An agent's offer for one task, in place of its standing quote."""

    cost: Amount | None = None
    seconds: Amount | None = None
    confidence: Share = 1.0


class Step(Record, frozen=True, kw_only=True):
    id: Name
    skill: Name | None = None
    """The step's id, unless given."""
    weight: Positive | None = None
    """An equal share of 1, unless given."""
    minimum: Share | None = None
    after: tuple[Name, ...] = ()
    permissions: frozenset[str] = frozenset()


class Task(Record, frozen=True, kw_only=True):
    steps: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=MAX_STEPS)]
    id: Name | None = None
    """Ties together what is observed at several checkpoints of one task."""
    incumbent: Name | None = None
    budget: Amount | None = None
    deadline: Positive | None = None
    hard_deadline: bool = False
    permissions: frozenset[str] = frozenset()
    max_team: Annotated[int, Meta(ge=1)] | None = None
    incumbent_in_team: bool = False
    """Any team of two or more must include the incumbent."""
    bids: dict[Name, Bid] = {}


class Artifact(Record, frozen=True, kw_only=True):
    """A finished step."""

    by: Name
    quality: Share | None = None
    portability: Share = 1.0
    """The share of the work that another agent can use."""


class Partial(Artifact, frozen=True, kw_only=True):
    """A step in flight."""

    fraction: Share


class Checkpoint(Record, frozen=True, kw_only=True):
    spent: Amount = 0.0
    elapsed: Amount = 0.0
    failed: tuple[Name, ...] = ()
    done: dict[Name, Artifact] = {}
    running: dict[Name, Partial] = {}


class Objective(Record, frozen=True, kw_only=True):
    """The quality that the user would give up to save a whole budget, a whole deadline, or an overrun as long."""

    cost: Price = 0.2
    time: Price = 0.125
    late: Price = 0.5
    margin: Share | None = None
    """In ranking plans, any miss counts as a further overrun of this share of the deadline. See `LEARNED_MARGIN`."""


class Options(Record, frozen=True, kw_only=True):
    alternatives: Annotated[int, Meta(ge=0, le=100)]
    node_limit: Annotated[int, Meta(ge=1)]
    optimism: Annotated[float, Meta(ge=0, le=10)]
    explore: Share
    seed: int


class Result(Record, frozen=True, kw_only=True):
    """How a plan went."""

    scores: dict[Name, Share | bool]
    cost: Amount | None
    seconds: Amount | None
    quality: Share | None


Roster = Annotated[tuple[Agent, ...], Meta(min_length=1, max_length=MAX_AGENTS)]


class Request(Record, frozen=True, kw_only=True):
    """The file that `tipstaff plan` reads."""

    agents: Roster
    task: Task
    checkpoint: Checkpoint | None = None
    objective: Objective | None = None
