"""`tipstaff store`"""

import sys
from dataclasses import replace
from pathlib import Path

import click
import msgspec

from tipstaff.cli._common import config_option, json_option, print_json, visible
from tipstaff.cli._progress import record_progress
from tipstaff.config.errors import InputError
from tipstaff.config.home import STORE_FILE
from tipstaff.config.load import Config, load_config
from tipstaff.ledger.audit import count_records, verify_chains
from tipstaff.ledger.copying import copy_store, opened_pair
from tipstaff.ledger.store import Store

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.group()
def command() -> None:
    """Move the store between SQLite and PostgreSQL, back it up, or restore it."""


@command.command()
@click.argument("target", required=False)
@click.option("--from", "source", metavar="SOURCE", help="A URL or a folder, if not the usual source.")
@config_option
@json_option
def copy(target: str | None, source: str | None, config_file: Path | None, as_json: bool) -> None:
    """Copy this home's SQLite store into the empty PostgreSQL one that the settings name.

    With TARGET, a postgresql:// URL or a folder, copy the store in use there instead.
    """
    config = load_config(config_file)
    if target is None and source is None and config.settings.store is None:
        raise InputError('name the store to copy into: set `store = "postgresql://…"`, or give it as TARGET')
    usual_source = config.home if target in (None, config.settings.store) else config
    old, new = _place(source, config) if source else usual_source, _place(target, config) if target else config
    _copy(old, new, as_json, moving=True)


@command.command()
@click.argument("folder", type=_FOLDER)
@config_option
@json_option
def backup(folder: Path, config_file: Path | None, as_json: bool) -> None:
    """Save the store as it is at this moment in FOLDER, even while it is in use."""
    _copy(load_config(config_file), folder, as_json, moving=False)


@command.command()
@click.argument("folder", type=_FOLDER)
@config_option
@json_option
def restore(folder: Path, config_file: Path | None, as_json: bool) -> None:
    """Copy the backup in FOLDER into the store that the settings name, which must be empty."""
    _copy(folder, load_config(config_file), as_json, moving=False)


def _place(text: str, config: Config) -> Config | Path:
    # Whatever resembles a connection string is never taken for a folder, whose name would be printed.
    if ":/" not in text and "=" not in text:
        return Path(text).expanduser()
    try:
        settings = msgspec.structs.replace(config.settings, store=text)
    except ValueError as error:
        raise InputError(str(error)) from None
    return replace(config, settings=settings)


def _copy(source: Config | Path, target: Config | Path, as_json: bool, *, moving: bool) -> None:
    folder = source if isinstance(source, Path) else None if source.settings.store else source.home
    if folder and not (folder / STORE_FILE).is_file():
        raise InputError(f"there is no store to copy in {folder}")
    with opened_pair(source, target) as (old, new):
        if moving:
            _check_unused(old)
        with record_progress("Copying", count_records(old)) as advance:
            rows = copy_store(old, new, advance)
        with record_progress("Verifying", rows["records"]) as advance:
            breaks = verify_chains(new, progress=advance).breaks
    if as_json:
        print_json({"ok": not breaks, "rows": rows, "breaks": [found._asdict() for found in breaks]})
    else:
        click.echo(f"Copied {rows['records']:,} records from {old.database.name} to {new.database.name}.")
        click.echo(visible(" ".join(map(str, breaks))) or "Every chain of the copy is intact.")
    sys.exit(1 if breaks else 0)


def _check_unused(store: Store) -> None:
    if any(map(store.database.is_alive, store.database.owners())):
        raise InputError(
            f"{store.database.name} is in use, and what is written from now on would be left behind. "
            "Stop its servers and runs first, or take a snapshot with `tipstaff store backup`."
        )
