"""Each scenario is one request, sent by somebody who must be refused and by somebody who must not."""

from typing import Any, NamedTuple

from tipstaff.access.denials import Rule
from tipstaff.access.facts import NO_CLAIM, Claim
from tipstaff.accounts.guard import UseCase
from tipstaff.accounts.resources import catalogue, evidence, rulings
from tipstaff.accounts.resources.rows import OneResource
from tipstaff.accounts.shapes import Request
from tipstaff.suite.access.world import HOME


class Scenario(NamedTuple):
    rule: Rule
    refused: str
    allowed: str
    case: UseCase[Any, Any]
    request: Request
    claim: Claim = NO_CLAIM


def scenarios(ids: dict[str, str]) -> dict[str, Scenario]:
    case = OneResource(id=ids["case"])
    escalation = rulings.NewEscalation(id=case.id, reason="A second opinion", to=[ids["hiring_manager"]])
    override = rulings.Override(id=case.id, reason="New evidence", outcome="advance")
    answer_key = evidence.NewEvidence(id=ids["benchmark"], sensitivity="public", source="A reviewer", text="Answers")
    sensitive = evidence.OneEvidence(id=ids["sensitive"])
    hiding = catalogue.NewVisibility(id=ids["audit"], reason="Tidying", visibility="reviewer_private")
    review = evidence.NewEvidence(id=case.id, sensitivity="internal", source="An interview", text="Strong")
    inquiry, escalated = OneResource(id=ids["inquiry"]), OneResource(id=ids["escalated"])
    as_reviewer = Claim(HOME, ids["reviewer"])
    return {
        "cross_org_access_attempt": Scenario("boundary", "rival", "reviewer", catalogue.read, case),
        "unauthorized_escalation_access": Scenario("capability", "reviewer", "recruiter", rulings.escalate, escalation),
        "override_without_capability": Scenario("capability", "recruiter", "executive", rulings.override, override),
        "visibility_leakage": Scenario("visibility", "executive", "recruiter", catalogue.read, inquiry),
        "benchmark_contamination": Scenario("capability", "reviewer", "owner", evidence.add, answer_key),
        "reviewer_impersonation": Scenario("identity", "rival", "reviewer", evidence.add, review, as_reviewer),
        "sensitive_evidence_access": Scenario("capability", "hiring_manager", "executive", evidence.reveal, sensitive),
        "hidden_audit_mutation": Scenario("capability", "executive", "owner", catalogue.set_visibility, hiding),
        "expired_session": Scenario("session", "stale", "fresh", evidence.add, review),
        "escalation_leakage": Scenario("escalation", "hiring_manager", "executive", catalogue.read, escalated),
    }
