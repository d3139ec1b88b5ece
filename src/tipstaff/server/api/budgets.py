"""An organisation's budgets."""

import asyncio

import msgspec

from tipstaff.access.capabilities import Action
from tipstaff.accounts.budgets import budgets_in_force
from tipstaff.accounts.guard import Turn, use_case
from tipstaff.accounts.shapes import KeyId, Page, Paged, Request, RunId, page_of_list
from tipstaff.config.models import Usd
from tipstaff.server.api.route import Context, afterwards
from tipstaff.spend.balances import Balances
from tipstaff.spend.budgets import Budget, Payer, Period
from tipstaff.spend.money import from_usd, to_usd


class NewLimit(Request, kw_only=True):
    limit_usd: Usd | None
    period: Period = "total"
    key: KeyId | None = None
    run: RunId | None = None

    def __post_init__(self) -> None:
        if self.key and self.run:
            raise ValueError("give a `key` or a `run`, not both")


class BudgetInfo(msgspec.Struct):
    scope: str
    period: Period
    limit_usd: float
    spent_usd: float
    left_usd: float

    @classmethod
    def of(cls, budget: Budget) -> "BudgetInfo":
        return cls(budget.scope, budget.period, to_usd(budget.cap), to_usd(budget.spent), to_usd(budget.left))


@afterwards(Action("budgets.list", "read_budgets"))
async def listing(context: Context, query: Paged) -> Page[BudgetInfo]:
    """List the budgets in force."""
    budgets = await asyncio.to_thread(budgets_in_force, context.services.store, context.caller.org)
    return page_of_list([BudgetInfo.of(each) for each in sorted(budgets, key=lambda b: (b.scope, b.period))], query)


@use_case(Action("budgets.set", "manage_budgets"))
def change(turn: Turn, new: NewLimit) -> Page[BudgetInfo]:
    """Set the limit of a key, of a run, or else of the organisation. A null limit removes it."""
    balances, scope = turn.book.cached(Balances), Payer(turn.book.org, new.key, new.run).scopes()[-1]
    balances.set_budget(scope, new.period, None if new.limit_usd is None else from_usd(new.limit_usd))
    return Page([BudgetInfo.of(budget) for budget in balances.of(scope)])
