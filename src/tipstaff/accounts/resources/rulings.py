"""Escalating a resource to named members, resolving that, and overriding its recommendation."""

from typing import Annotated

import msgspec

from tipstaff.access.capabilities import Action
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.members import current_member
from tipstaff.accounts.resources.investigations import join, members_of
from tipstaff.accounts.resources.rows import OneResource, Reasoned, Resource, load_unerased, note
from tipstaff.accounts.shapes import MemberId, Name
from tipstaff.config.errors import InputError


class NewEscalation(Reasoned, kw_only=True):
    to: Annotated[list[MemberId], msgspec.Meta(min_length=1, max_length=50)]


class Escalation(msgspec.Struct):
    to: list[str]
    """Empty when none is open."""


class Override(Reasoned, kw_only=True):
    outcome: Name


@use_case(Action("escalations.read", "review_evidence"))
def escalation(turn: Turn, request: OneResource) -> Escalation:
    """Show to whom a resource is escalated."""
    return Escalation(members_of(turn.book, request.id))


@use_case(Action("escalations.open", "escalate_case", "write"))
def escalate(turn: Turn, new: NewEscalation) -> Escalation:
    """Escalate a resource to other members, which opens to them what is `escalation_only`."""
    book = turn.book
    load_unerased(turn, new.id)
    if turn.caller.principal in new.to:
        raise InputError("you cannot escalate to yourself")
    members = [current_member(book, member).id for member in new.to]
    if added := [member for member in members if join(book, member, new.id)]:
        note(turn, new.id, "escalated", new.reason, became=" ".join(added), subjects=added)
    return Escalation(members_of(book, new.id))


@use_case(Action("escalations.resolve", "escalate_case", "resolve"))
def resolve(turn: Turn, request: Reasoned) -> Escalation:
    """End an escalation, and the access that it gave. For the resource's owner, and those to whom it is escalated."""
    book = turn.book
    load_unerased(turn, request.id)
    if members := members_of(book, request.id):
        book.sql.execute("DELETE FROM memberships WHERE subject = ?", (request.id,))
        note(turn, request.id, "resolved", request.reason, was=" ".join(members), subjects=members)
    return Escalation([])


@use_case(Action("resources.override", "override_recommendation", "write"))
def override(turn: Turn, new: Override) -> Resource:
    """Put a person's outcome in place of the recommendation, with a reason. Earlier ones stay in the history."""
    before = load_unerased(turn, new.id)
    if before.outcome == new.outcome:
        return before
    turn.book.sql.execute("UPDATE resources SET outcome = ? WHERE id = ?", (new.outcome, new.id))
    return note(turn, new.id, "overridden", new.reason, was=before.outcome, became=new.outcome)
