"""Investigations: named groups that only their own members can see or add to."""

from datetime import datetime
from functools import partial
from typing import Any

import msgspec

from tipstaff.access.capabilities import Action
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.members import current_member
from tipstaff.accounts.shapes import InvestigationId, MemberId, Name, Page, Paged, Request, moment_of, page_of_rows
from tipstaff.accounts.tokens import new_id
from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.records import InvestigationChanged

_SELECT = "SELECT id, name, created FROM investigations"


class NewInvestigation(Request, kw_only=True):
    name: Name


class Seat(Request, kw_only=True):
    id: InvestigationId
    member: MemberId


class Investigation(msgspec.Struct):
    id: str
    name: str
    created: datetime
    members: list[str]


@use_case(Action("investigations.open", "manage_investigations"))
def open_new(turn: Turn, new: NewInvestigation) -> Investigation:
    """Open an investigation, with yourself as its first member."""
    (book, caller), investigation = turn, new_id()
    book.sql.execute("INSERT INTO investigations VALUES (?, ?, ?, ?)", (investigation, book.org, new.name, book.now))
    join(book, caller.principal, investigation)
    book.append(InvestigationChanged(investigation, "opened", caller.principal))
    return _load(book, investigation)


@use_case(Action("investigations.list", "review_evidence"))
def listing(turn: Turn, query: Paged) -> Page[Investigation]:
    """List the investigations that you are in."""
    book, caller = turn
    select = f"{_SELECT} WHERE id IN (SELECT subject FROM memberships WHERE org = ? AND principal = ?)"
    return page_of_rows(book.sql, select, [book.org, caller.principal], query, partial(_shown, book))


@use_case(Action("investigations.add_member", "manage_investigations"))
def add_member(turn: Turn, seat: Seat) -> Investigation:
    """Add a member to an investigation that you are in."""
    book = turn.book
    if join(book, current_member(book, seat.member).id, seat.id):
        book.append(InvestigationChanged(seat.id, "joined", seat.member))
    return _load(book, seat.id)


@use_case(Action("investigations.remove_member", "manage_investigations"))
def remove_member(turn: Turn, seat: Seat) -> Investigation:
    """Take a member out of an investigation that you are in."""
    book = turn.book
    if members_of(book, seat.id) == [seat.member]:
        raise InputError("the last member cannot leave, since nobody could then reach its resources")
    statement = "DELETE FROM memberships WHERE subject = ? AND principal = ? RETURNING 1"
    if list(book.sql.execute(statement, (seat.id, seat.member))):
        book.append(InvestigationChanged(seat.id, "left", seat.member))
    return _load(book, seat.id)


def join(book: Book, principal: str, subject: str) -> bool:
    """`subject` is an investigation or an escalated resource. Returns whether the membership is new."""
    statement = "INSERT INTO memberships VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1"
    return bool(list(book.sql.execute(statement, (book.org, principal, subject))))


def members_of(book: Book, subject: str) -> list[str]:
    rows = book.sql.execute("SELECT principal FROM memberships WHERE subject = ?", (subject,))
    return sorted(principal for (principal,) in rows)


def _load(book: Book, investigation: str) -> Investigation:
    (row,) = book.sql.execute(f"{_SELECT} WHERE id = ?", (investigation,))
    return _shown(book, row)


def _shown(book: Book, row: tuple[Any, ...]) -> Investigation:
    return Investigation(row[0], row[1], moment_of(row[2]), members_of(book, row[0]))
