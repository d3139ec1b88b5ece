"""`tipstaff keys`"""

from pathlib import Path

import click

from tipstaff.accounts.keys import Key, create_key, find_key, list_keys, revoke_key
from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.cli._options import opened_store, org_option, period_option, usd
from tipstaff.config.errors import InputError
from tipstaff.ledger.reading import iso_time
from tipstaff.ledger.store import LOCAL
from tipstaff.spend.budgets import Period
from tipstaff.spend.money import Nano


@click.group()
def command() -> None:
    """Create, list and revoke keys for model calls."""


@command.command()
@click.option("--name", required=True, help="What the key is for.")
@click.option("--org", default=LOCAL, show_default=True, help="Its organisation, which is created if new.")
@click.option(
    "--budget", type=usd, metavar="USD", help="Without one, here or on the organisation, paid models are refused."
)
@period_option
@config_option
@json_option
def create(name: str, org: str, budget: Nano | None, period: Period, config_file: Path | None, as_json: bool) -> None:
    """Make a key. It is shown once, and only its hash is stored."""
    if budget is None and period != "total":
        raise InputError("--period needs a --budget")
    with opened_store(config_file) as store:
        key, secret = create_key(store, name, org, budget, period)
    if as_json:
        print_json({"key": secret, **_described(key)})
    else:
        click.echo(f"Key {key.id} of organisation {org}. Keep it now, since it is not shown again:", err=True)
        click.echo(secret)


@command.command("list")
@org_option
@config_option
@json_option
def list_(org: str | None, config_file: Path | None, as_json: bool) -> None:
    """List keys, without their secrets."""
    with opened_store(config_file, org) as store:
        keys = [_described(key) for key in list_keys(store, org)]
    if as_json:
        print_json(keys)
    elif keys:
        print_table(["Id", "Organisation", "Name", "Created", "Revoked"], [list(key.values()) for key in keys])
    else:
        click.echo("No keys yet. Make one with `tipstaff keys create --name NAME --budget USD`.")


@command.command()
@click.argument("id_or_name")
@org_option
@config_option
@json_option
def revoke(id_or_name: str, org: str | None, config_file: Path | None, as_json: bool) -> None:
    """Stop a key from working, in every process, from its next call."""
    with opened_store(config_file, org) as store:
        key = find_key(store, id_or_name, org)
        revoke_key(store, key)
        key = find_key(store, key.id)
    if as_json:
        print_json(_described(key))
    else:
        click.echo(f"Revoked key {key.id}.")


def _described(key: Key) -> dict[str, object]:
    return key._asdict() | {"created": iso_time(key.created), "revoked": key.revoked and iso_time(key.revoked)}
