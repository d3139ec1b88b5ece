"""One organisation's part of the store, as a transaction sees it."""

from typing import Any, Protocol, TypeVar, cast

import msgspec

from tipstaff.ledger import labels
from tipstaff.ledger.chain import START, Head, Signer
from tipstaff.ledger.database import Sql
from tipstaff.ledger.records import Record
from tipstaff.ledger.spans import close_spans

_encode = msgspec.json.Encoder().encode
_MOVE_HEAD = """
    INSERT INTO orgs VALUES (?, ?, ?, ?)
    ON CONFLICT (org) DO UPDATE SET seq = excluded.seq, mac = excluded.mac, seal = excluded.seal"""


class Cache(Protocol):
    """Rows kept in memory between transactions. Whatever changes such rows must also append a record."""

    def __init__(self, book: "Book") -> None: ...

    def flush(self) -> None:
        """Writes what has changed."""


C = TypeVar("C", bound=Cache)


class Book:
    sql: Sql
    now: int
    """The transaction's time, in microseconds since 1970."""

    def __init__(self, org: str, signer: Signer) -> None:
        self.org = org
        self._signer = signer
        self._seq, self._mac = 0, START
        self._rows: list[tuple[Any, ...]] = []
        self._caches: dict[type, Cache] = {}

    def begin(self, sql: Sql, now: int) -> None:
        """Reads the head. If it is where this process left it, nobody else has written and the caches still hold."""
        self.sql, self.now = sql, now
        head = next(sql.execute("SELECT seq, mac FROM orgs WHERE org = ?", (self.org,)), (0, START))
        if head != (self._seq, self._mac):
            self._seq, self._mac = head
            self._caches.clear()

    def cached(self, kind: type[C]) -> C:
        cache = self._caches.get(kind)
        if cache is None:
            cache = self._caches[kind] = kind(self)
        return cast("C", cache)

    def append(self, record: Record, run: str | None = None, detail: str | None = None) -> int:
        """Adds a record and returns its sequence number. `detail` is redacted and kept beside the chain, erasably."""
        self._seq += 1
        kind = cast("str", record.__struct_config__.tag)
        row = (self.org, self._seq, self.now, kind, run, _encode(record).decode())
        self._mac = self._signer.link(self._mac, *row)
        self._rows.append((*row, self._mac))
        if detail:
            self.sql.executemany("INSERT INTO details VALUES (?, ?, ?, ?)", [(*row[:3], labels.detail(detail))])
        return self._seq

    def flush(self) -> Head | None:
        """Writes what has changed, and returns the chain's head if it has moved."""
        for cache in self._caches.values():
            cache.flush()
        if not self._rows:
            return None
        head = Head(self.org, self._seq, self._mac)
        self.sql.executemany("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", self._rows)
        self.sql.executemany(_MOVE_HEAD, [(*head, self._signer.seal(head))])
        close_spans(self.sql, self.org, self._seq - len(self._rows), self._seq)
        self._rows = []
        return head
