"""`tipstaff members`"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from tipstaff.access.capabilities import CAPABILITIES, ROLES, expand
from tipstaff.accounts.logins import SESSION_SECONDS, Login, close_logins, open_login
from tipstaff.accounts.members import Member, add_member, find_member, list_members, remove_member, set_grants
from tipstaff.cli._access import expiry, grant_options
from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.cli._options import opened_store, org_option
from tipstaff.config.errors import InputError
from tipstaff.ledger.book import Book
from tipstaff.ledger.reading import iso_time
from tipstaff.ledger.store import LOCAL

T = TypeVar("T")
Names = tuple[str, ...]


@click.group()
def command() -> None:
    """Manage an organisation's people and agents, and their roles."""


def _one_member(function: Callable[..., None]) -> Callable[..., None]:
    for option in (json_option, config_option, org_option, click.argument("id_or_name")):
        function = option(function)
    return function


@command.command()
@click.argument("name")
@click.option("--org", default=LOCAL, show_default=True, help="Their organisation.")
@click.option("--agent", is_flag=True, help="The member is an agent, not a person.")
@grant_options
@config_option
@json_option
def add(
    name: str, org: str, agent: bool, roles: Names, capabilities: Names, config_file: Path | None, as_json: bool
) -> None:
    """Add a member. Give them a key with `tipstaff keys create --member`."""
    grants = _grants(roles, capabilities)
    with opened_store(config_file, org) as store:
        member = store.write_now(org, lambda book: add_member(book, name, "agent" if agent else "person", grants))
    _show(member, as_json)


@command.command("list")
@org_option
@config_option
@json_option
def list_(org: str | None, config_file: Path | None, as_json: bool) -> None:
    """List members, past and present."""
    with opened_store(config_file, org) as store:
        members = list_members(store, org)
    if as_json:
        print_json([_described(member) for member in members])
    elif members:
        _table(members)
    else:
        click.echo("No members yet. Add one with `tipstaff members add NAME --role ROLE`.")


@command.command("set")
@grant_options
@_one_member
def set_(roles: Names, capabilities: Names, as_json: bool, **choice: Any) -> None:
    """Replace a member's roles and capabilities. Their keys follow from the next request."""
    grants = _grants(roles, capabilities)
    _show(_change(lambda book, member: set_grants(book, member, grants), **choice), as_json)


@command.command()
@_one_member
def remove(as_json: bool, **choice: Any) -> None:
    """Remove a member, and stop their keys and sessions."""
    _show(_change(remove_member, **choice), as_json)


@command.command()
@click.option("--expires", type=expiry, metavar="TIME", help="A UTC time, or a span such as 30m.  [default: 12h]")
@_one_member
def login(expires: int | None, as_json: bool, **choice: Any) -> None:
    """Open a session for a member, and print its token."""

    def open_session(book: Book, member: str) -> Login:
        return open_login(book, "session", SESSION_SECONDS if expires is None else (expires - book.now) / 1e6, member)

    session = _change(open_session, **choice)
    if as_json:
        print_json(session._asdict() | {"expires": iso_time(session.expires)})
    else:
        click.echo(f"This session ends at {iso_time(session.expires)[:19]}Z:", err=True)
        click.echo(session.token)


@command.command()
@_one_member
def logout(as_json: bool, **choice: Any) -> None:
    """Close all of a member's sessions and invitations."""
    closed = _change(lambda book, member: close_logins(book, "member", member), **choice)
    if as_json:
        print_json({"closed": closed})
    else:
        click.echo(f"Sessions and invitations closed: {closed}.")


@command.command("roles")
@config_option
@json_option
def roles_(config_file: Path | None, as_json: bool) -> None:
    """Show the capabilities in each role."""
    bundles = {role: [each for each in CAPABILITIES if each in expand([role])] for role in ROLES}
    if as_json:
        print_json(bundles)
    else:
        print_table(["Role", "Capabilities"], [(role, ", ".join(held)) for role, held in bundles.items()])


def _grants(roles: Names, capabilities: Names) -> Names:
    if not roles + capabilities:
        raise InputError("say what the member holds, with --role or --capability; see `tipstaff members roles`")
    return roles + capabilities


def _change(change: Callable[[Book, str], T], id_or_name: str, org: str | None, config_file: Path | None) -> T:
    with opened_store(config_file, org) as store:
        member = find_member(store, id_or_name, org)
        return store.write_now(member.org, lambda book: change(book, member.id))


def _show(member: Member, as_json: bool) -> None:
    if as_json:
        print_json(_described(member))
    else:
        _table([member])


def _table(members: list[Member]) -> None:
    rows = [[*member[:4], ", ".join(member.grants), member.removed and iso_time(member.removed)] for member in members]
    print_table(["Id", "Organisation", "Name", "Kind", "Grants", "Removed"], rows)


def _described(member: Member) -> dict[str, object]:
    times = {"created": iso_time(member.created), "removed": member.removed and iso_time(member.removed)}
    return member._asdict() | times | {"capabilities": sorted(expand(member.grants))}
