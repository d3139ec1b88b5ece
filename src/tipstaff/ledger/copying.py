"""Copies a whole store into an empty one, between any two databases. This is also how it is backed up and restored."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from tipstaff.config.errors import InputError
from tipstaff.config.load import Config
from tipstaff.ledger.chain_key import ChainKey
from tipstaff.ledger.opening import ABOUT, home_of
from tipstaff.ledger.store import Store

_ROWS_A_STEP = 5000


@contextmanager
def opened_pair(source: Config | Path, target: Config | Path) -> Iterator[tuple[Store, Store]]:
    """A target with no chain key of its own is given the source's."""
    with Store.open(source) as old:
        ChainKey(home_of(target)).keep(ChainKey(home_of(source)).find())
        with Store.open(target) as new:
            yield old, new


def copy_store(
    source: Store, target: Store, progress: Callable[[int], object] = lambda records: None
) -> dict[str, int]:
    """Copies the source as it stands at one moment, wholly or not at all. Returns how many rows each table has."""
    with source.database.reading() as old, target.database.writing() as new:
        name = target.database.name
        if list(new.execute("SELECT 1 FROM orgs LIMIT 1")):
            raise InputError(f"{name} already holds a ledger, and only an empty store can be copied into")
        if source.signer.fingerprint(ABOUT) != target.signer.fingerprint(ABOUT):
            raise InputError(
                f"{name} was created with another chain key. Copy into a new database, from a home that has "
                "the source's chain.key or none."
            )
        tables = set(source.database.tables(old))
        counts = {table: 0 for table in target.database.tables(new) if table in tables and table != ABOUT}
        for table in counts:
            rows = old.execute(f'SELECT * FROM "{table}"')
            while step := list(islice(rows, _ROWS_A_STEP)):
                new.executemany(f'INSERT INTO "{table}" VALUES ({", ".join("?" * len(step[0]))})', step)
                counts[table] += len(step)
                progress(len(step) if table == "records" else 0)
    return counts
