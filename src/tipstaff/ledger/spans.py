"""Finds records by time, with no index for each write to keep up.

A chain is cut into spans of equal length. Once a span is full, its earliest and latest times are noted. Times need not
rise along a chain, since clocks jump and machines disagree.
"""

from tipstaff.ledger.chain import Break, Head
from tipstaff.ledger.database import Sql

LENGTH = 512
_CLOSE = """
    INSERT INTO spans SELECT org, ?, MIN(time), MAX(time) FROM records WHERE org = ? AND seq BETWEEN ? AND ?
    GROUP BY org ON CONFLICT DO NOTHING"""


def close_spans(sql: Sql, org: str, old_head: int, new_head: int) -> None:
    for last in range((old_head // LENGTH + 1) * LENGTH, new_head + 1, LENGTH):
        sql.executemany(_CLOSE, [(last, org, last - LENGTH + 1, last)])


def stretches_between(sql: Sql, head: Head, since: int, until: int) -> list[tuple[int, int]]:
    """The first and last numbers of each stretch of the chain that can hold such times, in order."""
    statement = "SELECT last FROM spans WHERE org = ? AND (latest < ? OR earliest >= ?) ORDER BY last"
    stretches, first = [], 1
    for (last,) in sql.execute(statement, (head.org, since, until)):
        stretches.append((first, last - LENGTH))
        first = last + 1
    return [(first, last) for first, last in (*stretches, (first, head.seq)) if first <= last]


def first_hidden(sql: Sql, org: str) -> Break | None:
    """Spans are outside the chain, and an edited one would keep records out of a listing."""
    statement = "SELECT MIN(seq + 0) FROM records WHERE org = ? AND seq BETWEEN ? AND ? AND time NOT BETWEEN ? AND ?"
    for last, *times in sql.execute("SELECT last, earliest, latest FROM spans WHERE org = ? ORDER BY last", (org,)):
        (seq,) = next(sql.execute(statement, (org, last - LENGTH + 1, last, *times)))
        if seq:
            return Break(org, seq, "is hidden from searches by time: its row in `spans` was edited")
    return None
