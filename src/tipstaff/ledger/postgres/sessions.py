"""Runs the statements of one transaction in few round trips."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from tipstaff.config.errors import StoreError
from tipstaff.ledger.postgres.dialect import plain_insert
from tipstaff.ledger.postgres.link import Link

_ROWS_A_TRIP = 1000
_FIRST_FETCH = 16
"""A merge of many queries may want only the first few rows of each."""
_MAX_QUEUED_BYTES = 1 << 20


class Writing:
    """What returns no rows waits for the next statement that does, or for the commit."""

    def __init__(self, link: Link, patience: float) -> None:
        self._link = link
        self._patience = patience
        self._queued = bytearray()
        self._failure: StoreError | None = None

    def execute(self, statement: str, parameters: Sequence[Any] = (), /) -> Iterator[Any]:
        self._queued += self._link.bound(statement, parameters)
        return iter(self._send())

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> None:
        start, each, end = plain_insert(statement) or (b"", statement, b"")
        remaining = iter(rows)
        while bound := [self._link.bound(each, row) for row in islice(remaining, _ROWS_A_TRIP)]:
            self._queued += start + (b"," if start else b";").join(bound) + end + b";"
            if len(self._queued) > _MAX_QUEUED_BYTES:
                self._send()

    def _send(self) -> list[Any]:
        script, self._queued = bytes(self._queued), bytearray()
        if self._failure:  # It undid the transaction, whose COMMIT would now succeed and keep nothing.
            raise self._failure
        try:
            return self._link.run(script, self._patience)
        except StoreError as error:
            self._failure = error
            raise


class Reading:
    """Each query is a cursor on the server, so that several can be read in step, in constant memory."""

    def __init__(self, link: Link, patience: float) -> None:
        self._link = link
        self._patience = patience
        self._cursors = 0
        self._finished = b""

    def execute(self, statement: str, parameters: Sequence[Any] = (), /) -> Iterator[Any]:
        self._cursors += 1
        cursor, query = b"c%d" % self._cursors, self._link.bound(statement, parameters)
        first = self._fetch(b"DECLARE %b NO SCROLL CURSOR FOR %b;" % (cursor, query), cursor, _FIRST_FETCH)
        return chain(first, self._rest(cursor)) if len(first) == _FIRST_FETCH else iter(first)

    def executemany(self, statement: str, rows: Iterable[Sequence[Any]], /) -> None:
        raise TypeError("a view of the store cannot change it")

    def _rest(self, cursor: bytes) -> Iterator[Any]:
        count = _FIRST_FETCH
        while True:
            count = min(8 * count, _ROWS_A_TRIP)
            yield from (rows := self._fetch(b"", cursor, count))
            if len(rows) < count:
                return

    def _fetch(self, before: bytes, cursor: bytes, count: int) -> list[Any]:
        rows = self._link.run(self._finished + before + b"FETCH %d FROM %b" % (count, cursor), self._patience)
        self._finished = b"CLOSE %b;" % cursor if len(rows) < count else b""
        return rows
