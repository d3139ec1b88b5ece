"""Admits and settles model calls."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from tipstaff.accounts.tokens import payer_of
from tipstaff.config.settings import Settings
from tipstaff.governor.admission import Admission, Attempt, ModelRequest, admit_listing, record_refusal, warning
from tipstaff.governor.masks import Masks
from tipstaff.governor.purses import Purse, fit_purses, move
from tipstaff.governor.settlement import settlement
from tipstaff.ledger.book import Book
from tipstaff.ledger.records import ModelSettled
from tipstaff.ledger.store import Store
from tipstaff.spend.balances import Balances
from tipstaff.spend.bounds import MIN_THINKING, Demand, Quote, quote
from tipstaff.spend.budgets import Payer
from tipstaff.spend.catalog import Catalog, Route
from tipstaff.spend.charges import Report
from tipstaff.spend.refusal import Refusal

log = logging.getLogger("tipstaff")

# Another process cannot signal that it has freed money, so a waiting call also looks again after this long.
_POLL_SECONDS = 0.1
_MAX_TOKENS_CACHED = 10_000


@dataclass(slots=True)
class Steering:
    """How a run that this process governs bears on its model calls."""

    agent_may_call: Callable[[str | None], Awaitable[Sequence[Purse] | Refusal]]
    model: str | None = None
    """A model or pool that takes the place of whichever the agent names."""
    failed_checks: int = 0
    memory: Callable[[str | None, str], Awaitable[str]] | None = None
    """The prompt section for a session and its task, where the host has no seam of its own for that."""


class Meter:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.catalog = Catalog(settings)
        self.masks = Masks(store.signer)
        self.steering: dict[str | None, Steering] = {}
        self.store = store
        self._limits = settings.budget
        self._owner = store.database.owner()
        self._payers: dict[str, Payer] = {}
        self._paid_from: dict[tuple[str, int], Sequence[Purse]] = {}
        self._freed = asyncio.Event()

    async def identify(self, token: str) -> Payer | None:
        payer = self._payers.get(token)
        if payer is None and (payer := await asyncio.to_thread(payer_of, self.store, token)):
            if len(self._payers) >= _MAX_TOKENS_CACHED:
                self._payers.clear()
            self._payers[token] = payer
        return payer

    async def models(self, payer: Payer) -> dict[str, str] | Refusal:
        """Those that the payer may call, each with its provider."""
        limits = await self.store.write(payer.org, partial(admit_listing, payer))
        if isinstance(limits, Refusal):
            return limits
        return {name: provider for name, provider in self.catalog.names().items() if limits.allows(name)}

    async def refuse(self, payer: Payer, request: ModelRequest, refusal: Refusal, model: str | None = None) -> Refusal:
        change = partial(record_refusal, payer, model or request.model, request, refusal)
        return await self.store.write(payer.org, change)

    async def admit(self, payer: Payer, route: Route | Refusal, request: ModelRequest) -> Admission | Refusal:
        """Once this returns an admission, it is durable and must be given to `settle`. Raises if the store fails."""
        if isinstance(route, Refusal):
            return await self.refuse(payer, request, route)
        purses = await run.agent_may_call(request.session) if (run := self.steering.get(payer.run)) else ()
        if isinstance(purses, Refusal):
            return await self.refuse(payer, request, purses, route.name)
        if request.brings_fees and route.cost_class in ("free", "free_limited"):
            asked = request.demand()
            route = self.catalog.with_fees(route, asked.alternatives, unbounded=bool(asked.unbounded))
        demand = request.demand() if route.cost_class == "paid" and request.billable else None
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self._limits.wait_seconds
        floor = self._limits.min_output_tokens + (MIN_THINKING if demand and demand.thinks else 0)
        may_tighten = True
        while True:
            now = self.store.clock()
            bound = self._quote(demand, route, now) if demand else None
            if isinstance(bound, Refusal):
                return await self.refuse(payer, request, bound, route.name)
            admission = Admission(payer, route, request, demand, bound, now)
            attempt = Attempt(admission, self._owner, floor, may_tighten, loop.time() < deadline)
            outcome = await (self._try_from(purses, bound, attempt) if purses and bound else self._try(attempt))
            if not isinstance(outcome, str):
                return outcome
            if outcome == "tighten":
                demand, may_tighten = request.tighter_demand() or demand, False
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._freed.wait(), _POLL_SECONDS)

    def settle(self, admission: Admission, report: Report) -> None:
        """Returns at once: the hold covers the call until its charge is durable."""
        route = admission.route
        if report.model and report.model != route.upstream:
            route = self.catalog.served(route, report.model, bool(admission.demand and admission.demand.alternatives))
        record = settlement(admission, report, route, self.store.clock())
        if self._paid_from:
            purses = self._paid_from.pop((admission.payer.org, admission.call), ())
            move(purses, held=-admission.reserved, spent=record.cost_nano)
        self.store.write_behind(admission.payer.org, partial(_settle, record), self._settled)

    def _quote(self, demand: Demand, route: Route, now: float) -> Quote | Refusal:
        routes = [route]
        for name in demand.alternatives:
            other = self.catalog.on_provider(name, route.provider)
            if isinstance(other, Refusal):
                return other
            routes.append(other)
        return quote(demand, routes, now)

    async def _try_from(self, purses: Sequence[Purse], bound: Quote, attempt: Attempt) -> Admission | Refusal | str:
        """A subagent's call must fit its own budget first."""
        admission = attempt.admission
        fitted = fit_purses(purses, bound, attempt.floor, may_wait=attempt.may_wait)
        if attempt.may_tighten and fitted != bound:
            return "tighten"
        if isinstance(fitted, Refusal):
            return await self.refuse(admission.payer, admission.request, fitted, admission.route.name)
        if fitted == "wait":
            return fitted
        admission.quote, most = fitted, fitted.cost(fitted.output_limit)
        move(purses, held=most)
        try:
            outcome = await self._try(attempt)
        finally:
            move(purses, held=-most)
        if outcome is admission:
            move(purses, held=admission.reserved)
            self._paid_from[admission.payer.org, admission.call] = purses
        return outcome

    async def _try(self, attempt: Attempt) -> Admission | Refusal | str:
        written = self.store.write(attempt.admission.payer.org, attempt, unclaimed=self._abandon)
        try:
            return await written
        except asyncio.CancelledError:
            if not written.cancelled() and not written.exception():
                self._abandon(written.result())
            raise

    def _abandon(self, outcome: Admission | Refusal | str) -> None:
        """The caller went away while its admission was being written, so nothing was sent."""
        if isinstance(outcome, Admission):
            self.settle(outcome, Report(rejected=True, error="hangup"))

    def _settled(self, warnings: list[str]) -> None:
        self._freed.set()
        self._freed.clear()
        for message in warnings:
            log.warning("%s", message)


def _settle(record: ModelSettled, book: Book) -> list[str]:
    return [warning(budget) for budget in book.cached(Balances).settle(record)]
