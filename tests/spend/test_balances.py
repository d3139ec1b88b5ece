from datetime import UTC, datetime

import pytest

from tipstaff.accounts.budgets import budgets_over, set_budget
from tipstaff.ledger.records import ModelAdmitted, ModelSettled
from tipstaff.ledger.store import Store
from tipstaff.spend.balances import Balances
from tipstaff.spend.budgets import Payer

PAYER = Payer("local", "k", "r")


class Clock:
    def set(self, text):
        self.now = datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()

    def __call__(self):
        return self.now


@pytest.fixture
def store(home, either_store):
    clock = Clock()
    clock.set("2027-01-30T12:00")
    with Store.open(home, clock) as store:
        yield store


def hold(store, amount):
    record = ModelAdmitted("m", "p", "chat", "paid", amount)
    return store.write_now("local", lambda book: book.cached(Balances).reserve(PAYER, "owner", record))


def settle(store, call, amount):
    store.write_now("local", lambda book: book.cached(Balances).settle(ModelSettled(call, "m", amount)))


def spent(store):
    return {budget.period: budget.spent for budget in budgets_over(store, PAYER)}


def test_days_and_months_start_afresh_and_a_clock_that_jumps_back_frees_nothing(store):
    for scope, period in (("org", "monthly"), ("key:k", "daily"), ("run:r", "total")):
        set_budget(store, "local", scope, period, 100)
    for time, amount, expected in [
        ("2027-01-30T23:59", 1, {"daily": 1, "monthly": 1, "total": 1}),
        ("2027-01-31T00:00", 2, {"daily": 2, "monthly": 3, "total": 3}),
        ("2027-02-01T00:00", 4, {"daily": 4, "monthly": 4, "total": 7}),
        ("2027-01-31T12:00", 8, {"daily": 14, "monthly": 15, "total": 15}),
    ]:
        store.clock.set(time)
        settle(store, hold(store, 50), amount)
        assert spent(store) == expected


def test_a_call_settles_once_and_a_later_budget_counts_it(store):
    call = hold(store, 50)
    settle(store, call, 7)
    settle(store, call, 7)
    set_budget(store, "local", "org", "monthly", 100)
    assert spent(store) == {"monthly": 7}
    assert store.write_now("local", lambda book: book.cached(Balances).held("org")) == 0


def test_another_process_sees_holds_and_charges(store, home):
    set_budget(store, "local", "org", "total", 100)
    with Store.open(home, store.clock) as other:
        assert spent(other) == {"total": 0}
        call = hold(store, 50)
        assert other.write_now("local", lambda book: book.cached(Balances).held("run:r")) == 50
        settle(other, call, 9)
    settle(store, call, 9)
    assert spent(store) == {"total": 9}
