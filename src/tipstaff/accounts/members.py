"""An organisation's people and agents, and what each is granted."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tipstaff.access.facts import PrincipalKind
from tipstaff.accounts.keys import withdraw_key
from tipstaff.accounts.names import check_name
from tipstaff.accounts.standing import Standing
from tipstaff.accounts.tokens import new_id
from tipstaff.config.errors import InputError, nearest
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import MemberChanged
from tipstaff.ledger.store import Store

SELECT_MEMBERS = "SELECT id, org, name, kind, created, removed, grants FROM members"


class Member(NamedTuple):
    id: str
    org: str
    name: str
    """Never on the chain, which knows members by their ids."""
    kind: PrincipalKind
    created: int
    removed: int | None
    grants: tuple[str, ...]

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> "Member":
        return cls._make((*row[:-1], tuple(row[-1].split())))


def add_member(book: Book, name: str, kind: PrincipalKind, grants: Sequence[str]) -> Member:
    name = name.strip()
    check_name(name, "a member's name")
    taken = list(book.sql.execute("SELECT name FROM members WHERE org = ? AND removed IS NULL", (book.org,)))
    if name.casefold() in (other.casefold() for (other,) in taken):
        raise InputError(f"`{name}` is already a member of {book.org}")
    member = Member(new_id(), book.org, name, kind, book.now, None, tuple(dict.fromkeys(grants)))
    row = (*member[:5], " ".join(member.grants))
    book.sql.execute("INSERT INTO members (id, org, name, kind, created, grants) VALUES (?, ?, ?, ?, ?, ?)", row)
    book.append(MemberChanged(member.id, "added", member.grants))
    return member


def current_member(book: Book, member: str) -> Member:
    rows = list(book.sql.execute(f"{SELECT_MEMBERS} WHERE org = ? AND id = ? AND removed IS NULL", (book.org, member)))
    if not rows:
        raise InputError(f"the member {member} was removed")
    return Member.from_row(rows[0])


def set_grants(book: Book, member: str, grants: Sequence[str]) -> Member:
    """Replaces all that they held. Their keys and sessions follow from the next request."""
    changed = current_member(book, member)._replace(grants=tuple(dict.fromkeys(grants)))
    book.sql.execute("UPDATE members SET grants = ? WHERE id = ?", (" ".join(changed.grants), member))
    book.cached(Standing).forget()
    book.append(MemberChanged(member, "granted", changed.grants))
    return changed


def remove_member(book: Book, member: str) -> Member:
    """Revokes their keys and ends their memberships. The row stays, so that the ledger's ids can be read."""
    removed = current_member(book, member)._replace(removed=book.now)
    book.sql.execute("UPDATE members SET removed = ? WHERE id = ?", (book.now, member))
    book.sql.execute("DELETE FROM memberships WHERE org = ? AND principal = ?", (book.org, member))
    book.append(MemberChanged(member, "removed"))
    for (key,) in list(book.sql.execute("SELECT id FROM keys WHERE org = ? AND member = ?", (book.org, member))):
        withdraw_key(key, book)
    return removed


def list_members(store: Store, org: str | None = None) -> list[Member]:
    members = map(Member.from_row, store.read(f"{SELECT_MEMBERS} ORDER BY created, id"))
    return [member for member in members if org in (None, member.org)]


def find_member(store: Store, id_or_name: str, org: str | None = None) -> Member:
    members = [member for member in list_members(store, org) if member.removed is None]
    by_id = [member for member in members if member.id == id_or_name]
    found = by_id or [member for member in members if member.name.casefold() == id_or_name.strip().casefold()]
    if not found:
        hint = nearest(id_or_name, [member.name for member in members]) or "; see `tipstaff members list`"
        raise InputError(f"no member has the id or name `{label(id_or_name)}`{hint}")
    if len(found) > 1:
        orgs = ", ".join(member.org for member in found)
        raise InputError(f"several organisations have a member of that name; choose one with --org: {orgs}")
    return found[0]
