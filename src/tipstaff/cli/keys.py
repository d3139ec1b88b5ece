"""`tipstaff keys`"""

from pathlib import Path

import click

from tipstaff.access.capabilities import expand
from tipstaff.access.limits import MAX_RPM, Limits
from tipstaff.accounts.keys import Key, KeyTerms, create_key, find_key, list_keys, revoke_key
from tipstaff.accounts.members import Member, find_member
from tipstaff.cli._access import expiry, grant_options, listed
from tipstaff.cli._common import config_option, json_option, print_json, print_table
from tipstaff.cli._options import opened_store, org_option, period_option, usd
from tipstaff.config.errors import InputError
from tipstaff.ledger.reading import iso_time
from tipstaff.ledger.store import LOCAL
from tipstaff.spend.budgets import Period
from tipstaff.spend.money import Nano


@click.group()
def command() -> None:
    """Create, list and revoke keys."""


@command.command()
@click.option("--name", required=True, help="What the key is for.")
@click.option("--org", help=f"Its organisation, which is created if new.  [default: {LOCAL}, or the member's]")
@click.option(
    "--budget", type=usd, metavar="USD", help="Without one, here or on the organisation, paid models are refused."
)
@period_option
@click.option("--expires", type=expiry, metavar="TIME", help="A UTC date or time, or a span such as 30d.")
@click.option("--model", "models", multiple=True, metavar="NAME", help="Allow only these; * stands for any text.")
@click.option("--rpm", type=click.IntRange(1, MAX_RPM), metavar="N", help="The most model calls in any minute.")
@click.option("--member", metavar="ID_OR_NAME", help="Act as this member, with all they hold unless narrowed.")
@grant_options
@config_option
@json_option
def create(
    name: str,
    org: str | None,
    budget: Nano | None,
    period: Period,
    expires: int | None,
    models: tuple[str, ...],
    rpm: int | None,
    member: str | None,
    roles: tuple[str, ...],
    capabilities: tuple[str, ...],
    config_file: Path | None,
    as_json: bool,
) -> None:
    """Make a key, by default for model calls only. It is shown once, and only its hash is stored."""
    if budget is None and period != "total":
        raise InputError("--period needs a --budget")
    terms = KeyTerms(limits=Limits(expires, listed(models) or None, rpm))
    with opened_store(config_file) as store:
        if member is not None:
            holder = find_member(store, member, org)
            org, terms = holder.org, _for_member(holder, roles + capabilities, terms)
        elif roles or capabilities:
            terms = terms._replace(grants=roles + capabilities)
        key, secret = create_key(store, name, LOCAL if org is None else org, budget, period, terms)
    if as_json:
        print_json({"key": secret, **_described(key)})
    else:
        click.echo(f"Key {key.id} of organisation {key.org}. Keep it now, since it is not shown again:", err=True)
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
        # A column that no key uses is left out.
        columns = [name for name in keys[0] if any(key[name] not in (None, ("call_models",)) for key in keys)]
        headers = [{"org": "Organisation", "rpm": "Calls a minute"}.get(name, name.title()) for name in columns]
        print_table(headers, [[_cell(key[name]) for name in columns] for key in keys])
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


def _for_member(member: Member, grants: tuple[str, ...], terms: KeyTerms) -> KeyTerms:
    if lacking := expand(grants) - expand(member.grants):
        raise InputError(f"a key cannot hold more than its member, who lacks {', '.join(sorted(lacking))}")
    return terms._replace(member=member.id, grants=grants)


def _described(key: Key) -> dict[str, object]:
    member, grants, (expires, models, rpm) = key.terms
    times = {"created": key.created, "expires": expires, "revoked": key.revoked}
    return {
        "id": key.id,
        "org": key.org,
        "name": key.name,
        "member": member,
        "grants": grants,
        "models": models,
        "rpm": rpm,
        **{name: time and iso_time(time) for name, time in times.items()},
    }


def _cell(value: object) -> object:
    return ", ".join(value) or "its member's" if isinstance(value, tuple) else value
