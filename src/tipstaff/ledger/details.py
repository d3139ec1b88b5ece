"""Erases the programs, paths and hosts that are kept beside the chain. The chain stays valid."""

from functools import partial

from tipstaff.ledger.book import Book
from tipstaff.ledger.records import DetailsErased
from tipstaff.ledger.store import Store


def erase_details(store: Store, older_than_days: float, org: str | None = None) -> int:
    cutoff = int((store.clock() - older_than_days * 86_400) * 1e6)
    due = store.read(
        "SELECT org FROM orgs WHERE EXISTS (SELECT 1 FROM details d WHERE d.org = orgs.org AND d.time <= ?)", (cutoff,)
    )
    return sum(store.write_now(name, partial(_erase, cutoff)) for (name,) in due if org in (None, name))


def _erase(cutoff: int, book: Book) -> int:
    count = sum(
        1 for _ in book.sql.execute("DELETE FROM details WHERE org = ? AND time <= ? RETURNING 1", (book.org, cutoff))
    )
    book.append(DetailsErased(count))
    return count
