"""Keys and run tokens: made at random, stored only as hashes, and checked again by every admission."""

import hashlib
import secrets

from tipstaff.ledger.book import Book
from tipstaff.ledger.store import Store
from tipstaff.spend.budgets import Payer

KEY_PREFIX, RUN_PREFIX = "tsk-", "tsr-"
_MAX_CACHED = 10_000


def new_token(prefix: str) -> str:
    return prefix + secrets.token_hex(24)


def new_id() -> str:
    return secrets.token_hex(6)


def token_hash(token: str) -> str:
    """Tokens have 192 random bits, so a fast hash protects them as well as a slow one would."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def payer_of(store: Store, token: str) -> Payer | None:
    """Whom a token was issued to, which never changes. `Standing` says whether it is still good."""
    if token.startswith(RUN_PREFIX):
        rows = store.read("SELECT org, key, id FROM runs WHERE hash = ?", (token_hash(token),))
    else:
        rows = store.read("SELECT org, id FROM keys WHERE hash = ?", (token_hash(token),))
    return Payer(*rows[0]) if rows else None


class Standing:
    """Which payers may still make calls: their key is not revoked and their run has not ended."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._good: set[Payer] = set()

    def is_good(self, payer: Payer) -> bool:
        if payer in self._good:
            return True
        lapsed = self._book.sql.execute(
            "SELECT 1 FROM keys WHERE id = ? AND revoked IS NOT NULL "
            "UNION ALL SELECT 1 FROM runs WHERE id = ? AND ended IS NOT NULL",
            (payer.key, payer.run),
        )
        if list(lapsed):
            return False
        if len(self._good) >= _MAX_CACHED:
            self.forget()
        self._good.add(payer)
        return True

    def forget(self) -> None:
        self._good.clear()

    def flush(self) -> None:
        """Nothing is written back."""
