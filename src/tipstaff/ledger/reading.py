"""Lists records."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from tipstaff.config.errors import StoreError
from tipstaff.ledger.chain import Head
from tipstaff.ledger.database import Sql

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_COLUMNS = "r.time, r.org, r.seq, r.kind, r.run, r.body, d.text"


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
    chains = [_rows(sql, head.org, wanted, (after or {}).get(head.org, 0)) for head in heads(sql, wanted.org)]
    rows = heapq.merge(*chains)
    return map(_entry, rows if wanted.last is None else list(rows)[-wanted.last :])


def iso_time(microseconds: int) -> str:
    return (_EPOCH + timedelta(microseconds=microseconds)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _rows(sql: Sql, org: str, wanted: Filter, after: int) -> Iterator[Any]:
    conditions: dict[str, tuple[Any, ...]] = {"r.org = ? AND r.seq > ?": (org, after)}
    if wanted.run:
        conditions["r.run = ?"] = (wanted.run,)
    if wanted.kinds:
        conditions[f"r.kind IN ({', '.join('?' * len(wanted.kinds))})"] = wanted.kinds
    if wanted.since:
        conditions["r.time >= ?"] = (int(wanted.since.timestamp() * 1e6),)
    if wanted.until:
        conditions["r.time < ?"] = (int(wanted.until.timestamp() * 1e6),)
    statement = (
        f"SELECT {_COLUMNS} FROM records r LEFT JOIN details d ON d.org = r.org AND d.seq = r.seq "
        f"WHERE {' AND '.join(conditions)} ORDER BY r.seq"
    )
    parameters = [value for values in conditions.values() for value in values]
    if wanted.last is None:
        return sql.execute(statement, parameters)
    return iter(list(sql.execute(f"{statement} DESC LIMIT ?", [*parameters, wanted.last]))[::-1])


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
