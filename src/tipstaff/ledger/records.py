"""Every kind of record, and so the allowlist of what the ledger may hold.

A field is a count, an identifier or a word from a fixed vocabulary: never a prompt, a reply or a file's content.
Text that an agent or a provider chose goes through `labels.label` first. Money is in billionths of a dollar.
"""

from typing import Literal

import msgspec


class Record(msgspec.Struct, tag_field="kind", omit_defaults=True, gc=False):
    pass


class KeyCreated(Record, tag="key.created"):
    key: str
    name: str
    member: str | None = None
    grants: tuple[str, ...] = ("call_models",)
    """Empty for a key that holds whatever its member does."""
    expires: str | None = None
    models: tuple[str, ...] | None = None
    rpm: int | None = None


class KeyRevoked(Record, tag="key.revoked"):
    key: str


class BudgetSet(Record, tag="budget.set"):
    scope: str
    period: str
    limit_nano: int | None
    """None removes the budget."""


class BudgetWarning(Record, tag="budget.warning"):
    scope: str
    period: str
    limit_nano: int
    spent_nano: int


class RunStarted(Record, tag="run.started"):
    host: str
    profile: str
    services: tuple[str, ...]
    key: str | None = None
    isolated: bool = False


class RunEnded(Record, tag="run.ended"):
    outcome: Literal["exited", "crashed"]
    exit_status: int | None = None


class ModelAdmitted(Record, tag="model.admitted"):
    model: str
    provider: str
    endpoint: str
    cost_class: str
    reserved_nano: int
    key: str | None = None
    session: str | None = None
    purpose: str | None = None
    output_limit: int | None = None
    lowered_from: int | None = None
    masked: bool = False
    """A secret value was replaced in the request."""


class ModelRefused(Record, tag="model.refused"):
    model: str
    rule: str
    key: str | None = None
    session: str | None = None
    purpose: str | None = None


class ModelRouted(Record, tag="model.routed"):
    pool: str
    model: str
    cause: str
    alternatives: tuple[str, ...]
    excluded: dict[str, int]
    """How many of the pool's models each gate stopped."""
    session: str | None = None


class ModelSettled(Record, tag="model.settled"):
    call: int
    """The sequence number of its admission."""
    model: str
    cost_nano: int
    latency_ms: int | None = None
    input_tokens: int = 0
    """Neither read from a cache nor written to one."""
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0
    output_tokens: int = 0
    """Reasoning included."""
    reasoning_tokens: int = 0
    served_model: str | None = None
    tiers: tuple[str, ...] = ()
    covered_nano: int = 0
    """What a subscription or a trial paid for, at list prices. Not part of spend."""
    estimated: bool = False
    error: str | None = None


class ToolDecided(Record, tag="tool.decided"):
    tool: str
    verdict: str
    rule: str
    risk: str
    session: str | None = None
    call: str | None = None
    attempt: int = 1
    """Above 1 when the run was refused the same effect before, however it was spelled."""


class ToolFinished(Record, tag="tool.finished"):
    tool: str
    error: bool | None
    """None where the host does not tell."""
    latency_ms: int | None = None
    session: str | None = None
    call: str | None = None


class ApprovalAnswered(Record, tag="approval.answered"):
    decision: int
    """The sequence number of the `ask`."""
    answer: str


class ApprovalForgotten(Record, tag="approval.forgotten"):
    grant: str


class CheckFinished(Record, tag="check.finished"):
    task: str
    attempt: int
    type: str
    status: str
    check: str
    """The hash of its definition."""
    subject: str
    """The hash of what it checked."""
    tests: int | None = None


class TaskJudged(Record, tag="task.judged"):
    task: str
    attempt: int
    verified: bool
    sent_back: bool
    tampering: tuple[str, ...] = ()
    """The rules by which a pass would not count."""
    session: str | None = None


Failure = Literal[
    "checks", "tampering", "timeout", "crashed", "gave_up", "setup", "provider", "budget", "approval", "cancelled"
]


class OutcomeRecorded(Record, tag="outcome.recorded"):
    task: str
    skill: str
    agent: str
    score: float
    source: Literal["verified", "imported", "unverified"]
    model: str | None = None
    cost_nano: int | None = None
    duration_ms: int | None = None
    failure: Failure | None = None
    commit: str | None = None
    evidence: int | None = None
    """The sequence number of the verdict of its checks."""
    finished: int | None = None
    """When imported work ended, in microseconds since 1970."""


class NoteAdded(Record, tag="note.added"):
    """The note's id is this record's sequence number."""

    scope: str


class NoteForgotten(Record, tag="note.forgotten"):
    note: int


class MemorySelected(Record, tag="memory.selected"):
    notes: tuple[int, ...]
    from_providers: int
    dropped: int
    tokens: int
    session: str | None = None


class DetailsErased(Record, tag="details.erased"):
    count: int


class OrgChanged(Record, tag="org.changed"):
    event: Literal["created", "suspended", "resumed"]


class MemberChanged(Record, tag="member.changed"):
    member: str
    event: Literal["added", "granted", "removed"]
    grants: tuple[str, ...] = ()


class LoginOpened(Record, tag="login.opened"):
    login: str
    proof: str
    expires: str
    member: str | None = None
    key: str | None = None


class LoginClosed(Record, tag="login.closed"):
    login: str


class AccessDecided(Record, tag="access.decided"):
    action: str
    verdict: Literal["allow", "deny"]
    principal: str
    key: str | None = None
    login: str | None = None
    targets: tuple[str, ...] = ()
    rule: str | None = None
    """The first that failed. All before it passed."""
    code: str | None = None


class AccessAttempted(Record, tag="access.attempted"):
    """Another organisation's principal asked for something of this one's."""

    action: str
    verdict: Literal["allow", "deny"]
    targets: tuple[str, ...]
    decision: str
    """Its ledger id, which names that organisation."""


class InvestigationChanged(Record, tag="investigation.changed"):
    investigation: str
    event: Literal["opened", "joined", "left"]
    principal: str


class ResourceChanged(Record, tag="resource.changed"):
    resource: str
    event: str
    principal: str
    visibility: str
    """Afterwards."""
    subjects: tuple[str, ...] = ()
    """The ids of the evidence, the members or the investigation concerned."""


class EvidenceRevealed(Record, tag="evidence.revealed"):
    evidence: str
    resource: str
    sensitivity: str
    principal: str


class JobChanged(Record, tag="job.changed"):
    job: str
    state: str


class JobDecided(Record, tag="job.decided"):
    job: str
    step: str
    action: str
    agent: str | None = None


class JobCheckpoint(Record, tag="job.checkpoint"):
    job: str
    step: str
    agent: str
    ending: str
    commit: str | None
    artifacts: str
    """The hash of the list of changed files and their hashes."""
    progress: float
    kept: bool


class Activity(Record):
    """Something that a host reports having begun or finished."""

    session: str | None = None
    parent: str | None = None
    id: str | None = None
    turn: int | None = None
    step: int | None = None
    outcome: str | None = None


ACTIVITIES: dict[str, type[Activity]] = {
    kind: msgspec.defstruct(kind.title().replace(".", ""), [], bases=(Activity,), tag=kind)  # type: ignore[misc]
    for subject in ("session", "turn", "step", "compaction", "subagent", "workflow")
    for kind in (f"{subject}.started", f"{subject}.ended")
}


def kinds() -> list[str]:
    classes = [*Record.__subclasses__(), *ACTIVITIES.values()]
    return sorted(str(cls.__struct_config__.tag) for cls in classes if cls is not Activity)
