"""A resource's evidence: added with its tier, redacted wherever it is listed, revealed on the record, and erased."""

from datetime import datetime
from functools import partial
from typing import Any

import msgspec

from tipstaff.access.capabilities import Action
from tipstaff.access.engine import is_shown
from tipstaff.access.facts import Caller, Sensitivity
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.resources.rows import OneResource, ResourcePage, load, load_unerased, note
from tipstaff.accounts.shapes import (
    EvidenceId,
    Page,
    Request,
    Sentence,
    Text,
    moment_of,
    moment_or_none,
    page_of_rows,
)
from tipstaff.accounts.tokens import new_id
from tipstaff.config.errors import InputError
from tipstaff.ledger.records import EvidenceRevealed

_SELECT = "SELECT org, id, resource, sensitivity, source, author, text, created, erased FROM evidence"
_ERASE = "UPDATE evidence SET source = NULL, text = NULL, erased = ? WHERE erased IS NULL"


class NewEvidence(OneResource, kw_only=True):
    sensitivity: Sensitivity
    source: Sentence
    """Where it came from. This stays readable when the text is redacted."""
    text: Text


class OneEvidence(Request, kw_only=True):
    id: EvidenceId


class Evidence(msgspec.Struct):
    id: str
    resource: str
    sensitivity: Sensitivity
    source: str | None
    author: str | None
    text: str | None
    redacted: bool
    created: datetime
    erased: datetime | None


class Revealed(msgspec.Struct):
    evidence: Evidence
    ledger_id: str
    """Of this full read."""


class Erased(msgspec.Struct):
    evidence: int
    """How many pieces."""


@use_case(Action("evidence.add", "write_evidence", "write"))
def add(turn: Turn, new: NewEvidence) -> Evidence:
    """Add evidence to a resource."""
    (book, caller), investigation, piece = turn, load_unerased(turn, new.id).investigation, new_id()
    if new.sensitivity == "confidential_investigation" and not investigation:
        raise InputError("`confidential_investigation` needs a resource that is in an investigation")
    book.sql.execute(
        "INSERT INTO evidence (id, org, resource, author, sensitivity, investigation, source, text, created) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (piece, book.org, new.id, caller.principal, new.sensitivity, investigation, new.source, new.text, book.now),
    )
    note(turn, new.id, "evidence", became=piece, subjects=[piece])
    return _redacted(caller, _row(turn, piece))


@use_case(Action("evidence.list", "review_evidence", "read"))
def listing(turn: Turn, query: ResourcePage) -> Page[Evidence]:
    """List a resource's evidence. Sensitive text is redacted, whoever asks."""
    book, caller = turn
    select = f"{_SELECT} WHERE resource = ? AND (org = ? OR sensitivity = 'public')"
    return page_of_rows(book.sql, select, [query.id, caller.org], query, partial(_redacted, caller))


@use_case(Action("evidence.reveal", "view_sensitive_evidence", "reveal"))
def reveal(turn: Turn, request: OneEvidence) -> Revealed:
    """Read one piece of evidence in full. Each such read is on the ledger."""
    (book, caller), row = turn, _row(turn, request.id)
    piece = msgspec.structs.replace(_redacted(caller, row), text=row[6], redacted=False)
    seq = book.append(EvidenceRevealed(piece.id, piece.resource, piece.sensitivity, caller.principal))
    return Revealed(piece, f"{book.org}:{seq}")


@use_case(Action("evidence.erase", "manage_org_memory", "erase"))
def erase_one(turn: Turn, request: OneEvidence) -> Erased:
    """Erase the text and source of one piece of evidence."""
    erased = list(turn.book.sql.execute(f"{_ERASE} AND id = ? RETURNING resource", (turn.book.now, request.id)))
    for (resource,) in erased:
        note(turn, resource, "evidence_erased", was=request.id, subjects=[request.id])
    return Erased(len(erased))


@use_case(Action("resources.erase", "manage_org_memory", "erase"))
def erase_all(turn: Turn, request: OneResource) -> Erased:
    """Erase all that people wrote in a resource: title, evidence, outcomes and reasons. The chain stays valid."""
    sql, now, resource = turn.book.sql, turn.book.now, request.id
    if load(turn, resource).erased:
        return Erased(0)
    erased = list(sql.execute(f"{_ERASE} AND resource = ? RETURNING 1", (now, resource)))
    sql.execute("UPDATE resources SET title = NULL, outcome = NULL, erased = ? WHERE id = ?", (now, resource))
    sql.execute("UPDATE resource_history SET reason = NULL WHERE resource = ?", (resource,))
    outcomes = "UPDATE resource_history SET was = NULL, became = NULL WHERE resource = ? AND event = 'overridden'"
    sql.execute(outcomes, (resource,))
    note(turn, resource, "erased")
    return Erased(len(erased))


def _row(turn: Turn, piece: str) -> Any:
    (row,) = turn.book.sql.execute(f"{_SELECT} WHERE id = ?", (piece,))
    return row


def _redacted(caller: Caller, row: tuple[Any, ...]) -> Evidence:
    org, piece, resource, sensitivity, source, author, text, created, erased = row
    own_org = org == caller.org
    hidden = not is_shown(sensitivity, own_org=own_org)
    author, text = author if own_org else None, None if hidden else text
    return Evidence(
        piece, resource, sensitivity, source, author, text, hidden, moment_of(created), moment_or_none(erased)
    )
