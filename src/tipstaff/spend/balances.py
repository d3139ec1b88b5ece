"""One organisation's budgets, holds and totals, read and moved inside the store's transaction."""

from collections import Counter
from typing import NamedTuple

from tipstaff.ledger.book import Book
from tipstaff.ledger.records import BudgetSet, BudgetWarning, ModelAdmitted, ModelSettled
from tipstaff.spend.budgets import ORG_SCOPE, Budget, Payer, Period, day_of, first_day
from tipstaff.spend.money import Nano
from tipstaff.spend.totals import add_usage, fold_usage, grand_total, sums

_MAX_PAYERS_CACHED = 10_000
_FOLD_EVERY = 127
"""A prime, so that calls whose numbers rise by a steady step still reach its multiples."""


class Hold(NamedTuple):
    org: str
    call: int
    owner: str
    """The process that will settle it."""
    key: str | None
    run: str | None
    model: str
    cost_class: str
    amount: Nano


class Balances:
    def __init__(self, book: Book) -> None:
        self._book = book
        self._holds: dict[int, Hold] = {}
        self._held: Counter[str] = Counter()
        self._budgets: dict[str, list[Budget]] = {}
        self._over: dict[Payer, list[Budget]] = {}
        self._day = day_of(book.now)
        self._new_holds: list[Hold] = []
        self._released: list[tuple[str, int]] = []
        self._charged: dict[int, Budget] = {}
        self._usage: dict[tuple[str, str, int, str, str], list[int]] = {}
        for row in book.sql.execute("SELECT * FROM holds WHERE org = ?", (book.org,)):
            self._remember(Hold._make(row))

    def over(self, payer: Payer) -> list[Budget]:
        """Every budget that a call by this payer counts against, as it stands today."""
        if self._day != day_of(self._book.now) or len(self._over) > _MAX_PAYERS_CACHED:
            self._forget_budgets()
        budgets = self._over.get(payer)
        if budgets is None:
            budgets = self._over[payer] = [budget for scope in payer.scopes() for budget in self.of(scope)]
        return budgets

    def of(self, scope: str) -> list[Budget]:
        if scope not in self._budgets:
            rows = self._book.sql.execute("SELECT * FROM budgets WHERE org = ? AND scope = ?", (self._book.org, scope))
            self._budgets[scope] = [self._current(Budget(*row)) for row in list(rows)]
        return self._budgets[scope]

    def held(self, scope: str) -> Nano:
        return self._held[scope]

    def holds_of(self, owner: str) -> list[Hold]:
        return [hold for hold in self._holds.values() if hold.owner == owner]

    def reserve(self, payer: Payer, owner: str, record: ModelAdmitted) -> int:
        call = self._book.append(record, payer.run)
        hold = Hold(payer.org, call, owner, payer.key, payer.run, record.model, record.cost_class, record.reserved_nano)
        self._remember(hold)
        self._new_holds.append(hold)
        return call

    def settle(self, record: ModelSettled) -> list[Budget]:
        """Turns a hold into spend, once however often it is asked. Returns the budgets that became nearly spent."""
        hold = self._holds.pop(record.call, None)
        if hold is None:
            return []
        payer = Payer(hold.org, hold.key, hold.run)
        budgets = self.over(payer)
        self._shift_held(hold, -hold.amount)
        self._released.append((hold.org, hold.call))
        self._book.append(record, hold.run)
        self._count(hold, record)
        return [budget for budget in budgets if self._charge(budget, record.cost_nano, hold.run)]

    def set_budget(self, scope: str, period: Period, cap: Nano | None) -> None:
        """What was spent earlier in the period counts against the new limit."""
        book = self._book
        self._forget_budgets()
        book.sql.execute("DELETE FROM budgets WHERE org = ? AND scope = ? AND period = ?", (book.org, scope, period))
        if cap is not None:
            since = first_day(period, self._day)
            row = (book.org, scope, period, cap, since, self._spent(scope, since))
            book.sql.execute("INSERT INTO budgets VALUES (?, ?, ?, ?, ?, ?)", row)
        book.append(BudgetSet(scope, period, cap), scope.removeprefix("run:") if scope.startswith("run:") else None)

    def flush(self) -> None:
        sql, org = self._book.sql, self._book.org
        if self._new_holds:
            sql.executemany("INSERT INTO holds VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self._new_holds)
            self._new_holds = []
        if self._released:
            sql.executemany("DELETE FROM holds WHERE org = ? AND call = ?", self._released)
            add_usage(sql, [(org, *group, *added) for group, added in self._usage.items()])
            if any(call % _FOLD_EVERY == 0 for _, call in self._released):
                fold_usage(sql, org)
            self._released, self._usage = [], {}
        if self._charged:
            rows = [(b.since, b.spent, org, b.scope, b.period) for b in self._charged.values()]
            sql.executemany("UPDATE budgets SET since = ?, spent = ? WHERE org = ? AND scope = ? AND period = ?", rows)
            self._charged = {}

    def _remember(self, hold: Hold) -> None:
        self._holds[hold.call] = hold
        self._shift_held(hold, hold.amount)

    def _shift_held(self, hold: Hold, amount: Nano) -> None:
        for scope in Payer(hold.org, hold.key, hold.run).scopes():
            if total := self._held.pop(scope, 0) + amount:
                self._held[scope] = total

    def _count(self, hold: Hold, record: ModelSettled) -> None:
        group = (hold.run or "", hold.key or "", self._day, hold.model, hold.cost_class)
        added = self._usage.setdefault(group, [0] * 6)
        added[0] += 1
        added[1] += record.input_tokens + record.cached_input_tokens
        added[1] += record.cache_write_tokens + record.cache_write_1h_tokens
        added[2] += record.output_tokens
        added[3] += record.cost_nano
        added[4] += record.cost_nano if record.estimated else 0
        added[5] += record.covered_nano

    def _charge(self, budget: Budget, amount: Nano, run: str | None) -> bool:
        warned = budget.nearly_spent
        budget.spent += amount
        self._charged[id(budget)] = budget
        if warned or not budget.nearly_spent:
            return False
        self._book.append(BudgetWarning(budget.scope, budget.period, budget.cap, budget.spent), run)
        return True

    def _current(self, budget: Budget) -> Budget:
        """A new period is summed from the totals, not zeroed, so a clock that jumps and returns frees no money."""
        since = first_day(budget.period, self._day)
        if since != budget.since:
            budget.since, budget.spent = since, self._spent(budget.scope, since)
        return budget

    def _spent(self, scope: str, since: int) -> Nano:
        self.flush()
        column, _, name = scope.partition(":")
        payer = {"org": self._book.org} | ({} if scope == ORG_SCOPE else {column: name})
        return grand_total(sums(self._book.sql, "org", since, **payer)).cost

    def _forget_budgets(self) -> None:
        self.flush()
        self._day = day_of(self._book.now)
        self._budgets.clear()
        self._over.clear()
