"""Options and printing that the commands share."""

import logging
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import msgspec

config_option = click.option(
    "--config",
    "config_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Settings to use in place of $TIPSTAFF_HOME/tipstaff.toml.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")


def print_json(value: object) -> None:
    """Prints one JSON value on one line."""
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def visible(text: str) -> str:
    """Escapes control and invisible characters, so that an agent's text can neither hide nor drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else visible(str(cell)) for cell in row))
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(table)


def log_to_stderr() -> None:
    """For commands that run for a while, and have warnings to give on the way."""
    logging.basicConfig(format="tipstaff: %(message)s")
    logging.getLogger("tipstaff").setLevel(logging.INFO)
