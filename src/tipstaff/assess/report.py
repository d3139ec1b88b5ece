"""What an assessment returns. Each `signal` is the `seq` of the step in `Report.signals` that gave those numbers."""

from datetime import date
from typing import Literal

import msgspec

Recommendation = Literal["advance", "investigate", "decline", "ambiguous"]


class Part(msgspec.Struct, frozen=True):
    pass


class Signal(Part, frozen=True):
    seq: int
    kind: str
    subject: str
    values: dict[str, float]
    producer: str
    source: str | None
    """Where an input came from. A derived signal has parents instead."""
    parents: tuple[int, ...]


class Voice(Part, frozen=True):
    """One piece of evidence, as it bears on one skill."""

    producer: str
    method: str
    source: str
    date: date | None
    score: float
    weight: float
    effect: float
    """In log-odds. It is 0 for a repeat."""
    signal: int


class SkillFit(Part, frozen=True):
    skill: str
    critical: bool
    fit: float
    """The chance of meeting the role's bar."""
    low: float
    high: float
    disagreement: float
    status: Literal["shown", "refuted", "contested", "unclear", "claimed", "unknown"]
    evidence: list[Voice]
    signal: int


class Contradiction(Part, frozen=True):
    subject: str
    strength: float
    finding: str
    signal: int


class Dissent(Part, frozen=True):
    skill: str
    supporting: list[str]
    opposing: list[str]
    signal: int


class Inflection(Part, frozen=True):
    date: date
    kind: Literal["sped up", "slowed", "stepped back"]


class Trajectory(Part, frozen=True):
    shape: Literal["steep", "rising", "steady", "plateau", "falling"]
    score: float
    """From 0 to 1."""
    pace: float
    """Levels of scope a year."""
    years_at_level: float
    inflections: list[Inflection]
    signal: int


class ContextFit(Part, frozen=True):
    verdict: Literal["good", "poor", "unclear", "unknown"]
    structure: float | None
    structured: float
    chaotic: float
    """The chance of doing well in such an organisation; 0.5 with no evidence."""
    fit: float
    signal: int


class ReviewerWeight(Part, frozen=True):
    reviewer: str
    weight: float
    severity: float
    """How far below the outcomes they score."""
    outcomes: int
    brier: float | None
    signal: int = 0


class NextCheck(Part, frozen=True):
    subject: str
    method: str
    action: str
    narrowing: float
    """The share of the overall interval's width that it should remove."""
    signal: int


class Report(Part, frozen=True):
    candidate: str
    kind: str
    synthetic: bool
    role: str
    as_of: date
    recommendation: Recommendation
    reason: str
    fit: float
    low: float
    high: float
    """`low` and `high` bound an 80% interval."""
    disagreement: float
    contradiction: float
    signal: int
    skills: list[SkillFit]
    contradictions: list[Contradiction]
    dissent: list[Dissent]
    gaps: list[str]
    """What is unknown. None of it counts against the candidate."""
    trajectory: Trajectory | None
    context: ContextFit
    reviewers: list[ReviewerWeight]
    next_checks: list[NextCheck]
    """The best first."""
    warnings: list[str]
    signals: list[Signal]
