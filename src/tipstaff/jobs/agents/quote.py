"""Reserves and charges the quote of an agent whose spend Tipstaff cannot see."""

import time

from tipstaff.jobs.entries import Attempt
from tipstaff.jobs.money import reserve_quote, settle_quote
from tipstaff.jobs.workshop import Workshop
from tipstaff.ledger.book import Book
from tipstaff.spend.budgets import Payer
from tipstaff.spend.money import Nano

_WAIT_SECONDS = 0.2


class Quote:
    """Its methods block. Each changes the ledger and the attempt's entry in one transaction."""

    def __init__(self, shop: Workshop, attempt: Attempt, payer: Payer, amount: Nano) -> None:
        self._shop, self._attempt, self._payer, self._amount = shop, attempt, payer, amount
        self._hold: int | None = None

    def launch(self) -> bool:
        """Records that the agent is about to start. False if the budget cannot cover it."""
        while (outcome := self._shop.store.write_now(self._payer.org, self._launch)) == "wait":
            time.sleep(_WAIT_SECONDS)  # Other attempts hold the money, and may not need it all.
            self._shop.go_on()
        return outcome == "launched"

    @property
    def held(self) -> bool:
        return self._hold is not None

    def release(self) -> None:
        """The agent turned out to be metered, or never got the task."""
        if self.held:
            self._attempt.quoted -= self._amount
            self._settle(0)

    def charge(self) -> None:
        self._settle(self._amount)

    def _launch(self, book: Book) -> str:
        attempt = self._attempt
        if self._amount:
            hold = reserve_quote(book, self._payer, self._shop.site.owner, attempt.agent, self._amount)
            if isinstance(hold, str):
                return hold
            self._hold, attempt.quoted = hold, attempt.quoted + self._amount
        attempt.launches, attempt.stage = attempt.launches + 1, "working"
        self._shop.journal.put_in(book, attempt)
        return "launched"

    def _settle(self, charge: Nano) -> None:
        if (hold := self._hold) is not None:
            self._hold = None
            self._shop.journal.put(self._attempt, lambda book: settle_quote(book, hold, self._attempt.agent, charge))
