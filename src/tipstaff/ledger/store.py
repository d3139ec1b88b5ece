"""The store, as everything above it sees it."""

import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from tipstaff.config.errors import StoreError
from tipstaff.config.load import Config
from tipstaff.ledger import opening
from tipstaff.ledger.chain import Signer
from tipstaff.ledger.chain_key import ChainKey
from tipstaff.ledger.commits import Change as Change
from tipstaff.ledger.commits import Committer, DoubtError
from tipstaff.ledger.database import Database

if TYPE_CHECKING:
    from asyncio import Future

    from tipstaff.ledger.writer import Writer

LOCAL = "local"
"""The organisation of everything that names no other."""

T = TypeVar("T")


class Store:
    """`read`, `write_now` and opening wait for the database, so an event loop calls them on another thread."""

    def __init__(self, database: Database, signer: Signer, clock: Callable[[], float] = time.time) -> None:
        self.database = database
        self.signer = signer
        self.clock = clock
        self._committer = Committer(database, signer, clock)
        self._writer: Writer | None = None
        self._starting = threading.Lock()
        self._closed = False

    @classmethod
    def open(cls, where: Config | Path, clock: Callable[[], float] = time.time) -> Self:
        """The store that the settings name. A folder instead means a SQLite store there, whatever any settings say."""
        database = opening.connect(where)
        try:
            return cls(database, opening.prepare(database, ChainKey(opening.home_of(where))), clock)
        except BaseException:
            database.close()
            raise

    def write(self, org: str, change: Change[T], unclaimed: Callable[[T], None] | None = None) -> "Future[T]":
        """Queues a change, in call order. It is durable when the future is done.

        Cancelling the future does not undo the change: its result then goes to `unclaimed`. So does that of a change
        whose future failed because its commit was never answered, if it turns out to have been made.
        """
        return (self._writer or self._start()).write(org, change, unclaimed)

    def write_behind(self, org: str, change: Change[T], then: Callable[[T], None] | None = None) -> None:
        """Records what has already happened. Nobody waits for it, and it is tried until the store takes it."""
        (self._writer or self._start()).write_behind(org, change, then)

    def write_now(self, org: str, change: Change[T]) -> T:
        """Makes a change durable on the calling thread."""
        try:
            return cast("T", self._committer.commit([(org, change)])[0])
        except DoubtError as doubt:
            try:
                happened = self._committer.happened(doubt)
            except StoreError:
                raise doubt from doubt.__cause__
            if not happened:
                raise StoreError(doubt.reason) from doubt.__cause__
            return cast("T", doubt.results[0])

    def read(self, statement: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self.database.reading() as sql:
            return list(sql.execute(statement, parameters))

    def close(self) -> None:
        """Finishes the changes that are queued."""
        with self._starting:
            self._closed = True
        if self._writer:
            self._writer.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> "Writer":
        # A command that only lists has no use for asyncio, which is slow to import.
        from tipstaff.ledger.writer import Writer

        with self._starting:
            self._writer = self._writer or Writer(self._committer)
            if self._closed:
                self._writer.close()
            return self._writer
