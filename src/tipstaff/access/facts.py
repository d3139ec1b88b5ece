"""What the engine decides from. All of it but the action and the claim is read from the store."""

from typing import Literal, NamedTuple

from tipstaff.access.capabilities import Action, Capability, Proof
from tipstaff.access.limits import Limits

Visibility = Literal[
    "organization_private", "investigation_private", "reviewer_private", "escalation_only",
    "benchmark_public", "demo_public",
]  # fmt: skip
Sensitivity = Literal["public", "internal", "founder_only", "escalation_only", "confidential_investigation"]
PrincipalKind = Literal["person", "agent"]
Lapse = Literal["revoked", "removed", "suspended"]

PUBLIC: tuple[Visibility, ...] = ("benchmark_public", "demo_public")


class Session(NamedTuple):
    id: str
    expires: int
    closed: bool = False


class Caller(NamedTuple):
    org: str
    principal: str
    """A member's id. A key or a run that belongs to no member is an agent of its own."""
    capabilities: frozenset[Capability]
    proof: Proof = "key"
    key: str | None = None
    limits: Limits = Limits()
    lapse: Lapse | None = None
    session: Session | None = None
    memberships: frozenset[str] = frozenset()
    """The investigations that they are in, and the resources that are escalated to them."""
    run: str | None = None

    @property
    def member(self) -> str | None:
        return None if self.principal == self.key or self.proof in ("run", "remote_run") else self.principal


class Tier(NamedTuple):
    """What guards one piece of evidence, beyond its resource's visibility."""

    sensitivity: Sensitivity
    author: str
    investigation: str | None
    """Fixed when the evidence is added, so that moving its resource cannot open it to others."""


class Target(NamedTuple):
    org: str | None
    """None for something that does not exist."""
    visibility: Visibility = "organization_private"
    resource: str | None = None
    owner: str | None = None
    investigation: str | None = None
    tier: Tier | None = None
    holds: frozenset[Capability] = frozenset()
    """Of a key or a member."""


class Claim(NamedTuple):
    """Who a request says that it is from. It proves nothing, and can only get the request refused."""

    org: str | None = None
    principal: str | None = None


class Gift(NamedTuple):
    """What a request would hand out or otherwise relies on, and so what its caller must hold."""

    capabilities: frozenset[Capability] = frozenset()
    limits: Limits | None = None


NO_CLAIM, NO_GIFT = Claim(), Gift()


class Ask(NamedTuple):
    action: Action
    targets: tuple[Target, ...] = ()
    models: tuple[str, ...] = ()
    gift: Gift = NO_GIFT
    claim: Claim = NO_CLAIM
