"""Keys, run tokens and login tokens: made at random, and stored only as hashes."""

import hashlib
import secrets
from typing import NamedTuple

from tipstaff.ledger.store import Store
from tipstaff.spend.budgets import Payer

KEY_PREFIX, RUN_PREFIX, LOGIN_PREFIX = "tsk-", "tsr-", "tsl-"
REMOTE = "remote"
"""The owner of a run on another machine. It outlives any one server, and ends when it says so or falls silent."""


class Credential(NamedTuple):
    """The rows that a token was issued for."""

    org: str
    key: str | None = None
    run: str | None = None
    login: str | None = None


def new_token(prefix: str) -> str:
    return prefix + secrets.token_hex(24)


def new_id() -> str:
    return secrets.token_hex(6)


def token_hash(token: str) -> str:
    """Tokens have 192 random bits, so a fast hash protects them as well as a slow one would."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def payer_of(store: Store, token: str) -> Payer | None:
    """Whom a token was issued to, which never changes. The access engine says whether it is still good."""
    if token.startswith(RUN_PREFIX):
        rows = store.read("SELECT org, key, id FROM runs WHERE hash = ?", (token_hash(token),))
    else:
        rows = store.read("SELECT org, id FROM keys WHERE hash = ?", (token_hash(token),))
    return Payer(*rows[0]) if rows else None


def credential_of(store: Store, token: str) -> Credential | None:
    """As `payer_of`, for every kind of token."""
    if token.startswith(LOGIN_PREFIX):
        rows = store.read("SELECT org, key, id FROM logins WHERE hash = ?", (token_hash(token),))
        return Credential(rows[0][0], rows[0][1], login=rows[0][2]) if rows else None
    payer = payer_of(store, token)
    return Credential(*payer) if payer else None
