"""Creates, finds and revokes keys."""

import re
from typing import NamedTuple

from tipstaff.accounts.tokens import KEY_PREFIX, Standing, new_id, new_token, token_hash
from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import KeyCreated, KeyRevoked
from tipstaff.ledger.store import LOCAL, Store
from tipstaff.spend.balances import Balances
from tipstaff.spend.budgets import Period
from tipstaff.spend.money import Nano


class Key(NamedTuple):
    id: str
    org: str
    name: str
    created: int
    revoked: int | None


def create_key(
    store: Store, name: str, org: str = LOCAL, budget: Nano | None = None, period: Period = "total"
) -> tuple[Key, str]:
    """Returns the key and its secret, which is not stored. A new organisation begins with its first record."""
    if not re.fullmatch(r"\w[\w.@-]{0,63}", org):
        raise InputError("an organisation's name has up to 64 letters, digits and . _ @ -, and starts with no symbol")
    if not name.strip() or label(name) != name:
        raise InputError("a key's name has 1 to 120 characters, and must not look like a secret")
    key_id, secret = new_id(), new_token(KEY_PREFIX)

    def create(book: Book) -> Key:
        row = (key_id, org, name, token_hash(secret), book.now)
        book.sql.execute("INSERT INTO keys (id, org, name, hash, created) VALUES (?, ?, ?, ?, ?)", row)
        book.append(KeyCreated(key_id, name))
        if budget is not None:
            book.cached(Balances).set_budget(f"key:{key_id}", period, budget)
        return Key(key_id, org, name, book.now, None)

    return store.write_now(org, create), secret


def list_keys(store: Store, org: str | None = None) -> list[Key]:
    rows = store.read("SELECT id, org, name, created, revoked FROM keys ORDER BY created, id")
    return [key for key in map(Key._make, rows) if org in (None, key.org)]


def find_key(store: Store, id_or_name: str, org: str | None = None) -> Key:
    keys = list_keys(store, org)
    by_id = [key for key in keys if key.id == id_or_name]
    found = by_id or [key for key in keys if key.name == id_or_name and key.revoked is None]
    if not found:
        raise InputError(f"no key in use has the id or name `{label(id_or_name)}`; see `tipstaff keys list`")
    if len(found) > 1:
        raise InputError(f"several keys have that name; choose one by its id: {', '.join(key.id for key in found)}")
    return found[0]


def revoke_key(store: Store, key: Key) -> None:
    def revoke(book: Book) -> None:
        statement = "UPDATE keys SET revoked = ? WHERE id = ? AND revoked IS NULL RETURNING 1"
        if list(book.sql.execute(statement, (book.now, key.id))):
            book.cached(Standing).forget()
            book.append(KeyRevoked(key.id))

    store.write_now(key.org, revoke)
