"""Creates, finds and revokes keys."""

from functools import partial
from typing import Any, NamedTuple

import msgspec

from tipstaff.access.limits import Limits
from tipstaff.accounts.names import check_name, check_org_name, check_org_spelling
from tipstaff.accounts.standing import Standing, stored_models
from tipstaff.accounts.tokens import KEY_PREFIX, new_id, new_token, token_hash
from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.reading import iso_time
from tipstaff.ledger.records import KeyCreated, KeyRevoked
from tipstaff.ledger.store import LOCAL, Store
from tipstaff.spend.balances import Balances
from tipstaff.spend.budgets import Period
from tipstaff.spend.money import Nano

MAX_MODELS = 100
SELECT_KEYS = "SELECT id, org, name, created, revoked, member, grants, expires, models, rpm FROM keys"


class KeyTerms(NamedTuple):
    """What a key may do. By default it calls models, and nothing else."""

    member: str | None = None
    grants: tuple[str, ...] = ("call_models",)
    """Roles and capabilities. With none, the key holds whatever its member does."""
    limits: Limits = Limits()


class Key(NamedTuple):
    id: str
    org: str
    name: str
    created: int
    revoked: int | None
    terms: KeyTerms

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> "Key":
        member, grants, expires, models, rpm = row[5:]
        terms = KeyTerms(member, tuple(grants.split()), Limits(expires, stored_models(models), rpm))
        return cls._make((*row[:5], terms))


def create_key(
    store: Store,
    name: str,
    org: str = LOCAL,
    budget: Nano | None = None,
    period: Period = "total",
    terms: KeyTerms | None = None,
) -> tuple[Key, str]:
    """Returns the key and its secret, which is not stored. A new organisation begins with its first record."""
    check_org_name(org)

    def create(book: Book) -> tuple[Key, str]:
        check_org_spelling(book)
        return issue_key(book, name, terms or KeyTerms(), budget, period)

    return store.write_now(org, create)


def issue_key(
    book: Book, name: str, terms: KeyTerms, budget: Nano | None = None, period: Period = "total"
) -> tuple[Key, str]:
    check_name(name, "a key's name")
    _check_limits(terms.limits, book.now)
    key, secret = Key(new_id(), book.org, name, book.now, None, terms), new_token(KEY_PREFIX)
    member, grants, (expires, models, rpm) = terms
    listed = None if models is None else msgspec.json.encode(models).decode()
    book.sql.execute(
        "INSERT INTO keys (id, org, name, created, hash, member, grants, expires, models, rpm) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*key[:4], token_hash(secret), member, " ".join(grants), expires, listed, rpm),
    )
    book.append(KeyCreated(key.id, name, member, grants, iso_time(expires) if expires else None, models, rpm))
    if budget is not None:
        book.cached(Balances).set_budget(f"key:{key.id}", period, budget)
    return key, secret


def list_keys(store: Store, org: str | None = None) -> list[Key]:
    keys = map(Key.from_row, store.read(f"{SELECT_KEYS} ORDER BY created, id"))
    return [key for key in keys if org in (None, key.org)]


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
    store.write_now(key.org, partial(withdraw_key, key.id))


def withdraw_key(key: str, book: Book) -> None:
    """Its runs, its sessions and the invitations made with it stop too."""
    statement = "UPDATE keys SET revoked = ? WHERE org = ? AND id = ? AND revoked IS NULL RETURNING 1"
    if list(book.sql.execute(statement, (book.now, book.org, key))):
        book.cached(Standing).forget()
        book.append(KeyRevoked(key))


def _check_limits(limits: Limits, now: int) -> None:
    if limits.expires is not None and limits.expires <= now:
        raise InputError("the key would already have expired; give a time in the future")
    if limits.models is not None and not 0 < len(limits.models) <= MAX_MODELS:
        raise InputError(f"a key's allowlist has 1 to {MAX_MODELS} models")
    for model in limits.models or ():
        check_name(model, "a model's name")
