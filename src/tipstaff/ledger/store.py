"""Runs changes on one writer thread. All that are waiting share a transaction, and so one sync to disk."""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from tipstaff.config.errors import StoreError
from tipstaff.ledger.book import Book
from tipstaff.ledger.chain import Signer
from tipstaff.ledger.database import Database
from tipstaff.ledger.sqlite import SqliteDatabase

LOCAL = "local"
"""The organisation of everything that names no other."""
MAX_BATCH = 1000
RETRY_SECONDS = 1

log = logging.getLogger("tipstaff")

T = TypeVar("T")
Change = Callable[[Book], T]
"""Has no effect outside its book: it runs again if another change in its transaction fails."""


class _Job(NamedTuple):
    org: str
    change: Change[Any]
    future: asyncio.Future[Any]
    unclaimed: Callable[[Any], None] | None


class _Failed(NamedTuple):
    error: Exception


class Store:
    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self.database = database
        self.signer = Signer(database.chain_key)
        self.clock = clock
        self._books: dict[str, Book] = {}
        self._writing = threading.Lock()
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._drain, name="tipstaff-store", daemon=True)
        self._writer.start()

    @classmethod
    def open(cls, home: Path, clock: Callable[[], float] = time.time) -> Self:
        return cls(SqliteDatabase(home), clock)

    def write(self, org: str, change: Change[T], unclaimed: Callable[[T], None] | None = None) -> asyncio.Future[T]:
        """Queues a change, in call order. It is durable when the future is done.

        Cancelling the future does not undo the change: its result then goes to `unclaimed`.
        """
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        if self._writer.is_alive():
            self._jobs.put(_Job(org, change, future, unclaimed))
        else:
            future.set_exception(StoreError("the store is closed"))
        return future

    def write_behind(self, org: str, change: Change[T], then: Callable[[T], None] | None = None) -> None:
        """Records what has already happened. Nobody waits for it, and it is tried until the store takes it."""

        def finished(future: asyncio.Future[T]) -> None:
            if isinstance(error := future.exception(), StoreError) and self._writer.is_alive():
                log.debug("a record waits for the store: %s", error)
                future.get_loop().call_later(RETRY_SECONDS, self.write_behind, org, change, then)
            elif error:
                log.error("a record was not written: %s", error)
            elif then:
                then(future.result())

        self.write(org, change).add_done_callback(finished)

    def write_now(self, org: str, change: Change[T]) -> T:
        """Makes a change durable on the calling thread, for code that has no event loop."""
        result: T = self._commit([(org, change)])[0]
        return result

    def read(self, statement: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self.database.reading() as sql:
            return list(sql.execute(statement, parameters))

    def close(self) -> None:
        """Finishes the changes that are queued."""
        self._jobs.put(None)
        self._writer.join()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _drain(self) -> None:
        while True:
            waiting = [self._jobs.get()]
            waiting += [self._jobs.get() for _ in range(min(self._jobs.qsize(), MAX_BATCH))]
            if jobs := [job for job in waiting if job]:
                _announce(jobs, self._attempt(jobs))
            if len(jobs) < len(waiting):
                return

    def _attempt(self, jobs: list[_Job]) -> list[Any]:
        try:
            return self._commit([job[:2] for job in jobs])
        except Exception as error:
            if len(jobs) == 1 or isinstance(error, StoreError):
                return [_Failed(error)] * len(jobs)
        # One change is at fault, and the others should not fail with it.
        return [self._attempt([job])[0] for job in jobs]

    def _commit(self, changes: list[tuple[str, Change[Any]]]) -> list[Any]:
        with self._writing:
            try:
                with self.database.writing() as sql:
                    now = int(self.clock() * 1e6)
                    books = {org: self._book(org) for org in sorted({org for org, _ in changes})}
                    for book in books.values():
                        book.begin(sql, now)
                    results = [change(books[org]) for org, change in changes]
                    for book in books.values():
                        book.flush()
            except BaseException:
                self._books.clear()  # They hold changes that were rolled back.
                raise
        return results

    def _book(self, org: str) -> Book:
        if org not in self._books:
            self._books[org] = Book(org, self.signer)
        return self._books[org]


def _announce(jobs: list[_Job], results: list[Any]) -> None:
    """Wakes each event loop once, however many of its changes were in the batch."""
    by_loop: dict[asyncio.AbstractEventLoop, list[tuple[_Job, Any]]] = {}
    for job, result in zip(jobs, results, strict=True):
        by_loop.setdefault(job.future.get_loop(), []).append((job, result))
    for loop, outcomes in by_loop.items():
        try:
            loop.call_soon_threadsafe(_resolve, outcomes)
        except RuntimeError:  # The loop has closed, so nobody is waiting.
            continue


def _resolve(outcomes: list[tuple[_Job, Any]]) -> None:
    for (_, _, future, unclaimed), result in outcomes:
        if isinstance(result, _Failed):
            if not future.cancelled():
                future.set_exception(result.error)
        elif not future.cancelled():
            future.set_result(result)
        elif unclaimed:
            unclaimed(result)
