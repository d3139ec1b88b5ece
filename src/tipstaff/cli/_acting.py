"""Runs use cases from the command line as a member, in a session that lasts as long as the command."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click
import msgspec

from tipstaff.accounts.guard import In, Out, UseCase, perform_now
from tipstaff.accounts.logins import close_logins, open_login
from tipstaff.accounts.members import find_member
from tipstaff.accounts.tokens import Credential
from tipstaff.cli._common import config_option, json_option, print_json, visible
from tipstaff.cli._options import opened_store, org_option
from tipstaff.config.errors import InputError
from tipstaff.config.load import load_config
from tipstaff.config.settings import Settings
from tipstaff.ledger.store import Store

_SESSION_SECONDS = 600


class Actor(NamedTuple):
    store: Store
    settings: Settings
    credential: Credential
    as_json: bool

    def do(self, case: UseCase[In, Out], /, **fields: object) -> Out:
        """A refusal ends the command with status 1."""
        try:
            request = msgspec.convert(msgspec.to_builtins(fields), case.request)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(str(error).replace("`$.", "`")) from None
        outcome = perform_now(self.store, self.credential, case, request)
        if denial := outcome.decision.told:
            if self.as_json:
                print_json({"refused": denial._asdict(), "ledger_id": outcome.ledger_id})
            click.echo(visible(f"tipstaff: refused ({denial.code}): {denial.reason} {denial.remedy}"), err=True)
            raise SystemExit(1)
        if outcome.result is None:
            raise InputError(outcome.problem)
        return outcome.result

    def every(self, case: UseCase[In, Any], /, **fields: object) -> list[Any]:
        """The items of all pages."""
        page = self.do(case, limit=500, **fields)
        items = list(page.items)
        while page.next:
            page = self.do(case, limit=500, cursor=page.next, **fields)
            items += page.items
        return items

    def say(self, result: object, text: str) -> None:
        if self.as_json:
            print_json(result)
        else:
            click.echo(visible(text))


def acting(function: Callable[..., None]) -> Callable[..., None]:
    """Adds `--as` and the usual options, and passes an `Actor` first."""

    @click.option(
        "--as",
        "member",
        required=True,
        envvar="TIPSTAFF_MEMBER",
        show_envvar=True,
        metavar="MEMBER",
        help="Who acts; see `tipstaff members`.",
    )
    @org_option
    @config_option
    @json_option
    @wraps(function)
    def command(member: str, org: str | None, config_file: Path | None, as_json: bool, **others: object) -> None:
        if os.environ.get("TIPSTAFF_RUN"):
            raise InputError("an agent cannot act as a member from inside a governed run")
        with opened_store(config_file, org) as store, _session(store, member, org) as credential:
            function(Actor(store, load_config(config_file).settings, credential, as_json), **others)

    return command


@contextmanager
def _session(store: Store, name: str, org: str | None) -> Iterator[Credential]:
    member = find_member(store, name, org)
    login = store.write_now(member.org, lambda book: open_login(book, "session", _SESSION_SECONDS, member.id))
    try:
        yield Credential(member.org, login=login.id)
    finally:
        store.write_now(member.org, lambda book: close_logins(book, "id", login.id))
