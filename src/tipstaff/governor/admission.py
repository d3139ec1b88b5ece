"""The transaction that lets a model call go ahead: decide access, fit the budgets, hold the money, record it."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from tipstaff.access.capabilities import CALL_MODEL, LIST_MODELS
from tipstaff.access.denials import Denial
from tipstaff.access.engine import decide
from tipstaff.access.facts import Ask, Caller
from tipstaff.access.limits import Limits
from tipstaff.accounts.guard import record_decision
from tipstaff.accounts.standing import Rates, Standing
from tipstaff.accounts.tokens import Credential
from tipstaff.ledger.book import Book
from tipstaff.ledger.labels import label
from tipstaff.ledger.records import ModelAdmitted, ModelRefused
from tipstaff.spend.balances import Balances
from tipstaff.spend.bounds import Demand, Quote, fit
from tipstaff.spend.budgets import Budget, Payer, raise_command
from tipstaff.spend.catalog import Route
from tipstaff.spend.money import Nano, dollars
from tipstaff.spend.refusal import Refusal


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
    _ask: Ask = field(init=False)

    def __post_init__(self) -> None:
        """An allowlist binds the model now tried, fallback or not, and those that the provider may turn to."""
        route, request = self.admission.route, self.admission.request
        alternatives = request.demand().alternatives if request.brings_fees else ()
        self._ask = Ask(CALL_MODEL, (), (route.name, *alternatives))

    def __call__(self, book: Book) -> Admission | Refusal | Literal["tighten", "wait"]:
        admission = self.admission
        caller = book.cached(Standing).of(admission.payer)
        if denial := decide(caller, self._ask, book.now).told:
            return self._refuse(_denied(denial), book)
        if caller.limits.rpm and (too_soon := _over_rate(caller, book)):
            return self._refuse(too_soon, book)
        outcome = self._fit(book)
        if caller.limits.rpm and caller.key and outcome is admission:
            book.cached(Rates).count(caller.key)
        return outcome

    def _fit(self, book: Book) -> Admission | Refusal | Literal["tighten", "wait"]:
        admission = self.admission
        payer, quote = admission.payer, admission.quote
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
    """A payer who may call no model is told only that."""
    if denial := decide(book.cached(Standing).of(payer), Ask(CALL_MODEL), book.now).told:
        refusal = _denied(denial)
    session, purpose = request.session and label(request.session), request.purpose and label(request.purpose)
    book.append(ModelRefused(label(model), refusal.rule, payer.key, session, purpose), payer.run)
    return refusal


def admit_listing(payer: Payer, book: Book) -> Limits | Refusal:
    """Whether the payer may list models, and if so what narrows the list."""
    caller = book.cached(Standing).of(payer)
    decision = decide(caller, Ask(LIST_MODELS), book.now)
    record_decision(book, Credential(payer.org, payer.key, payer.run), caller, LIST_MODELS, decision)
    return _denied(decision.told) if decision.told else caller.limits


def warning(budget: Budget) -> str:
    return f"{dollars(budget.spent)} of {budget} is spent"


def _denied(denial: Denial) -> Refusal:
    return Refusal("key" if denial.is_about_proof else "policy", denial.code, denial.reason, denial.remedy)


def _over_rate(caller: Caller, book: Book) -> Refusal | None:
    key, rpm = caller.key, caller.limits.rpm
    if not (key and rpm and (wait := book.cached(Rates).wait(key, rpm))):
        return None
    seconds = -(-wait // 1_000_000)
    return Refusal("rate", "rate-limit", f"This key may make {rpm} calls a minute.", f"Wait {seconds} s.", seconds)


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
