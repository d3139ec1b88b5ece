"""Lists records."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from operator import itemgetter
from typing import Any

import msgspec

from tipstaff.config.errors import StoreError
from tipstaff.ledger.chain import Head
from tipstaff.ledger.database import Sql
from tipstaff.ledger.spans import stretches_between

_EPOCH = datetime(1970, 1, 1)
_FAR = 2**63 - 1
_COLUMNS = "time, org, seq, kind, run, body, (SELECT text FROM details d WHERE d.org = r.org AND d.seq = r.seq)"


@dataclass(frozen=True, slots=True)
class Filter:
    org: str | None = None
    run: str | None = None
    kinds: tuple[str, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    last: int | None = None


def heads(sql: Sql, org: str | None = None) -> list[Head]:
    return [Head(*row) for row in sql.execute("SELECT org, seq, mac FROM orgs ORDER BY org") if org in (None, row[0])]


def entries(sql: Sql, wanted: Filter, after: Mapping[str, int] | None = None) -> Iterator[dict[str, Any]]:
    """Each organisation's records in sequence, merged by time, with money in dollars."""
    backwards = wanted.last is not None
    seen = after or {}
    grown = [head for head in heads(sql, wanted.org) if head.seq > seen.get(head.org, 0)]
    if grown and (wanted.since or wanted.until):
        stretches = stretches_between(sql, grown, *_period(wanted))
    else:
        stretches = {head.org: [(1, head.seq)] for head in grown}
    chains = [_chain(sql, org, each, wanted, seen.get(org, 0)) for org, each in stretches.items()]
    rows = heapq.merge(*chains, reverse=backwards)
    return map(_entry, list(islice(rows, wanted.last))[::-1] if backwards else rows)


def iso_time(microseconds: int) -> str:
    return (_EPOCH + timedelta(microseconds=microseconds)).isoformat(timespec="microseconds") + "Z"


def _chain(sql: Sql, org: str, stretches: list[tuple[int, int]], wanted: Filter, after: int) -> Iterator[Any]:
    """One organisation's rows, the latest first if only the last few are wanted."""
    backwards = wanted.last is not None
    for first, last in stretches[:: -1 if backwards else 1]:
        if last > after:
            bounds = (org, max(first, after + 1), last, *_period(wanted))
            parts = [sql.execute(statement, (*bounds, *values)) for statement, values in _queries(wanted)]
            yield from heapq.merge(*parts, key=itemgetter(2), reverse=backwards)


def _queries(wanted: Filter) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Each follows one index in its order, so that it neither sorts nor reads much more than it returns."""
    ending, limit = ("", ()) if wanted.last is None else (" DESC LIMIT ?", (wanted.last,))

    def query(condition: str, *values: str) -> tuple[str, tuple[Any, ...]]:
        seq = "seq + 0" if condition else "seq"  # As the schema's indexes spell it.
        bounds = f"org = ? AND {seq} BETWEEN ? AND ? AND time >= ? AND time < ?"
        return f"SELECT {_COLUMNS} FROM records r WHERE {bounds}{condition} ORDER BY {seq}{ending}", (*values, *limit)

    if wanted.run:
        kinds = f" AND kind || '' IN ({', '.join('?' * len(wanted.kinds))})" if wanted.kinds else ""
        yield query(f" AND run = ?{kinds}", wanted.run, *wanted.kinds)
    elif wanted.kinds:
        yield from (query(" AND kind = ?", kind) for kind in dict.fromkeys(wanted.kinds))
    else:
        yield query("")


def _period(wanted: Filter) -> tuple[int, int]:
    return _microseconds(wanted.since) if wanted.since else -_FAR, _microseconds(wanted.until) if wanted.until else _FAR


def _microseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1e6)


def _entry(row: tuple[Any, ...]) -> dict[str, Any]:
    time, org, seq, kind, run, body, detail = row
    try:
        entry = {"org": org, "seq": seq, "time": iso_time(time), "kind": kind}
        fields = msgspec.json.decode(body, type=dict)
    except (ValueError, TypeError, OverflowError) as error:
        raise StoreError(f"record {seq} of {org} cannot be read; run `tipstaff log verify`") from error
    if run:
        entry["run"] = run
    for name, value in fields.items():
        if name.endswith("_nano"):
            entry[name.removesuffix("nano") + "usd"] = value if value is None else value / 1e9
        else:
            entry[name] = value
    if detail:
        entry["detail"] = detail
    return entry
