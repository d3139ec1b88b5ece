"""Checks the store's chains."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tipstaff.ledger.chain import START, Break, Head, Row, first_break
from tipstaff.ledger.database import Sql
from tipstaff.ledger.spans import first_hidden
from tipstaff.ledger.store import Store

_PROGRESS_EVERY = 10_000


class Audit(NamedTuple):
    heads: list[Head]
    breaks: list[Break]
    """The first in each chain that has one."""


def count_records(store: Store, org: str | None = None) -> int:
    return sum(seq for name, seq in store.read("SELECT org, seq FROM orgs") if org in (None, name))


def verify_chains(
    store: Store,
    org: str | None = None,
    witnessed: Sequence[Head] = (),
    progress: Callable[[int], object] = lambda checked: None,
) -> Audit:
    """`witnessed` are heads that were saved elsewhere. They reveal a store that was swapped for an older copy."""
    saved = {head.org: head for head in sorted(witnessed)}
    audit = Audit([], [])
    with store.database.reading() as sql:
        sealed = {row[0]: (Head(*row[:3]), row[3]) for row in sql.execute("SELECT org, seq, mac, seal FROM orgs")}
        for name in sorted({*sealed, *_recorded(sql), *saved}):
            if org not in (None, name):
                continue
            head, seal = sealed.get(name, (Head(name, 0, START), ""))
            rows = sql.execute("SELECT * FROM records WHERE org = ? ORDER BY seq", (name,))
            audit.heads.append(head)
            found = first_break(store.signer, _counted(rows, progress), head, seal, saved.get(name))
            if found := found or first_hidden(sql, name):
                audit.breaks.append(found)
    return audit


def _recorded(sql: Sql) -> Iterator[str]:
    """Steps from one organisation to the next, where DISTINCT would read every record."""
    (org,) = next(sql.execute("SELECT MIN(org) FROM records"))
    while org is not None:
        yield org
        (org,) = next(sql.execute("SELECT MIN(org) FROM records WHERE org > ?", (org,)))


def _counted(rows: Iterator[tuple[object, ...]], progress: Callable[[int], object]) -> Iterator[Row]:
    count = 0
    for count, row in enumerate(rows, start=1):
        if count % _PROGRESS_EVERY == 0:
            progress(_PROGRESS_EVERY)
        yield Row._make(row)
    progress(count % _PROGRESS_EVERY)
