"""Sums settled spend."""

from typing import Literal, NamedTuple

from tipstaff.ledger.store import Store
from tipstaff.spend.money import Nano, to_usd

Dimension = Literal["org", "key", "run", "day", "model", "cost_class"]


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


def totals(
    store: Store, by: Dimension, *, org: str | None = None, run: str | None = None, since_day: int = 0
) -> dict[str | int, Total]:
    chosen = {column: value for column, value in (("org", org), ("run", run)) if value is not None}
    sums = ", ".join(f"SUM({column})" for column in Total._fields)
    conditions = "".join(f" AND {column} = ?" for column in chosen)
    statement = f"SELECT {by}, {sums} FROM usage WHERE day >= ?{conditions} GROUP BY {by} ORDER BY {by}"
    return {row[0]: Total(*map(int, row[1:])) for row in store.read(statement, (since_day, *chosen.values()))}


def grand_total(groups: dict[str | int, Total]) -> Total:
    return Total(*map(sum, zip(*groups.values(), strict=True)))


def in_flight(store: Store, org: str | None = None) -> Nano:
    rows = store.read("SELECT org, SUM(amount) FROM holds GROUP BY org")
    return sum(int(amount) for name, amount in rows if org in (None, name))
