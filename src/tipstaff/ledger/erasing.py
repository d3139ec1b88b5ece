"""Finishes an erasure."""

from tipstaff.config.errors import StoreError
from tipstaff.ledger.sqlite import SqliteDatabase
from tipstaff.ledger.store import Store


def empty_log(store: Store) -> None:
    """SQLite's write-ahead log still holds the pages as they were."""
    if isinstance(store.database, SqliteDatabase) and store.read("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
        raise StoreError("the text is erased, but stays in the store's log until its readers finish")
