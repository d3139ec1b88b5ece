"""Opening a case, adding evidence and reviews to it, and recording how the candidate turned out."""

from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from tipstaff.access.capabilities import Action
from tipstaff.access.facts import NO_GIFT, Gift, Sensitivity
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.resources import catalogue, evidence
from tipstaff.accounts.resources.rows import OneResource, Resource
from tipstaff.accounts.shapes import InvestigationId, Name, Page, Paged, Request, Sentence, Text, moment_of
from tipstaff.assess.records import OVERALL, Dossier, Label, Observation, Organisation, Role, Setting, Share
from tipstaff.assess.words import Vocabulary, folded, key_of
from tipstaff.cases.parts import KIND, MEMBER, SELECT_PARTS, Brief, Part, add_part, stored_text
from tipstaff.config.errors import InputError, nearest
from tipstaff.config.reliabilities import Method

Privacy = Literal["organization_private", "investigation_private", "reviewer_private", "escalation_only"]


class NewCase(Request, kw_only=True):
    title: Sentence
    """The candidate's name, or whatever stands for it."""
    role: Role
    dossier: Dossier = Dossier()
    organisation: Organisation | None = None
    agent: Name | None = None
    """The name on the ledger of the agent whose record counts."""
    visibility: Privacy = "organization_private"
    investigation: InvestigationId | None = None


class MoreEvidence(OneResource, kw_only=True):
    dossier: Dossier
    sensitivity: Sensitivity = "internal"


class Rating(msgspec.Struct, forbid_unknown_fields=True):
    score: Share
    skill: Label = OVERALL
    setting: Setting | None = None


class NewReview(OneResource, kw_only=True):
    ratings: Annotated[list[Rating], msgspec.Meta(min_length=1, max_length=200)]
    method: Method = "structured_interview"
    confidence: Share = 1
    rationale: Text | None = None
    sensitivity: Sensitivity = "internal"


class NewOutcome(OneResource, kw_only=True):
    result: Share
    """How well the candidate did in the role: 1 if they met its bar."""


def _reading_the_ledger(turn: Turn, new: NewCase) -> Gift:
    return Gift(frozenset({"read_ledger"})) if new.agent else NO_GIFT


@use_case(Action("cases.open", "write_evidence", "write"), gives=_reading_the_ledger)
def open_case(turn: Turn, new: NewCase) -> Resource:
    """Open a case. One that draws on an agent's record also needs `read_ledger`."""
    Vocabulary(new.role.skills)  # Refuses a role that could never be assessed.
    brief = stored_text(Brief(new.role, new.organisation, new.agent))
    dossier = _imported(replace(new.dossier, kind="agent") if new.agent else new.dossier)
    resource = catalogue.NewResource(
        kind=KIND, title=new.title, visibility=new.visibility, investigation=new.investigation
    )
    case = catalogue.create.run(turn, resource)
    add_part(turn, case.id, "brief", brief)
    add_part(turn, case.id, "dossier", dossier)
    return case


@use_case(Action("cases.list", "review_evidence"))
def listing(turn: Turn, query: Paged) -> Page[Resource]:
    """List the cases that you may see."""
    return catalogue.listing.run(turn, catalogue.ResourceQuery(kind=KIND, limit=query.limit, cursor=query.cursor))


@use_case(Action("cases.add_evidence", "write_evidence", "write"))
def add_evidence(turn: Turn, new: MoreEvidence) -> evidence.Evidence:
    """Add scorecards, work samples, references or claims to a case."""
    return add_part(turn, new.id, "dossier", _imported(new.dossier), new.sensitivity)


@use_case(Action("cases.review", "write_evidence", "write"))
def review(turn: Turn, new: NewReview) -> evidence.Evidence:
    """Rate the candidate, in your own name. It replaces your earlier ratings of the same skills."""
    if new.method in ("ledger", "claim", "contribution"):
        raise InputError(f"`{new.method}` is not a way of reviewing")
    _check_skills(turn, new)
    producer, today = MEMBER + turn.caller.principal, moment_of(turn.book.now).date()
    seen = [
        Observation(r.score, new.method, producer, r.skill, today, "review", r.setting, new.confidence)
        for r in new.ratings
    ]
    piece = add_part(turn, new.id, "review", stored_text(seen), new.sensitivity)
    if new.rationale:
        source = f"rationale of {piece.id}"
        evidence.add.run(
            turn, evidence.NewEvidence(id=new.id, sensitivity=new.sensitivity, source=source, text=new.rationale)
        )
    return piece


@use_case(Action("cases.record_outcome", "override_recommendation", "write"))
def record_outcome(turn: Turn, new: NewOutcome) -> evidence.Evidence:
    """Record how the candidate turned out, which recalibrates those who had rated them."""
    return add_part(turn, new.id, "outcome", stored_text(new.result))


def _imported(dossier: Dossier) -> str:
    if any(folded(each.producer).startswith(MEMBER) for each in dossier.evidence):
        raise InputError(f"a producer cannot begin with `{MEMBER}`, since members give their own reviews")
    return stored_text(replace(dossier, name=""))


def _check_skills(turn: Turn, new: NewReview) -> None:
    for row in turn.book.sql.execute(f"{SELECT_PARTS} AND p.resource = ? AND p.kind = 'brief'", (new.id,)):
        skills = msgspec.json.decode(Part(*row).text, type=Brief).role.skills
        words = Vocabulary(skills)
        for each in new.ratings:
            if key_of(each.skill) != OVERALL and not words.named(each.skill):
                raise InputError(f"the role has no skill `{each.skill}`{nearest(each.skill, [s.name for s in skills])}")
