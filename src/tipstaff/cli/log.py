"""`tipstaff log`"""

import re
import sys
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from fnmatch import filter as matching
from pathlib import Path
from typing import Any

import click

from tipstaff.cli._common import config_option, json_option, print_json, visible
from tipstaff.cli._options import chosen_run, moment, opened_store, org_option
from tipstaff.cli._progress import record_progress
from tipstaff.config.errors import InputError, nearest
from tipstaff.ledger.audit import count_records, verify_chains
from tipstaff.ledger.chain import Head
from tipstaff.ledger.details import erase_details
from tipstaff.ledger.reading import Filter, entries, heads
from tipstaff.ledger.records import kinds

_FOLLOW_SECONDS = 0.2
_MAX_HEAD_FILE_BYTES = 16 << 20
# Matches what `log head` prints, with or without --json.
_HEAD = re.compile(r'(?:"org": ?")?(\w[\w.@-]{0,63})(?::|",\s*"seq": ?)(\d{1,18})(?::|,\s*"mac": ?")([0-9a-f]{64})\b')


@click.group(invoke_without_command=True)
@org_option
@click.option("--run", metavar="ID", help="Only this run; `last` is the latest.")
@click.option("--kind", "kind_names", multiple=True, metavar="KIND", help="Such as tool.decided, or model for model.*.")
@click.option("--since", type=moment, metavar="TIME", help="A UTC date or time, or an age such as 2h.")
@click.option("--until", type=moment, metavar="TIME")
@click.option("-n", "--last", type=click.IntRange(1, 10**9), help="Only the latest N records.", metavar="N")
@click.option("-f", "--follow", is_flag=True, help="Keep printing records as they are written.")
@config_option
@json_option
@click.pass_context
def command(
    context: click.Context,
    /,
    org: str | None,
    run: str | None,
    kind_names: tuple[str, ...],
    since: datetime | None,
    until: datetime | None,
    last: int | None,
    follow: bool,
    config_file: Path | None,
    as_json: bool,
) -> None:
    """List the ledger. With --json, one record a line."""
    if context.invoked_subcommand:  # `log --json verify` means the same as `log verify --json`.
        context.default_map = {context.invoked_subcommand: {"org": org, "config_file": config_file, "as_json": as_json}}
        return
    with opened_store(config_file, org) as store:
        org, run = chosen_run(store, org, run)
        wanted = Filter(org, run, _kinds(kind_names), since, until, last)
        seen: dict[str, int] = {}
        while True:
            with store.database.reading() as sql:
                _print(entries(sql, wanted, seen), as_json)
                if not follow:
                    return
                seen = {head.org: head.seq for head in heads(sql)}
            wanted = replace(wanted, last=None)
            time.sleep(_FOLLOW_SECONDS)


@command.command()
@click.option("--head", "saved", metavar="FILE", help="What `log head` printed earlier: a file, or the line itself.")
@org_option
@config_option
@json_option
def verify(saved: str | None, org: str | None, config_file: Path | None, as_json: bool) -> None:
    """Check every chain, and name the first record that was edited, removed or reordered."""
    witnessed = _saved_heads(saved) if saved else []
    with opened_store(config_file, None if witnessed else org) as store:
        total = count_records(store, org)
        with record_progress("Verifying", total) as advance:
            audit = verify_chains(store, org, witnessed, advance)
    if as_json:
        breaks = [found._asdict() for found in audit.breaks]
        print_json({"ok": not breaks, "records": total, "breaks": breaks, "heads": [h._asdict() for h in audit.heads]})
    elif audit.breaks:
        for found in audit.breaks:
            click.echo(visible(str(found)))
    else:
        click.echo(f"The ledger is intact: {total:,} records verified.")
    sys.exit(1 if audit.breaks else 0)


@command.command()
@org_option
@config_option
@json_option
def head(org: str | None, config_file: Path | None, as_json: bool) -> None:
    """Print where each chain ends. Kept elsewhere, it lets `log verify --head` reveal a ledger that was cut short."""
    with opened_store(config_file, org) as store, store.database.reading() as sql:
        for each in heads(sql, org):
            if as_json:
                print_json(each._asdict())
            else:
                click.echo(":".join(map(str, each)))


@command.command()
@click.option("--older-than", "days", type=click.FloatRange(0, 36_500), default=0, metavar="DAYS")
@org_option
@config_option
@json_option
def erase(days: float, org: str | None, config_file: Path | None, as_json: bool) -> None:
    """Erase the programs, paths and hosts kept beside tool decisions. The chain stays valid."""
    with opened_store(config_file, org) as store:
        count = erase_details(store, days, org)
    if as_json:
        print_json({"erased": count})
    else:
        click.echo(f"Erased the details of {count:,} records.")


def _kinds(names: tuple[str, ...]) -> tuple[str, ...]:
    chosen: list[str] = []
    for name in names:
        if not (matches := matching(kinds(), name) or matching(kinds(), f"{name}.*")):
            raise InputError(f"no record is of the kind `{name}`{nearest(name, kinds())}")
        chosen += matches
    return tuple(chosen)


def _saved_heads(saved: str) -> list[Head]:
    text = saved
    if not _HEAD.search(saved):
        try:
            with click.open_file(saved, encoding="utf-8-sig", errors="replace") as file:
                text = file.read(_MAX_HEAD_FILE_BYTES)
        except OSError as error:
            raise InputError(f"{saved}: {error.strerror}") from error
    found = [Head(org, int(seq), mac) for org, seq, mac in _HEAD.findall(text)]
    if not found:
        raise InputError(f"{saved} holds nothing that `tipstaff log head` printed")
    return found


def _print(records: Iterable[dict[str, Any]], as_json: bool) -> None:
    for record in records:
        if as_json:
            print_json(record)
            continue
        when, place, kind = record.pop("time"), f"{record.pop('org')}:{record.pop('seq')}", record.pop("kind")
        fields = " ".join(f"{name}={_shown(value)}" for name, value in record.items())
        sys.stdout.write(visible(f"{when[:19]}Z {place:<10} {kind:<18} {fields}") + "\n")
    sys.stdout.flush()


def _shown(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.9f}".rstrip("0").rstrip(".")
    return ",".join(map(str, value)) if isinstance(value, list) else value
