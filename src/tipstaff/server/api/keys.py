"""An organisation's keys."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from tipstaff.access.capabilities import Action, Capability, Grant, expand
from tipstaff.access.facts import Gift
from tipstaff.access.limits import MAX_RPM, Limits
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.keys import MAX_MODELS, SELECT_KEYS, Key, KeyTerms, issue_key, withdraw_key
from tipstaff.accounts.shapes import (
    KeyId,
    Moment,
    Name,
    Page,
    Paged,
    Request,
    microseconds_of,
    moment_of,
    moment_or_none,
    page_of_rows,
)
from tipstaff.config.errors import InputError
from tipstaff.config.models import Usd
from tipstaff.spend.balances import Balances
from tipstaff.spend.budgets import Period
from tipstaff.spend.money import from_usd

Grants = Annotated[list[Grant], Meta(min_length=1, max_length=100)]


class NewKey(Request, kw_only=True):
    name: Name
    grants: Grants = msgspec.field(default_factory=lambda: ["call_models"])
    personal: bool = False
    """It acts as you. No request can make a key that acts as another member."""
    expires: Moment | None = None
    models: Annotated[tuple[Name, ...], Meta(min_length=1, max_length=MAX_MODELS)] | None = None
    rpm: Annotated[int, Meta(ge=1, le=MAX_RPM)] | None = None
    budget_usd: Usd | None = None
    period: Period = "total"

    def __post_init__(self) -> None:
        self.limits()
        if self.budget_usd is None and self.period != "total":
            raise ValueError("`period` needs a `budget_usd`")

    def limits(self) -> Limits:
        return Limits(microseconds_of(self.expires) if self.expires else None, self.models, self.rpm)


class OneKey(Request, kw_only=True):
    id: KeyId


class KeyInfo(msgspec.Struct):
    id: str
    name: str
    member: str | None
    grants: tuple[str, ...]
    expires: datetime | None
    models: tuple[str, ...] | None
    rpm: int | None
    created: datetime
    revoked: datetime | None

    @classmethod
    def of(cls, key: Key) -> "KeyInfo":
        member, grants, (expires, models, rpm) = key.terms
        created, revoked = moment_of(key.created), moment_or_none(key.revoked)
        return cls(key.id, key.name, member, grants, moment_or_none(expires), models, rpm, created, revoked)


class IssuedKey(msgspec.Struct):
    key: str
    """The secret, which is shown this once."""
    info: KeyInfo


def handed_out(turn: Turn, grants: Sequence[str]) -> frozenset[Capability]:
    """What it takes to give these grants. A new way to call models would get around the giver's own budget."""
    given = expand(grants)
    if "call_models" in given and turn.caller.key and turn.book.cached(Balances).of(f"key:{turn.caller.key}"):
        return given | {"manage_budgets"}
    return given


def _new_key(turn: Turn, new: NewKey) -> Gift:
    budgeting = () if new.budget_usd is None else ("manage_budgets",)
    return Gift(handed_out(turn, [*new.grants, *budgeting]), new.limits().or_else(turn.caller.limits))


@use_case(Action("keys.list", "read_keys"))
def listing(turn: Turn, query: Paged) -> Page[KeyInfo]:
    """List keys, without their secrets."""
    sql, org = turn.book.sql, turn.book.org
    return page_of_rows(sql, f"{SELECT_KEYS} WHERE org = ?", [org], query, lambda row: KeyInfo.of(Key.from_row(row)))


@use_case(Action("keys.create", "manage_keys"), gives=_new_key)
def create(turn: Turn, new: NewKey) -> IssuedKey:
    """Make a key that holds no more than yours. Limits that you leave open are copied from yours."""
    book, caller = turn
    if new.personal and not caller.member:
        raise InputError("only a member can have a `personal` key")
    member = caller.member if new.personal else None
    terms = KeyTerms(member, tuple(dict.fromkeys(new.grants)), new.limits().or_else(caller.limits))
    budget = None if new.budget_usd is None else from_usd(new.budget_usd)
    key, secret = issue_key(book, new.name, terms, budget, new.period)
    return IssuedKey(secret, KeyInfo.of(key))


@use_case(Action("keys.revoke", "manage_keys", "manage"))
def revoke(turn: Turn, request: OneKey) -> KeyInfo:
    """Revoke a key that holds no more than yours."""
    withdraw_key(request.id, turn.book)
    (row,) = turn.book.sql.execute(f"{SELECT_KEYS} WHERE id = ?", (request.id,))
    return KeyInfo.of(Key.from_row(row))
