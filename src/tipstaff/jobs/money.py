"""A job's money. Its budget is its key's, so the store holds it across attempts, processes and crashes."""

from typing import Literal

from tipstaff.accounts.budgets import budgets_over
from tipstaff.jobs.spec import Job
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import ModelAdmitted, ModelSettled
from tipstaff.ledger.store import Store
from tipstaff.spend.balances import Balances
from tipstaff.spend.budgets import Payer
from tipstaff.spend.money import Nano


def left_for(store: Store, job: Job) -> Nano:
    """Under the job's own budget and its organisation's."""
    return min((budget.left for budget in budgets_over(store, job.payer)), default=0)


def budget_of(store: Store, job: Job) -> Nano:
    rows = store.read("SELECT MIN(cap) FROM budgets WHERE org = ? AND scope = ?", (job.org, f"key:{job.key}"))
    return int(rows[0][0] or 0)


def spent_by_run(store: Store, job: Job, runs: list[str]) -> dict[str, Nano]:
    statement = "SELECT COALESCE(SUM(cost), 0) FROM usage WHERE org = ? AND run = ?"
    return {run: int(store.read(statement, (job.org, run))[0][0]) for run in runs}


def spent_on(store: Store, job: Job, runs: list[str]) -> Nano:
    return sum(spent_by_run(store, job, runs).values())


def reserve_quote(book: Book, payer: Payer, owner: str, agent: str, quote: Nano) -> int | Literal["wait", "refused"]:
    """Holds a quote as a model call's bound is held, so that a crash charges it. Returns the hold's number."""
    balances = book.cached(Balances)
    budgets = balances.over(payer)
    if not budgets or any(budget.left < quote for budget in budgets):
        return "refused"
    if any(budget.left - balances.held(budget.scope) < quote for budget in budgets):
        return "wait"
    return balances.reserve(payer, owner, ModelAdmitted(_name(agent), "agent", "quote", "paid", quote, payer.key))


def settle_quote(book: Book, hold: int, agent: str, charge: Nano) -> None:
    book.cached(Balances).settle(ModelSettled(hold, _name(agent), charge, estimated=charge > 0))


def _name(agent: str) -> str:
    return label(f"quote:{agent}")
