"""The access decision: identity → organisation boundary → capability → visibility → escalation → session."""

from collections.abc import Callable
from typing import NamedTuple

from tipstaff.access import denials
from tipstaff.access.denials import Denial, Rule
from tipstaff.access.facts import NO_CLAIM, PUBLIC, Ask, Caller, Sensitivity, Target


class Step(NamedTuple):
    rule: Rule
    passed: bool


class Decision(NamedTuple):
    trace: tuple[Step, ...]
    """The rules that were tried, in order. Only the last can have failed."""
    denial: Denial | None = None
    told: Denial | None = None
    """The denial as the caller may hear it. It does not show whether something hidden from them exists."""


def decide(caller: Caller, ask: Ask, now: int) -> Decision:
    """Stops at the first rule that fails. `now` is in microseconds since 1970."""
    for rule in _RULES.values():
        if denial := rule(caller, ask, now):
            passed = _ALLOWED.trace[: list(_RULES).index(denial.rule)]
            return Decision((*passed, Step(denial.rule, False)), denial, _told(denial, caller, ask, now))
    return _ALLOWED


def is_shown(sensitivity: Sensitivity, *, own_org: bool) -> bool:
    """Whether evidence comes with its text. All other text takes a `reveal`, one piece and one record at a time."""
    return sensitivity == "public" or (sensitivity == "internal" and own_org)


def _identity(caller: Caller, ask: Ask, now: int) -> Denial | None:
    if caller.lapse:
        return denials.LAPSES[caller.lapse]
    if caller.limits.expires is not None and now >= caller.limits.expires:
        return denials.EXPIRED_KEY
    claim = ask.claim
    if claim is not NO_CLAIM and not (claim.org in (None, caller.org) and claim.principal in (None, caller.principal)):
        return denials.FALSE_CLAIM
    return None


def _boundary(caller: Caller, ask: Ask, now: int) -> Denial | None:
    """What does not exist fails here too, so that not even the caller's own ledger tells the two apart."""
    for target in ask.targets:
        if target.org != caller.org and not (target.visibility in PUBLIC and ask.action.effect == "read"):
            return denials.NOT_FOUND
    return None


def _capability(caller: Caller, ask: Ask, now: int) -> Denial | None:
    action, gift, held = ask.action, ask.gift, caller.capabilities
    if action.capability not in held:
        return _lacking(action.capability)
    for target in ask.targets:
        if action.effect in ("write", "resolve", "erase") and target.visibility in PUBLIC:
            if "create_public_benchmark" not in held:
                return _lacking("create_public_benchmark")
        elif action.effect == "reveal" and target.tier and target.tier.sensitivity == "founder_only":
            if "view_founder_evidence" not in held:
                return _lacking("view_founder_evidence")
        elif action.effect == "manage" and not target.holds <= held:
            reason = f"It holds {_listed(target.holds - held)}, and you do not."
            return Denial("capability", "outranked", reason, "Ask someone who holds all that it does.")
    if not gift.capabilities <= held:
        return _not_held(_listed(gift.capabilities - held))
    if gift.limits and (excess := gift.limits.exceeding(caller.limits)):
        return _not_held(f"a key with {excess}")
    if caller.limits.models is not None and not all(map(caller.limits.allows, ask.models)):
        model = next(model for model in ask.models if not caller.limits.allows(model))
        remedy = f"It may call {', '.join(caller.limits.models)}."
        return Denial("capability", "model-not-allowed", f"This key may not call `{model}`.", remedy)
    return None


def _visibility(caller: Caller, ask: Ask, now: int) -> Denial | None:
    for target in ask.targets:
        if ask.action.effect != "erase" and (denial := _private(caller, target)):
            return denial
        tier = target.tier if ask.action.effect == "reveal" else None
        if tier and tier.sensitivity == "confidential_investigation" and tier.investigation not in caller.memberships:
            return denials.OUTSIDE_INVESTIGATION
    return None


def _escalation(caller: Caller, ask: Ask, now: int) -> Denial | None:
    for target in ask.targets:
        if ask.action.effect != "erase" and _escalated_away(caller, target):
            return denials.OUTSIDE_ESCALATION
        if ask.action.effect == "resolve" and not _is_party(caller, target, target.owner):
            return denials.OUTSIDE_ESCALATION
        tier = target.tier if ask.action.effect == "reveal" else None
        if tier and tier.sensitivity == "escalation_only" and not _is_party(caller, target, tier.author):
            return denials.OUTSIDE_ESCALATION
    return None


def _session(caller: Caller, ask: Ask, now: int) -> Denial | None:
    if session := caller.session:
        if session.closed:
            return denials.CLOSED_SESSION
        if now >= session.expires:
            return denials.EXPIRED_SESSION
    if caller.proof not in ask.action.proofs:
        remedy = f"Send a token of the kind `{ask.action.proofs[0]}`."
        return Denial("session", "wrong-proof", f"A token of the kind `{caller.proof}` cannot do this.", remedy)
    return None


def _told(denial: Denial, caller: Caller, ask: Ask, now: int) -> Denial:
    """The session is checked last, but a dead one must learn nothing from the rules before it."""
    if denial.rule == "identity":
        return denial
    if (lapsed := _session(caller, ask, now)) and lapsed.is_about_proof:
        return lapsed
    hidden = any(_private(caller, target) or _escalated_away(caller, target) for target in ask.targets)
    return denials.NOT_FOUND if hidden else denial


def _private(caller: Caller, target: Target) -> Denial | None:
    if target.visibility == "investigation_private" and target.investigation not in caller.memberships:
        return denials.OUTSIDE_INVESTIGATION
    if target.visibility == "reviewer_private" and target.owner != caller.principal:
        return denials.ANOTHER_REVIEWERS
    return None


def _escalated_away(caller: Caller, target: Target) -> bool:
    return target.visibility == "escalation_only" and not _is_party(caller, target, target.owner)


def _is_party(caller: Caller, target: Target, writer: str | None) -> bool:
    return caller.principal == writer or target.resource in caller.memberships


def _lacking(capability: str) -> Denial:
    remedy = "Use a key that holds it; `tipstaff members roles` shows which roles do."
    return Denial("capability", "missing-capability", f"This needs the capability `{capability}`.", remedy)


def _not_held(what: str) -> Denial:
    reason = f"This needs {what}, and nobody can grant what they do not hold."
    return Denial("capability", "not-held", reason, "Ask for less, or ask someone who holds it.")


def _listed(capabilities: frozenset[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(capabilities))


_RULES: dict[Rule, Callable[[Caller, Ask, int], Denial | None]] = {
    "identity": _identity,
    "boundary": _boundary,
    "capability": _capability,
    "visibility": _visibility,
    "escalation": _escalation,
    "session": _session,
}
_ALLOWED = Decision(tuple(Step(rule, True) for rule in _RULES))
