"""The keyed hash that links records, and the check that finds where a chain was changed."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

START = ""
"""What the first record of a chain links to."""


class Row(NamedTuple):
    org: str
    seq: int
    time: int
    """Microseconds since 1970, UTC."""
    kind: str
    run: str | None
    body: str
    mac: str


class Head(NamedTuple):
    org: str
    seq: int
    mac: str


class Break(NamedTuple):
    org: str
    seq: int
    problem: str

    def __str__(self) -> str:
        return f"Broken: record {self.seq} of organisation {self.org} {self.problem}."


class Signer:
    def __init__(self, key: bytes) -> None:
        self._keyed = hashlib.blake2b(key=hashlib.blake2b(key).digest(), digest_size=32)

    def link(self, previous: str, org: str, seq: int, time: int, kind: str, run: str | None, body: str) -> str:
        return self._sign(f"record\0{previous}\0{org}\0{seq}\0{time}\0{kind}\0{run!r}\0{body}")

    def seal(self, head: Head) -> str:
        """Signs where a chain ends, so that it cannot be cut short and given an earlier record as its head."""
        return self._sign(f"head\0{head.org}\0{head.seq}\0{head.mac}")

    def fingerprint(self, text: str) -> str:
        return self._sign(f"fingerprint\0{text}")

    def _sign(self, text: str) -> str:
        digest = self._keyed.copy()
        digest.update(text.encode(errors="surrogateescape"))
        return digest.hexdigest()


def first_break(signer: Signer, rows: Iterable[Row], head: Head, seal: str, witnessed: Head | None) -> Break | None:
    """Checks one organisation's rows, in order and in constant memory, against its head and one kept elsewhere."""
    org, seq, previous = head.org, 0, START
    remaining = iter(rows)
    for row in remaining:
        seq += 1
        if row.seq != seq or row.mac != signer.link(previous, *row[:-1]):
            return Break(org, seq, _diagnose(signer, previous, seq, row, remaining))
        if witnessed and witnessed.seq == seq and witnessed.mac != row.mac:
            return Break(org, seq, "differs from the saved head: the chain was rewritten at or before it")
        previous = row.mac
    if seq < max(head.seq, witnessed.seq if witnessed else 0):
        return Break(org, seq + 1, "was removed, with every record after it")
    if head != (org, seq, previous) or seal != signer.seal(head):
        return Break(org, seq + 1, "may have been removed: the chain's head was edited")
    return None


def _diagnose(signer: Signer, previous: str, seq: int, row: Row, later: Iterator[Row]) -> str:
    def belongs_here(other: Row) -> bool:
        return other.mac == signer.link(previous, other.org, seq, *other[2:-1])

    moved = row if belongs_here(row) else next(filter(belongs_here, later), None)
    if moved:
        return f"was reordered: it now stands at {moved.seq}"
    return "was edited" if row.seq == seq else "was removed"
