"""`tipstaff budget`"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tipstaff.accounts.budgets import budgets_in_force, set_budget
from tipstaff.accounts.keys import find_key
from tipstaff.accounts.runs import find_run
from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.cli._options import opened_store, org_option, period_option, usd
from tipstaff.config.errors import InputError
from tipstaff.ledger.store import Store
from tipstaff.spend.budgets import ORG_SCOPE, Budget, Period
from tipstaff.spend.money import Nano, dollars, to_usd


@click.group()
def command() -> None:
    """Show budgets, or change one. A change applies from the next call, on live runs too."""


def _choice_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        json_option,
        config_option,
        period_option,
        click.option("--run", metavar="ID", help="A run's budget; `last` is the latest run."),
        click.option("--key", metavar="ID_OR_NAME", help="A key's budget."),
        click.option("--org", metavar="ORG", help="An organisation's budget. Yours is `local`."),
    ):
        function = option(function)
    return function


@command.command("list")
@org_option
@config_option
@json_option
def list_(org: str | None, config_file: Path | None, as_json: bool) -> None:
    """List the budgets in force."""
    with opened_store(config_file, org) as store:
        _show(budgets_in_force(store, org), as_json)


@command.command("set")
@click.argument("amount", type=usd, metavar="USD")
@_choice_options
def set_(amount: Nano, **choice: Any) -> None:
    """Set a limit. What was already spent in the period counts against it."""
    _change(amount, **choice)


@command.command()
@_choice_options
def remove(**choice: Any) -> None:
    """Remove a limit. With no budget left above them, calls to paid models are refused."""
    _change(None, **choice)


def _change(
    cap: Nano | None,
    org: str | None,
    key: str | None,
    run: str | None,
    period: Period,
    config_file: Path | None,
    as_json: bool,
) -> None:
    with opened_store(config_file, org) as store:
        org, scope = _scope(store, org, key, run)
        set_budget(store, org, scope, period, cap)
        _show([budget for budget in budgets_in_force(store, org) if budget.scope == scope], as_json)


def _scope(store: Store, org: str | None, key: str | None, run: str | None) -> tuple[str, str]:
    if key and not run:
        found = find_key(store, key, org)
        return found.org, f"key:{found.id}"
    if run and not key:
        row = find_run(store, run, org)
        if row.ended:
            raise InputError(f"run {row.id} has ended; start the next one with a higher --budget")
        return row.org, f"run:{row.id}"
    if org and not run:
        return org, ORG_SCOPE
    raise InputError("say whose budget it is, with one of --run, --key and --org")


def _show(budgets: list[Budget], as_json: bool) -> None:
    if as_json:
        names = ("org", "scope", "period", "limit_usd", "spent_usd", "left_usd")
        print_json([dict(zip(names, _row(budget, to_usd), strict=True)) for budget in budgets])
    elif budgets:
        print_table(["Organisation", "Of", "Period", "Limit", "Spent", "Left"], [_row(b, dollars) for b in budgets])
    else:
        click.echo("No budget is in force. Set one with `tipstaff budget set USD --org local --period monthly`.")


def _row(budget: Budget, money: Callable[[Nano], object]) -> list[object]:
    return [budget.org, budget.scope, budget.period, *map(money, (budget.cap, budget.spent, budget.left))]
