"""Keeps and reads the sums of settled spend."""

from collections.abc import Sequence
from operator import add
from typing import Literal, NamedTuple, get_args

from tipstaff.ledger.database import Sql
from tipstaff.ledger.store import Store
from tipstaff.spend.money import Nano, to_usd

Dimension = Literal["org", "run", "key", "day", "model", "cost_class"]


class Total(NamedTuple):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Nano = 0
    estimated: Nano = 0
    """The part of `cost` that is an upper bound, because the provider's count never came."""
    covered: Nano = 0
    """Paid for by a subscription or a trial, at list prices, and not part of `cost`."""

    def in_usd(self) -> dict[str, float]:
        money = {"total_usd": self.cost, "estimated_usd": self.estimated, "covered_usd": self.covered}
        counts = {"calls": self.calls, "input_tokens": self.input_tokens, "output_tokens": self.output_tokens}
        return {name: to_usd(amount) for name, amount in money.items()} | counts


# The same sums at several grains, the smallest table first. A settlement writes to none of them, but to `_RECENT`.
_TABLES: dict[str, tuple[Dimension, ...]] = {
    "usage_by_key": ("org", "key", "model", "cost_class"),
    "usage_by_day": ("org", "day", "model", "cost_class"),
    "usage_by_key_and_day": ("org", "key", "day"),
    "usage_by_run": get_args(Dimension),
}
_RECENT = "recent_usage"
_SUMS = ", ".join(f"SUM({field})" for field in Total._fields)


def _adding(table: str, columns: Sequence[str], rows: str) -> str:
    additions = ", ".join(f"{field} = {table}.{field} + excluded.{field}" for field in Total._fields)
    return f"INSERT INTO {table} {rows} ON CONFLICT ({', '.join(columns)}) DO UPDATE SET {additions}"


_ADD = _adding(_RECENT, get_args(Dimension), "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")


def add_usage(sql: Sql, rows: Sequence[Sequence[str | int]]) -> None:
    """Each row is a value for every `Dimension`, then the fields of a `Total`."""
    sql.executemany(_ADD, rows)


def fold_usage(sql: Sql, org: str) -> None:
    """Moves recent sums into the lasting tables. It changes no total, and keeps reading them quick."""
    for table, columns in _TABLES.items():
        names = ", ".join(columns)
        rows = f"SELECT {names}, {_SUMS} FROM {_RECENT} WHERE org = ? GROUP BY {names}"
        sql.executemany(_adding(table, columns, rows), [(org,)])
    sql.executemany(f"DELETE FROM {_RECENT} WHERE org = ?", [(org,)])


def sums(sql: Sql, by: Dimension, since_day: int = 0, **equal: str | None) -> dict[str | int, Total]:
    tests: dict[tuple[str, str], str | int] = {(name, "="): text for name, text in equal.items() if text is not None}
    if since_day:
        tests["day", ">="] = since_day
    needed = {by, *(column for column, _ in tests)}
    table = next(table for table, columns in _TABLES.items() if needed <= set(columns))
    conditions = " AND ".join(f"{column} {test} ?" for column, test in tests) or "1 = 1"
    parts = (f"SELECT {by}, {_SUMS} FROM {name} WHERE {conditions} GROUP BY {by}" for name in (table, _RECENT))
    groups: dict[str | int, Total] = {}
    for name, *amounts in sql.execute(" UNION ALL ".join(parts), [*tests.values()] * 2):
        groups[name] = Total(*map(add, groups[name], amounts)) if name in groups else Total(*amounts)
    return dict(sorted(groups.items()))


def totals(
    store: Store, by: Dimension, *, org: str | None = None, run: str | None = None, since_day: int = 0
) -> dict[str | int, Total]:
    with store.database.reading() as sql:
        return sums(sql, by, since_day, org=org, run=run)


def grand_total(groups: dict[str | int, Total]) -> Total:
    return Total(*map(sum, zip(*groups.values(), strict=True)))


def in_flight(store: Store, org: str | None = None) -> Nano:
    rows = store.read("SELECT org, SUM(amount) FROM holds GROUP BY org")
    return sum(int(amount) for name, amount in rows if org in (None, name))
