"""`tipstaff orgs`"""

from functools import partial
from pathlib import Path

import click

from tipstaff.accounts.keys import KeyTerms, issue_key
from tipstaff.accounts.members import add_member
from tipstaff.accounts.orgs import Org, found_org, list_orgs, set_suspended
from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.cli._options import opened_store
from tipstaff.ledger.book import Book
from tipstaff.ledger.reading import iso_time


@click.group()
def command() -> None:
    """Create, list and suspend organisations. Each has its own members, keys, budgets and chain."""


@command.command()
@click.argument("name")
@click.option("--owner", metavar="NAME", help="Also add this member with every capability, and print their key.")
@config_option
@json_option
def create(name: str, owner: str | None, config_file: Path | None, as_json: bool) -> None:
    """Make an organisation."""

    def found(book: Book) -> dict[str, str]:
        found_org(book)
        if owner is None:
            return {}
        member = add_member(book, owner, "person", ["owner"])
        return {"member": member.id, "key": issue_key(book, "owner", KeyTerms(member.id, ()))[1]}

    with opened_store(config_file) as store:
        made = store.write_now(name, found)
    if as_json:
        print_json({"name": name, **made})
    elif made:
        click.echo(f"Created {name}. Keep its owner's key now, since it is not shown again:", err=True)
        click.echo(made["key"])
    else:
        click.echo(f"Created {name}. Add someone with `tipstaff members add NAME --org {name} --role ROLE`.")


@command.command("list")
@config_option
@json_option
def list_(config_file: Path | None, as_json: bool) -> None:
    """List organisations."""
    with opened_store(config_file) as store:
        orgs = [_described(org) for org in list_orgs(store)]
    if as_json:
        print_json(orgs)
    elif orgs:
        print_table([name.title() for name in Org._fields], [list(org.values()) for org in orgs])
    else:
        click.echo("No organisations yet. Make one with `tipstaff orgs create NAME --owner NAME`.")


@command.command()
@click.argument("name")
@config_option
@json_option
def suspend(name: str, config_file: Path | None, as_json: bool) -> None:
    """Refuse all its keys, runs and sessions, from their next request. Its data stays."""
    _set_suspended(name, config_file, as_json, suspended=True)


@command.command()
@click.argument("name")
@config_option
@json_option
def resume(name: str, config_file: Path | None, as_json: bool) -> None:
    """End a suspension."""
    _set_suspended(name, config_file, as_json, suspended=False)


def _set_suspended(name: str, config_file: Path | None, as_json: bool, *, suspended: bool) -> None:
    with opened_store(config_file, name) as store:
        store.write_now(name, partial(set_suspended, suspended))
    if as_json:
        print_json({"name": name, "suspended": suspended})
    else:
        click.echo(f"{'Suspended' if suspended else 'Resumed'} {name}.")


def _described(org: Org) -> dict[str, object]:
    return org._asdict() | {"suspended": org.suspended and iso_time(org.suspended)}
