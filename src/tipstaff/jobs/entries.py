"""What a job's journal holds. Each entry is rewritten in place as its subject moves on."""

from typing import Literal

from msgspec import Struct

from tipstaff.ledger.records import Failure
from tipstaff.spend.money import Nano

Action = Literal["start", "continue", "recruit", "hand off", "stop"]
StepState = Literal["running", "verified", "already passes", "failed", "conflict", "not reached"]


class Entry(Struct, kw_only=True, tag_field="kind"):
    id: str


class Decision(Entry, kw_only=True, tag="decision"):
    step: str
    action: Action
    agent: str | None
    reason: str


class Attempt(Entry, kw_only=True, tag="attempt"):
    step: str
    agent: str
    start: str
    """The commit that it works from."""
    stage: Literal["preparing", "working", "checking", "ended"] = "preparing"
    runs: list[str] = []
    """More than one if it was interrupted."""
    launches: int = 0
    cost: Nano = 0
    """Known once it has ended."""
    quoted: Nano = 0
    """The part of its cost that is a quote, since it could not be metered."""
    remote_task: str | None = None
    isolated: bool = False
    seconds: float = 0
    obstacle: Failure | None = None
    """Why the agent's work ended, unless the agent ended it in good order."""
    cut_short: bool = False
    """It was stopped at a checkpoint, so it may have more to give."""
    said: str = ""
    """How it ended, in words."""
    output: str = ""
    """The end of what it printed, redacted."""
    commit: str | None = None
    artifacts: dict[str, str | None] = {}
    """The SHA-256 of each file that it changed. None for one that it deleted."""
    verified: bool = False
    failure: Failure | None = None
    checks: str = ""
    progress: float = 0
    kept: bool = False
    why: str = ""
    """Its work was kept or dropped."""


class StepStatus(Entry, kw_only=True, tag="step"):
    step: str
    state: StepState
    reason: str = ""


class Permit(Entry, kw_only=True, tag="permit"):
    """The user's word that a step with side effects may be started this many times in all."""

    step: str
    launches: int


class Note(Entry, kw_only=True, tag="note"):
    text: str


AnyEntry = Decision | Attempt | StepStatus | Permit | Note
