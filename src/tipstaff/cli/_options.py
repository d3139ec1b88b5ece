"""Kinds of option that several commands take: money, periods, organisations and times."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import click

from tipstaff.accounts.recovery import recover
from tipstaff.config.errors import StoreError
from tipstaff.config.load import load_config
from tipstaff.ledger.store import Store
from tipstaff.spend.money import Nano, from_usd

_MAX_USD = 10**9
_AMOUNT = re.compile(r"\$?(?:([1-9]\d{0,2}(?:,\d{3})+\.\d+|\d+\.?\d*|\.\d+)(e-\d\d?)?)\s*(?:usd)?", re.IGNORECASE)
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def usd(text: str) -> Nano:
    """Reads `2`, `0.50` or `$2`. A comma alone is refused, since `1,500` can mean two things."""
    if not (match := _AMOUNT.fullmatch(text.strip())):
        raise click.BadParameter(f"{text!r} is not an amount in dollars, such as 2, 0.50 or 1500")
    amount = Decimal(match[1].replace(",", "") + (match[2] or ""))
    if amount > _MAX_USD:
        raise click.BadParameter(f"an amount can be at most {_MAX_USD:,} dollars")
    return from_usd(amount)


def moment(text: str) -> datetime:
    """Reads a date or time, which is UTC unless it says otherwise, or an age such as `2h`."""
    if age := re.fullmatch(r"(\d{1,4})([smhdw])", text):
        return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a time such as 2027-01-31, 2027-01-31T14:00 or 2h") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


org_option = click.option("--org", metavar="ORG", help="Only this organisation.")
period_option = click.option(
    "--period",
    type=click.Choice(["total", "daily", "monthly"], case_sensitive=False),
    default="total",
    show_default=True,
    help="When the budget starts afresh. Days and months are UTC.",
)


def chosen_run(store: Store, org: str | None, run: str | None) -> tuple[str | None, str | None]:
    """The organisation and the run to search. A run has only one, so the others need no search."""
    if not run:
        return org, None
    from tipstaff.accounts.runs import find_run

    found = find_run(store, run, org)
    return found.org, found.id


@contextmanager
def opened_store(config_file: Path | None, org: str | None = None) -> Iterator[Store]:
    """The store, with what dead processes left open charged first. `org`, if given, must exist."""
    with Store.open(load_config(config_file)) as store:
        try:
            recover(store)
        except StoreError as error:  # It can still be read, as when the disk is full.
            click.echo(f"tipstaff: calls lost in a crash are not yet charged: {error}", err=True)
        if org is not None:
            from tipstaff.accounts.budgets import known_org

            known_org(store, org)
        yield store
