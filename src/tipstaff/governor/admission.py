"""The transaction that lets a model call go ahead: check the payer, fit the budgets, hold the money, record it."""

from dataclasses import dataclass
from typing import Literal, Protocol

from tipstaff.accounts.tokens import Standing
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import ModelAdmitted, ModelRefused
from tipstaff.spend.balances import Balances
from tipstaff.spend.bounds import Demand, Quote, fit
from tipstaff.spend.budgets import Budget, Payer, raise_command
from tipstaff.spend.catalog import Route
from tipstaff.spend.money import Nano, dollars
from tipstaff.spend.refusal import Refusal

LAPSED = Refusal("key", "revoked-key", "The key was revoked, or its run has ended.", "Ask for a new one.")


class ModelRequest(Protocol):
    """A model call, as any door describes it."""

    model: str
    endpoint: str
    session: str | None
    purpose: str | None
    billable: bool
    masked: bool
    brings_fees: bool

    def demand(self) -> Demand: ...

    def tighter_demand(self) -> Demand | None:
        """A closer bound that takes more work to find, asked for only when the first one is in the way."""


@dataclass(slots=True)
class Admission:
    payer: Payer
    route: Route
    request: ModelRequest
    demand: Demand | None
    """None for a call that costs no money."""
    quote: Quote | None
    began: float
    call: int = 0
    reserved: Nano = 0
    output_limit: int | None = None
    """What the request must carry for the reservation to hold; None to leave it alone."""
    warning: str | None = None


@dataclass(slots=True)
class Attempt:
    """One try at admission, as a change to the store."""

    admission: Admission
    owner: str
    floor: int
    may_tighten: bool
    may_wait: bool

    def __call__(self, book: Book) -> Admission | Refusal | Literal["tighten", "wait"]:
        admission = self.admission
        payer, quote = admission.payer, admission.quote
        if not book.cached(Standing).is_good(payer):
            return self._refuse(LAPSED, book)
        balances = book.cached(Balances)
        if quote is None:
            return self._reserve(balances)
        budgets = balances.over(payer)
        if not budgets:
            return self._refuse(_no_budget(payer, admission.route), book)
        least = min(budgets, key=lambda budget: budget.left)
        tightest = min(budgets, key=lambda budget: budget.left - balances.held(budget.scope))
        free = tightest.left - balances.held(tightest.scope)
        limit = fit(quote, least.left, least.left - free, self.floor, may_wait=self.may_wait)
        if limit != quote.output_limit and self.may_tighten:
            return "tighten"
        if limit == "wait":
            return limit
        if limit == "refuse":
            need = quote.cost(min(self.floor, quote.output_limit))
            short = least if need > least.left else tightest
            return self._refuse(_over_budget(short, balances.held(short.scope), need), book)
        admission.output_limit, admission.reserved = limit or None, quote.cost(limit)
        admission.warning = next((warning(budget) for budget in budgets if budget.nearly_spent), None)
        return self._reserve(balances)

    def _reserve(self, balances: Balances) -> Admission:
        admission = self.admission
        route, request, limit = admission.route, admission.request, admission.output_limit
        asked = admission.demand and admission.quote and (admission.demand.output_limit or admission.quote.output_limit)
        record = ModelAdmitted(
            label(route.name),
            label(route.provider),
            request.endpoint,
            route.cost_class,
            admission.reserved,
            admission.payer.key,
            request.session and label(request.session),
            request.purpose and label(request.purpose),
            limit,
            lowered_from=asked if asked and limit and limit < asked else None,
            masked=request.masked,
        )
        admission.call = balances.reserve(admission.payer, self.owner, record)
        return admission

    def _refuse(self, refusal: Refusal, book: Book) -> Refusal:
        admission = self.admission
        return record_refusal(admission.payer, admission.route.name, admission.request, refusal, book)


def record_refusal(payer: Payer, model: str, request: ModelRequest, refusal: Refusal, book: Book) -> Refusal:
    """A payer who has lapsed is told only that."""
    if not book.cached(Standing).is_good(payer):
        refusal = LAPSED
    session, purpose = request.session and label(request.session), request.purpose and label(request.purpose)
    book.append(ModelRefused(label(model), refusal.rule, payer.key, session, purpose), payer.run)
    return refusal


def warning(budget: Budget) -> str:
    return f"{dollars(budget.spent)} of {budget} is spent"


def _no_budget(payer: Payer, route: Route) -> Refusal:
    command = raise_command(payer.org, payer.scopes()[-1])
    remedy = (
        f"Start the run with `--budget USD`, or give it one now: {command}." if payer.run else f"Set one: {command}."
    )
    return Refusal("money", "no-budget", f"`{route.name}` costs money, and there is no budget.", remedy)


def _over_budget(budget: Budget, held: Nano, need: Nano) -> Refusal:
    in_flight = f", of which calls in flight hold {dollars(held)}" if held else ""
    reason = f"{dollars(budget.left)} is left of {budget}{in_flight}, and this call needs {dollars(need)} reserved."
    return Refusal(
        "money", "over-budget", reason, f"Raise it: {raise_command(budget.org, budget.scope, budget.period)}."
    )
