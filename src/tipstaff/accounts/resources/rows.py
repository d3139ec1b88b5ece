"""A resource as it is stored and shown, and the history that every change to it leaves."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

import msgspec

from tipstaff.access.facts import Caller, Visibility
from tipstaff.accounts.guard import Turn
from tipstaff.accounts.shapes import Paged, Request, ResourceId, Sentence, moment_of, moment_or_none
from tipstaff.accounts.targets import RESOURCE_TARGET
from tipstaff.config.errors import InputError
from tipstaff.ledger.records import ResourceChanged

Event = Literal["created", "visibility", "evidence", "escalated", "resolved", "overridden", "evidence_erased", "erased"]

SELECT_RESOURCES = f"SELECT {RESOURCE_TARGET}, r.kind, r.title, r.outcome, r.created, r.erased FROM resources r"


class OneResource(Request, kw_only=True):
    id: ResourceId


class ResourcePage(Paged, kw_only=True):
    id: ResourceId


class Reasoned(OneResource, kw_only=True):
    reason: Sentence

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("`reason` cannot be blank")


class Resource(msgspec.Struct):
    id: str
    org: str
    kind: str
    title: str | None
    visibility: Visibility
    created: datetime
    erased: datetime | None
    owner: str | None = None
    """Like the fields after it, this is not shown to other organisations."""
    investigation: str | None = None
    outcome: str | None = None
    """Of the latest override."""


def shown(caller: Caller, row: tuple[Any, ...]) -> Resource:
    org, visibility, resource, owner, investigation, kind, title, outcome, created, erased = row
    private = (owner, investigation, outcome) if org == caller.org else ()
    return Resource(resource, org, kind, title, visibility, moment_of(created), moment_or_none(erased), *private)


def load(turn: Turn, resource: str) -> Resource:
    (row,) = turn.book.sql.execute(f"{SELECT_RESOURCES} WHERE r.id = ?", (resource,))
    return shown(turn.caller, row)


def load_unerased(turn: Turn, resource: str) -> Resource:
    found = load(turn, resource)
    if found.erased:
        raise InputError(f"the resource {resource} was erased, and takes no more content")
    return found


def note(
    turn: Turn,
    resource: str,
    event: Event,
    reason: str | None = None,
    *,
    was: str | None = None,
    became: str | None = None,
    subjects: Iterable[str | None] = (),
) -> Resource:
    """Records a change that has been made. What people wrote goes only into the history, which can be erased."""
    book, principal, changed = turn.book, turn.caller.principal, load(turn, resource)
    seq = book.append(ResourceChanged(resource, event, principal, changed.visibility, tuple(filter(None, subjects))))
    row = (book.org, resource, seq, book.now, principal, event, was, became, reason)
    book.sql.execute("INSERT INTO resource_history VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    return changed
