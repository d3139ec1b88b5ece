"""Creating, finding and reading resources, and changing who sees them."""

from datetime import datetime
from typing import Annotated, Any

import msgspec

from tipstaff.access.capabilities import Action
from tipstaff.access.engine import decide
from tipstaff.access.facts import NO_GIFT, PUBLIC, Ask, Gift, Target, Visibility
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.resources.rows import (
    SELECT_RESOURCES,
    Event,
    OneResource,
    Reasoned,
    Resource,
    ResourcePage,
    load,
    load_unerased,
    note,
    shown,
)
from tipstaff.accounts.shapes import InvestigationId, Page, Paged, Request, Sentence, moment_of, page_of_rows
from tipstaff.accounts.tokens import new_id
from tipstaff.config.errors import InputError

Kind = Annotated[str, msgspec.Meta(pattern="^[a-z][a-z0-9_]{0,31}$")]

_READ = Action("resources.read", "review_evidence", "read")
# Only spares the engine rows that it would certainly refuse, so that pages come full and quickly.
_WITHIN_REACH = """r.org = ? AND (r.visibility NOT IN ('investigation_private', 'reviewer_private', 'escalation_only')
    OR r.owner = ? OR (r.visibility <> 'reviewer_private' AND EXISTS (SELECT 1 FROM memberships m
        WHERE m.org = r.org AND m.principal = ? AND m.subject IN (r.id, r.investigation))))"""


class NewResource(Request, kw_only=True):
    kind: Kind
    title: Sentence
    visibility: Visibility = "organization_private"
    investigation: InvestigationId | None = None


class ResourceQuery(Paged, kw_only=True):
    kind: Kind | None = None
    public: bool = False
    """Lists every organisation's public resources instead of one's own."""


class NewVisibility(Reasoned, kw_only=True):
    visibility: Visibility
    investigation: InvestigationId | None = None


class Change(msgspec.Struct):
    ledger_id: str
    time: datetime
    principal: str
    event: Event
    was: str | None
    became: str | None
    reason: str | None


def _publishing(turn: Turn, request: NewResource | NewVisibility) -> Gift:
    return Gift(frozenset({"create_public_benchmark"})) if request.visibility in PUBLIC else NO_GIFT


@use_case(Action("resources.create", "write_evidence", "write"), gives=_publishing)
def create(turn: Turn, new: NewResource) -> Resource:
    """Create a resource. A public one also needs `create_public_benchmark`."""
    _check_investigation(new.visibility, new.investigation)
    book, resource = turn.book, new_id()
    book.sql.execute(
        "INSERT INTO resources (id, org, kind, title, visibility, owner, investigation, created) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (resource, book.org, new.kind, new.title, new.visibility, turn.caller.principal, new.investigation, book.now),
    )
    return note(turn, resource, "created", became=new.visibility, subjects=[new.investigation])


@use_case(Action("resources.list", "review_evidence"))
def listing(turn: Turn, query: ResourceQuery) -> Page[Resource]:
    """List the resources that you may see."""
    book, caller = turn

    def if_visible(row: tuple[Any, ...]) -> Resource | None:
        return None if decide(caller, Ask(_READ, (Target(*row[:5]),)), book.now).denial else shown(caller, row)

    where, values = _WITHIN_REACH, [book.org, caller.principal, caller.principal]
    if query.public:
        where, values = "r.visibility IN (?, ?)", [*PUBLIC]
    if query.kind:
        where, values = f"{where} AND r.kind = ?", [*values, query.kind]
    return page_of_rows(book.sql, f"{SELECT_RESOURCES} WHERE {where}", values, query, if_visible)


@use_case(_READ)
def read(turn: Turn, request: OneResource) -> Resource:
    """Read one resource."""
    return load(turn, request.id)


@use_case(Action("resources.set_visibility", "manage_org_memory", "write"), gives=_publishing)
def set_visibility(turn: Turn, change: NewVisibility) -> Resource:
    """Change who sees a resource, with a reason."""
    before = load_unerased(turn, change.id)
    investigation = change.investigation or before.investigation
    _check_investigation(change.visibility, investigation)
    if (change.visibility, investigation) == (before.visibility, before.investigation):
        return before
    statement = "UPDATE resources SET visibility = ?, investigation = ? WHERE id = ?"
    turn.book.sql.execute(statement, (change.visibility, investigation, change.id))
    was, became = before.visibility, change.visibility
    return note(turn, change.id, "visibility", change.reason, was=was, became=became, subjects=[investigation])


@use_case(Action("resources.history", "review_evidence"))
def history(turn: Turn, query: ResourcePage) -> Page[Change]:
    """List every change to a resource: who, when and why."""
    select = "SELECT seq, time, principal, event, was, became, reason FROM resource_history WHERE resource = ?"

    def change(row: tuple[Any, ...]) -> Change:
        return Change(f"{turn.book.org}:{row[0]}", moment_of(row[1]), *row[2:])

    return page_of_rows(turn.book.sql, select, [query.id], query, change, order="seq, resource")


def _check_investigation(visibility: Visibility, investigation: str | None) -> None:
    if visibility == "investigation_private" and not investigation:
        raise InputError("`investigation_private` needs an `investigation`")
