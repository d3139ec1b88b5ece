"""Keeps and reads the sums of settled spend."""

from collections.abc import Sequence
from operator import itemgetter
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


class _Table:
    def __init__(self, name: str, *columns: Dimension) -> None:
        self.name, self.columns = name, frozenset(columns)
        places = [get_args(Dimension).index(column) for column in columns]
        self.row = itemgetter(*places, *range(-len(Total._fields), 0))
        additions = ", ".join(f"{field} = {name}.{field} + excluded.{field}" for field in Total._fields)
        self.add = (
            f"INSERT INTO {name} VALUES ({', '.join('?' * (len(columns) + len(Total._fields)))}) "
            f"ON CONFLICT ({', '.join(columns)}) DO UPDATE SET {additions}"
        )


# The same sums at several grains, the smallest table first.
_TABLES = (
    _Table("usage_by_key", "org", "key", "model", "cost_class"),
    _Table("usage_by_day", "org", "day", "model", "cost_class"),
    _Table("usage_by_key_and_day", "org", "key", "day"),
    _Table("usage", *get_args(Dimension)),
)


def add_usage(sql: Sql, rows: Sequence[Sequence[str | int]]) -> None:
    """Each row is a value for every `Dimension`, then the fields of a `Total`."""
    for table in _TABLES:
        sql.executemany(table.add, map(table.row, rows))


def totals(
    store: Store, by: Dimension, *, org: str | None = None, run: str | None = None, since_day: int = 0
) -> dict[str | int, Total]:
    filters = {"org": ("=", org), "run": ("=", run), "day": (">=", since_day or None)}
    chosen = {column: (test, value) for column, (test, value) in filters.items() if value is not None}
    table = next(table for table in _TABLES if table.columns >= {by, *chosen})
    sums = ", ".join(f"SUM({column})" for column in Total._fields)
    conditions = " AND ".join(f"{column} {test} ?" for column, (test, _) in chosen.items()) or "1 = 1"
    statement = f"SELECT {by}, {sums} FROM {table.name} WHERE {conditions} GROUP BY {by} ORDER BY {by}"
    return {row[0]: Total(*row[1:]) for row in store.read(statement, [value for _, value in chosen.values()])}


def grand_total(groups: dict[str | int, Total]) -> Total:
    return Total(*map(sum, zip(*groups.values(), strict=True)))


def in_flight(store: Store, org: str | None = None) -> Nano:
    rows = store.read("SELECT org, SUM(amount) FROM holds GROUP BY org")
    return sum(int(amount) for name, amount in rows if org in (None, name))
