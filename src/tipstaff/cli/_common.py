"""Options and printing that the commands share."""

import os
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

import click
import msgspec

_PIPED_WIDTH = 200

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
    cells = [["" if cell is None else visible(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(headers, *cells, fillvalue="")]
    top, *lines = ("  ".join(map(str.ljust, row, widths)) for row in (headers, *cells))
    room = (sys.stdout.isatty() and os.get_terminal_size(sys.stdout.fileno()).columns) or _PIPED_WIDTH
    if len(top) <= room and all(line.isascii() for line in lines):
        click.echo("\n".join([click.style(top, bold=True), *lines]))
    else:
        _print_folded(headers, cells, room)


def _print_folded(headers: Sequence[str], cells: list[list[str]], room: int) -> None:
    """Rich can fold cells and measure wide characters, but importing it takes a quarter of a whole command's time."""
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in cells:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False, width=room).print(table)


def log_to_stderr() -> None:
    """For commands that run for a while, and have warnings to give on the way."""
    import logging

    logging.basicConfig(format="tipstaff: %(message)s")
    logging.getLogger("tipstaff").setLevel(logging.INFO)
