"""Reads who a credential is and what they hold now, inside the transaction that acts on it."""

import msgspec

from tipstaff.access.capabilities import MODELS_ONLY, Capability, expand
from tipstaff.access.facts import Caller, Lapse, Session
from tipstaff.access.limits import Limits, Window, wait_for_turn, with_call
from tipstaff.accounts.tokens import REMOTE, Credential
from tipstaff.ledger.book import Book
from tipstaff.spend.budgets import Payer

_MAX_CACHED = 10_000
_CALLER = """
    SELECT k.grants, k.expires, k.models, k.rpm, COALESCE(k.revoked, r.ended), m.id, m.grants, m.removed,
        l.kind, l.expires, l.closed, s.since, r.owner
    FROM (SELECT 1 AS one) anchor
    LEFT JOIN keys k ON k.id = ? LEFT JOIN runs r ON r.id = ? LEFT JOIN logins l ON l.id = ?
    LEFT JOIN members m ON m.id = COALESCE(l.member, k.member) LEFT JOIN suspensions s ON s.org = ?"""


def caller_of(credential: Credential, book: Book) -> Caller:
    """Without their memberships, which a model call does not need."""
    org, key, run, login = credential
    ((*row, owner),) = book.sql.execute(_CALLER, (key, run, login, org))
    grants, expires, models, rpm, revoked, member, member_grants, removed, proof, ends, closed, suspended = row
    held = key_capabilities(grants, member_grants)
    if run:
        held = held & MODELS_ONLY if key else MODELS_ONLY
        proof = "remote_run" if owner == REMOTE else "run"
    elif proof == "invitation":
        held = frozenset({"sign_in"})
    lapses: dict[Lapse, int | None] = {"removed": removed, "revoked": revoked, "suspended": suspended}
    return Caller(
        org,
        member or key or run or "",
        held,
        proof or "key",
        key,
        Limits(expires, stored_models(models), rpm),
        next((lapse for lapse, since in lapses.items() if since is not None), None),
        Session(login, ends, closed is not None) if login else None,
        run=run,
    )


def key_capabilities(grants: str | None, member_grants: str | None) -> frozenset[Capability]:
    """A member's key never holds more than they do now. With no grants of its own, it holds just that."""
    own = expand((grants or member_grants or "").split())
    return own if member_grants is None else own & expand(member_grants.split())


def stored_models(text: str | None) -> tuple[str, ...] | None:
    return None if text is None else msgspec.json.decode(text, type=tuple[str, ...])


class Standing:
    """Payers as the access engine sees them. Whatever changes a key, a member or a run must `forget` them."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._callers: dict[Payer, Caller] = {}

    def of(self, payer: Payer) -> Caller:
        caller = self._callers.get(payer)
        if caller is None:
            if len(self._callers) >= _MAX_CACHED:
                self.forget()
            caller = self._callers[payer] = caller_of(Credential(payer.org, payer.key, payer.run), self._book)
        return caller

    def forget(self) -> None:
        self._callers.clear()

    def flush(self) -> None:
        """Nothing is written back."""


class Rates:
    """The recent calls of keys that have a rate limit. They are in the store, so the limit spans all processes."""

    def __init__(self, book: Book) -> None:
        self._book = book
        self._windows: dict[str, Window] = {}
        self._changed: set[str] = set()

    def wait(self, key: str, rpm: int) -> int:
        """The microseconds until the key may make another call."""
        return wait_for_turn(self._window(key), rpm, self._book.now)

    def count(self, key: str) -> None:
        self._windows[key] = with_call(self._window(key), self._book.now)
        self._changed.add(key)

    def flush(self) -> None:
        if self._changed:
            rows = [(key, self._book.org, msgspec.json.encode(self._windows[key]).decode()) for key in self._changed]
            self._book.sql.executemany(
                "INSERT INTO rates VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET recent = excluded.recent", rows
            )
            self._changed = set()

    def _window(self, key: str) -> Window:
        if key not in self._windows:
            (recent,) = next(self._book.sql.execute("SELECT recent FROM rates WHERE id = ?", (key,)), ("[]",))
            self._windows[key] = msgspec.json.decode(recent, type=Window)
        return self._windows[key]
