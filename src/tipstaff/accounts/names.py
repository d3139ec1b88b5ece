"""Checks the names that people give to organisations, members and keys."""

import re

from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import MAX_LABEL, label
from tipstaff.ledger.store import LOCAL

ORG_NAME = r"\w[\w.@-]{0,63}"


def check_org_name(org: str) -> None:
    if not re.fullmatch(ORG_NAME, org):
        raise InputError("an organisation's name has up to 64 letters, digits and . _ @ -, and starts with no symbol")


def check_org_spelling(book: Book) -> bool:
    """Whether it exists. In another letter case, its keys would escape the real one's budget and suspension."""
    names = [name for (name,) in book.sql.execute("SELECT org FROM orgs")]
    if book.org in names:
        return True
    for name in (*names, LOCAL):
        if name != book.org and name.casefold() == book.org.casefold():
            raise InputError(f"the organisation `{name}` already exists; spell it that way, or choose another name")
    return False


def check_name(name: str, what: str) -> None:
    if not name.strip() or label(name) != name:
        raise InputError(f"{what} has 1 to {MAX_LABEL} characters, and must not look like a secret")
