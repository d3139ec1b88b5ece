"""Finds records by time, with no index for each write to keep up.

A chain is cut into spans of equal length. Once a span is full, its earliest and latest times are noted. Times need not
rise along a chain, since clocks jump and machines disagree.
"""

from collections import defaultdict
from collections.abc import Sequence

from tipstaff.ledger.chain import Break, Head
from tipstaff.ledger.database import Sql

LENGTH = 512
_CLOSE = """
    INSERT INTO spans SELECT org, ?, MIN(time), MAX(time) FROM records WHERE org = ? AND seq BETWEEN ? AND ?
    GROUP BY org ON CONFLICT DO NOTHING"""


def close_spans(sql: Sql, org: str, old_head: int, new_head: int) -> None:
    for last in range((old_head // LENGTH + 1) * LENGTH, new_head + 1, LENGTH):
        sql.executemany(_CLOSE, [(last, org, last - LENGTH + 1, last)])


def stretches_between(sql: Sql, heads: Sequence[Head], since: int, until: int) -> dict[str, list[tuple[int, int]]]:
    """For each chain, the first and last numbers of each stretch that can hold such times, in order."""
    only = [heads[0].org] if len(heads) == 1 else []
    ruled_out = f"(latest < ? OR earliest >= ?){' AND org = ?' * len(only)}"
    stretches: dict[str, list[tuple[int, int]]] = defaultdict(list)
    firsts: dict[str, int] = defaultdict(lambda: 1)
    for org, last in sql.execute(f"SELECT org, last FROM spans WHERE {ruled_out} ORDER BY 1, 2", (since, until, *only)):
        if firsts[org] <= last - LENGTH:
            stretches[org].append((firsts[org], last - LENGTH))
        firsts[org] = last + 1
    for org, seq, _ in heads:
        if firsts[org] <= seq:
            stretches[org].append((firsts[org], seq))
    return {head.org: stretches[head.org] for head in heads}


def first_hidden(sql: Sql, org: str) -> Break | None:
    """Spans are outside the chain, and an edited one would keep records out of a listing."""
    statement = "SELECT MIN(seq + 0) FROM records WHERE org = ? AND seq BETWEEN ? AND ? AND time NOT BETWEEN ? AND ?"
    for last, *times in sql.execute("SELECT last, earliest, latest FROM spans WHERE org = ? ORDER BY last", (org,)):
        (seq,) = next(sql.execute(statement, (org, last - LENGTH + 1, last, *times)))
        if seq:
            return Break(org, seq, "is hidden from searches by time: its row in `spans` was edited")
    return None
