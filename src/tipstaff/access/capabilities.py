"""What a principal can hold, the roles that bundle it, and the capability that each action needs."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, cast, get_args

Capability = Literal[
    "call_models", "sign_in",
    "read_ledger", "read_spend",
    "read_approvals", "approve",
    "read_keys", "manage_keys",
    "read_budgets", "manage_budgets",
    "read_members", "manage_members",
    "review_evidence", "write_evidence",
    "escalate_case", "override_recommendation",
    "view_sensitive_evidence", "view_founder_evidence",
    "manage_investigations", "manage_org_memory", "create_public_benchmark",
    "view_calibration", "run_benchmarks",
]  # fmt: skip
Role = Literal[
    "owner", "admin", "auditor", "approver", "developer",
    "reviewer", "technical_reviewer", "recruiter", "hiring_manager", "executive", "system_agent",
]  # fmt: skip
Grant = Role | Capability
Proof = Literal["key", "run", "remote_run", "session", "invitation"]
"""A `run` token is held by an agent. A `remote_run` one is held by the Tipstaff that governs it on another machine."""

CAPABILITIES: tuple[Capability, ...] = get_args(Capability)
MODELS_ONLY: frozenset[Capability] = frozenset({"call_models"})

_AUDITOR: set[Capability] = {"read_ledger", "read_spend", "read_approvals", "read_keys", "read_budgets", "read_members"}
_REVIEWER: set[Capability] = {"review_evidence", "write_evidence"}
_RECRUITER: set[Capability] = {*_REVIEWER, "escalate_case", "view_calibration", "read_members"}
_MANAGER: set[Capability] = {*_RECRUITER, "override_recommendation", "manage_investigations"}

ROLES: dict[str, set[Capability]] = {
    "owner": {*CAPABILITIES},
    "admin": {*_AUDITOR, "call_models", "approve", "manage_keys", "manage_budgets", "manage_members"},
    "auditor": _AUDITOR,
    "approver": {"read_approvals", "approve"},
    "developer": {"call_models", "read_spend", "read_budgets"},
    "reviewer": _REVIEWER,
    "technical_reviewer": {*_REVIEWER, "escalate_case", "read_members"},
    "recruiter": _RECRUITER,
    "hiring_manager": _MANAGER,
    "executive": {*_MANAGER, "view_sensitive_evidence"},
    "system_agent": {*_REVIEWER, "run_benchmarks"},
}


def expand(grants: Iterable[str]) -> frozenset[Capability]:
    """The capabilities that roles and single capabilities add up to. All but `call_models` bring `sign_in`."""
    held = frozenset(each for grant in grants for each in ROLES.get(grant, [cast("Capability", grant)]))
    return held if held <= MODELS_ONLY else held | {"sign_in"}


class Action(NamedTuple):
    """Something to do. It fixes the capability, so a request can never name an easier one."""

    name: str
    capability: Capability
    effect: Literal["use", "read", "write", "resolve", "reveal", "erase", "manage"] = "use"
    """What it does to its targets.

    `read` may cross the boundary to a public resource. `write` to a public one needs `create_public_benchmark`.
    `reveal` must also satisfy the evidence's tier. `erase` shows nothing, so it reaches what the caller cannot see.
    `resolve` is a write for the parties to an escalation. `manage` needs all that the key or member holds.
    """
    proofs: tuple[Proof, ...] = ("key", "run", "remote_run", "session")


CALL_MODEL = Action("models.call", "call_models")
LIST_MODELS = Action("models.list", "call_models")
