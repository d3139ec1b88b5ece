"""Lists and changes budgets."""

from copy import copy
from functools import partial

from tipstaff.config.errors import InputError, nearest
from tipstaff.ledger.book import Book
from tipstaff.ledger.store import LOCAL, Store
from tipstaff.spend.balances import Balances
from tipstaff.spend.budgets import Budget, Payer, Period
from tipstaff.spend.money import Nano

_IN_FORCE = """
    SELECT DISTINCT b.org, b.scope FROM budgets b WHERE b.scope = 'org'
        OR b.scope IN (SELECT 'key:' || id FROM keys WHERE revoked IS NULL)
        OR b.scope IN (SELECT 'run:' || id FROM runs WHERE ended IS NULL)
    ORDER BY b.org, b.scope"""


def known_org(store: Store, org: str) -> str:
    """A misspelt name must not read as an organisation that has spent nothing, or be given its budget."""
    names = {LOCAL, *(name for (name,) in store.read("SELECT org FROM orgs"))}
    if org not in names:
        raise InputError(f"there is no organisation `{org}`{nearest(org, names)}. Its first key creates one.")
    return org


def set_budget(store: Store, org: str, scope: str, period: Period, cap: Nano | None) -> None:
    """Takes effect at the next admission, in every process that shares the store."""
    store.write_now(org, lambda book: book.cached(Balances).set_budget(scope, period, cap))


def budgets_over(store: Store, payer: Payer) -> list[Budget]:
    return store.write_now(payer.org, lambda book: [copy(budget) for budget in book.cached(Balances).over(payer)])


def budgets_in_force(store: Store, org: str | None = None) -> list[Budget]:
    scopes: dict[str, list[str]] = {}
    for name, scope in store.read(_IN_FORCE):
        if org in (None, name):
            scopes.setdefault(name, []).append(scope)
    return [budget for name in scopes for budget in store.write_now(name, partial(_current, scopes[name]))]


def _current(scopes: list[str], book: Book) -> list[Budget]:
    return [copy(budget) for scope in scopes for budget in book.cached(Balances).of(scope)]
