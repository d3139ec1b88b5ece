"""Creates, lists and suspends organisations. These are the operator's acts: no principal can ask for them."""

from typing import NamedTuple

from tipstaff.accounts.names import check_org_name, check_org_spelling
from tipstaff.accounts.standing import Standing
from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.records import OrgChanged
from tipstaff.ledger.store import Store

_ORGS = """
    SELECT o.org, (SELECT COUNT(*) FROM members m WHERE m.org = o.org AND m.removed IS NULL),
        (SELECT COUNT(*) FROM keys k WHERE k.org = o.org AND k.revoked IS NULL), o.seq, s.since
    FROM orgs o LEFT JOIN suspensions s ON s.org = o.org ORDER BY o.org"""


class Org(NamedTuple):
    name: str
    members: int
    keys: int
    records: int
    suspended: int | None


def found_org(book: Book) -> None:
    check_org_name(book.org)
    if check_org_spelling(book):
        raise InputError(f"the organisation `{book.org}` already exists")
    book.append(OrgChanged("created"))


def list_orgs(store: Store) -> list[Org]:
    return [Org._make(row) for row in store.read(_ORGS)]


def set_suspended(suspended: bool, book: Book) -> None:
    """While an organisation is suspended, all its keys, runs and sessions are refused. Its data stays."""
    if suspended:
        statement = "INSERT INTO suspensions VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING 1"
        changed = list(book.sql.execute(statement, (book.org, book.now)))
    else:
        changed = list(book.sql.execute("DELETE FROM suspensions WHERE org = ? RETURNING 1", (book.org,)))
    if changed:
        book.cached(Standing).forget()
        book.append(OrgChanged("suspended" if suspended else "resumed"))
