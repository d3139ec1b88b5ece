from itertools import product
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipstaff.access.capabilities import CAPABILITIES, ROLES, Action, Role, expand
from tipstaff.access.denials import NOT_FOUND
from tipstaff.access.engine import decide
from tipstaff.access.facts import Ask, Caller, Claim, Gift, Session, Target, Tier, Visibility
from tipstaff.access.limits import Limits

ORDER = ["identity", "boundary", "capability", "visibility", "escalation", "session"]
OWNER = Caller("a", "me", expand(["owner"]))
READ = Action("read", "review_evidence", "read")
REVEAL = Action("reveal", "view_sensitive_evidence", "reveal")


def rule(caller, action, *targets, **more):
    denial = decide(caller, Ask(action, targets, **more), 100).denial
    return denial and denial.rule


@pytest.mark.parametrize("faults", list(product([False, True], repeat=6)))
def test_it_stops_at_the_first_failure_and_returns_the_trace(faults):
    identity, boundary, capability, visibility, escalation, session = faults
    caller = Caller(
        "a",
        "me",
        expand(["auditor" if capability else "reviewer"]),
        lapse="revoked" if identity else None,
        session=Session("s", 100 if session else 101),
    )
    targets = (
        Target("a", "escalation_only", "r", "other" if escalation else "me"),
        Target("a", "reviewer_private", "s", "other" if visibility else "me"),
        Target("b" if boundary else "a"),
    )
    decision = decide(caller, Ask(READ, targets), 100)
    tried = faults.index(True) + 1 if any(faults) else len(ORDER)
    assert decision.trace == tuple(zip(ORDER[:tried], (not fault for fault in faults), strict=False))
    assert (decision.denial and decision.denial.rule) == (ORDER[tried - 1] if any(faults) else None)
    if session and not identity:
        assert decision.told.code == "expired-session"
    elif not identity and (boundary or visibility or escalation):
        assert decision.told == NOT_FOUND


@pytest.mark.parametrize("effect", ["use", "read", "write", "resolve", "reveal", "erase", "manage"])
@pytest.mark.parametrize("visibility", get_args(Visibility))
def test_only_reading_what_is_public_crosses_the_boundary(effect, visibility):
    ask = Ask(Action("x", "review_evidence", effect), (Target("b", visibility, "r", "me", "i"),))
    caller = OWNER._replace(memberships=frozenset("ri"))
    if effect == "read" and visibility.endswith("_public"):
        assert decide(caller, ask, 0).denial is None
    else:
        assert decide(caller, ask, 0) == decide(caller, ask._replace(targets=(Target(None),)), 0)
        assert decide(caller, ask, 0).denial == NOT_FOUND


@pytest.mark.parametrize(
    ("sensitivity", "denied_by", "remedy"),
    [
        ("founder_only", "capability", {"capabilities": OWNER.capabilities}),
        ("confidential_investigation", "visibility", {"memberships": frozenset("i")}),
        ("escalation_only", "escalation", {"memberships": frozenset("r")}),
    ],
)
def test_each_tier_asks_for_more_than_the_capability(sensitivity, denied_by, remedy):
    executive = Caller("a", "me", expand(["executive"]))
    evidence = Target("a", resource="r", tier=Tier(sensitivity, "other", "i"))
    assert rule(executive, REVEAL, evidence) == denied_by
    assert rule(executive._replace(**remedy), REVEAL, evidence) is None


capability_sets = st.frozensets(st.sampled_from(CAPABILITIES), max_size=4)


@given(capability_sets, capability_sets)
def test_nobody_grants_or_manages_what_they_do_not_hold(held, other):
    caller = Caller("a", "me", held | {"manage_keys"})
    expected = None if other <= caller.capabilities else "capability"
    assert rule(caller, Action("x", "manage_keys"), gift=Gift(other)) == expected
    assert rule(caller, Action("x", "manage_keys", "manage"), Target("a", holds=other)) == expected


def test_a_claim_can_only_get_a_request_refused():
    claims = [Claim("a", "me"), Claim("a"), Claim("b"), Claim("a", "other")]
    assert [rule(OWNER, READ, claim=claim) for claim in claims] == [None, None, "identity", "identity"]


def test_a_key_ends_at_its_expiry():
    assert [rule(OWNER._replace(limits=Limits(expires)), READ) for expires in (100, 101)] == ["identity", None]


def test_roles_are_only_bundles():
    assert set(ROLES) == set(get_args(Role))
    assert all(expand([role]) == expand(ROLES[role]) <= set(CAPABILITIES) for role in ROLES)
    assert expand(["call_models"]) == {"call_models"}
