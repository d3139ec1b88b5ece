"""A progress bar for work on the whole ledger."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

_WORTH_A_BAR = 20_000


@contextmanager
def record_progress(label: str, records: int) -> Iterator[Callable[[int], object]]:
    hidden = records < _WORTH_A_BAR or not sys.stderr.isatty()
    with click.progressbar(length=records, label=label, file=sys.stderr, hidden=hidden) as bar:
        yield bar.update
