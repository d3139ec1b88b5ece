"""Checks the store's chains."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tipstaff.ledger.chain import START, Break, Head, Row, first_break
from tipstaff.ledger.store import Store

_PROGRESS_EVERY = 10_000


class Audit(NamedTuple):
    heads: list[Head]
    breaks: list[Break]
    """The first in each chain that has one."""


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
        recorded = {name for (name,) in sql.execute("SELECT DISTINCT org FROM records")}
        for name in sorted({*sealed, *recorded, *saved}):
            if org not in (None, name):
                continue
            head, seal = sealed.get(name, (Head(name, 0, START), ""))
            rows = sql.execute("SELECT * FROM records WHERE org = ? ORDER BY seq", (name,))
            audit.heads.append(head)
            if found := first_break(store.signer, _counted(rows, progress), head, seal, saved.get(name)):
                audit.breaks.append(found)
    return audit


def _counted(rows: Iterator[tuple[object, ...]], progress: Callable[[int], object]) -> Iterator[Row]:
    for count, row in enumerate(rows, start=1):
        if count % _PROGRESS_EVERY == 0:
            progress(_PROGRESS_EVERY)
        yield Row._make(row)
