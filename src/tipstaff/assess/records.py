"""What an assessment is made from. No record has a place for a school, an employer, an age or a demographic."""

from collections.abc import Sequence
from datetime import date as Date  # noqa: N812
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from tipstaff.config.reliabilities import Method, Reliabilities

Share = Annotated[float, Meta(ge=0, le=1)]
Level = Annotated[float, Meta(ge=0, le=7)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Label = Annotated[str, Meta(min_length=1, max_length=300)]
Setting = Literal["structured", "chaotic"]

OVERALL = "overall"
CANDIDATE = "candidate"
MAX_ENTRIES = 20_000
_Limited = Meta(max_length=MAX_ENTRIES)


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Observation(Record, frozen=True):
    """What somebody other than the candidate saw."""

    score: Share
    """0.5 is the role's bar. Above it supports the candidate, and below it counts against them."""
    method: Method
    producer: Label
    skill: Label = OVERALL
    date: Date | None = None
    source: Label = "dossier"
    setting: Setting | None = None
    """With this and no skill, it says only how they do in that kind of organisation."""
    confidence: Share = 1


class Claim(Record, frozen=True):
    skill: Label
    level: Level | None = None
    """From 1, a beginner, to 4, an expert."""
    source: Label = "dossier"


class Account(Record, frozen=True):
    """The candidate's own words about some work. They are searched for the role's skills, and never quoted."""

    text: str
    source: Label
    date: Date | None = None


class Job(Record, frozen=True):
    start: Date
    level: Level
    """The scope that the candidate gives it: 1 junior, 2 independent, 3 senior, 4 staff, 5 principal, 6 executive."""
    end: Date | None = None
    confirmed_level: Level | None = None
    confirmed_by: Label | None = None
    source: Label = "dossier"

    def __post_init__(self) -> None:
        if self.end and self.end < self.start:
            raise ValueError("a job cannot end before it starts")
        if (self.confirmed_level is None) != (self.confirmed_by is None):
            raise ValueError("`confirmed_level` and `confirmed_by` go together")


class Contribution(Record, frozen=True):
    """Only changes that others reviewed are evidence, since anybody can make commits."""

    project: Label
    skills: Annotated[tuple[Label, ...], Meta(min_length=1, max_length=50)]
    date: Date | None = None
    commits: Count = 0
    proposed: Count = 0
    merged: Count = 0

    def __post_init__(self) -> None:
        if self.merged > self.proposed:
            raise ValueError("`merged` cannot be more than `proposed`")


class Dossier(Record, frozen=True):
    name: str = ""
    """Only ever shown."""
    kind: Literal["person", "agent"] = "person"
    synthetic: bool = False
    claims: Annotated[tuple[Claim, ...], _Limited] = ()
    accounts: Annotated[tuple[Account, ...], _Limited] = ()
    evidence: Annotated[tuple[Observation, ...], _Limited] = ()
    history: Annotated[tuple[Job, ...], Meta(max_length=500)] = ()
    contributions: Annotated[tuple[Contribution, ...], _Limited] = ()

    def __post_init__(self) -> None:
        if any(each.method == "ledger" for each in self.evidence):
            raise ValueError("evidence of the method `ledger` comes only from the ledger itself")


def merged(parts: Sequence[Dossier]) -> Dossier:
    lists = ("claims", "accounts", "evidence", "history", "contributions")
    return Dossier(
        next((part.name for part in parts if part.name), ""),
        "agent" if any(part.kind == "agent" for part in parts) else "person",
        any(part.synthetic for part in parts),
        *(tuple(each for part in parts for each in getattr(part, name)) for name in lists),
    )


class Skill(Record, frozen=True):
    name: Label
    critical: bool = True
    level: Level = 3
    keywords: Annotated[tuple[Label, ...], Meta(max_length=100)] = ()
    """Evidence about any of these is evidence about the skill."""


class Role(Record, frozen=True):
    title: str
    skills: Annotated[tuple[Skill, ...], Meta(min_length=1, max_length=100)]
    base_rate: Annotated[float, Meta(ge=0.05, le=0.95)] = 0.4
    """The share of candidates who meet the bar in a skill, before any evidence."""


class Organisation(Record, frozen=True):
    """Whatever is unknown is left out. `structure`, if given, stands for the rest."""

    name: str = ""
    structure: Share | None = None
    """From 0, chaotic, to 1, structured."""
    process: Share | None = None
    ambiguity: Share | None = None
    autonomy: Share | None = None
    size: Annotated[int, Meta(ge=1)] | None = None


class Forecast(Record, frozen=True):
    """A reviewer's score of an earlier candidate, and how that candidate turned out."""

    reviewer: Label
    case: Label
    score: Share
    outcome: Share


class World(Record, frozen=True):
    """What is known apart from the candidate's file."""

    organisation: Organisation | None = None
    reliabilities: Reliabilities = Reliabilities()
    forecasts: tuple[Forecast, ...] = ()
    record: tuple[Observation, ...] = ()
    """The agent's, from the ledger."""
